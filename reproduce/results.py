"""The result files: one copy of a run's `metrics.json` for each row and seed."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from hf_lattice.io.output import json_line, open_output
from reproduce.rows import Row

ROOT = Path(__file__).parents[1]


def hf_lattice(*arguments: str | Path) -> None:
    """Runs the command in a process of its own. If it fails, it has said why, and this process ends too."""
    if status := subprocess.run([sys.executable, "-m", "hf_lattice", *arguments], check=False).returncode:
        raise SystemExit(status)


def evaluate(model: Path, corpus: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "hf_lattice", "evaluate", "--json", "--model", str(model), str(corpus)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def written(file: Path, make: Callable[[], Iterable[Mapping[str, Any]]]) -> Path:
    """A JSON Lines file of those records, unless it is there already."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with open_output(str(file)) as output:
            output.writelines(map(json_line, make()))
    return file


def write_json(file: Path, value: object) -> None:
    file.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8")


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
        metrics = json.loads((output / "metrics.json").read_bytes())
        if row.corpus.other_test:
            metrics["other_test"] = evaluate(output, data / row.corpus.other_test)
        self.folder.mkdir(exist_ok=True)
        write_json(self.file(row, seed), metrics)


def mean_and_spread(scores: list[float]) -> str:
    if len(scores) < 2:
        return f"{scores[0]:.1f}" if scores else ""
    return f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"
