"""Any file, known by its content, as one table: a header if it has one, and numbered rows of cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from hf_lattice.io.arrow import parquet_objects
from hf_lattice.io.delimited import delimited_rows
from hf_lattice.io.json_values import json_values, looks_like_json
from hf_lattice.io.reading import MAX_COLUMNS, MAX_TITLE_LINES, Cell, Reading, Record, Row, cell_text, peek, shown
from hf_lattice.io.schema import Schema, filled, find_header, named_columns, usual_width
from hf_lattice.io.text_files import MAX_BYTES, FilePath, decode_lines, open_bytes
from hf_lattice.io.workbooks import workbook_rows

_FENCE = re.compile(r"```\w*")
FILE_FORMATS = ("json", "table", "tsv", "csv", "xlsx", "parquet")
ABSENT = Cell()
"""The cell of a key that an object lacks."""


class Source(NamedTuple):
    """Numbered items: the lines of a "text", the rows of an "xlsx", or the values of a "json" or "parquet" file.

    `sample` has the first items, and `items` still yields them all.
    """

    kind: str
    sample: list[tuple[int, Any]]
    items: Iterator[tuple[int, Any]]


@dataclass
class Table:
    """`kind` is its source's, or "lines" for a text on each line. The keys of objects are their header.

    Attributes:
        line: That of the header, or else of the first row.
        sample: The cells of the first rows of data that are not blank.
    """

    kind: str
    reading: Reading
    header: list[str] | None
    width: int
    line: int
    sample: list[list[Any]]
    _rows: Iterator[Row]

    def column(self, name: object, flag: str) -> int:
        """The position of the column that a flag names, by its heading or its number from 1."""
        name = str(name)
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        if len(places := named_columns(name, self.header or ())) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise self.reading.error(f"columns {numbers} are both called {name!r}; give {flag} a number", self.line)
        if not places:
            raise self.reading.error(f"has no column {name!r} for {flag}; {self.describe()}", self.line)
        return places[0]

    def describe(self) -> str:
        if self.header:
            return f"the columns are {', '.join(heading[:30] for heading in self.header[:40])}"
        return f"there are {self.width} columns and no known header (--header), in rows like {shown(self.sample[:1])}"

    def rows(self, *, blanks: bool = False, ragged: bool = False) -> Iterator[Row]:
        """The rows of data, once, padded to the table's width.

        Args:
            blanks: Whether blank rows keep their places, except at the end of a table.
            ragged: Whether a row may have more or fewer cells than the table has columns.
        """
        is_sheet, held = self.kind in ("text", "xlsx"), list[int]()
        for line, cells in self._rows:
            if is_sheet and not filled(cells):
                held += [line] * blanks
            elif self.header and self.width > 1 and is_sheet and [cell.strip() for cell in cells] == self.header:
                self.reading.note("repeated_header", "repeats of the header, skipped", line)
            else:
                if is_sheet and not ragged:
                    self._check_width(line, cells)
                yield from ((blank, [""] * self.width) for blank in held)
                held.clear()
                yield line, cells + ["" if is_sheet else ABSENT] * (self.width - len(cells))

    def _check_width(self, line: int, cells: list[str]) -> None:
        if filled(cells[self.width :]):
            found = f"expected {self.width} columns, found {len(cells)} in {shown(cells)}: a text may hold a delimiter"
            raise self.reading.error(f"{found}; see --delimiter and --quoting", line)
        if len(cells) < self.width and (not self.header or any(self.header[len(cells) :])):
            self.reading.note("short", "rows that lack cells, read as empty there; a text may hold a line break", line)

    def text(self, cell: object, name: str, line: int) -> str:
        """A cell that must be a text. A number is its digits, and a null is empty."""
        if isinstance(cell, list | dict | bytes):
            raise self.reading.error(f"the {name} must be a text, not {shown(cell)}", line)
        return cell_text(cell)


def suffix(path: FilePath | None) -> str:
    """A file's suffix in lower case, before any .gz."""
    return Path(str(path or "").lower().removesuffix(".gz")).suffix


def _items(reading: Reading, max_bytes: int | None) -> Iterator[tuple[int, Any]]:
    with open_bytes(reading.path, max_bytes) as file:
        if file.peek().startswith(b"PK\x03\x04") or reading.options.format == "xlsx":
            yield from workbook_rows(file.read(), reading)
        elif file.peek().startswith(b"PAR1\x15") or reading.options.format == "parquet":
            yield from parquet_objects(file, reading, max_bytes)
        else:
            yield from decode_lines(file, reading.path, reading.options.encoding)


def open_source(reading: Reading, *, is_json: bool = False, streamed: bool = False) -> Source:
    """Opens a file, or standard input for "-". One that is `streamed` may unpack to any size."""
    sample, items = peek(_items(reading, None if streamed else MAX_BYTES))
    if sample and not isinstance(sample[0][1], str):
        return Source("xlsx" if isinstance(sample[0][1], list) else "parquet", sample, items)
    if is_json or reading.options.format == "json" or (reading.options.format is None and looks_like_json(sample)):
        return Source("json", *peek(json_values(items, reading)))
    return Source("text", sample, items)


