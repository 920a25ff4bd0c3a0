"""Writing results so that a name never holds half of them, and nothing is replaced unasked."""

import gzip
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from hf_lattice.io.errors import InputError

Source = str | os.PathLike[str] | None


def json_line(record: Any) -> str:
    """Readable JSON, with the characters escaped at which `str.splitlines` and some editors would break the line."""
    line = json.dumps(record, ensure_ascii=False)
    for character in "\x85\u2028\u2029":
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"


def check_not_input(path: str | os.PathLike[str], sources: Iterable[Source]) -> None:
    """Refuses an existing output that is one of the inputs under any name, or a file of a folder that is one.

    Redirected standard input always counts as an input.
    """
    if not os.path.isfile(path):
        return
    inputs = [Path(source) for source in sources if source is not None and os.path.exists(source)]
    stats = [source.stat() for source in inputs]
    with suppress(OSError, ValueError, AttributeError):  # Standard input may be closed or replaced.
        stats.append(os.fstat(sys.stdin.fileno()))
    if any(os.path.samestat(os.stat(path), stat) for stat in stats):
        raise InputError("is also the input; write to another name", path)
    for folder in filter(Path.is_dir, inputs):
        if any(file.is_file() and file.samefile(path) for file in folder.rglob("*")):
            raise InputError(f"is also the input, as a part of {folder}; write to another name", path)


@contextmanager
def open_output(
    path: str | None, *, overwrite: bool = False, source: Source = None, sources: Iterable[Source] = ()
) -> Iterator[TextIO]:
    """Standard output for None or "-", or else a file that takes its name only if the block ends well.

    `source` and `sources` are the command's inputs, which not even `overwrite` replaces.
    """
    if path is None or path == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError("is a folder, and a file is needed" if target.is_dir() else "its folder does not exist", path)
    if target.exists() and not target.is_file():  # A pipe or a device, which a rename would destroy.
        with _open(target, compress=False) as file:
            yield file
        return
    check_not_input(path, [source, *sources])
    if target.exists() and not overwrite:
        raise InputError("already exists; give --overwrite to replace it", path)
    partial = Path(f"{target.resolve()}.{os.getpid()}.partial")
    try:
        with _open(partial, compress=target.suffix == ".gz") as file:
            yield file
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    if target.exists() and not overwrite:
        raise InputError(f"appeared during the run, so the results are left in {partial}", path)
    partial.replace(target.resolve())


def _open(path: Path, compress: bool) -> TextIO:
    # A lone surrogate comes out as \ud800, which is also how JSON spells it.
    opener: Any = gzip.open if compress else open
    return opener(path, "wt", encoding="utf-8", errors="backslashreplace", newline="\n")
