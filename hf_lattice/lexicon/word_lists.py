"""Word lists: lines of `word [frequency] [tag]`, and jieba's dictionary."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import SAMPLE_LINES, Reading, ReadOptions, Row, cell_text
from hf_lattice.io.tables import Table
from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word_rows import ALL_WORDS, LIKE_A_NUMBER, SCHEMA, is_field, word_table
from hf_lattice.lexicon.word_tags import (
    TAG_KINDS,
    is_known_label,
    looks_like_label,
    looks_like_tag,
    repeats,
    usable_tags,
)

_COUNT = re.compile(r"(\d{1,18}|\d{1,3}(?:[, ']\d{3}){1,5})(?:\.0{1,2})?")
_NO_COUNT = {"-", "?", "n/a", "na", "nan", "null", "none"}
_TOTALS = {"total", "grand total", "sum", "合计", "总计", "合計", "總計"}
_SYLLABLE = re.compile(r"[a-züāáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]{1,6}[0-5]?")
_NAME_COLUMNS = "--word-columns names each column as word, frequency, label, pos or skip, or is `words` if all are"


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
        columns: What each column holds, such as "label,word", or "words" if every cell is one. Detected by default.
        tags: Whether the file's tags are entity "labels" or "pos", parts of speech. Detected by default.
        keep: The kind of tag that the caller can use. Any other becomes None.
    """
    if tags not in (None, *TAG_KINDS):
        raise InputError(f"--word-tags must be one of {', '.join(TAG_KINDS)}, not {tags!r}")
    reading, fields = Reading(str(path), ReadOptions(encoding=encoding)), _parse_columns(columns)
    table = word_table(reading, fields)
    fields = ["word"] if fields == [ALL_WORDS] else fields or _named_fields(table)
    rows = [(line, [cell_text(cell).strip() for cell in cells]) for line, cells in table.rows(ragged=True)]
    entries = _without_readings(list(_entries(rows if fields else _word_first(rows, reading), fields, reading)))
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
    if names not in ([], [ALL_WORDS]) and used not in allowed:
        raise InputError(f"{_NAME_COLUMNS}; but it was {','.join(names)}")
    return names


def _named_fields(table: Table) -> list[str]:
    """The first column of each field counts. With no heading for words, they are under the first unknown heading."""
    if table.header is None:
        return []
    roles = SCHEMA.columns(table.header)
    unknown = [place for place, cell in enumerate(table.header) if cell and not SCHEMA.is_heading(cell)]
    if not roles.setdefault("word", unknown):
        raise table.reading.error("the header names no column of words; call it `word`", table.line)
    tag = next((field for field in ("label", "tag", "pos") if field in roles), "word")
    chosen = {roles[field][0]: field for field in ("frequency", tag, "word") if field in roles}
    if unused := [cell for place, cell in enumerate(table.header) if cell and place not in chosen]:
        table.reading.note("unused", f"columns left out ({', '.join(unused)}; see --word-columns)", count=len(unused))
    if table.width == 1:
        table.reading.note("header", f"first lines taken for a header, not a word ({table.header[0]})", table.line)
    return [chosen.get(place, "skip") for place in range(table.width)]


