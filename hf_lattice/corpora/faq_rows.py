"""A list of texts, a table or JSON as rows with the roles of a FAQ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from hf_lattice.corpora.faq_entries import EntryId
from hf_lattice.corpora.faq_layout import Columns, Layout, choose_layout, detect_layout, names_faq, names_texts
from hf_lattice.corpora.readers.reading import (
    MAX_TITLE_LINES,
    Line,
    Reading,
    Row,
    cell_text,
    filled_width,
    peek,
    shown,
    title_length,
)
from hf_lattice.corpora.readers.sources import CONTAINERS, file_views
from hf_lattice.io.text_files import read_lines

_BLANK = re.compile(r"^[\s\ufeff\u200b\x1a]+|(?<![\s\ufeff\u200b\x1a])[\s\ufeff\u200b\x1a]+$")


class FaqRow(NamedTuple):
    """A field is None if the file has no such column, and empty if the cell is. `similar` holds whole cells."""

    line: int
    question: str | None = None
    similar: list[str] | None = None
    answer: str | None = None
    intent: str | None = None
    id: EntryId | None = None


def strip(text: str) -> str:
    return _BLANK.sub("", text)


def faq_rows(reading: Reading, columns: Columns) -> Iterator[FaqRow]:
    """A file is a text on each line unless its content, its name or an option shows a table or JSON."""
    path, options = Path(reading.path), reading.options
    if reading.path != "-" and (path.is_dir() or not path.exists()):
        raise reading.error("is a folder, and a file is needed" if path.is_dir() else "no such file")
    if options.format == "lines":
        return _line_rows(read_lines(reading.path, options.encoding))
    is_header = partial(_is_clear_header, columns=columns)
    named_table = Path(path.name.lower().removesuffix(".gz")).suffix in (".csv", ".tsv")
    is_table = named_table or columns or options.header is not None or options.delimiter
    for view, sample, items in file_views(reading, CONTAINERS.get(options.format or ""), is_header):
        if view == "objects":
            return _object_rows(items, reading, columns)
        if view == "rows":
            return _table_rows(items, reading, columns)
        if not (is_table or reading.format == "xlsx" or _looks_like_table(sample, reading)):
            return _line_rows(items)
    return iter(())


def is_grouped(reading: Reading) -> bool:
    """Whether the file's headings or keys are those of a FAQ or of texts grouped by intent."""
    if reading.options.format not in (None, *CONTAINERS) or reading.options.header is False:
        return False
    for view, sample, _ in file_views(reading, CONTAINERS.get(reading.options.format or ""), names_faq):
        if view == "objects":
            first = sample[0][1] if sample else None
            return isinstance(first, dict) and (names_faq(list(first)) or _is_intent_map(first))
        if view == "rows":
            return bool(sample) and names_faq(sample[title_length([cells for _, cells in sample])][1])
    return False


def _is_clear_header(cells: Sequence[str], columns: Columns = ()) -> bool:
    """One known word may be a piece of a question, so it takes two, or a name from --columns."""
    is_named = any(name and not name.isdecimal() for _, name in columns)
    return names_texts(cells, columns) and (is_named or len(detect_layout(cells)) > 1)


def _looks_like_table(sample: Sequence[Line], reading: Reading) -> bool:
    filled = [line for line in sample[:300] if line[1].strip()]
    if 2 * sum("\t" in text.strip() for _, text in filled) > len(filled):
        return True
    rows = (re.split("[\t,;|]", text) for _, text in filled[:MAX_TITLE_LINES])
    return any(map(_is_clear_header, rows))


def _line_rows(lines: Iterable[Line]) -> Iterator[FaqRow]:
    return (FaqRow(number, text) for number, line in lines if (text := strip(line)))


