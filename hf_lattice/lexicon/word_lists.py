"""Word lists: lines of `word [frequency] [tag]`, or columns that a header or a flag names; and jieba's dictionary."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from hf_lattice.io.delimited import delimited_rows, find_delimiter
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import SAMPLE_LINES, Line, Reading, ReadOptions, Row, cell_text, shown
from hf_lattice.io.schema import Schema
from hf_lattice.io.tables import Table, open_source, table_of_rows
from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word_tags import TAG_KINDS, is_known_label, is_pos, looks_like_tag, repeats, usable_tags

_ALL_WORDS = ["words"]
_NAME_COLUMNS = "--word-columns names each column as word, frequency, label, pos or skip, or is `words` if all are"
_LIKE_A_NUMBER = re.compile(r"[-+.]?\d")
_COUNT = re.compile(r"(\d{1,18}|\d{1,3}(?:[, ']\d{3}){1,5})(?:\.0{1,2})?")
_TOTALS = {"total", "grand total", "sum", "合计", "总计", "合計", "總計"}
# A number, a bullet, or the keys of an input method.
_LIST_MARKER = re.compile(r"\s*(\d+[.、)）] *(?![\d\s])|(\d+[ \t,]|[a-z]*'[a-z']+ ) *(?=[^\0-\x7f])|[-*•] +)")
_NO_ENTRY = re.compile(r"\s*|sep=.|\|[-:| ]+|```\w*")  # Excel's hint, and Markdown's rule and fence.
_PINYIN = re.compile(r"([a-züāáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]{1,6}[0-5]?\b[ ']?){2,}")


def _is_field(cell: str) -> bool:
    return bool(_LIKE_A_NUMBER.match(cell) or looks_like_tag(cell))


_SCHEMA = Schema(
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
    _is_field,
    delimiters="\t,;|，；：:= ",
)


class WordEntry(NamedTuple):
    """One line of a word list. `tag` is a part of speech or an entity label."""

    word: str
    frequency: int | None
    tag: str | None


def read_word_list(
    path: FilePath,
    encoding: str | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    tags: str | None = None,
    keep: Literal["labels", "pos"] | None = None,
) -> list[WordEntry]:
    """Reads a text file or a workbook of words, in file order, repeats included. See docs/lexicons.md.

    Args:
        columns: What each column holds, such as "label,word", or "words" if every cell is one.
        tags: Whether the file's tags are entity "labels" or "pos", parts of speech. Detected by default.
        keep: The kind of tag that the caller can use. Any other becomes None.
    """
    if tags not in (None, *TAG_KINDS):
        raise InputError(f"--word-tags must be one of {', '.join(TAG_KINDS)}, not {tags!r}")
    reading, fields = Reading(str(path), ReadOptions(encoding=encoding)), _parse_columns(columns)
    table = _table(fields, reading)
    fields = ["word"] if fields == _ALL_WORDS else fields or _named_fields(table)
    rows = [(line, [cell_text(cell).strip() for cell in cells]) for line, cells in table.rows(ragged=True)]
    if not fields:
        _check_words_come_first(rows, reading)
    entries = list(_entries(rows, fields, reading))
    if not entries:
        raise reading.error("the file holds no words")
    if entries[-1].word.lower() in _TOTALS and entries[-1].frequency == sum(e.frequency or 0 for e in entries[:-1]):
        reading.note("total", f"rows that sum the others, skipped ({entries.pop().word})", rows[-1][0])
    if not fields and len(entries) > 3 and entries[0][1:] == (None, None) not in (entry[1:] for entry in entries[3:]):
        reading.note("title", f"first lines that may be a title, kept as a word ({entries[0].word:.40})", rows[0][0])
    if keep is not None:
        kind = tags or ("labels" if "label" in fields else "pos" if "pos" in fields else None)
        kept = usable_tags(Counter(entry.tag for entry in entries if entry.tag), keep, kind, "tag" in fields, reading)
        entries = [entry if entry.tag is None or entry.tag in kept else entry._replace(tag=None) for entry in entries]
    reading.warn()
    return entries


def jieba_entries() -> list[WordEntry]:
    """The dictionary of the installed jieba package, read without importing jieba."""
    spec = find_spec("jieba")
    if spec is None or spec.origin is None:
        raise InputError("the default lexicon is jieba's dictionary; install it with `pip install jieba`")
    fields = Path(spec.origin).with_name("dict.txt").read_text(encoding="utf-8").split()
    return list(map(WordEntry._make, zip(fields[::3], map(int, fields[1::3]), fields[2::3], strict=True)))


def _parse_columns(columns: str | Sequence[str] | None) -> list[str]:
    names = [name.strip().lower() for name in (columns.split(",") if isinstance(columns, str) else columns or ())]
    used = sorted("tag" if name in ("label", "pos") else name for name in names if name != "skip")
    allowed = (["word"], ["frequency", "word"], ["tag", "word"], ["frequency", "tag", "word"])
    if names not in ([], _ALL_WORDS) and used not in allowed:
        raise InputError(f"{_NAME_COLUMNS}; but it was {','.join(names)}")
    return names


def _table(fields: list[str], reading: Reading) -> Table:
    source = open_source(reading)
    if source.kind in ("json", "parquet"):
        raise reading.error("is JSON or Parquet; write a word on each line, with a tab and its label if it has one")
    rows = _rows(_content_lines(source.items, reading), fields, reading) if source.kind == "text" else source.items
    if fields == _ALL_WORDS:
        rows, reading.options.header = ((number, [cell]) for number, cells in rows for cell in cells), False
    return table_of_rows(source.kind, rows, _SCHEMA, reading)


def _content_lines(numbered: Iterable[Line], reading: Reading) -> list[Line]:
    """Without blank lines, comments, a Rime dictionary's header, and the markers of a list."""
    lines: list[Line] = []
    for number, line in numbered:
        if line == "..." and lines and lines[0][1] == "---":
            lines.clear()
        elif line.startswith("# ") or line == "#":
            reading.note("comment", "comments, skipped", number)
        elif not _NO_ENTRY.fullmatch(line):
            lines.append((number, line))
    return lines


