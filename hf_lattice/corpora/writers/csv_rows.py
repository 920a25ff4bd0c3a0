"""CSV as in RFC 4180: a row for each entity, or for each pair. No cell is a spreadsheet formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from hf_lattice.corpora.readers.entity_rows import ENTITY_COLUMNS, FORMULA
from hf_lattice.corpora.readers.reading import Record, peek
from hf_lattice.corpora.writers.writing import Writing
from hf_lattice.io.output import json_line


def csv_lines(records: Iterable[Record], writing: Writing) -> Iterator[str]:
    """A file starts with a byte order mark, without which Excel garbles Chinese."""
    first, rows = peek(chain.from_iterable(_rows(record, writing) for record in records), 1)
    header: list[Any] = list(first[0]) if first else ["text", *ENTITY_COLUMNS]
    yield "\ufeff" if writing.to_file else ""
    body: Iterable[list[Any]] = ([row.get(name) for name in header] for row in rows)
    for cells in chain([header], body):
        line = io.StringIO()
        # Every text is quoted, since a spreadsheet may also split at a bare tab or semicolon.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(_cell(value, writing) for value in cells)
        yield line.getvalue()


def _rows(record: Record, writing: Writing) -> Iterator[Record]:
    """A text with no entity has one row, whose entity cells are empty."""
    if "entities" not in record:
        yield record
        return
    writing.drop_unknown(record)
    text = record["text"]
    row = {**writing.kept_fields(record, ENTITY_COLUMNS), "text": text, **dict.fromkeys(ENTITY_COLUMNS)}
    if not record["entities"]:
        yield row
    for entity in record["entities"]:
        yield (
            row | {name: entity.get(name) for name in ENTITY_COLUMNS} | {"word": text[entity["start"] : entity["end"]]}
        )


def _cell(value: Any, writing: Writing) -> Any:
    if isinstance(value, list | dict):
        return json_line(value).removesuffix("\n")
    if isinstance(value, str) and FORMULA.match(value):
        writing.notes["cells that start like a formula, written with ' in front (offsets do not count it)"] += 1
        return f"'{value}"
    return value
