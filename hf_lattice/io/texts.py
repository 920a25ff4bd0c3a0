"""Unlabelled texts, streamed from plain lines, JSON, tables, workbooks or Parquet, with the columns beside them."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from hf_lattice.io.reading import Line, Reading, ReadOptions, Record
from hf_lattice.io.schema import IDS, Schema, named_columns
from hf_lattice.io.tables import ABSENT, Table, open_source, read_table

logger = logging.getLogger(__name__)

ALL_COLUMNS = "all"
_OTHERS = "question|query|message|comment|review|title|问题|消息|评论|标题"  # These show a header, but no main text.
_SCHEMA = Schema({"text": ["text", "content|body|sentence|文本|内容|句子|正文"], "other": [_OTHERS], "id": [IDS]})


def open_texts(path: str, columns: Sequence[str], keep: Sequence[str] = (), **options: Any) -> tuple[Table, list[int]]:
    """A file as a table, and the positions of its texts: those of `columns`, or the one that they must be in."""
    reading = Reading(str(path), ReadOptions(**options))
    schema = _SCHEMA.requesting([*columns, *(name for name in keep if name != ALL_COLUMNS)])
    table = read_table(open_source(reading, streamed=True), schema, reading, may_be_lines=not (columns or keep))
    if columns or not table.width:
        return table, [table.column(name, "--column") for name in columns if table.width]
    roles = schema.columns(table.header)
    others = [place for place in range(table.width) if place not in roles.get("id", ())]
    places = roles.get("text", others if table.kind != "json" or "other" in roles else [])
    if len(places) != 1:
        advice = "name it with --column, or give --format lines to read whole lines"
        raise reading.error(f"cannot tell which column holds the texts: {table.describe()}; {advice}", table.line)
    return table, places


def kept_columns(
    table: Table, keep: Sequence[str], texts: Collection[int], reserved: Collection[str]
) -> dict[str, int]:
    """The name in the results and the position of each column that --keep names, or by default of the ids."""
    header = table.header or [""] * table.width
    names = [part.strip() for name in keep for part in ([name] if name in header else name.split(","))]
    if names == [ALL_COLUMNS] and not named_columns(ALL_COLUMNS, header):
        kept = list(range(table.width))
    else:
        kept = [table.column(name, "--keep") for name in names] or _SCHEMA.columns(header).get("id", [])
    fields: dict[str, int] = {}
    for place in dict.fromkeys(place for place in kept if place not in texts):
        name = heading = header[place] or str(place + 1)
        while name in reserved or name in fields or (name != heading and name in header):
            name = f"input_{name}"
        if name != heading:
            table.reading.note(name, f"columns called {heading}, kept as {name} since that name is taken")
        fields[name] = place
    return fields


def as_json(value: object) -> object:
    """JSON has no NaN, dates or decimals."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if value is ABSENT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str | int | float | None) else str(value)


def iter_records(
    path: str,
    column: str | None = None,
    keep: Sequence[str] | None = (),
    reserved: Collection[str] = (),
    **options: Any,
) -> Iterator[tuple[int, Record]]:
    """`(line number, {**kept fields, "text"})` for each line, JSON value or row. Empty texts are included.

    Args:
        column: That of the texts, by heading, as `outer.inner` in JSON, or by number from 1. By default the one called
            text, or else the only one that could be.
        keep: The columns to carry along, or "all". By default the ids; with None, none.
        reserved: Names that the results use. A kept column of such a name gets the prefix `input_`.
        options: `format`, `encoding`, `sheet`, `delimiter`, `header` and `quoting`, as in `ReadOptions`.
    """
    table, places = open_texts(path, [column] if column else [], keep or (), **options)
    kept = {} if keep is None or not places else kept_columns(table, keep, places, ("text", *reserved))
    return _records(table, places, kept, ALL_COLUMNS in (keep or ()))


def _records(table: Table, places: list[int], kept: dict[str, int], all_kept: bool) -> Iterator[tuple[int, Record]]:
    reading = table.reading
    for line, cells in table.rows():
        if not places or (text := cells[places[0]]) is ABSENT:
            raise reading.error(f"the object lacks the key of the texts; {table.describe()}", line)
        if not isinstance(text, str):
            reading.note("not_text", "texts that are null or a number, read as empty or as their digits", line)
        if all_kept and any(cell is not ABSENT and cell != "" for cell in cells[table.width :]):
            reading.note("late_keys", "objects with a key that the first ones lack, which is not kept", line)
        fields = {name: as_json(cells[place]) for name, place in kept.items()}
        yield line, {**fields, "text": table.text(text, "text", line)}
    reading.warn()


def iter_texts(path: str, **options: Any) -> Iterator[Line]:
    """`(line number, text)` for each record of `iter_records`."""
    return ((line, record["text"]) for line, record in iter_records(path, keep=None, **options))


def iter_candidates(path: str, **options: Any) -> Iterator[Record]:
    """`iter_records` with each `line`, and without the empty texts, which cannot be scored and are counted."""
    empty = 0
    for line, record in iter_records(path, reserved=("line", "score", "truncated"), **options):
        if record["text"].strip():
            yield {"line": line, **record}
        else:
            empty += 1
    if empty:
        logger.warning("%s: empty candidates, skipped: %d", path, empty)
