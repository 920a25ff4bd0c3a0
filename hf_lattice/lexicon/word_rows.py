"""A word list's file as a table. Its rows are ragged, and its words may hold any mark."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hf_lattice.io.delimited import delimited_rows, find_delimiter
from hf_lattice.io.reading import SAMPLE_LINES, Line, Reading, Row
from hf_lattice.io.schema import Schema
from hf_lattice.io.sources import open_source
from hf_lattice.io.tables import Table, suffix, table_of_rows
from hf_lattice.lexicon.word_tags import is_known_label, is_pos, looks_like_label, looks_like_tag, repeats

ALL_WORDS = "words"
LIKE_A_NUMBER = re.compile(r"[-+.]?\d")
_LIST_MARKER = re.compile(r"\s*(\d+[.、)）] *(?![\d\s])|\d+ +(?=[^\0-\x7f])|[-*•] +)")
_NO_ENTRY = re.compile(r"sep=.|\|[-:| ]+|```\w*")  # Excel's hint, and Markdown's rule and fence.
_TAGS_AND_COUNTS = re.compile(r"(.+?)((?:\s+[A-Za-z_]\w*\s+\d+){2,})", re.ASCII)


def is_field(cell: str) -> bool:
    return bool(LIKE_A_NUMBER.match(cell) or looks_like_tag(cell))


SCHEMA = Schema(
    {
        "word": [
            r"(key)?words?|terms?|token|entry|entity|text|[a-z]*name|[词詞][语語汇彙条條组]?|单词|术语|实体名?|名字"
            r"|关键[词字]|[药品]名|.{0,4}名[称稱]"
        ],
        "frequency": ["frequency|freq|counts?|df|weight|[词詞][频頻]|频[率次数]|(出现)?次数|权重"],
        "label": ["(entity)?labels?|entitytype|实体(类[型别]|标签)"],
        "tag": ["tags?|[a-z]*(type|category)|class|.{0,4}([类類][型别別]|[分种][类類]|标签|標籤)"],
        "pos": ["pos(tag)?|partofspeech|nature|[词詞]性"],
        "skip": ["id|no|index|[序编編][号號]"],
    },
    is_field,
    delimiters="\t,;|，；：:= ",
)


def word_table(reading: Reading, fields: Sequence[str]) -> Table:
    """`fields` are those of --word-columns, if it was given."""
    source = open_source(reading)
    rows: Iterable[Row] = source.items
    if source.kind in ("json", "parquet"):
        kind = "JSON" if source.kind == "json" else "Parquet"
        raise reading.error(f"is {kind}; write a word on each line, with a tab and its label if it has one")
    if source.kind == "text":
        rows = _split(_content_lines(source.items, reading), fields, reading)
    if list(fields) == [ALL_WORDS]:
        rows, reading.options.header = ((number, [cell]) for number, cells in rows for cell in cells), False
    return table_of_rows(source.kind, rows, SCHEMA, reading)


def _content_lines(numbered: Iterable[Line], reading: Reading) -> list[Line]:
    """Without blank lines, comments, a Rime dictionary's header, and the numbers or bullets of a typed list."""
    lines: list[Line] = []
    for number, line in numbered:
        if line == "..." and lines and lines[0][1] == "---":
            lines.clear()
        elif line.startswith("# ") or line == "#":
            reading.note("comment", "comments, skipped", number)
        elif line.strip() and not _NO_ENTRY.fullmatch(line):
            lines.append((number, line))
    sample = lines[:SAMPLE_LINES]
    if sum(bool(_LIST_MARKER.match(line)) for _, line in sample) >= max(2, len(sample) - 1):
        return [(number, line[m.end() :] if (m := _LIST_MARKER.match(line)) else line) for number, line in lines]
    return lines


def _split(lines: list[Line], fields: Sequence[str], reading: Reading) -> Iterator[Row]:
    texts = [line for _, line in lines]
    if list(fields) == [ALL_WORDS] or (not fields and _is_enumeration(texts)):
        for number, line in lines:
            heading = re.match("([^:：、]+)[:：]", line) if not fields else None
            label = heading[1].strip() if heading and looks_like_label(heading[1].strip()) else ""
            if heading and not label:
                reading.note("heading", "headings before a colon, left out; a label goes beside each word", number)
            words = _words(line[heading.end() if heading else 0 :].rstrip("。"))
            yield from ((number, [word, label]) for word in words)
        return
    delimiter, rows = _delimiter(texts, fields, reading), list[Row]()
    if delimiter != " ":
        rows = list(
            delimited_rows(lines, SCHEMA, replace(reading, options=replace(reading.options, delimiter=delimiter)))
        )
    rows = rows or [(number, [line]) for number, line in lines]
    uncut = [cells[0].strip() for _, cells in rows if len(cells) == 1]
    is_slashed, tags, has_counts = _is_slashed(uncut), _spaced_tags(uncut), _has_counts(uncut)
    for number, cells in rows:
        if len(cells) != 1 or list(fields) == ["word"]:
            yield number, cells
        elif delimiter not in "\t ":  # Typed lists mix the two commas.
            parts = re.split("[,，]", cells[0])
            yield number, parts if is_field(parts[-1].strip()) else cells
        elif is_slashed and re.search(r"/\w+\s+\S", cells[0]):
            reading.note("phrase", "tagged phrases, whose words get no tag as it holds only there", number)
            yield from ((number, [part.rsplit("/", 1)[0]]) for part in cells[0].split())
        elif is_slashed and "/" in cells[0]:
            yield number, cells[0].rsplit("/", 1)
        elif fields and delimiter == " ":
            yield number, (str.rsplit if fields[0] == "word" else str.split)(cells[0], None, len(fields) - 1)
        else:
            parts = _split_at_spaces(cells[0].strip(), tags)
            if parts[1:] and LIKE_A_NUMBER.match(parts[1]) and parts[0][-1:].isascii() and not is_pos(parts[-1]):
                if not has_counts and delimiter == " ":
                    advice = "give --word-columns word,frequency or word (each with ,label if lines end in one)"
                    raise reading.error(
                        f"cannot tell whether {parts[1]} is a count or a part of the word; {advice}", number
                    )
                parts = parts if has_counts else cells
            if len(parts) == 1 and re.search(r"[\s,]", parts[0].strip()):
                reading.note(
                    "one_word", "lines with a space or comma, read as one word; a tab separates fields", number
                )
            yield number, parts


