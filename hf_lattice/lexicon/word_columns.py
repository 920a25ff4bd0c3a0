"""Which column of a word list holds what: from the user's names, a header, or the cells themselves."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from hf_lattice.corpora.readers.reading import MAX_TITLE_LINES, SAMPLE_LINES, Row, fold
from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word_tags import is_known_label, is_pos, looks_like_label, looks_like_tag, repeats

logger = logging.getLogger(__name__)

FIELDS = ("word", "frequency", "label", "pos", "tag", "skip")
ALL_WORDS = "words"
LIKE_A_NUMBER = re.compile(r"[-+.]?\d")

_HEADINGS = {
    "word": r"(key)?words?|terms?|token|entry|entity|text|[a-z]*name|词[语汇条组]?|詞[語彙條]?|单词|术语|实体名?|名字"
    r"|关键[词字]|.{0,4}名[称稱]",
    "frequency": r"frequency|freq|counts?|df|weight|[词詞][频頻]|频[率次数]|(出现)?次数|权重",
    "label": r"(entity)?labels?|entitytype|实体(类[型别]|标签)",
    "pos": r"pos(tag)?|partofspeech|nature|[词詞]性",
    "tag": r"tags?|[a-z]*(type|category)|class|.{0,4}([类類][型别別]|[分种][类類]|标签|標籤)",
    "skip": r"id|no|index|[序编編][号號]",
}


def heading_field(heading: str) -> str:
    """The field that a heading names, or ""."""
    folded = fold(heading)
    return next((field for field, pattern in _HEADINGS.items() if re.fullmatch(pattern, folded)), "")


def parse_columns(columns: str | Sequence[str]) -> list[str]:
    names = [name.strip().lower() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    used = [name for name in names if name != "skip"]
    one_tag = sum(name in ("label", "pos", "tag") for name in used) < 2
    if names != [ALL_WORDS] and not (set(names) <= set(FIELDS) and "word" in used and one_tag and _distinct(used)):
        raise InputError(
            "--word-columns names each column as word, frequency, label, pos or skip, such as label,word; "
            f"or it is {ALL_WORDS} if every cell is a word; but it was {','.join(names)}"
        )
    return names


def _distinct(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names)


def take_header(rows: list[Row], path: FilePath, chosen: list[str]) -> tuple[list[str], list[Row]]:
    """The field that each column holds, and the rows below the header. Fields are `chosen`, the header's, or none."""
    for index, (number, cells) in enumerate(rows[: MAX_TITLE_LINES + 1]):
        fields, below = list(map(heading_field, cells)), rows[index + 1 : SAMPLE_LINES]
        if sum(map(bool, cells)) == 1:
            if index == 0 and "word" in fields and all(sum(map(bool, row)) == 1 for _, row in rows[:3]):
                logger.warning("%s:%d: took %r for a header, not a word", path, number, "".join(cells))
                return chosen, rows[1:]
        elif _is_header(cells, fields, below, strict=index > 2):
            columns = chosen or _complete(cells, fields, path, number)
            for title, _ in rows[:index]:
                logger.warning("%s:%d: skipped a line above the header", path, title)
            unused = [cell for cell, field in zip(cells, columns, strict=False) if cell and field == "skip"]
            if unused and not chosen:
                logger.warning("%s:%d: left out the columns %s; see --word-columns", path, number, ", ".join(unused))
            return columns, rows[index + 1 :]
        elif index == 0 and _stands_out(cells, below):
            logger.warning("%s:%d: took %r for a header, not an entry", path, number, " ".join(cells))
            return chosen, rows[1:]
    return chosen, rows


def _stands_out(cells: list[str], below: list[Row]) -> bool:
    """Whether a row of unknown headings has Chinese above a column of numbers or of tags in Latin letters."""
    for place, cell in enumerate(cells):
        column = [row[place] for _, row in below if row[place : place + 1] not in ([], [""])]
        uniform = all(_is_number(other) or (other.isascii() and looks_like_tag(other)) for other in column)
        if uniform and len(column) > 1 and not (cell.isascii() or looks_like_tag(cell)):
            return not any(map(_is_number, cells))
    return False


def _is_header(cells: list[str], fields: list[str], below: list[Row], strict: bool) -> bool:
    """One known heading will do near the top, unless it is a tag that other rows have too."""
    known = {field for field in fields if field}
    if "word" in known and len(known) > 1:
        return True
    others = [cell for cell, field in zip(cells, fields, strict=True) if cell and not field]
    if strict or not known or any(LIKE_A_NUMBER.match(cell) or is_pos(cell) or cell.isupper() for cell in others):
        return False
    if known == {"word"} and (fields[0] != "word" or any(map(is_known_label, others))):
        return False  # `张三 name`
    headings = {(place, cell) for place, cell in enumerate(cells) if fields[place]}
    return not any(headings.intersection(enumerate(row)) for _, row in below)


def _complete(cells: list[str], fields: list[str], path: FilePath, number: int) -> list[str]:
    """The first column of each field counts. With no heading for words, they are under the first unknown heading."""
    if "word" not in fields:
        unknown = [place for place, cell in enumerate(cells) if cell and not fields[place]]
        if not unknown:
            raise InputError("the header names no column of words; call it `word`", path, number)
        fields[unknown[0]] = "word"
    tag = next((field for field in ("label", "tag", "pos") if field in fields), None)
    chosen = {fields.index(field): field for field in ("word", "frequency", tag) if field in fields}
    return [chosen.get(place, "skip") for place in range(len(cells))]


def word_first(rows: list[Row], path: FilePath) -> list[Row]:
    """Rows with no header, with the word moved to the front if a number, a code or a label stands before it."""
    wide = [cells for _, cells in rows[:SAMPLE_LINES] if len(cells) > 1 and cells[0] and cells[1]]
    if 2 * len(wide) <= len(rows[:SAMPLE_LINES]):
        return rows
    first, second = (Counter(cells[place] for cells in wide) for place in (0, 1))
    if 2 * sum(n for cell, n in second.items() if looks_like_tag(cell) or _is_number(cell)) > len(wide):
        return rows
    if repeats(second) and not repeats(first):
        return rows
    if 4 * sum(n for cell, n in first.items() if _is_number(cell)) >= 3 * len(wide):
        logger.info("%s: left out the numbers in the first column; see --word-columns", path)
        return word_first([(number, cells[1:] or cells) for number, cells in rows], path)
    known = 2 * sum(n for cell, n in first.items() if is_known_label(cell)) > len(wide)
    if known or (repeats(first) and all(map(looks_like_tag, first))):
        logger.info("%s: took the first column for tags and the second for words; see --word-columns", path)
        return [(number, [*cells[1:2], *cells[:1], *cells[2:]]) for number, cells in rows]
    chinese = not any(map(str.isascii, second))
    serial = len(first) > 1 and len({re.sub(r"\d", "0", cell) for cell in first}) == 1
    if chinese and (serial or all(re.fullmatch("[a-z' ]+", cell) for cell in first)) and not repeats(first):
        logger.info("%s: left out the codes in the first column; see --word-columns", path)
        return [(number, cells[1:] or cells) for number, cells in rows]
    if (chinese and all(map(looks_like_label, first))) or (repeats(first) and not repeats(second)):
        raise InputError(
            f"cannot tell whether {wide[0][0]!r:.30} or {wide[0][1]!r:.30} is the word; "
            "give --word-columns label,word or word,label, or --word-columns words if both are words",
            path,
            rows[0][0],
        )
    return rows


def _is_number(cell: str) -> bool:
    return bool(LIKE_A_NUMBER.match(cell)) and sum(map(str.isalpha, cell)) < 2
