"""The unlabelled texts that `tag` and `rank` read, streamed from plain lines, JSON, tables, workbooks or Parquet."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from hf_lattice.corpora.readers.reading import Line, Reading, ReadOptions, Record, peek
from hf_lattice.io.binary_formats import refuse_binary
from hf_lattice.io.errors import InputError
from hf_lattice.io.json_values import json_values
from hf_lattice.io.text_columns import Selection, object_records, parquet_records, row_records, table_records
from hf_lattice.io.text_files import decode_lines, read_chunks
from hf_lattice.io.workbooks import workbook_rows

logger = logging.getLogger(__name__)

FORMATS = ("lines", "json", "table")

# Narrower than JSON itself, since a line of chat may well start with [哈哈] or {.
_JSON_START = re.compile(r"""\s*((\[\s*)?\{\s*["']|\[\s*"|[\[{]\s*$)""")
_TABLE_OPTIONS = ("delimiter", "header", "quoting")


def iter_records(
    path: str, selection: Selection | None = None, *, format: str | None = None, **options: Any
) -> Iterator[tuple[int, Record]]:
    """`(line number, {**kept fields, "text"})` for each line, JSON value or row. Empty texts are included.

    Args:
        selection: The column of texts, and the fields to carry along.
        format: One of `FORMATS`, for a text file. Detected by default.
        options: `encoding`, `sheet`, `delimiter`, `header` and `quoting`, as in `ReadOptions`.
    """
    if path != "-" and (not Path(path).exists() or Path(path).is_dir()):
        raise InputError("is a folder, not a file" if Path(path).is_dir() else "no such file", path)
    reading = Reading(path, ReadOptions(**options))
    return _with_warnings(_records(reading, selection or Selection(), format), reading)


def iter_texts(path: str, *, format: str | None = None, encoding: str | None = None) -> Iterator[Line]:
    """`(line number, text)` for each record of `iter_records`."""
    return ((line, record["text"]) for line, record in iter_records(path, format=format, encoding=encoding))


def iter_candidates(path: str, selection: Selection | None = None, **options: Any) -> Iterator[Record]:
    """`iter_records` with each `line`, and without the empty texts, which cannot be scored and are counted."""
    empty = 0
    for line, record in iter_records(path, selection, **options):
        if record["text"].strip():
            yield {"line": line, **record}
        else:
            empty += 1
    if empty:
        logger.warning("%s: empty candidates, skipped: %d", path, empty)


def _with_warnings(records: Iterable[tuple[int, Record]], reading: Reading) -> Iterator[tuple[int, Record]]:
    yield from records
    for problem in reading.problems.values():
        logger.warning("%s: %s", reading.path, problem)


def _records(reading: Reading, selection: Selection, format: str | None) -> Iterator[tuple[int, Record]]:
    path, options = reading.path, reading.options
    head, chunks = peek(read_chunks(path, max_bytes=None), 1)
    start = b"".join(head)
    if start.startswith(b"PK\x03\x04"):
        return row_records(workbook_rows(b"".join(chunks), reading), selection, reading)
    if options.sheet is not None:
        raise reading.error("is not an xlsx workbook, so --sheet does not apply")
    if start.startswith(b"PAR1\x15"):
        return parquet_records(chunks, selection, reading)
    refuse_binary(start, path)
    sample, lines = peek(_checked(decode_lines(chunks, path, options.encoding), path), 100)
    first = list(islice((line for _, line in sample if line.strip()), 3))
    if format == "json" or (format is None and any(map(_JSON_START.match, first))):
        return _json_records(lines, selection, reading, detected=format is None)
    asks_table = selection.is_given or any(getattr(options, name) is not None for name in _TABLE_OPTIONS)
    if format == "table" or (format is None and asks_table):
        return table_records(lines, selection, reading)
    if asks_table:
        raise reading.error("--format lines reads whole lines, so the flags that pick columns do not apply")
    if format is None and Path(path.lower().removesuffix(".gz")).suffix in (".csv", ".tsv"):
        logger.warning(
            "%s: each whole line is one text, a header too; tag and rank pick a column with --column NAME, "
            "and --format lines silences this",
            path,
        )
    return ((number, {"text": line}) for number, line in lines)


def _checked(lines: Iterable[Line], path: str) -> Iterator[Line]:
    for number, line in lines:
        if line.count("\0") * 4 > len(line) > 3:
            raise InputError("is full of NUL bytes, so it is binary or its --encoding is another", path, number)
        # A byte order mark inside a file is where two files were joined, and Ctrl-Z is how DOS ends one.
        if line != "\x1a":
            yield number, line.removeprefix("\ufeff")


def _json_records(
    lines: Iterable[Line], selection: Selection, reading: Reading, detected: bool
) -> Iterator[tuple[int, Record]]:
    try:
        head, values = peek(json_values(lines, reading), 2)
        if len(head) == 1 and isinstance(head[0][1], list):
            values = ((head[0][0], item) for item in head[0][1])
        yield from object_records(values, selection, reading)
    except InputError as error:
        if not detected or selection.is_given:
            raise
        raise InputError(f"{error}; if the file is plain text, give --format lines") from error
