"""CoNLL-style files: a token and its tag on each line, and a blank line after each sentence."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

from hf_lattice.corpora.readers.tag_lists import is_tag_list, tag_list_column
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
_ENDS = "。！？!?｡"
_CLOSING = _ENDS + "”’」』）)】》"
# What is cut at sentence ends, in tokens: a file with no blank line at all, and a sentence among others.
_UNBROKEN_FILE, _LONGEST_SENTENCE = 100, 10_000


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


class _Layout:
    """Where a file's first lines show the token, the tag and any sentence id to be, and the line to `start` at."""

    def __init__(self, sample: Sequence[Line], reading: Reading) -> None:
        self.delimiter, rows = _sample_rows(sample, reading)
        if not rows:
            raise reading.error("expected a token and a tag on each line; see --delimiter and --format", sample[0][0])
        self.width, schema = len(rows[0]), _SCHEMA.requesting(reading.options.columns)
        head = [(n, _split(text, self.delimiter)) for n, text in sample[:100] if re.match("(?![#-]).*[^ \t,;|]", text)]
        at = find_header(head, schema, reading.options.header)
        # A lone heading such as 字 may be the first token.
        header = head[at][1] if at is not None and (reading.options.header or schema.score(head[at][1]) > 1) else None
        columns = list(zip(*[row for row in rows if row != header] or rows, strict=True))
        numbers = [i for i, cells in enumerate(columns) if self.width > 2 and all(map(str.isdecimal, cells))]
        if reading.options.columns:
            table = Table("text", reading, header, self.width, sample[0][0], rows, iter(()))
            self.token, self.tag = (table.column(name, "--columns") for name in reading.options.columns[:2])
        else:
            self.tag = _tag_column(columns, reading)
            others = [i for i in range(self.width) if i != self.tag]
            named = [i for i in others if i in schema.columns(header).get("token", ())]
            self.token = (named or [i for i in others if i not in numbers and any(columns[i])] or others)[0]
        ids = (i for i in numbers if 2 * sum(a == b for a, b in pairwise(columns[i])) >= len(rows) - 1)
        untagged = takewhile(lambda row: len(row[1]) != self.width and len(row[1][0]) > 1, head[:MAX_TITLE_LINES])
        titles = [number for number, cells in (head[:at] if header else untagged) if not any(map(_is_tag, cells))]
        for number in titles:
            reading.note("title", "lines above the first row, skipped as a title", number)
        self.header, self.start = header, max(titles, default=0) + 1
        self.sentence_id, self.tags = next((i for i in ids if i < self.token), None), set(columns[self.tag])

    def row(self, line: str) -> tuple[str, str, str] | None:
        """`(token, tag, sentence id)`, or None if the line is not a row."""
        cells = _split(line, self.delimiter)
        if cells == self.header or not max(self.token, self.tag) < len(cells) <= self.width:
            return None
        token, tag = cells[self.token].strip(" "), cells[self.tag].strip()
        if line.startswith("#") and not (_is_tag(tag) or tag in self.tags):
            return None
        return " " if token in (SPACE, "") else token, tag, "" if self.sentence_id is None else cells[self.sentence_id]


def _pieces(sentence: Sentence) -> list[Sentence]:
    """Cuts after the mark that ends a sentence and any that close it, and never inside an entity."""
    cuts, ended, (_, tokens, tags, _, step) = [0], False, sentence
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        if ended and token[:1] not in _CLOSING and parse_tag(tag)[0] in ("O", "B", "S"):
            cuts.append(index)
        ended = token[:1] in _ENDS or (ended and token[:1] in _CLOSING)
    bounds = pairwise([*cuts, len(tokens)])
    pieces = [Sentence(sentence.line_of(i), tokens[i:j], tags[i:j], None, step) for i, j in bounds]
    return pieces if len(pieces) > 1 else [sentence]


def _split_long(sentences: list[Sentence], limit: int, reading: Reading) -> Iterable[Sentence]:
    requested = reading.options.split_sentences
    for sentence in sentences:
        is_long = requested is None and len(sentence.tokens) > limit and sentence.text is None
        pieces = _pieces(sentence) if requested or is_long else [sentence]
        if len(pieces) > 1 and not requested:
            message = "sentences made by cutting at sentence ends, as no blank lines part them (--no-split-sentences)"
            reading.note("no_blank_lines", message, sentence.line, len(pieces))
        yield from pieces


def _note_untokenised(sentences: list[Sentence], reading: Reading) -> None:
    """Label Studio's CoNLL export splits at spaces, so a Chinese entity's tag lands on its whole sentence or clause."""
    tokens = [token for sentence in sentences[:1000] for token in sentence.tokens]
    clauses = [token for token in tokens if (len(token) > 8 and not token.isascii()) or token[2:].endswith((*_ENDS,))]
    if 2 * sum(map(len, clauses)) > sum(map(len, tokens)):
        message = "sentences in a file where each sentence or clause is one token, so a tag covers all of it"
        reading.note("untokenised", f"{message} (from Label Studio, use the JSON export)", count=len(sentences))


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    sample, lines = peek(lines)
    layout, sentences = _Layout(sample, reading), list[Sentence]()
    parse = lru_cache(200_000)(layout.row)  # Most lines recur, and so share their strings.
    # Every row is followed by a blank line after CRLF was saved in Windows' text mode.
    gaps = {b - a for a, b in pairwise(number for number, line in sample if line.strip())}
    step, filler = min(gaps) if len(gaps) > 1 else 1, layout.delimiter + " \t\u3000\ufeff\x1a"
    sentence_id, text, blanks = "", None, 0
    for number, line in lines:
        if not line.strip(filler) or line.startswith("-DOCSTART-") or number < layout.start:
            blanks += 1
        elif row := parse(line):
            if not sentences or blanks >= step or row[2] != sentence_id:
                sentences.append(Sentence(number, [], [], text, step))
            sentences[-1].tokens.append(row[0])
            sentences[-1].tags.append(row[1])
            sentence_id, text, blanks = row[2], None, 0
        elif line.startswith("#") and line.strip() != "#":
            text = match[1] if (match := _TEXT_COMMENT.match(line)) else text
        elif _split(line, layout.delimiter) != layout.header:
            expected = f"{layout.width} columns with the tag in column {layout.tag + 1}"
            raise reading.error(f"expected {expected}, found {shown(line)}; see --columns and --delimiter", number)
    _note_untokenised(sentences, reading)
    limit = _UNBROKEN_FILE if len(sentences) == 1 and not blanks else _LONGEST_SENTENCE
    return tagged_records(_split_long(sentences, limit, reading), reading)