def _rows(lines: list[Line], fields: list[str], reading: Reading) -> Iterator[Row]:
    """Words may hold any mark, so one separates only if it is a tab or most lines have it."""
    if len(fields) < 2 and len(lines) > 1 and all(_LIST_MARKER.match(line) for _, line in lines):
        lines = [(number, _LIST_MARKER.split(line, 1)[-1]) for number, line in lines]
    texts = [line for _, line in lines]
    in_a_row = sum("、" in line and not (re.search("[\t:：]", line) or _is_field(line.split()[-1])) for line in texts)
    if fields == _ALL_WORDS or (not fields and 2 * in_a_row >= len(lines)):
        marks = r"[\t,;|、，；。]|(?<=[^\0-\x7f])\s+(?=[^\0-\x7f])"
        return ((n, [word.strip('" ')]) for n, line in lines for word in re.split(marks, line))
    sample = [line for line in texts[:300] if "\t" in line or not re.search(r"\d[:：]\d", line)]
    delimiter = find_delimiter(sample, _SCHEMA, default=" ")
    if 2 * sum(delimiter in line for line in texts) < len(texts) or delimiter == " ":
        delimiter = "\t" if any("\t" in line for line in texts) else " "
    reading.options.delimiter = delimiter
    if delimiter == " " and fields:
        split = str.rsplit if fields[0] == "word" else str.split
        return ((number, split(line, None, len(fields) - 1)) for number, line in lines)
    rows = [(n, [line]) for n, line in lines] if delimiter == " " else list(delimited_rows(lines, _SCHEMA, reading))
    return iter(rows) if fields == ["word"] else _with_spaced_fields(rows, reading)


