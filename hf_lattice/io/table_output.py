"""Rows as CSV, TSV or xlsx, and a file written back in its own shape with its texts changed."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import Any, TextIO

from hf_lattice.io.delimited import NO_DELIMITER
from hf_lattice.io.output import json_line, open_output
from hf_lattice.io.reading import Record, peek
from hf_lattice.io.tables import ABSENT, Table, inner_key, suffix
from hf_lattice.io.texts import as_json, open_texts
from hf_lattice.io.workbooks import write_workbook

logger = logging.getLogger(__name__)

Change = Callable[[Iterator[str], list[str] | None], Iterable[str]]

TABLE_FORMATS = ("csv", "tsv", "xlsx")
SURROGATE = re.compile("[\ud800-\udfff]")
# What OWASP lists as starting a spreadsheet formula. Such a cell is written with an apostrophe in front, and so is one
# that is already guarded, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(\s*[-=+@－＝＋＠]|[\t\r\n])")


def unguarded(cell: str) -> str:
    """A cell of CSV that `write_rows` wrote, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def encodable(text: str, notes: Counter[str]) -> str:
    replaced, count = SURROGATE.subn("\ufffd", text)
    notes["lone surrogates, such as half an emoji, each written as U+FFFD"] += count
    return replaced if count else text


def _cell(value: object, notes: Counter[str], guard: bool = False) -> object:
    if isinstance(value, list | dict):
        value = json_line(value).removesuffix("\n")
    if guard and isinstance(value, str) and _FORMULA.match(value):
        notes["cells that start like a formula, written with ' in front (offsets do not count it)"] += 1
        value = f"'{value}"
    return encodable(value, notes) if isinstance(value, str) else value


def write_rows(rows: Iterable[Iterable[object]], file: TextIO, to: str, notes: Counter[str], *, named: bool) -> None:
    """No cell becomes a formula. A `named` CSV file starts with a byte order mark, or Excel would garble Chinese."""
    cells = ([_cell(value, notes, guard=to != "xlsx") for value in row] for row in rows)
    if to == "xlsx":
        if not named:
            raise ValueError("a workbook needs a file; give --output NAME.xlsx")
        write_workbook(cells, file.buffer)
    elif to == "tsv":
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(cells)
    else:
        file.write("\ufeff" if named else "")
        # Every text is quoted, since a spreadsheet may also split at a bare tab or semicolon.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)


def record_rows(records: Iterable[Record], notes: Counter[str]) -> Iterator[Sequence[object]]:
    """A header of the first records' keys, and then a row for each record."""
    sample, records = peek(records)
    header = dict.fromkeys(chain.from_iterable(sample))
    yield from [list(header)] if header else ()
    for record in records:
        notes.update(
            f"values of {key}, left out as the first rows have no such column" for key in record.keys() - header
        )
        yield [record.get(key) for key in header]


def rewrite_texts(
    path: str, change: Change, output: str | None, columns: Sequence[str] = (), overwrite: bool = False, **options: Any
) -> None:
    """Writes a file again with its texts changed and its other columns untouched.

    The format is the input's, unless the output's name ends in .csv, .tsv, .xlsx or .jsonl. JSON and Parquet become
    JSON Lines. A title above the table and a workbook's other sheets are not copied.

    Args:
        change: Gives one text for each of a stream, in order. It gets a row's `columns` one after another, and
            their headings, or None for a file of plain lines.
        columns: Those of the texts, as for --column. By default the one that `iter_records` reads.
        options: As for `iter_records`.
    """
    with open_output(output, overwrite=overwrite, sources=[path]) as file:
        table, places = open_texts(path, columns, **options)
        if table.header and len(table.header) > 1 and not columns:
            logger.warning("%s: only %s is changed; --column names other columns", path, table.header[places[0]])
        named, notes = output not in (None, "-"), Counter[str]()
        rows = _changed(table, list(dict.fromkeys(places)), change)
        objects = (_as_object(cells, table, columns) for cells in rows)
        shape = {"text": "delimited", "xlsx": "xlsx" if named else "csv", "lines": "lines"}.get(table.kind, "jsonl")
        to = suffix(output)[1:] if suffix(output)[1:] in (*TABLE_FORMATS, "jsonl") else shape
        headed = chain[Sequence[object]]([table.header] if table.header else [], rows)
        if shape == "delimited" and (suffix(output) == suffix(path) or to == shape):
            file.write("\ufeff" if suffix(output) == ".csv" else "")
            _write_as_read(headed, file, table, notes)
        elif to in TABLE_FORMATS:
            write_rows(record_rows(objects, notes) if shape == "jsonl" else headed, file, to, notes, named=named)
        else:
            file.writelines(map(json_line, objects) if to == "jsonl" else (f"{_cell(t, notes)}\n" for (t,) in rows))
    table.reading.warn()
    for note, times in (+notes).items():
        logger.warning("%s: %s: %d", output or "standard output", note, times)


def _changed(table: Table, places: list[int], change: Change) -> Iterator[list[object]]:
    """A cell whose text stays the same keeps its type."""
    read, kept = tee(table.rows(blanks=True))
    headings = None if table.kind == "lines" else [table.header[at] if table.header else "" for at in places]
    texts = iter(change((table.text(row[at], "text", line) for line, row in read for at in places), headings))
    for line, cells in kept:
        if all(cells[place] is ABSENT for place in places):
            raise table.reading.error(f"the object lacks the key of the texts; {table.describe()}", line)
        changed = {at: text for at in places if (text := next(texts)) != table.text(cells[at], "text", line)}
        yield [changed.get(place, cell) for place, cell in enumerate(cells)]


def _write_as_read(rows: Iterable[Sequence[object]], file: TextIO, table: Table, notes: Counter[str]) -> None:
    options = table.reading.options
    delimiter = "," if options.delimiter in (None, NO_DELIMITER) else str(options.delimiter)
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for row in rows:
        cells = [encodable(str(cell), notes) for cell in row]
        if options.quoting == "none":
            file.write(delimiter.join(cells) + "\n")
        else:
            writer.writerow(cells)


def _as_object(cells: list[object], table: Table, columns: Sequence[str]) -> Record:
    header = table.header or ["text"] * (table.width == 1) + [""] * table.width
    value: Record = {}
    for number, (heading, cell) in enumerate(zip(header, cells, strict=False), 1):
        if cell is not ABSENT:
            value[heading if heading and heading not in value else str(number)] = as_json(cell)
    for name in columns:
        if name in value and (inner := inner_key(value, name)):
            inner[0][inner[1]] = value.pop(name)
    return value
