"""A word list's file as rows of cells. Its rows are ragged and its words may hold any mark, unlike a table's."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from hf_lattice.corpora.readers.reading import SAMPLE_LINES, Line, Reading, ReadOptions, Row, peek
from hf_lattice.io.binary_formats import refuse_binary
from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath, decode_lines, read_chunks
from hf_lattice.io.workbooks import workbook_rows
from hf_lattice.lexicon.word_columns import LIKE_A_NUMBER, heading_field
from hf_lattice.lexicon.word_tags import is_known_label, is_pos, looks_like_label, looks_like_tag, repeats

logger = logging.getLogger(__name__)

_LIST_MARKER = re.compile(r"\s*(\d+[.、)）] *(?![\d\s])|\d+ +(?=[^\0-\x7f])|[-*•] +)")
_NO_ENTRY = re.compile(r"sep=.|\|[-:| ]+")  # Excel's hint, and the rule below a Markdown table's header.
_JSON = re.compile(r'\s*(\[\s*[{"]|\{\s*"|[\[{]\s*$)')
_TAGS_AND_COUNTS = re.compile(r"(.+?)((?:\s+[A-Za-z_]\w*\s+\d+){2,})", re.ASCII)


class LineWarnings:
    """Logs the first few lines of each kind of fault, and then how many more there were."""

    SHOWN = 3

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.counts: Counter[str] = Counter()

    def __call__(self, line: int, message: str, *values: object) -> None:
        self.counts[message] += 1
        if self.counts[message] <= self.SHOWN:
            logger.warning(f"%s:%d: {message}", self.path, line, *values)

    def finish(self) -> None:
        if more := sum(max(0, count - self.SHOWN) for count in self.counts.values()):
            logger.warning("%s: more lines with these faults: %d", self.path, more)


def read_rows(path: FilePath, encoding: str | None, warn: LineWarnings, *, all_words: bool = False) -> list[Row]:
    """The rows that hold anything, with stripped cells. With `all_words`, any mark that can separate words does."""
    head, chunks = peek(read_chunks(path), 1)
    start = b"".join(head)
    rows: Iterable[Row]
    if start.startswith(b"PK\x03\x04"):
        rows = _sheet_rows(b"".join(chunks), path)
    else:
        refuse_binary(start, path)
        lines = _content_lines(decode_lines(chunks, path, _own_encoding(start, encoding)), path, warn)
        rows = ((number, _words(line)) for number, line in lines) if all_words else _split(lines, path, warn)
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    return [row for row in stripped if any(row[1])]


def _own_encoding(start: bytes, encoding: str | None) -> str | None:
    """A command has one --encoding for all its files. It must not garble a list of Chinese words that is UTF-8."""
    text = start.decode("utf-8", "replace")
    return "utf-8" if re.search("[一-鿿]", text) and "\ufffd" not in text[:-1] else encoding


def _sheet_rows(content: bytes, path: FilePath) -> list[Row]:
    try:
        return workbook_rows(content, Reading(str(path), ReadOptions()))
    except InputError as error:
        raise InputError(str(error).replace("choose one with --sheet", "save the words' sheet alone")) from error


def _content_lines(numbered: Iterable[Line], path: FilePath, warn: LineWarnings) -> list[Line]:
    """Without blank lines, comments, a Rime dictionary's header, and the numbers or bullets of a typed list."""
    lines: list[Line] = []
    for number, line in numbered:
        line = line.strip("\ufeff\x1a")
        if "\0" in line:
            raise InputError("holds NUL bytes, so it is binary or its --encoding is another", path, number)
        if line == "..." and lines and lines[0][1] == "---":
            lines.clear()
        elif line.startswith(("# ", "```")) or line == "#":
            warn(number, "skipped a comment")
        elif line.strip() and not _NO_ENTRY.fullmatch(line):
            lines.append((number, line))
    if lines and _JSON.match(lines[0][1]):
        raise InputError("is JSON; write a word on each line, with a tab and its label if it has one", path)
    sample = lines[:SAMPLE_LINES]
    if len(sample) > 1 and sum(bool(_LIST_MARKER.match(line)) for _, line in sample) >= max(2, len(sample) - 1):
        logger.info("%s: left out the number or bullet that starts each line", path)
        return [(number, line[m.end() :] if (m := _LIST_MARKER.match(line)) else line) for number, line in lines]
    return lines


