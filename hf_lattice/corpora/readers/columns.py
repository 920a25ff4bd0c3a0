"""CoNLL-style files: a token and its tag on each line, and a blank line after each sentence."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hf_lattice.corpora.readers.entity_rows import is_tag_list, tag_list_column
from hf_lattice.corpora.readers.sentence_ends import note_untokenised, split_long
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.corpora.spans import UNTYPED, parse_tag
from hf_lattice.io.delimited import find_delimiter
from hf_lattice.io.reading import MAX_COLUMNS, MAX_TITLE_LINES, Line, Reading, Record, peek, shown
from hf_lattice.io.schema import Schema, find_header
from hf_lattice.io.tables import Table

SPACE = "␣"
"""The token that stands for a space, which most readers of columns would take for a delimiter."""
_ROLES = {
    "token": ["tokens?|words?|char(?:acter)?|form|text|字符?|词|文本"],
    "tag": ["(?:ner)?tags?|labels?|ner|bio|(?:实体)?标签|标注"],
}
_TEXT_COMMENT = re.compile(r"#\s*text\s*= ?(.*)")
_CACHED_LINES = 200_000


def _split(line: str, delimiter: str) -> list[str]:
    """A line's cells. The token may be white space, a quotation mark or the delimiter itself."""
    if delimiter == " ":
        cells = re.split(r"[ \t]+", line.rstrip(" \t"), maxsplit=MAX_COLUMNS)
        return cells[1:] if not cells[0] and len(cells) > 2 else [cells[0] or line[:1], *cells[1:]]
    if line.startswith(delimiter * 2) and line[2:3] not in ("", delimiter):
        return [delimiter, *line[2:].rstrip(delimiter).split(delimiter)]
    line = line.rstrip(delimiter + " ")
    if line.count('"') > 1 and (delimiter != "\t" or '""""' in line or line.endswith('"')):
        try:
            return next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            pass  # The marks are tokens, not quoting.
    return line.split(delimiter, MAX_COLUMNS)


def _is_tag(cell: str) -> bool:
    return len(cell) < 100 and cell.strip() != "0" and bool(parse_tag(cell)[0])


_SCHEMA = Schema(_ROLES, lambda cell: _is_tag(cell) or is_tag_list(cell))


def _holds_tags(cells: Sequence[str]) -> bool:
    tags = [parse_tag(cell) for cell in cells if _is_tag(cell)]
    outside = sum(role == "O" for role, _ in tags)
    typed = sum(label not in ("", UNTYPED) for _, label in tags)
    marks = outside or typed or {"B"} < {role for role, _ in tags}
    return (bool(marks) and 2 * len(tags) >= len(cells)) or 4 * max(outside, typed) >= len(cells)


def _sample_rows(sample: Sequence[Line], reading: Reading) -> tuple[str, list[list[str]]]:
    """The delimiter, and the sample's rows of the commonest width."""
    lines = [line for _, line in sample if line.strip(" \t,;|") and not line.startswith("-DOCSTART-")]
    lines = [line for line in lines if not line.startswith("#")] or lines
    delimiter = reading.options.delimiter or find_delimiter(lines, _SCHEMA, default=" ")
    rows = [_split(line, delimiter) for line in lines if len(line) < 2000]
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(_is_tag, row)))
    widths = widths or Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=widths.__getitem__, default=0)
    titles = min(MAX_TITLE_LINES, next((index for index, row in enumerate(rows) if len(row) == width), 0))
    rows = [row for row in rows if len(row) == width]
    return delimiter, rows if 3 * len(rows) >= len(lines) - titles else []


def recognises(sample: Sequence[Line], reading: Reading) -> bool:
    delimiter, rows = _sample_rows(sample, reading)
    if tag_list_column([_split(line[:2000], delimiter) for _, line in sample[:200]]) is not None:
        return False
    columns = list(zip(*rows, strict=True))
    if not any(map(_holds_tags, columns)):
        return bool(reading.options.tag_names)
    # Two columns of sentences are pairs, even if their labels are spelled like tags.
    long = [cells for cells in columns if sum(len(cell) > 3 and not cell.isascii() for cell in cells) * 2 > len(cells)]
    return sum(not _holds_tags(cells) for cells in long) < 2


@dataclass
class _Layout:
    delimiter: str
    width: int
    token: int
    tag: int
    sentence_id: int | None
    tags: set[str]


def _tag_column(columns: Sequence[Sequence[str]], reading: Reading) -> int:
    labels = {i: {parse_tag(cell)[1] for cell in cells} for i, cells in enumerate(columns) if _holds_tags(cells)}
    found = list(labels) or [len(columns) - 1]
    if len(found) > 1:
        found = [i for i in found if 10 * sum(map(_is_tag, columns[i])) >= 8 * len(columns[i])] or found
        # Phrase chunks and word boundaries are spelled like entity tags.
        named = [i for i in found if labels[i] - {"", UNTYPED} and not labels[i] & {"NP", "VP"} and i > 0]
        found = named or found[-1:]
    if len(found) > 1:
        numbers = " and ".join(str(i + 1) for i in found)
        raise reading.error(f"columns {numbers} all hold tags; choose one with --columns TOKEN,TAG (numbers from 1)")
    return found[0]