def _delimiter(lines: list[str], fields: Sequence[str], reading: Reading) -> str:
    """Idioms, titles and times hold marks too, so most lines must have it, and a wide mark a field beside it."""
    sample = [line for line in lines[:300] if not re.search(r"\d[:：]\d", line) or "\t" in line]
    endings = Counter(re.split("[，；：:=]", line)[-1].strip() for line in sample)
    schema = replace(SCHEMA, is_value=lambda cell: len(fields) > 1 or is_field(cell) or endings[cell] > 1)
    delimiter = find_delimiter(sample, schema, default=" ")
    is_csv = suffix(reading.path) == ".csv" and delimiter in ",;"
    if is_csv or (2 * sum(delimiter in line for line in lines) >= len(lines) > 0 and delimiter != " "):
        return delimiter
    return "\t" if any("\t" in line for line in lines) else " "


def _words(line: str) -> list[str]:
    cells = line.split("\t") if "\t" in line else re.split(r"[,;|、，；]|(?<=[^\0-\x7f])\s+(?=[^\0-\x7f])", line)
    return [_unquote(cell.strip()) for cell in cells if cell.strip()]


def _is_enumeration(lines: list[str]) -> bool:
    """Whether words follow each other on a line: with 、 between them, or three or more on the only line."""
    if len(lines) > 1 and 2 * sum("、" in line and "\t" not in line for line in lines) < len(lines):
        return False
    cells = _words(lines[0]) if lines else []
    if not cells or is_field(cells[-1].rpartition(" ")[2]):
        return False
    if len(lines) == 1 and "、" not in lines[0]:
        return len(cells) > 2 and not any(is_field(cell) or SCHEMA.is_heading(cell) for cell in cells)
    return True


def _is_slashed(lines: list[str]) -> bool:
    """Whether entries are `word/tag`, as in LAC's and THULAC's dictionaries. TCP/IP is no sign of that."""
    tags = Counter(match[1] for line in lines if "/" in line and (match := re.search(r"[^\0-\x7f]/(\w+)$", line)))
    return 3 * (tags.total() if repeats(tags) else sum(tags[tag] for tag in tags if looks_like_tag(tag))) >= len(lines)


def _has_counts(lines: list[str]) -> bool:
    """Whether many Chinese words have a count, or one has a tag beside it. If not, `iPhone 12` may be a name."""
    chinese = [parts for line in lines[:SAMPLE_LINES] if (parts := line.split()) and not parts[0].isascii()]
    counted = [parts for parts in chinese if any(map(LIKE_A_NUMBER.match, parts[1:]))]
    return 2 * len(counted) > max(len(chinese), 40) or any(looks_like_tag(part) for p in counted for part in p[1:])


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
    if len(parts) < 2 or _unquote(line) != line:
        return [_unquote(line)]
    leads = re.fullmatch("[a-z]*'[a-z']+", parts[0]) or (parts[0].isupper() and is_known_label(parts[0]))
    if all(map(SCHEMA.is_heading, parts)) or (leads and not (parts[1].isascii() or is_field(parts[1]))):
        return parts  # A header; or an input method's code, or a label, comes first.
    if match := _TAGS_AND_COUNTS.fullmatch(line):  # HanLP gives a count for each part of speech.
        return [match[1], *match[2].split()]
    last_is_count = LIKE_A_NUMBER.match(parts[-1])
    if len(parts) > 2:
        # Only Latin words hold spaces, and a name such as iPhone is no tag.
        after_chinese = not parts[-3].isascii() and (parts[-2].islower() or not parts[-2].isascii())
        if (parts[-2] in tags or after_chinese) if last_is_count else LIKE_A_NUMBER.match(parts[-2]):
            return [_unquote(part) for part in line.rsplit(maxsplit=2)]
    return [_unquote(part) for part in line.rsplit(maxsplit=1)] if last_is_count or parts[-1] in tags else [line]


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and re.fullmatch(r'"([^"]|"")*"', cell) else cell