def likely_headers(source: Source) -> list[list[str]]:
    """A text's first lines, cut at every common delimiter."""
    lines = [line[:10_000] for _, line in source.sample if line.strip()]
    return [re.split("[\t,;|]", line) for line in lines[: MAX_TITLE_LINES + 1]]


def read_table(source: Source, schema: Schema, reading: Reading, *, may_be_lines: bool = False) -> Table:
    """With `may_be_lines`, a text is one column of whole lines unless its name, a flag or a header shows a table."""
    options, items = reading.options, source.items
    if options.format not in (None, "lines", *FILE_FORMATS) and not schema.has_full_rows:
        raise reading.error(f"--format must be one of lines, {', '.join(FILE_FORMATS)}, not {options.format!r}")
    if options.sheet is not None and source.sample and source.kind != "xlsx":
        raise reading.error("is not an xlsx workbook, so --sheet does not apply")
    if source.kind == "text":
        flagged = not may_be_lines or options.delimiter or options.quoting or options.header is not None
        if options.format == "lines" and flagged:
            raise reading.error("--format lines reads whole lines, so the flags for tables do not apply")
        named = options.format == "table" or suffix(reading.path) in (".csv", ".tsv")
        is_table = flagged or named or any(schema.score(cells) > 1 for cells in likely_headers(source))
        if options.format == "lines" or not is_table:
            return Table("lines", reading, None, 1, 1, [], ((number, [line]) for number, line in items))
        if source.sample and _FENCE.fullmatch(source.sample[0][1]):  # As a table is copied from a chat.
            items = (line for line in items if not _FENCE.fullmatch(line[1]))
        return table_of_rows("text", delimited_rows(items, schema, reading), schema, reading)
    if source.kind == "xlsx":
        return table_of_rows("xlsx", items, schema, reading)
    if len(source.sample) == 1 and isinstance(source.sample[0][1], list):  # An array of texts.
        items = ((source.sample[0][0], value) for value in source.sample[0][1])
    header: list[str] = []
    sample, rows = peek(_object_rows(items, header, schema.requested, reading))
    cells = [row for _, row in sample]
    return Table(source.kind, reading, header, len(header), sample[0][0] if sample else 1, cells, rows)


def table_of_rows(kind: str, rows: Iterable[Row], schema: Schema, reading: Reading) -> Table:
    sample, rows = peek(rows)
    sample = [row for row in sample if filled(row[1])]
    for line, cells in sample:
        if len(cells) > MAX_COLUMNS and filled(cells)[-1] >= MAX_COLUMNS:
            raise reading.error(f"the row is over the limit of {MAX_COLUMNS:,} columns", line)
    at, titles = find_header(sample, schema, reading.options.header), 0
    if at is None and schema.has_full_rows:
        titles = next((at for at, row in enumerate(sample[: MAX_TITLE_LINES + 1]) if len(filled(row[1])) > 1), 0)
    for line, _ in sample[: at or titles]:
        reading.note("title", "lines above the table, skipped as a title", line)
    header = None if at is None else [cell.strip() for cell in sample[at][1]]
    skipped = titles if at is None else at + 1
    data = [cells for _, cells in sample[skipped:] if cells != header]
    widths = [filled(cells)[-1] + 1 for cells in data] or [0]
    width = len(header) if header else (usual_width(widths)[0] if schema.has_full_rows else 0) or max(widths)
    rows = dropwhile(lambda row: row[0] <= sample[skipped - 1][0], rows) if skipped else rows
    return Table(kind, reading, header, width, sample[at or titles][0] if sample else 1, data, rows)


def inner_key(value: object, name: str) -> tuple[Record, str] | None:
    """The object that holds `outer.inner`, and its key there."""
    *outer, key = name.split(".")
    for part in outer:
        value = value.get(part) if isinstance(value, dict) else None
    return (value, key) if outer and isinstance(value, dict) and key in value else None


def _object_rows(
    values: Iterable[tuple[int, object]], header: list[str], requested: Sequence[str], reading: Reading
) -> Iterator[Row]:
    """`header` grows by each new key. The items of a list have their numbers as keys."""
    for line, value in values:
        if isinstance(value, str | list):
            value = {"text": value} if isinstance(value, str) else {str(at): item for at, item in enumerate(value, 1)}
        if not isinstance(value, dict):
            raise reading.error(f"expected an object or a text in quotes, found {shown(value)}", line)
        value = {**value, **{name: inner[0][inner[1]] for name in requested if (inner := inner_key(value, name))}}
        header[:] = dict.fromkeys([*header, *value])
        if len(header) > MAX_COLUMNS:
            raise reading.error(f"the objects are over the limit of {MAX_COLUMNS:,} keys", line)
        yield line, [value.get(key, ABSENT) for key in header]
