"""The result files: one copy of a run's `metrics.json` for each row and seed."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from reproduce.rows import Row

ROOT = Path(__file__).parents[1]


def hf_lattice(*arguments: str | Path) -> None:
    """Runs the command in a process of its own. If it fails, it has said why, and this process ends too."""
    if status := subprocess.run([sys.executable, "-m", "hf_lattice", *arguments], check=False).returncode:
        raise SystemExit(status)


class Results:
    def __init__(self, folder: Path = ROOT / "results") -> None:
        self.folder = folder

    def file(self, row: Row, seed: int) -> Path:
        return self.folder / f"{row.name}-{seed}.json"

    def runs(self, row: Row) -> list[dict[str, Any]]:
        files = (self.file(row, seed) for seed in row.seeds)
        return [json.loads(file.read_text("utf-8")) for file in files if file.exists()]

    def scores(self, row: Row, *keys: str) -> list[float]:
        """In percent, for each seed that was run. The keys lead into the file, as in "test", "f1"."""
        found: list[Any] = self.runs(row)
        for key in keys:
            found = [part[key] for part in found if key in part]
        return [100 * value for value in found]

    def measure(self, row: Row, seed: int, data: Path, output: Path, *, again: bool = False) -> None:
        """Trains, or goes on with an interrupted run, and files the result. `again` replaces a finished model."""
        hf_lattice(*row.arguments(seed, data, output), *["--overwrite"] * (again and output.exists()))
        self.folder.mkdir(exist_ok=True)
        shutil.copyfile(output / "metrics.json", self.file(row, seed))


def mean_and_spread(scores: list[float]) -> str:
    if len(scores) < 2:
        return f"{scores[0]:.1f}" if scores else ""
    return f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"