def _table_rows(rows: Iterable[Row], reading: Reading, columns: Columns) -> Iterator[FaqRow]:
    head, filled = peek((row for row in rows if any(map(strip, row[1]))), 300)
    if not head:
        return
    header = None if reading.options.header is False else _header_position(head, columns, reading.options.header)
    headings = None if header is None else head[header][1]
    width = max(filled_width(cells) for _, cells in head) if headings is None else len(headings)
    if not columns and len(used := {at for _, cells in head for at, cell in enumerate(cells) if strip(cell)}) == 1:
        columns = [("question", str(used.pop() + 1))]
    layout = _layout(headings, width, columns, reading, head[header or 0][0])
    for position, (line, cells) in enumerate(filled):
        if header is not None and position < header:
            reading.note("title", "rows above the header, skipped", line)
        elif position != header and not (width > 1 and cells == headings):  # Joined files repeat the header.
            if any(map(strip, cells[width:])):
                cause = f"has {filled_width(cells)} cells, and the table has {width} columns"
                raise reading.error(f"{cause}; quote a cell that holds the delimiter, or give --format lines", line)
            yield _row(line, _with_overflow(cells, headings, layout), layout, reading)


def _header_position(head: Sequence[Row], columns: Columns, asked: bool | None) -> int | None:
    """The row that names most roles. A title above it may be a heading too, such as 常见问题."""
    if max(sum(map(bool, map(strip, cells))) for _, cells in head) == 1:
        head = head[:1]
    found = [at for at, (_, cells) in enumerate(head[:MAX_TITLE_LINES]) if names_texts(cells, columns)]
    found = [at for at in found if _is_clear_header(head[at][1], columns) or _below_title(head, at)]
    return max(found, key=lambda at: len(detect_layout(head[at][1])), default=0 if asked else None)


def _below_title(head: Sequence[Row], position: int) -> bool:
    return all(sum(map(bool, map(strip, cells))) == 1 for _, cells in head[:position])


def _with_overflow(cells: list[str], headings: Sequence[str] | None, layout: Layout) -> list[Any]:
    """Columns with no heading that follow the similar questions hold more of them, as under a merged heading."""
    values: list[Any] = list(cells)
    if headings is not None and "similar" in layout and (last := layout["similar"][-1]) < len(cells):
        end = next((at for at in range(last + 1, len(headings)) if strip(headings[at])), len(headings))
        values[last] = "\n".join(cells[last:end])
    return values


def _object_rows(objects: Iterable[tuple[int, Any]], reading: Reading, columns: Columns) -> Iterator[FaqRow]:
    head, objects = peek(objects, 2)
    if len(head) == 1 and isinstance(head[0][1], list):
        objects = ((head[0][0], item) for item in head[0][1])
    elif len(head) == 1 and not columns and _is_intent_map(head[0][1]):
        objects = ((head[0][0], {"intent": intent, "similar": texts}) for intent, texts in head[0][1].items())
    values = [(line, {"text": value} if isinstance(value, str) else value) for line, value in objects]
    for line, value in values:
        if not isinstance(value, dict):
            raise reading.error(f"expected an object or a text in quotes, found {shown(value)}", line)
    if values:
        keys = list(dict.fromkeys(chain.from_iterable(value for _, value in values)))
        layout = _layout(keys, len(keys), columns, reading, values[0][0])
        yield from (_row(line, [value.get(key) for key in keys], layout, reading) for line, value in values)


def _is_intent_map(value: Any) -> bool:
    """`{"intent": ["text", ...], ...}`"""
    lists = isinstance(value, dict) and all(isinstance(texts, list) for texts in value.values())
    return lists and not names_texts(list(value)) and all(isinstance(text, str) for text in chain(*value.values()))


def _layout(headings: Sequence[str] | None, width: int, columns: Columns, reading: Reading, line: int) -> Layout:
    try:
        return choose_layout(headings, width, columns)
    except ValueError as error:
        raise reading.error(str(error), line) from error


def _row(line: int, values: Sequence[Any], layout: Layout, reading: Reading) -> FaqRow:
    def text(value: Any, role: str) -> str:
        if isinstance(value, list | dict):
            raise reading.error(f"the {role} must be a text, not {shown(value)}; see --columns", line)
        return strip(cell_text(value)).replace("\r\n", "\n")

    fields: dict[str, Any] = {}
    for role, positions in layout.items():
        own = [values[at] if at < len(values) else None for at in positions]
        if role == "similar":
            items = chain.from_iterable(value if isinstance(value, list) else [value] for value in own)
            fields[role] = [cell for item in items if (cell := text(item, "similar question"))]
        else:
            fields[role] = own[0] if role == "id" and type(own[0]) is int else text(own[0], role)
    return FaqRow(line, **fields)
