"""Raw text as shards of short pieces, and the teacher's targets for each shard, cached on disk."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from safetensors import safe_open
from safetensors.numpy import save_file

from hf_lattice.io.output import atomic_path
from hf_lattice.models.infer_batching import blocks
from hf_lattice.train.checkpointing import checksum
from hf_lattice.train.pretraining.teacher import Teacher

MAX_PIECE = 126
SHARD_CHARACTERS = 100_000
_PROJECTION_PIECES = 600
_BREAKS = [re.compile(pattern) for pattern in (r"[。！？!?；;][”’」』）)]*", r"[，,、：:\s]")]


def split_text(text: str, size: int = MAX_PIECE) -> Iterator[str]:
    """Pieces of at most `size` characters, cut at a sentence's end if there is one, and otherwise at a clause's."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            cuts = ([found.end() for found in pattern.finditer(text, start + size // 4, end)] for pattern in _BREAKS)
            end = next((found[-1] for found in cuts if found), end)
        if piece := text[start:end].strip():
            yield piece
        start = end


def cache_targets(
    teacher: Teacher, pieces: Iterable[str], folder: Path, advance: Callable[[int], object]
) -> list[Path]:
    """A file for each shard, named after its content. Processes that share the folder also share the work."""
    shards = (shard for shard, _ in blocks(pieces, len, SHARD_CHARACTERS))
    first = next(shards)
    sample = first[:: -(-len(first) // _PROJECTION_PIECES)]
    folder = folder / checksum([teacher.fingerprint, sample])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "projection.lock"):
        if not (path := folder / "projection.safetensors").exists():
            _write(path, teacher.fit_projection(sample), [])
    projection = read_shard(path)[1]

    def fill(path: Path, shard: list[str], timeout: float) -> None:
        with FileLock(path.with_suffix(".lock"), timeout):
            if not path.exists():
                _write(path, teacher.targets(shard, projection), shard)
        advance(sum(map(len, shard)))

    paths, taken = [], []
    for shard in chain([first], shards):
        paths.append(folder / f"{checksum(shard)}.safetensors")
        try:
            fill(paths[-1], shard, timeout=0)
        except Timeout:
            taken.append((paths[-1], shard))
    for path, shard in taken:
        fill(path, shard, timeout=-1)
    return paths


def read_shard(path: Path) -> tuple[list[str], np.ndarray]:
    """The pieces, and `[characters, size]` targets for them laid end to end."""
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["pieces"]), file.get_tensor("values")


def _write(path: Path, values: np.ndarray, pieces: list[str]) -> None:
    with atomic_path(path) as partial:
        save_file({"values": np.ascontiguousarray(values)}, partial, {"pieces": json.dumps(pieces)})
