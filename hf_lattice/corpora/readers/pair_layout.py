"""Which columns of a table hold the two texts and the label."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hf_lattice.corpora.readers.pair_headers import ID_HEADING, header_row, named_columns, names_faq, names_pairs
from hf_lattice.corpora.readers.pair_labels import binary, is_label, number
from hf_lattice.corpora.readers.reading import (
    Reading,
    Row,
    chosen_columns,
    filled_width,
    fold,
    shown,
    title_length,
)

_ID = re.compile(r"[A-Za-z]{0,8}[-_]?\d[\d_-]*|[0-9a-f-]{16,}")
_LONGEST_CLASS = 8
_FAQ_ADVICE = "`hf-lattice index` makes it searchable, and --columns TEXT_A,TEXT_B,LABEL reads it as pairs"


class PairLayout(NamedTuple):
    first_row: int  # the index of the first row of data
    header: list[str] | None
    width: int
    text_a: int
    text_b: int
    label: int | None


def _is_id(cells: Sequence[str]) -> bool:
    values = [number(cell) for cell in cells]
    if None in values:
        return all(_ID.fullmatch(cell.strip()) for cell in cells) and len(set(cells)) == len(cells)
    whole = [value for value in values if value is not None and value % 1 == 0]
    return len(whole) == len(cells) and (all(a < b for a, b in pairwise(whole)) or len(set(whole)) == len(whole) > 6)


def _is_code(cells: Sequence[str]) -> bool:
    """Numbers or ids that may repeat, such as one for each text."""
    return all(_ID.fullmatch(cell.strip().removesuffix(".0")) for cell in cells) and not _is_binary(cells)


def _is_binary(cells: Sequence[str]) -> bool:
    return all(binary(cell) is not None for cell in cells)


def _is_latin(cells: Sequence[str]) -> bool:
    return all(cell.isascii() and " " not in cell.strip() for cell in cells)


def _is_prose(cells: Sequence[str]) -> bool:
    return sum(len(cell) for cell in cells if not cell.isascii()) > _LONGEST_CLASS * len(cells)


def _class_column(texts: list[int], used: dict[int, list[str]], reading: Reading, line: int) -> list[int]:
    """Of three columns of words, class names are the one that repeats itself, or the only one not in Chinese."""
    latin = [i for i in texts if _is_latin(used[i])]
    variety = sorted(texts, key=lambda i: len(set(used[i])))
    repeats = 3 * len(set(used[variety[0]])) <= 2 * len(set(used[variety[1]]))
    if not reading.options.labelled:
        repeats = repeats and variety[0] == texts[-1]
    elif repeats and len(latin) != 1 and _is_prose(used[variety[0]]):
        raise reading.error(f"column {variety[0] + 1} holds sentences, not labels; if a FAQ, {_FAQ_ADVICE}", line)
    return latin if len(latin) == 1 else variety[:1] if repeats else []


def _roles(
    header: list[str] | None, columns: list[list[str]], reading: Reading, line: int
) -> tuple[list[int], list[int]]:
    """The columns that could be the texts, and those that could be the label."""
    first, second, labels = named_columns(header or ())
    names = [fold(name) for name in header or ()]
    ids = [i for i, name in enumerate(names) if ID_HEADING.fullmatch(name)]
    used = {
        i: cells for i, column in enumerate(columns) if (cells := [c for c in column if c.strip()]) and i not in ids
    }
    short = [i for i, c in used.items() if 2 * sum(map(is_label, c)) >= len(c) or _is_id(c) or _is_code(c)]
    judged = any(names[i] not in ("类别", "class") for i in labels) or any(_is_binary(used[i]) for i in short)
    if reading.options.labelled and names_faq(names) and not judged:
        raise reading.error(f"is a FAQ table ({shown(header)}), not labelled pairs; {_FAQ_ADVICE}", line)
    short += [i for i, name in enumerate(names) if i in used and labels and name.startswith("label")]
    texts = first + second if len(first) == len(second) == 1 else [i for i in used if i not in short + labels]
    if len(texts) == 3 and not labels:
        labels = _class_column(texts, used, reading, line)
        texts = [i for i in texts if i not in labels]
    if len(texts) < 2 and len(used) == 2 and not reading.options.labelled and not labels:
        texts = list(used)
    if not labels:
        labels = [i for i in used if i not in texts]
        codes = [i for i in labels if i < max(texts, default=0) and _is_code(used[i])]
        if 1 < len(codes) < len(labels):
            labels = [i for i in labels if i not in codes]
        elif len(labels) > 1 or (labels and not _is_binary(used[labels[0]])):
            labels = [i for i in labels if not (_is_id(used[i]) and (i < min(texts, default=0) or len(used[i]) > 6))]
    return texts, labels


def _are_texts(columns: Sequence[Sequence[str]], labelled: bool) -> bool:
    """Unlike Chinese words beside their Latin tags, as in a dictionary."""
    tags = [_is_latin(cells) and (not labelled or max(map(len, cells), default=0) < 5) for cells in columns]
    return len(set(tags)) == 1


def _inferred(header: list[str] | None, rows: list[list[str]], width: int, reading: Reading, line: int) -> list[int]:
    columns = [[cells[index] for cells in rows if index < len(cells)] for index in range(width)]
    texts, labels = _roles(header, columns, reading, line)
    tagged = len(texts) == 2 and reading.options.labelled and not _are_texts([columns[i] for i in texts], bool(labels))
    if (len(texts) < 2 or tagged) and not names_pairs(header or ()):
        named = f"the columns {shown(header)} and " if header else ""
        raise reading.unknown_format(f"{named}rows like {shown(rows[0])}" if rows else f"{named}no rows", line)
    there = f"the columns are {shown(header)}" if header else f"there are {width} columns and no header"
    if len(texts) != 2:
        cause = "cannot tell which two columns are the texts"
    elif reading.options.labelled and len(labels) != 1:
        cause = "several columns could be the label" if labels else "the label column is missing"
    else:
        return texts + labels[:1]
    raise reading.error(f"{cause} ({there}); give --columns TEXT_A,TEXT_B,LABEL", line)


def pair_layout(sample: Sequence[Row], reading: Reading, *, keyed: bool = False) -> PairLayout:
    """The layout of a table's first non-empty rows. With `keyed`, the first row is known to be the header."""
    at = 0 if keyed else header_row(sample, reading)
    if at is None:
        header, first_row = None, title_length([cells for _, cells in sample])
    else:
        header, first_row = sample[at][1], at + 1
    rows = [cells for _, cells in sample[first_row:] if cells != header]
    table = [cells for cells in rows if filled_width(cells) > 1]
    widths = [filled_width(cells) for cells in table] or [1]
    width = len(header) if header else max(set(widths), key=lambda width: (widths.count(width), width))
    line = sample[first_row if at is None else at][0]
    if reading.options.columns:
        places = chosen_columns(header, width, reading, line)
        if len(places) == 2 and reading.options.labelled:
            raise reading.error("--columns needs a label column too: TEXT_A,TEXT_B,LABEL", line)
    elif header is None and 2 * len(table) < len(rows):
        raise reading.unknown_format(f"plain text, such as {shown(' '.join(sample[0][1]))}", sample[0][0])
    else:
        places = _inferred(header, table, width, reading, line)
    return PairLayout(first_row, header, width, places[0], places[1], places[2] if reading.options.labelled else None)