def _with_spaced_fields(rows: list[Row], reading: Reading) -> Iterator[Row]:
    """Takes counts and tags off the end of each row of one cell. What remains is the word, which may hold spaces."""
    sample = [cells[0].strip() for _, cells in rows[:SAMPLE_LINES] if len(cells) == 1]
    is_slashed = 3 * sum(bool(re.search(r"[^\0-\x7f]/\w+$", line)) for line in sample) >= len(sample)
    marks = r"\s，/" if is_slashed else r"\s，"
    chinese = [re.split(f"[{marks}：]+", line) for line in sample if not line[:1].isascii()]
    seconds = Counter(parts[1] for parts in chinese if parts[1:])
    recurring = set(seconds) if seconds.total() == len(sample) and repeats(seconds) else set()
    last_part = re.compile("(.*[^{0}])[{0}]+([^{0}]+)".format(marks + "：" * bool(recurring)))
    counted = [parts for parts in chinese if any(map(_LIKE_A_NUMBER.match, parts[1:]))]
    has_counts = len(counted) > 20 or any(looks_like_tag(part) for parts in counted for part in parts[1:])
    for number, cells in rows:
        if len(cells) != 1:
            yield number, cells
        elif is_slashed and re.search(r"/\w+\s+\S+/", cells[0]):
            reading.note("phrase", "tagged phrases, whose words get no tag as it holds only there", number)
            yield from ((number, [part.rsplit("/", 1)[0]]) for part in cells[0].split())
        elif all(map(_SCHEMA.is_heading, cells[0].split())):
            yield number, cells[0].split()
        else:
            word, rest = cells[0].strip(), list[str]()
            while (match := last_part.fullmatch(word)) and (match[2] in recurring or _is_field_after(*match.groups())):
                word, rest = match[1], [match[2], *rest]
            if rest and word[-1].isascii() and _LIKE_A_NUMBER.match(rest[0]) and not (has_counts or is_pos(rest[-1])):
                if reading.options.delimiter == " ":
                    cause = f"cannot tell whether {rest[0]} is a count or a part of the word"
                    raise reading.error(f"{cause}; give --word-columns word or word,frequency, and any ,label", number)
                word, rest = cells[0], []
            if re.search(r"[\s,]", word) and not rest:
                reading.note("one_word", "lines with a space or comma, read as a word; a tab separates fields", number)
            yield number, [re.sub('^"(.+)"$', r"\1", word), *rest]


def _is_field_after(start: str, part: str) -> bool:
    """After a Latin word, City or LLC is part of a name. After a Chinese one, a segmenter's tag may be made up."""
    if re.search("[A-Za-z]$", start):
        return bool(_LIKE_A_NUMBER.match(part)) or is_pos(part) or (is_known_label(part) and not part.istitle())
    return _is_field(part) or (part.isascii() and part.islower())


def _named_fields(table: Table) -> list[str]:
    """The first column of each field counts. With no heading for words, they are under the first unknown heading."""
    if table.header is None:
        return []
    roles = _SCHEMA.columns(table.header)
    unknown = [place for place, cell in enumerate(table.header) if cell and not _SCHEMA.is_heading(cell)]
    if not roles.setdefault("word", unknown):
        raise table.reading.error("the header names no column of words; call it `word`", table.line)
    tag = next((field for field in ("label", "tag", "pos") if field in roles), "word")
    chosen = {roles[field][0]: field for field in ("frequency", tag, "word") if field in roles}
    if unused := [cell for place, cell in enumerate(table.header) if cell and place not in chosen]:
        table.reading.note("unused", f"columns left out ({', '.join(unused)}; see --word-columns)", count=len(unused))
    if table.width == 1:
        table.reading.note("header", f"first lines taken for a header, not a word ({table.header[0]})", table.line)
    return [chosen.get(place, "skip") for place in range(table.width)]


