"""Any source as one table: a header if it has one, and numbered rows of cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any

from hf_lattice.io.delimited import delimited_rows
from hf_lattice.io.reading import MAX_COLUMNS, MAX_TITLE_LINES, Cell, Reading, Row, cell_text, fold, peek, shown
from hf_lattice.io.schema import Schema, filled, find_header, named_columns, usual_width
from hf_lattice.io.sources import Source
from hf_lattice.io.text_files import FilePath

FILE_FORMATS = ("json", "table", "tsv", "csv", "xlsx", "parquet")
ABSENT = Cell()
"""The cell of a key that an object lacks."""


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
        held: list[int] = []
        for line, cells in self._rows:
            if not (places := filled(cells)) and self.kind in ("text", "xlsx"):
                held += [line] * blanks
                continue
            if self.kind in ("text", "xlsx") and self._is_no_row(line, cells, places[-1] + 1, ragged):
                continue
            yield from ((blank, [""] * self.width) for blank in held)
            held.clear()
            yield line, cells + [""] * (self.width - len(cells))

    def _is_no_row(self, line: int, cells: list[str], width: int, ragged: bool) -> bool:
        if self.header and self.width > 1 and [cell.strip() for cell in cells] == self.header:
            self.reading.note("repeated_header", "repeats of the header, skipped", line)
            return True
        if width > self.width and not ragged:
            found = f"expected {self.width} columns, found {width} in {shown(cells)}: a text may hold the delimiter"
            raise self.reading.error(f"{found}; see --delimiter and --quoting", line)
        if len(cells) < self.width and not ragged and (not self.header or any(self.header[len(cells) :])):
            self.reading.note("short", "rows that lack cells, read as empty there; a text may hold a line break", line)
        return False

    def text(self, cell: object, name: str, line: int) -> str:
        """A cell that must be a text. A number is its digits, and a null is empty."""
        if isinstance(cell, list | dict | bytes):
            raise self.reading.error(f"the {name} must be a text, not {shown(cell)}", line)
        return cell_text(cell)


def suffix(path: FilePath | None) -> str:
    """A file's suffix in lower case, before any .gz."""
    return Path(str(path or "").lower().removesuffix(".gz")).suffix


def likely_headers(source: Source) -> list[list[str]]:
    """A text's first lines, cut at every common delimiter."""
    lines = [line[:10_000] for _, line in source.sample if line.strip()]
    return [re.split("[\t,;|]", line) for line in lines[: MAX_TITLE_LINES + 1]]


def read_table(source: Source, schema: Schema, reading: Reading, *, may_be_lines: bool = False) -> Table:
    """With `may_be_lines`, a text is one column of whole lines unless its name, a flag or a header shows a table."""
    options, items = reading.options, source.items
    if options.format not in (None, "lines", *FILE_FORMATS) and not schema.has_full_rows:
        raise reading.error(f"--format must be one of lines, {', '.join(FILE_FORMATS)}, not {options.format!r}")
    if options.sheet is not None and source.kind != "xlsx":
        raise reading.error("is not an xlsx workbook, so --sheet does not apply")
    if source.kind == "text":
        flagged = not may_be_lines or options.delimiter or options.quoting or options.header is not None
        if options.format == "lines" and flagged:
            raise reading.error("--format lines reads whole lines, so the flags for tables do not apply")
        named = options.format == "table" or suffix(reading.path) in (".csv", ".tsv")
        if options.format == "lines" or not (
            flagged or named or any(schema.score(c) > 1 for c in likely_headers(source))
        ):
            return Table("lines", reading, None, 1, 1, [], ((number, [line]) for number, line in items))
        rows = delimited_rows((line for line in items if not re.fullmatch(r"```\w*", line[1])), schema, reading)
        return table_of_rows("text", rows, schema, reading)
    if source.kind == "xlsx":
        return table_of_rows("xlsx", items, schema, reading)
    values = [value for _, value in source.sample]
    if len(values) == 1 and isinstance(values[0], list) and not schema.has_full_rows:  # An array of texts.
        items = ((source.sample[0][0], value) for value in values[0])
    elif values and isinstance(values[0], list):
        return table_of_rows("text", _list_rows(items, reading), schema, reading)
    header: list[str] = []
    sample, rows = peek(_object_rows(items, header, schema.requested, reading))
    cells = [row + [ABSENT] * (len(header) - len(row)) for _, row in sample]
    padded = ((line, row + [ABSENT] * (len(header) - len(row))) for line, row in rows)
    return Table(source.kind, reading, header, len(header), sample[0][0] if sample else 1, cells, padded)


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


def _list_rows(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Row]:
    for line, value in values:
        if not isinstance(value, list) or any(isinstance(item, list | dict) for item in value):
            raise reading.error(f"expected a list of cells, as the first value is one, but found {shown(value)}", line)
        yield line, list(map(cell_text, value))


def inner_key(value: Any, name: str) -> tuple[dict[str, Any], str] | None:
    """The object that holds `outer.inner`, and its key there."""
    *outer, key = name.split(".")
    for part in outer:
        value = value.get(part) if isinstance(value, dict) else None
    return (value, key) if outer and isinstance(value, dict) and key in value else None


def _object_rows(
    values: Iterable[tuple[int, Any]], header: list[str], requested: Sequence[str], reading: Reading
) -> Iterator[Row]:
    """`header` grows by each new key. One that is only spelled otherwise in some objects stays in its column."""
    places: dict[str, int] = {}
    for line, value in values:
        if not isinstance(value := {"text": value} if isinstance(value, str) else value, dict):
            raise reading.error(f"expected an object or a text in quotes, found {shown(value)}", line)
        value = {**value, **{name: inner[0][inner[1]] for name in requested if (inner := inner_key(value, name))}}
        for key in (key for key in value if key not in places):
            twins = [at for at, name in enumerate(header) if fold(name) == fold(key) != "" and name not in value]
            places[key] = twins[0] if twins else len(header)
            header += [] if twins else [key]
            if len(header) > MAX_COLUMNS:
                raise reading.error(f"the objects are over the limit of {MAX_COLUMNS:,} keys", line)
        cells: list[Any] = [ABSENT] * len(header)
        for key, item in value.items():
            cells[places[key]] = item
        yield line, cells