def _word_first(rows: list[Row], reading: Reading) -> list[Row]:
    """Rows with no known header, with the word moved to the front if a number, a code or a label stands before it."""
    wide = [cells for _, cells in rows[:SAMPLE_LINES] if len(cells) > 1 and cells[0] and cells[1]]
    if 2 * len(wide) <= len(rows[:SAMPLE_LINES]):
        return rows
    first, second = (Counter(cells[place] for cells in wide) for place in (0, 1))
    (_, top), below = rows[0], [cells[1] for cells in wide[1:]]
    is_headed = top == wide[0] and not (top[1].isascii() or any(map(is_field, top)))
    if is_headed and len(below) > 1 and all(cell.isascii() and is_field(cell) for cell in below):
        reading.note("header", f"first lines taken for a header ({' '.join(top):.40})", rows[0][0])
        return rows[1:]
    if 2 * sum(n for cell, n in second.items() if is_field(cell)) > len(wide) or (repeats(second) > repeats(first)):
        return rows
    known = 2 * sum(n for cell, n in first.items() if is_known_label(cell)) > len(wide)
    if known or (repeats(first) and all(map(looks_like_tag, first))):
        return [(number, [*cells[1:2], *cells[:1], *cells[2:]]) for number, cells in rows]
    chinese = not any(map(str.isascii, second))
    numbers = 4 * sum(n for cell, n in first.items() if re.fullmatch(r"[\d.-]+", cell)) >= 3 * len(wide)
    if numbers or (chinese and all(re.fullmatch(r"[a-z' ]+|[A-Z]*-?\d+", cell) for cell in first) > repeats(first)):
        reading.note("codes", "numbers or codes before the words, left out (see --word-columns)", count=len(wide))
        return _word_first([(number, cells[1:] or cells) for number, cells in rows], reading)
    if (chinese and all(map(looks_like_label, first))) or repeats(first) > repeats(second):
        cause = f"cannot tell whether {wide[0][0]!r:.30} or {wide[0][1]!r:.30} is the word"
        raise reading.error(f"{cause}; give --word-columns label,word or word,label, or `words` for both", rows[0][0])
    return rows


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
        if word.startswith('"') and word.count('"') == 1:
            reading.note("quote", "words whose quote does not close on their line, kept", line)
        if (frequency := _frequency(count) if count else None) is None and count and word:
            reading.note("frequency", "words whose frequency is not a whole number, kept without it", line)
        if word:
            yield WordEntry(word, frequency, tag or None)
        else:
            reading.note("no_word", "rows that have no word, skipped", line)


def _by_content(cells: list[str], line: int, reading: Reading) -> tuple[str, str, str]:
    """Word, frequency and tag from a row with no header above it."""
    word, rest = cells[0], [cell for cell in cells[1:] if cell]
    if len(rest) < 2:
        only = "".join(rest)
        return (word, only, "") if LIKE_A_NUMBER.match(only) else (word, "", only)
    if len(rest) > 2 and [bool(_COUNT.fullmatch(cell)) for cell in rest] == [False, True] * (len(rest) // 2):
        counts = [_frequency(count) or 0 for count in rest[1::2]]  # HanLP has one for each part of speech.
        return word, str(sum(counts)), rest[2 * counts.index(max(counts))]
    numbers = [bool(LIKE_A_NUMBER.match(cell)) or cell.lower() in _NO_COUNT for cell in rest]
    numbers[0] |= looks_like_tag(rest[1]) and not looks_like_tag(rest[0])  # A malformed count, before a tag.
    count, tag = rest[:2] if _COUNT.fullmatch(rest[0]) or not numbers[1] else rest[1::-1]
    if len(rest) > 2 or not any(numbers) or _COUNT.fullmatch(tag):
        raise reading.error(f"expected `word [frequency] [tag]`, found {', '.join(cells):.60}; {_NAME_COLUMNS}", line)
    return word, count, tag


def _frequency(count: str) -> int | None:
    if match := _COUNT.fullmatch(unicodedata.normalize("NFKC", count)):
        return int(re.sub(r"\D", "", match[1]))
    if re.fullmatch(r"\d(\.\d{1,15})?[eE]\+?(0?\d|1[0-7])", count):  # As a spreadsheet saves a long number.
        return round(float(count))
    return None


def _without_readings(entries: list[WordEntry]) -> list[WordEntry]:
    """An input method's export has each word's pinyin where other lists have a tag."""
    sample = [(word, tag) for word, _, tag in entries[:: 1 + len(entries) // 500] if tag and len(word) > 1]
    readings = 0
    for word, tag in sample:
        syllables = re.split("[ '|]+", tag.strip("'"))
        readings += len(syllables) == len(word) and all(map(_SYLLABLE.fullmatch, syllables)) and not looks_like_tag(tag)
    return entries if 2 * readings <= len(sample) else [entry._replace(tag=None) for entry in entries]