def _check_words_come_first(rows: list[Row], reading: Reading) -> None:
    """With no known header, a label, a code or another word may stand before the word, or a header above it."""
    rows = rows[:SAMPLE_LINES]
    cut = [re.split(r"\s+(?=[^\0-\x7f])|[:：；，](?=.*[、；，])", row[0]) if len(row) == 1 else row for _, row in rows]
    wide = [cells for cells in cut if len(cells) > 1 and cells[0] and cells[1]]
    odd = [cells for cells in wide if not (_is_field(cells[1]) or cells[1].isascii())]
    first, second = (Counter(cells[place] for cells in wide) for place in (0, 1))
    is_uncut = 2 * sum(len(row) < 2 for _, row in rows) > len(rows)
    is_led = repeats(first) > repeats(second) or all(cell.isascii() or _is_field(cell) for cell in first)
    if 2 * len(odd) > len(rows) and (is_led or is_uncut):
        advice = "give --word-columns label,word, skip,word or word,label; `words` for both, or `word` for the line"
        raise reading.error(
            f"cannot tell whether {odd[0][0]!r:.30} or {odd[0][1]!r:.30} is the word; {advice}", rows[0][0]
        )
    if len(wide) > 2 and odd == cut[:1] and all(cells[1].isascii() for cells in wide[1:]):
        raise reading.error(f"{shown(odd[0])} may be a header; remove it, or write word and label there", rows[0][0])


def _entries(rows: list[Row], fields: list[str], reading: Reading) -> Iterator[WordEntry]:
    for line, cells in rows:
        if not fields:
            word, count, tag = _by_content(cells, line, reading)
        elif any(cells[len(fields) :]):
            raise reading.error(f"the row has over the {len(fields)} fields that are named; {_NAME_COLUMNS}", line)
        else:
            named = dict(zip(fields, cells, strict=False))
            word, count = named.get("word", ""), named.get("frequency", "")
            tag = named.get("label") or named.get("pos") or named.get("tag", "")
        if "\0" in word:
            raise reading.error("holds NUL bytes, so it is binary or its encoding is another", line)
        if re.fullmatch('"[^"]+', word):
            raise reading.error(f"the quote of {shown(word)} does not close; close or remove it", line)
        if (frequency := _frequency(count) if count else None) is None and count and word:
            reading.note("frequency", "words whose frequency is not a whole number, kept without it", line)
        if word:
            yield WordEntry(word, frequency, tag or None)
        else:
            reading.note("no_word", "rows that have no word, skipped", line)


def _by_content(cells: list[str], line: int, reading: Reading) -> tuple[str, str, str]:
    """Word, frequency and tag from a row with no header above it. An input method's pinyin is no tag."""
    word, *rest = cells
    rest = [cell for cell in rest if cell and not (_PINYIN.fullmatch(cell) and not word.isascii())]
    if len(rest) > 2 and [bool(_COUNT.fullmatch(cell)) for cell in rest] == [False, True] * (len(rest) // 2):
        counts = [_frequency(count) or 0 for count in rest[1::2]]  # HanLP has one for each part of speech.
        return word, str(sum(counts)), rest[2 * counts.index(max(counts))]
    is_count = [bool(_LIKE_A_NUMBER.match(cell)) for cell in rest]
    if is_count in ([], [True], [True, False]) or (
        is_count == [False, False] and looks_like_tag(rest[1]) > looks_like_tag(rest[0])
    ):
        return word, "".join(rest[:1]), "".join(rest[1:])
    if is_count in ([False], [False, True]):
        return word, "".join(rest[1:]), rest[0]
    raise reading.error(f"expected `word [frequency] [tag]`, found {', '.join(cells):.60}; {_NAME_COLUMNS}", line)


def _frequency(count: str) -> int | None:
    if match := _COUNT.fullmatch(unicodedata.normalize("NFKC", count)):
        return int(re.sub(r"\D", "", match[1]))
    if re.fullmatch(r"\d(\.\d{1,15})?[eE]\+?(0?\d|1[0-7])", count):  # As a spreadsheet saves a long number.
        return round(float(count))
    return None
