"""Writing so that a name never holds half a result, no input is replaced, and a replaced file keeps its permissions."""

import errno
import gzip
import json
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath

Source = FilePath | None

# Where `str.splitlines` and some editors would break a line, and what UTF-8 cannot hold.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_MODEL_FILE = re.compile(r".*\.(safetensors|onnx|bin|py)|(.*config|tokenizer|added_words|modules)\.json|vocab\.txt")


def json_line(record: object) -> str:
    """Readable JSON on one line."""
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(record, ensure_ascii=False)) + "\n"


def check_not_input(path: FilePath, sources: Iterable[Source]) -> None:
    """Refuses an output, file or folder, that is one of the inputs under any name, or a file of a folder that is one.

    Redirected standard input always counts as an input.
    """
    if not (os.path.isfile(path) or os.path.isdir(path)):
        return
    inputs = [Path(source) for source in sources if source and os.path.exists(source)]
    stats = [source.stat() for source in inputs]
    with suppress(OSError, ValueError, AttributeError):  # Standard input may be closed or replaced.
        stats.append(os.fstat(sys.stdin.fileno()))
    if any(os.path.samestat(os.stat(path), other) for other in stats):
        raise InputError("is also the input; write to another name", path)
    for folder in filter(Path.is_dir, inputs):
        if any(file.is_file() and file.samefile(path) for file in folder.rglob("*")):
            raise InputError(f"is also the input, as a part of {folder}; write to another name", path)


def check_output(path: FilePath, overwrite: bool, sources: Iterable[Source] = ()) -> None:
    """Refuses a name that a result may not take. A model may be opened unnamed, so its files are always spared."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError("is a folder, and a file is needed" if target.is_dir() else "its folder does not exist", path)
    if not target.is_file():
        return
    check_not_input(path, sources)
    for file in (target, target.resolve()):
        in_model = any(file.parent.glob("*.safetensors")) and (file.parent / "config.json").exists()
        if file.name == "index.safetensors" or (in_model and _MODEL_FILE.fullmatch(file.name)):
            raise InputError("is a part of a model or an index; write to another name", path)
    if not overwrite:
        raise InputError("already exists; give --overwrite to replace it", path)


@contextmanager
def _naming_a_full_disk(path: FilePath) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # safetensors passes the system's message on in an error of its own.
        full = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if cause := next((cause for cause in map(os.strerror, full) if cause in str(error)), None):
            raise OSError(f"{path}: could not be written, as the disk is full ({cause}); make room") from error
        raise


def _move(written: Path, target: Path, mode: int, inherit: bool = True) -> None:
    """`mode` is for a new file. safetensors would leave it to its owner alone."""
    with written.open("rb+") as file:
        os.fsync(file.fileno())
    with suppress(PermissionError):  # Some mounts have no modes, and only root may give a file away.
        old = target.stat() if inherit and target.exists() else None
        written.chmod(stat.S_IMODE(old.st_mode if old else mode))
        if old and hasattr(os, "chown"):
            os.chown(written, -1, old.st_gid)
            os.chown(written, old.st_uid, -1)
    written.replace(target)


@contextmanager
def atomic_path(path: FilePath, *, private: bool = False) -> Iterator[Path]:
    """A file to write to, which takes the place of `path`, or of the file that it links to, if the block ends well.

    A `private` one can be read by its owner alone, whoever could read the old one.
    """
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    with _naming_a_full_disk(path):
        try:
            partial.touch(0o600 if private or target.exists() else 0o666)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        try:
            mode = partial.stat().st_mode
            yield partial
            _move(partial, target, mode, inherit=not private)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: FilePath, *, last: str = "config.json", sources: Iterable[Source] = ()) -> Iterator[Path]:
    """A folder to write to, whose files move into `path` if the block ends well. Other files there are kept.

    The file called `last` makes a folder what it is, so the old one goes first and the new one comes last: a folder
    that was left halfway does not open. None of `sources` is replaced.
    """
    folder, sources, is_new = Path(path), list(sources), not os.path.exists(path)
    check_not_input(folder, sources)
    staging = folder / f".{secrets.token_hex(4)}.partial"
    with _naming_a_full_disk(path):
        staging.mkdir(parents=True)
        try:
            mode = staging.stat().st_mode & 0o666
            with suppress(PermissionError):
                staging.chmod(0o700)
            yield staging
            files = sorted(filter(Path.is_file, staging.rglob("*")), key=lambda file: file.name == last)
            targets = {file: folder / file.relative_to(staging) for file in files}
            modes = {target: target.stat().st_mode for target in targets.values() if target.exists()}
            for target in modes:
                check_not_input(target, sources)
            for target in modes:
                if target.name == last:
                    target.unlink()
            for file, target in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                _move(file, target, modes.get(target, mode))
        finally:
            shutil.rmtree(staging)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


@contextmanager
def open_output(path: Source, *, overwrite: bool = False, sources: Iterable[Source] = ()) -> Iterator[TextIO]:
    """Standard output for None or "-", or else a file that takes its name only if the block ends well.

    `sources` are the inputs, which not even `overwrite` replaces. A name in .gz is compressed.
    """
    if path is None or path == "-":
        with _naming_a_full_disk("standard output"):
            yield sys.stdout
            sys.stdout.flush()
        return
    check_output(path, overwrite, sources)
    is_device = os.path.exists(path) and not os.path.isfile(path)  # Or a pipe. A rename would destroy it.
    with _naming_a_full_disk(path) if is_device else atomic_path(path) as partial:
        opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
        with opener(partial or path, "wt", encoding="utf-8", newline="\n") as file:
            yield file
        check_output(path, overwrite)  # Another run may have taken the name meanwhile.
