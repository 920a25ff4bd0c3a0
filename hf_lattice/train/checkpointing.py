"""The output folder: one run at a time, which can be killed at any moment, and a model never overwritten unasked.

While a run lasts, the folder holds `checkpoints/`, with a lock, the run's identity and Trainer's checkpoints. A
checkpoint counts only once it has its completion marker, which is written last; older ones are removed after that.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from accelerate.utils import get_int_from_env
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from hf_lattice.io.errors import InputError

_COMPLETE = "complete"
_IDENTITY = "run-identity"
_LAYOUT = "2:"  # Begins the identity. Raise it when older runs can no longer be resumed.
_RANKS = ["RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"]


def _flush(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())


def _remove(folder: Path) -> None:
    (folder / _COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def write_or_explain(folder: Path, write: Callable[[], None]) -> None:
    """Runs `write`. If the disk refuses, what was begun is removed and the error says that the run can go on."""
    try:
        write()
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

    def is_complete(self, step: int) -> bool:
        return (self.at(step) / _COMPLETE).exists()

    def latest(self) -> Path | None:
        return next(map(self.at, self._newest_first()), None)

    def mark_complete(self, step: int, best_step: int | None, limit: int) -> None:
        """Then keeps the newest, the best, and the most recent others up to `limit` in all."""
        _flush(self.at(step))
        (self.at(step) / _COMPLETE).touch()
        kept = {step, best_step or step}
        others = [other for other in self._newest_first() if other not in kept]
        for other in others[max(0, limit - len(kept)) :]:
            _remove(self.at(other))

    def _newest_first(self) -> list[int]:
        markers = self.path.glob(f"checkpoint-*/{_COMPLETE}")
        return sorted((int(marker.parent.name.rpartition("-")[2]) for marker in markers), reverse=True)


class OutputFolder:
    """As a context manager, it holds a lock that the operating system releases if the process is killed."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.overwrite, self.work = path, overwrite, path / "checkpoints"
        self._stages, self._lock = self.work / "stages", FileLock(self.work / "lock", blocking=False)
        self._created = [folder for folder in self.work.parents if not folder.exists()]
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

    def check(self, identity: str) -> None:
        found = self._identity()
        if found in (None, _LAYOUT + identity) or self.overwrite:
            return
        cause, remedy = "with other data or settings", "repeat its command to resume it"
        if not str(found).startswith(_LAYOUT):
            cause, remedy = "of another version of hf-lattice", "finish it with that version"
        raise InputError(f"holds an unfinished run {cause}; {remedy}, or pass --overwrite to start anew", self.path)

    def begin(self, identity: str) -> None:
        """Clears away all but the complete checkpoints of this very run."""
        if self._identity() != _LAYOUT + identity:
            self._clear()
        for folder in self._checkpoints():
            if not (folder / _COMPLETE).exists():
                _remove(folder)
        self.work.mkdir(parents=True, exist_ok=True)
        (self.work / f"{_IDENTITY}.new").write_text(_LAYOUT + identity)
        (self.work / f"{_IDENTITY}.new").replace(self.work / _IDENTITY)

    def finish(self, write: Callable[[Path], None]) -> None:
        """Has the model written aside, and moves it into place with its config last."""
        staging = self.work / "final"
        _remove(staging)
        staging.mkdir()
        write_or_explain(staging, lambda: write(staging))
        _flush(staging)
        (self.path / "config.json").unlink(missing_ok=True)
        files = sorted(staging.iterdir(), key=lambda file: file.name == "config.json")
        for file in files:
            with suppress(PermissionError):  # Some mounts have no modes.
                file.chmod(staging.stat().st_mode & 0o666)  # By the umask; safetensors writes for the owner alone.
            file.replace(self.path / file.name)
        # The identity goes last, so that a kill in here leaves a run that can be repeated.
        self._clear()
        (self.work / _IDENTITY).unlink()
        staging.rmdir()

    def _refuse_if_occupied(self) -> None:
        unfinished = (self.work / _IDENTITY).exists()
        if not unfinished and self._checkpoints():
            raise InputError(
                "holds checkpoints that are not this program's; move them or choose another folder", self.work
            )
        if not (self.overwrite or unfinished) and any(entry != self.work for entry in self.path.glob("*")):
            raise InputError(
                "is not empty; pass --overwrite to replace the model in it, or choose another folder", self.path
            )

    def _checkpoints(self) -> list[Path]:
        return [*self.work.glob("checkpoint-*"), *self._stages.glob("*/checkpoint-*")]

    def _clear(self) -> None:
        for folder in self._checkpoints():
            _remove(folder)
        shutil.rmtree(self._stages, ignore_errors=True)

    def _identity(self) -> str | None:
        file = self.work / _IDENTITY
        return file.read_text() if file.exists() else None
