"""From the rows or objects of a table to records: one column is the text, and others may be carried along."""

import io
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from hf_lattice.corpora.readers.reading import (
    MAX_TITLE_LINES,
    Line,
    Reading,
    Record,
    Row,
    cell_text,
    filled_width,
    fold,
    peek,
    shown,
)
from hf_lattice.io.delimited import delimited_rows, guess_delimiter

ALL_COLUMNS = "all"
_IDS = {"id", "uid", "uuid", "guid", "docid", "编号", "序号"}
_HEADINGS = {*_IDS, "text", "content", "sentence", "title", "question", "文本", "内容", "句子", "正文", "标题", "问题"}
_NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Selection:
    """Columns are named by heading, or in a table by number from 1.

    Attributes:
        column: That of the texts. By default the one called text.
        keep: Those to carry along, or "all". By default the ids, unless no column is named in a JSON file.
        reserved: Names that the results use. A kept column of such a name gets the prefix `input_`.
    """

    column: str | None = None
    keep: Sequence[str] = ()
    reserved: Collection[str] = ()

    @property
    def is_given(self) -> bool:
        return self.column is not None or bool(self.keep)

    def places(self, headings: Sequence[str], reading: Reading, line: int | None) -> dict[str, int]:
        """Each field of a record with its column, and `text` last."""
        only = self.column is None and len(headings) == 1
        text = 0 if only else _place(self.column or "text", headings, "--column", reading, line)
        names = [part.strip() for name in self.keep for part in ([name] if name in headings else name.split(","))]
        if names == [ALL_COLUMNS] and ALL_COLUMNS not in headings:
            kept = list(range(len(headings)))
        elif names:
            kept = [_place(name, headings, "--keep", reading, line) for name in names]
        else:
            kept = [place for place, heading in enumerate(headings) if fold(heading) in _IDS]
        fields: dict[str, int] = {}
        for place in dict.fromkeys(place for place in kept if place != text):
            name = heading = headings[place] or str(place + 1)
            while name == "text" or name in self.reserved or name in fields or (name != heading and name in headings):
                name = f"input_{name}"
            if name != heading:
                reading.note(name, f"columns called {heading}, kept as {name} since that name is taken")
            fields[name] = place
        return fields | {"text": text}


def _matches(name: str, headings: Sequence[str]) -> list[int]:
    """Case, width and punctuation count only where they tell two headings apart."""
    exact = [place for place, heading in enumerate(headings) if heading == name]
    return exact or [place for place, heading in enumerate(headings) if fold(heading) == fold(name) != ""]


def _place(name: str, headings: Sequence[str], flag: str, reading: Reading, line: int | None) -> int:
    places = _matches(name, headings)
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise reading.error(f"columns {numbers} are both called {name!r}; give {flag} a number", line)
    if not places and not (name.isdecimal() and 1 <= int(name) <= len(headings)):
        there = ", ".join(heading[:30] for heading in headings[:40])
        raise reading.error(f"has no column {name!r}; {flag} takes one of these, or its number: {there}", line)
    return places[0] if places else int(name) - 1


def _is_header(cells: Sequence[str], selection: Selection) -> bool:
    names = [name for name in (selection.column or "text", *selection.keep) if not name.isdecimal()]
    if selection.column is not None and not selection.column.isdecimal():
        return bool(_matches(selection.column, cells))
    return any(_matches(name, cells) for name in names) or not _HEADINGS.isdisjoint(map(fold, cells))


def table_records(lines: Iterable[Line], selection: Selection, reading: Reading) -> Iterator[tuple[int, Record]]:
    """From CSV or TSV. Only with tabs may `"` be plain text. Under a lone heading, a comma separates nothing."""
    sample, lines = peek(lines, 300)
    texts, is_header = [line for _, line in sample if line.strip()], partial(_is_header, selection=selection)
    delimiter, quoting = reading.options.delimiter, reading.options.quoting
    if delimiter is None and texts and texts[0].strip().strip('"') == (selection.column or "text"):
        is_csv = reading.path == "-" or ".csv" in Path(reading.path.lower()).suffixes
        delimiter, quoting = _NO_DELIMITER, quoting or ("csv" if is_csv else "none")
    if (delimiter or guess_delimiter(texts, is_header)[0]) != "\t":
        quoting = quoting or "csv"
    reading.options = replace(reading.options, delimiter=delimiter, quoting=quoting)
    return row_records(delimited_rows(lines, reading, is_header), selection, reading)


def _header_index(sample: Sequence[Row], selection: Selection, reading: Reading) -> int | None:
    """A column that is named by number may have no header, and then the first row is not lost."""
    if reading.options.header is False:
        return None
    wide = next((index for index, (_, cells) in enumerate(sample) if sum(map(bool, cells)) > 1), 0)
    by_name = selection.column is not None and not selection.column.isdecimal()
    found = [index for index, (_, cells) in enumerate(sample) if _is_header(cells, selection)]
    if by_name:
        return next((index for index in found if index >= wide), found[0] if found else wide)
    needs_header = selection.column is None and len(sample[wide][1]) > 1
    return wide if wide in found or reading.options.header or needs_header else None


