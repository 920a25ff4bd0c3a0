"""Word lists: lines of `word [frequency] [tag]`, and jieba's dictionary."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from hf_lattice.corpora.readers.reading import Row
from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word_columns import ALL_WORDS, LIKE_A_NUMBER, parse_columns, take_header, word_first
from hf_lattice.lexicon.word_rows import LineWarnings, read_rows
from hf_lattice.lexicon.word_tags import TAG_KINDS, listed, looks_like_tag, sort_tags

logger = logging.getLogger(__name__)

_COUNT = re.compile(r"(\d{1,18}|\d{1,3}(?:[, ']\d{3}){1,5})(?:\.0{1,2})?")
_NO_COUNT = {"-", "?", "n/a", "na", "nan", "null", "none"}
_TOTALS = {"total", "grand total", "sum", "合计", "总计", "合計", "總計"}
_SYLLABLE = re.compile(r"[a-züāáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]{1,6}[0-5]?")
_NAME_COLUMNS = "name the columns with --word-columns (word, frequency, label, pos or skip for each)"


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
    fields, warn = [] if columns is None else parse_columns(columns), LineWarnings(path)
    rows = read_rows(path, encoding, warn, all_words=fields == [ALL_WORDS])
    if fields == [ALL_WORDS]:
        fields, rows = ["word"], [(number, [cell]) for number, cells in rows for cell in cells if cell]
    else:
        fields, rows = take_header(rows, path, fields)
    entries = _without_readings(list(_entries(rows if fields else word_first(rows, path), fields, path, warn)), path)
    if len(entries) > 1 and entries[-1].word.lower() in _TOTALS and entries[-1].tag is None:
        *counts, total = (entry.frequency or 0 for entry in entries)
        if total == sum(counts) > 0:
            warn(rows[-1][0], "skipped the row %r, which sums the others", entries.pop().word)
    warn.finish()
    if not entries:
        raise InputError("the file holds no words", path)
    if not fields and len(entries) > 3 and _is_bare(entries[0]) and not any(map(_is_bare, entries[3:])):
        logger.warning("%s:%d: kept %.40r as a word; delete it if it is a title", path, rows[0][0], entries[0].word)
    if keep is None:
        return entries
    kind = tags or ("labels" if "label" in fields else "pos" if "pos" in fields else None)
    kept = _tags_to_keep(Counter(entry.tag for entry in entries if entry.tag), keep, kind, "tag" in fields, path)
    return [entry if entry.tag is None or entry.tag in kept else entry._replace(tag=None) for entry in entries]


def jieba_entries() -> list[WordEntry]:
    """The dictionary of the installed jieba package, read without importing jieba."""
    spec = find_spec("jieba")
    if spec is None or spec.origin is None:
        raise InputError("the default lexicon is jieba's dictionary; install it with `pip install jieba`")
    fields = Path(spec.origin).with_name("dict.txt").read_text(encoding="utf-8").split()
    return list(map(WordEntry._make, zip(fields[::3], map(int, fields[1::3]), fields[2::3], strict=True)))


def _is_bare(entry: WordEntry) -> bool:
    return entry.frequency is None and entry.tag is None


def _tags_to_keep(counts: Counter[str], keep: str, kind: str | None, has_heading: bool, path: FilePath) -> set[str]:
    if kind is not None:
        labels, pos = (set(counts), set[str]()) if kind == "labels" else (set[str](), set(counts))
    else:
        labels, pos = sort_tags(counts, path, has_heading=has_heading)
    if keep == "labels" and pos and kind is None:
        logger.warning(
            "%s: took %s for parts of speech; --word-tags labels makes them entity labels", path, listed(pos)
        )
    if keep == "pos" and labels:
        logger.warning(
            "%s: a lexicon holds no entity labels, so %s are left out; `tag --words` uses them, "
            "and --word-tags pos keeps them as parts of speech",
            path,
            listed(labels),
        )
    return labels if keep == "labels" else pos


def _entries(rows: list[Row], fields: list[str], path: FilePath, warn: LineWarnings) -> Iterator[WordEntry]:
    for number, cells in rows:
        if fields:
            if any(cells[len(fields) :]):
                cause = f"the row has {len(cells)} fields, but the header has {len(fields)}; see --word-columns"
                raise InputError(cause, path, number)
            named = dict(zip(fields, cells, strict=False))
            word, count = named.get("word", ""), named.get("frequency", "")
            tag = named.get("label") or named.get("pos") or named.get("tag", "")
        else:
            word, count, tag = _by_content(cells, path, number)
        if word.startswith('"') and word.count('"') == 1:
            warn(number, "kept %.40r, whose quote does not close on its line", word)
        if (frequency := _frequency(count) if count else None) is None and count and word:
            warn(number, "the frequency %.40r is not a whole number; kept the word without it", count)
        if word:
            yield WordEntry(word, frequency, tag or None)
        else:
            warn(number, "skipped a row that has no word")


def _by_content(cells: list[str], path: FilePath, number: int) -> tuple[str, str, str]:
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
    if len(rest) > 2 or not any(numbers):
        raise InputError(
            f"expected `word [frequency] [tag]` but found {len(rest) + 1} fields; {_NAME_COLUMNS}, "
            f"or give --word-columns {ALL_WORDS} if all are words",
            path,
            number,
        )
    count, tag = rest if _COUNT.fullmatch(rest[0]) or not numbers[1] else rest[::-1]
    if _COUNT.fullmatch(tag):
        raise InputError(f"the row has two numbers; {_NAME_COLUMNS}", path, number)
    return word, count, tag


def _frequency(count: str) -> int | None:
    if match := _COUNT.fullmatch(unicodedata.normalize("NFKC", count)):
        return int(re.sub(r"\D", "", match[1]))
    if re.fullmatch(r"\d(\.\d{1,15})?[eE]\+?(0?\d|1[0-7])", count):  # As a spreadsheet saves a long number.
        return round(float(count))
    return None


def _without_readings(entries: list[WordEntry], path: FilePath) -> list[WordEntry]:
    """An input method's export has each word's pinyin where other lists have a tag."""
    sample = [(word, tag) for word, _, tag in entries[:: 1 + len(entries) // 500] if tag and len(word) > 1]
    readings = 0
    for word, tag in sample:
        syllables = re.split("[ '|]+", tag.strip("'"))
        readings += len(syllables) == len(word) and all(map(_SYLLABLE.fullmatch, syllables)) and not looks_like_tag(tag)
    if 2 * readings <= len(sample):
        return entries
    logger.info("%s: left out the pinyin", path)
    return [entry._replace(tag=None) for entry in entries]
