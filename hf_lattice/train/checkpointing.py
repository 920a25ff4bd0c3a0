"""The output folder: one run at a time, which can be killed at any moment, and a model never overwritten unasked.

While a run lasts, the folder holds `checkpoints/`, with a lock, the run's identity and Trainer's checkpoints. A
checkpoint counts only once it has its completion marker, which is written last; older ones are removed after that.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from accelerate.utils import get_int_from_env
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from hf_lattice.hub.pushing import belongs_to_a_model
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_folder, atomic_path
from hf_lattice.io.quiet_loading import quiet_loading

_COMPLETE = "complete"
_IDENTITY = "run-identity"
_RANKS = ["RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"]


def checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def outside(cache: Path, *models: str | Path | None) -> Path:
    """A cache holds the user's text, so it must lie in no model's folder, with which it would be shared."""
    for model in filter(None, models):
        if cache.resolve().is_relative_to(Path(model).resolve()):
            raise InputError(f"holds your text, so it cannot lie in the model's folder {model}; name another", cache)
    return cache


def _remove(folder: Path) -> None:
    (folder / _COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def explaining_failure(folder: Path) -> Iterator[None]:
    """If the disk refuses, what was begun is removed and the error says that the run can go on."""
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:  # torch.save reports a full disk as a RuntimeError.
        _remove(folder)
        raise OSError(
            f"{folder}: could not be written ({error}). Earlier checkpoints are intact: make room on the disk and "
            "run the same command again"
        ) from error


class Checkpoints:
    """Trainer's checkpoints in one folder."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def at(self, step: int) -> Path:
        return self.path / f"checkpoint-{step}"

    def steps(self) -> list[int]:
        """Those of the complete ones, the newest first."""
        markers = self.path.glob(f"checkpoint-*/{_COMPLETE}")
        return sorted((int(marker.parent.name.rpartition("-")[2]) for marker in markers), reverse=True)

    def mark_complete(self, step: int, best_step: int | None, limit: int, seconds: float) -> None:
        """Notes the run's `seconds`. Keeps the newest, the best, and the most recent others up to `limit` in all."""
        for path in self.at(step).iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        (self.at(step) / _COMPLETE).write_text(str(seconds))
        kept = {step, best_step or step}
        others = [other for other in self.steps() if other not in kept]
        for other in others[max(0, limit - len(kept)) :]:
            _remove(self.at(other))


class OutputFolder:
    """As a context manager, it holds a lock that the operating system releases if the process is killed."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.overwrite, self.work = path, overwrite, path / "checkpoints"
        self._stages, self._lock = self.work / "stages", FileLock(self.work / "lock", blocking=False)
        self._created = [folder for folder in self.work.parents if not folder.exists()]
        self._started, self._earlier = time.monotonic(), 0.0
        if path.exists() and not path.is_dir():
            raise InputError("is a file, and the output must be a folder", path)

    def __enter__(self) -> "OutputFolder":
        """Of a distributed run's processes, the first holds the lock for all."""
        if get_int_from_env(_RANKS, 0) == 0:
            self.work.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError("another run is writing to this folder; wait, or choose another", self.path) from None
        try:
            self._refuse_if_occupied()  # Under the lock, or another run could finish in between.
        except InputError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock.is_locked:
            with suppress(OSError):  # Windows cannot remove an open file; there the lock does so on release.
                os.unlink(self._lock.lock_file)
            self._lock.release()
            with suppress(OSError):  # The first folder that is not empty ends this.
                for folder in (self.work, *self._created):
                    folder.rmdir()

    def stage(self, name: str) -> Path:
        """A folder for the files and checkpoints of an early stage, which last as long as the run's others."""
        (self._stages / name).mkdir(parents=True, exist_ok=True)
        return self._stages / name

    def seconds(self) -> float:
        """How long the run has taken, with its earlier starts up to their last checkpoint."""
        return self._earlier + time.monotonic() - self._started

    def check(self, identity: str) -> None:
        if self._identity() not in (identity, None) and not self.overwrite:
            raise InputError(
                "holds an unfinished run with other data or settings, or of another version of hf-lattice; repeat "
                "its command to resume it, or pass --overwrite to start anew",
                self.path,
            )
        if self._identity() == identity:
            markers = self.work.rglob(_COMPLETE)
            self._earlier = max((float(file.read_text() or 0) for file in markers), default=0.0)

    def begin(self, identity: str) -> None:
        """Clears away all but the complete checkpoints of this very run."""
        if self._identity() != identity:
            self._clear()
        for folder in self._checkpoints():
            if not (folder / _COMPLETE).exists():
                _remove(folder)
        with atomic_path(self.work / _IDENTITY) as file:
            file.write_text(identity)

    def finish(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, texts: Mapping[str, str]) -> None:
        """Puts the model in place of the one before, with further files by name."""
        with atomic_folder(self.path) as staging, explaining_failure(staging), quiet_loading():
            model.save_pretrained(staging)
            tokenizer.save_pretrained(staging)
            for name, text in texts.items():
                (staging / name).write_text(text, "utf-8")
            written = {file.relative_to(staging) for file in staging.rglob("*")}
        for file in {file.relative_to(self.path) for file in self.path.rglob("*")} - written:
            if belongs_to_a_model(file.as_posix()):
                (self.path / file).unlink()
        # The identity goes last, so that a kill in here leaves a run that can be repeated.
        self._clear()
        (self.work / _IDENTITY).unlink()

    def _refuse_if_occupied(self) -> None:
        if self._identity() is not None:
            return
        if self._checkpoints():
            raise InputError("holds another program's checkpoints; move them or choose another folder", self.work)
        if not self.overwrite and any(entry != self.work for entry in self.path.glob("*")):
            raise InputError("is not empty; pass --overwrite to replace its model, or choose another folder", self.path)

    def _checkpoints(self) -> list[Path]:
        return [*self.work.glob("checkpoint-*"), *self._stages.glob("*/checkpoint-*")]

    def _clear(self) -> None:
        for folder in self._checkpoints():
            _remove(folder)
        for folder in (self._stages, *self.path.glob(".*.partial")):  # The second is left by a kill in `finish`.
            shutil.rmtree(folder, ignore_errors=True)

    def _identity(self) -> str | None:
        file = self.work / _IDENTITY
        return file.read_text() if file.exists() else None