def _words(line: str) -> list[str]:
    cells = line.split("\t") if "\t" in line else re.split(r"[,;|、，；]|(?<=[^\0-\x7f])\s+(?=[^\0-\x7f])", line)
    return [_unquote(cell.strip()) for cell in cells if cell.strip()]


def _split(lines: list[Line], path: FilePath, warn: LineWarnings) -> Iterator[Row]:
    texts = [line for _, line in lines]
    if _is_enumeration(texts):
        logger.info("%s: read each item of a line as a word", path)
        for number, line in lines:
            heading = re.match("([^:：、]+)[:：]", line)
            label = heading[1].strip() if heading and looks_like_label(heading[1].strip()) else ""
            if heading and not label:
                warn(number, "left out the heading %.40r; to make it a label, put it beside each word", heading[1])
            yield from (
                (number, [word, label]) for word in _words(line[heading.end() if heading else 0 :].rstrip("。"))
            )
        return
    marks = _count_marks(texts)
    mark = max(marks, key=marks.__getitem__)
    is_csv = Path(path).name.lower().endswith((".csv", ".csv.gz"))
    delimited = 2 * marks[mark] >= len(lines) or (is_csv and marks[mark] > 0 and mark in ",;")
    tabbed = sum("\t" in line for line in texts) >= marks[mark] or not delimited
    spaced = [line for line in texts if "\t" not in line]
    slashed, tags = _is_slashed(spaced), set() if delimited else _spaced_tags(spaced)
    rest = iter(lines)
    for number, line in rest:
        if tabbed and "\t" in line:
            yield number, [_unquote(cell.strip()) for cell in line.split("\t")]
        elif delimited:
            yield number, _csv_cells(line.strip(), (text for _, text in rest), mark, path, number)
        elif slashed and "/" in line:
            yield from ((number, cells) for cells in _slashed_entries(line.strip(), number, warn))
        else:
            cells = _split_at_spaces(line.strip(), tags)
            if len(cells) == 1 and (re.search(r"[\s,]", cells[0]) or _ends_in_label(cells[0])):
                warn(number, "read %.60r as one word; a tab would separate fields", cells[0])
            yield number, cells


def _ends_in_label(word: str) -> bool:
    match = re.search(r"[/，:：](\w+)$", word)
    return match is not None and is_known_label(match[1])


def _is_field(cell: str) -> bool:
    return bool(LIKE_A_NUMBER.match(cell) or looks_like_tag(cell))


def _is_enumeration(lines: list[str]) -> bool:
    """Whether words follow each other on a line: with 、 between them, or three or more on the only line."""
    if len(lines) > 1 and 2 * sum("、" in line and "\t" not in line for line in lines) < len(lines):
        return False
    cells = _words(lines[0]) if lines else []
    if not cells or _is_field(cells[-1].rpartition(" ")[2]):
        return False
    if len(lines) == 1 and "、" not in lines[0]:
        return len(cells) > 2 and not any(_is_field(cell) or heading_field(cell) for cell in cells)
    return True


def _count_marks(lines: list[str]) -> dict[str, int]:
    """For each delimiter, the lines that it seems to separate."""
    marks = {mark: sum(mark in line for line in lines) for mark in ";|,"}
    # Commas that only group the digits of counts separate nothing.
    grouped = re.compile(r"[^,]*\s\d{1,3}(,\d{3})+(\s[^,]*)?")
    marks[","] -= sum("," in line and bool(grouped.fullmatch(line)) for line in lines)
    for (
        mark
    ) in "，；：:=":  # Idioms, verse and titles hold these too, so a tag, a count or a heading must stand beside.
        cut = [line for line in lines if mark in line and "\t" not in line and not re.search(r"\d[:：]\d", line)]
        rows = [[cell.strip() for cell in line.split(mark)] for line in cut]
        recurring = any(repeats(Counter(cells[place] for cells in rows)) for place in (0, -1))
        evident = sum(any(_is_field(cell) or heading_field(cell) for cell in cells) for cells in rows)
        marks[mark] = len(rows) if recurring or 2 * evident >= len(rows) else evident
    commas = max(",，", key=marks.__getitem__)
    marks[commas] = marks[","] + marks["，"]  # Typed lists mix the two.
    return marks