def _layout(sample: Sequence[Line], reading: Reading) -> tuple[_Layout, list[str] | None]:
    delimiter, rows = _sample_rows(sample, reading)
    if not rows:
        raise reading.error("expected a token and a tag on each line; see --delimiter and --format", sample[0][0])
    width, schema = len(rows[0]), _SCHEMA.requesting(reading.options.columns)
    head = [(number, _split(line, delimiter)) for number, line in sample[:100] if line.strip(" \t,;|")]
    at = find_header(head, schema, reading.options.header)
    # A lone heading such as 字 may be the first token.
    header = head[at][1] if at is not None and (reading.options.header or schema.score(head[at][1]) > 1) else None
    rows = [row for row in rows if row != header] or rows
    columns = list(zip(*rows, strict=True))
    numbers = [i for i, cells in enumerate(columns) if width > 2 and all(cell.isdecimal() for cell in cells)]
    if reading.options.columns:
        table = Table("text", reading, header, width, sample[0][0], rows, iter(()))
        token, tag = (table.column(name, "--columns") for name in reading.options.columns[:2])
    else:
        tag = _tag_column(columns, reading)
        others = [i for i in range(width) if i != tag]
        named = [i for i in others if i in schema.columns(header).get("token", ())]
        token = (named or [i for i in others if i not in numbers and any(columns[i])] or others)[0]
    repeats = [i for i in numbers if i < token and 2 * sum(a == b for a, b in pairwise(columns[i])) >= len(rows) - 1]
    sentence_id = repeats[0] if repeats else None
    return _Layout(delimiter, width, token, tag, sentence_id, set(columns[tag])), header


def _blank_lines_to_break(sample: Sequence[Line]) -> int:
    """More than one when every row is followed by a blank line, as after saving CRLF in Windows text mode."""
    gaps = {b - a - 1 for a, b in pairwise(number for number, line in sample if line.strip())}
    return min(gaps) + 1 if len(gaps) > 1 and min(gaps) > 0 else 1


def _parse(line: str, layout: _Layout) -> tuple[str, str, str] | None:
    """`(token, tag, sentence id)`, or None if the line is not a row."""
    cells = _split(line, layout.delimiter)
    if layout.width == 2 and len(cells) != 2 and not line.startswith("#"):
        # The other kind of white space as separator, or a token with a space in it.
        parts = line.rsplit(None, 1)
        cells = parts if len(parts) == 2 and len(cells) == 1 and _is_tag(parts[1]) else cells
    if not max(layout.token, layout.tag) < len(cells) <= layout.width:
        return None
    token, tag = cells[layout.token], cells[layout.tag].strip()
    if line.startswith("#") and not (_is_tag(tag) or tag in layout.tags):
        return None
    return (
        " " if token == SPACE else token.strip(" ") or " ",
        tag,
        "" if layout.sentence_id is None else cells[layout.sentence_id],
    )


def _sentences(lines: Iterable[Line], reading: Reading) -> list[Sentence]:
    sample, lines = peek(lines)
    layout, header = _layout(sample, reading)
    needed, blanks, filler = _blank_lines_to_break(sample), 0, layout.delimiter + " \t\u3000\ufeff\x1a"
    rows: dict[str, tuple[str, str, str]] = {}  # Most lines recur, so each is parsed once and its strings are shared.
    sentences: list[Sentence] = []
    numbers, sentence_id, text, started, titles = array("q"), "", None, False, 0
    for number, line in lines:
        row = rows.get(line)
        if row is None:
            if not line.strip(filler) or line.startswith("-DOCSTART-"):
                blanks += 1
                continue
            if header and _split(line, layout.delimiter) == header:
                header, started = header if not reading.options.header else None, True
                continue
            row = _parse(line, layout)
            if row is None and line.startswith("#") and line.strip() != "#":
                text = match[1] if (match := _TEXT_COMMENT.match(line)) else text
                continue
            if not started and (titles := titles + 1) <= MAX_TITLE_LINES and (header or _is_title(line, row, layout)):
                reading.note("title", "lines above the first row, skipped as a title", number)
                continue
            if row is None:
                expected = f"{layout.width} columns with the tag in column {layout.tag + 1}"
                raise reading.error(f"expected {expected}, found {shown(line)}; see --columns and --delimiter", number)
            if len(rows) < _CACHED_LINES:
                rows[line] = row
        if not sentences or blanks >= needed or row[2] != sentence_id:
            sentences.append(Sentence(number, [], [], text, numbers := array("q")))
            sentence_id, text, started = row[2], None, True
        sentences[-1].tokens.append(row[0])
        sentences[-1].tags.append(row[1])
        numbers.append(number)
        blanks = 0
    note_untokenised(sentences, reading)
    return list(split_long(sentences, not blanks, reading))


def _is_title(line: str, row: tuple[str, str, str] | None, layout: _Layout) -> bool:
    cells = _split(line, layout.delimiter)
    prefixed = any(parse_tag(tag)[0] in ("B", "I") for tag in layout.tags)
    return len(cells[0]) > 1 and not any(map(_is_tag, cells)) and (row is None or prefixed)


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    reading.format = "columns"
    return tagged_records(_sentences(lines, reading), reading)