def row_records(rows: Iterable[Row], selection: Selection, reading: Reading) -> Iterator[tuple[int, Record]]:
    sample, rows = peek((row for row in rows if "".join(row[1]).strip()), 100)
    if not sample:
        return
    index = _header_index(sample[: MAX_TITLE_LINES + 1], selection, reading)
    if index is None:
        line, header = sample[0][0], None
        headings = [str(place + 1) for place in range(max(filled_width(cells) for _, cells in sample))]
    else:
        line, header = sample[index]
        headings = [cell.strip() for cell in header]
        for title, _ in sample[:index]:
            reading.note("title", "lines above the header, skipped as a title", title)
    places = selection.places(headings, reading, line)
    for line, cells in islice(rows, 0 if index is None else index + 1, None):
        if cells == header:
            reading.note("repeated_header", "repeats of the header, skipped", line)
            continue
        if cells == ["```"] and len(headings) > 1:
            reading.note("fence", "Markdown fences, skipped", line)
            continue
        if filled_width(cells) > len(headings):
            found = f"expected {len(headings)} columns, found {filled_width(cells)} in {shown(cells)}"
            raise reading.error(f"{found}: a text may hold the delimiter; see --delimiter and --quoting", line)
        if len(cells) < filled_width(headings):
            reading.note("short", "rows that lack cells, read as empty there; a text may hold a line break", line)
        yield line, {name: cells[place] if place < len(cells) else "" for name, place in places.items()}


def _flat(value: dict[str, Any], selection: Selection) -> dict[str, Any]:
    """An object's fields, and those of its inner objects that are asked for as `outer.inner`."""
    fields = dict(value)
    for name in (selection.column or "", *selection.keep):
        if "." in name and name not in value:
            item: Any = value
            for key in name.split("."):
                item = item.get(key) if isinstance(item, dict) else None
            fields |= {} if item is None else {name: item}
    return fields


def object_records(
    values: Iterable[tuple[int, Any]], selection: Selection, reading: Reading
) -> Iterator[tuple[int, Record]]:
    """From JSON values. The keys of the first objects are the columns, and an object that lacks one has null there."""
    if not selection.is_given:
        yield from ((line, {"text": _default_text(value, reading, line)}) for line, value in values)
        return
    sample, values = peek(values)
    objects = (_flat(value, selection) for _, value in sample if isinstance(value, dict))
    keys = list(dict.fromkeys(key for fields in objects for key in fields))
    places = selection.places(keys, reading, sample[0][0]) if keys else {}
    known, text_key = set(keys), keys[places["text"]] if keys else ""
    for line, value in values:
        if not isinstance(value, dict):
            raise reading.error(f"expected an object, since a column is named, but found {shown(value)}", line)
        fields = _flat(value, selection)
        if text_key not in fields:
            raise reading.error(f"the object has no {text_key!r} key, only {shown(list(value))}", line)
        if list(selection.keep) == [ALL_COLUMNS] and not known.issuperset(fields):
            reading.note("late_keys", "objects with a key that the first ones lack, which is not kept", line)
        yield line, _record({name: fields.get(keys[place]) for name, place in places.items()}, reading, line)


def _default_text(value: Any, reading: Reading, line: int) -> str:
    if isinstance(value, dict):
        if not (places := _matches("text", keys := list(value))):
            raise reading.error(f'the object has no "text" key, only {shown(keys)}; name one with --column', line)
        value = value[keys[places[0]]]
    if not isinstance(value, str):
        raise reading.error(f"expected a text in quotes, found {shown(value)}", line)
    return value


def parquet_records(chunks: Iterable[bytes], selection: Selection, reading: Reading) -> Iterator[tuple[int, Record]]:
    """Reads only the columns that are needed, a batch at a time. A pipe or a gzipped file is first read whole."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    path = Path(reading.path)
    try:
        file = ParquetFile(path if path.is_file() and path.suffix != ".gz" else io.BytesIO(b"".join(chunks)))
        names = file.schema_arrow.names
        places = selection.places(names, reading, None)
        batches = file.iter_batches(1024, columns=[names[place] for place in places.values()], use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield number, _record({name: row[names[place]] for name, place in places.items()}, reading, number)
    except (pyarrow.ArrowException, OSError) as error:
        raise reading.error(f"is not a readable Parquet file ({error})") from error


def _record(fields: Record, reading: Reading, line: int) -> Record:
    """Typed cells: an empty one is an empty text, and a number is its digits."""
    text = fields["text"]
    if isinstance(text, list | dict | bytes):
        raise reading.error(f"expected a text, found {shown(text)}", line)
    if not isinstance(text, str):
        reading.note("not_text", "texts that are null or a number, read as empty or as their digits", line)
    return {name: _as_json(value) for name, value in fields.items()} | {"text": cell_text(text)}


def _as_json(value: Any) -> Any:
    """JSON has no NaN, dates or decimals."""
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else value.hex() if isinstance(value, bytes) else str(value)