def _csv_cells(line: str, following: Iterator[str], mark: str, path: FilePath, number: int) -> list[str]:
    """A quoted cell may go on in the following lines."""
    if mark in ",，" and mark not in line and _is_field(re.split("[,，]", line)[-1].strip()):
        mark = "," if mark == "，" else "，"
    if '"' not in line:
        return line.split(mark)
    try:
        lines = (f"{text}\n" for text in chain([line], following))
        return next(csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"the row is not valid CSV ({error})", path, number) from None


def _is_slashed(lines: list[str]) -> bool:
    """Whether entries are `word/tag`, as in LAC's and THULAC's dictionaries. TCP/IP is no sign of that."""
    tags = Counter(match[1] for line in lines if "/" in line and (match := re.search(r"[^\0-\x7f]/(\w+)\s*$", line)))
    return 3 * (tags.total() if repeats(tags) else sum(tags[tag] for tag in tags if looks_like_tag(tag))) >= len(lines)


def _slashed_entries(line: str, number: int, warn: LineWarnings) -> list[list[str]]:
    if not re.search(r"/\w+\s+\S", line):
        return [line.rsplit("/", 1)]
    warn(number, "the tags of %.60r hold only within that phrase, so its words have none", line)
    return [[part.rsplit("/", 1)[0]] for part in line.split()]


def _spaced_tags(lines: list[str]) -> set[str]:
    """The tags that end lines, or stand before their counts. After Latin words, City or LLC is part of a name.

    When every line has such a field and those repeat, they are tags however they are spelled.
    """
    endings: Counter[str] = Counter()
    after_chinese = set()
    for parts in map(str.split, lines):
        if len(parts) > 1:
            ending = parts[-2] if len(parts) > 2 and LIKE_A_NUMBER.match(parts[-1]) else parts[-1]
            endings[ending] += 1
            after_chinese |= set() if parts[0].isascii() else {ending}
    if endings.total() == len(lines) and (repeats(endings) or all(map(looks_like_tag, endings))):
        return set(endings)
    evident = {tag for tag in endings if is_pos(tag) or (is_known_label(tag) and not tag.istitle())}
    return evident | set(filter(looks_like_tag, after_chinese))


def _split_at_spaces(line: str, tags: set[str]) -> list[str]:
    """Takes counts and tags off the end of a line. What remains is the word, which may hold spaces."""
    parts = line.split()
    if len(parts) == 1 or _unquote(line) != line:
        return [_unquote(line)]
    if all(map(heading_field, parts)):
        return parts
    is_code = re.fullmatch("[a-z]*'[a-z']+", parts[0])
    if (is_code or (parts[0].isupper() and is_known_label(parts[0]))) and not (
        parts[1].isascii() or _is_field(parts[1])
    ):
        return parts  # An input method's code, or a label, comes first.
    if match := _TAGS_AND_COUNTS.fullmatch(line):  # HanLP gives a count for each part of speech.
        return [match[1], *match[2].split()]
    last_is_count = LIKE_A_NUMBER.match(parts[-1])
    if len(parts) > 2:
        # Only Latin words hold spaces, and a name such as iPhone is no tag.
        after_chinese = not parts[-3].isascii() and (parts[-2].islower() or not parts[-2].isascii())
        is_tag = parts[-2] in tags or after_chinese
        if is_tag if last_is_count else LIKE_A_NUMBER.match(parts[-2]):
            return [_unquote(part) for part in line.rsplit(maxsplit=2)]
    if last_is_count or parts[-1] in tags:
        return [_unquote(part) for part in line.rsplit(maxsplit=1)]
    return [line]


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and re.fullmatch(r'"([^"]|"")*"', cell) else cell
