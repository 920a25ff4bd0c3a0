"""What a caller knows of a table's columns, and how that gives the header and each column's role."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hf_lattice.io.reading import MAX_COLUMNS, MAX_TITLE_LINES, Row, fold

IDS = "(?:pair|row|doc|u|uu|gu|q|s)?id[12ab]?|idx|[序编編][号號]"
_NOTE = re.compile(r"([(（\[【].*[)）\]】][\s*:：]*|\n.*)\Z", re.DOTALL)
_NUMBER = re.compile(r"\s*-?(\d{1,3}|\d*\.\d+)\s*")  # A year may be a heading.


def heading_name(heading: str) -> str:
    """`*相似问题2（选填）` is `相似问题2`."""
    return fold(_NOTE.sub("", heading[:200].strip())) or fold(heading)


def named_columns(name: str, headings: Sequence[str]) -> list[int]:
    """The columns that a flag's value names. Case, width, punctuation and notes count only to tell two apart."""
    for spelling in (str, fold, heading_name):
        if spelling(name) and (found := [at for at, cell in enumerate(headings) if spelling(cell) == spelling(name)]):
            return found
    return []


def filled(cells: Iterable[object]) -> list[int]:
    """The positions of the cells that hold anything."""
    return [at for at, cell in enumerate(cells) if cell is not None and (not isinstance(cell, str) or cell.strip())]


def usual_width(widths: Iterable[int]) -> tuple[int, int]:
    """The commonest width above one, and how often it occurs."""
    return max(Counter(width for width in widths if width > 1).items(), key=lambda item: item[::-1], default=(0, 0))


@dataclass(frozen=True)
class Schema:
    """One kind of table, such as pairs or a FAQ.

    Attributes:
        roles: Each role's headings, as patterns over `heading_name`. The first pattern that a table has counts.
        is_value: Whether a cell is clearly data of this kind, such as a label. Such cells show the delimiter too.
        delimiters: Those to try. Any but tab, comma, semicolon and bar occur in text, so they need such a sign.
        has_full_rows: Whether a row with a single cell cannot be data, so that it is a title even with no header.
        requested: The headings that the user's flags name.
    """

    roles: Mapping[str, Sequence[str]]
    is_value: Callable[[str], object] = _NUMBER.fullmatch
    delimiters: str = "\t,;|，； "
    has_full_rows: bool = False
    requested: Sequence[str] = ()

    def requesting(self, names: Iterable[object] | None) -> "Schema":
        return replace(self, requested=[str(name) for name in names or () if name and not str(name).isdecimal()])

    @cached_property
    def _any_heading(self) -> re.Pattern[str]:
        return re.compile("|".join(pattern for patterns in self.roles.values() for pattern in patterns) or "(?!)")

    def is_heading(self, cell: str) -> bool:
        return not (name := heading_name(cell)).isdecimal() and bool(self._any_heading.fullmatch(name))

    def columns(self, headings: Sequence[str] | None) -> dict[str, list[int]]:
        """The positions of each role that the headings name."""
        names = {at: heading_name(cell) for at, cell in enumerate(headings or ()) if self.is_heading(cell)}
        found: dict[str, list[int]] = {}
        for role, patterns in self.roles.items():
            for pattern in patterns:
                if places := [at for at, name in names.items() if re.fullmatch(pattern, name)]:
                    found.setdefault(role, places)
        return found

    def score(self, cells: Sequence[str]) -> int:
        """Two or more shows a header. One known heading may also be a word of a text."""
        cells = cells[:MAX_COLUMNS]
        known = 0 if any(map(_NUMBER.fullmatch, cells)) else sum(map(self.is_heading, cells))
        return known + 2 * any(named_columns(name, cells) for name in self.requested)


def find_header(rows: Sequence[Row], schema: Schema, has_header: bool | None) -> int | None:
    """The position of the header among a table's first rows that are not blank."""
    if has_header is False or not rows:
        return None
    places = [filled(cells) for _, cells in rows]
    width = usual_width(found[-1] + 1 for found in places if len(found) > 1)[0]
    head = [cells for _, cells in rows[: MAX_TITLE_LINES + 1]]
    wide = [at for at in range(len(head)) if len(places[at]) > 1]
    full = [at for at in wide if places[at][-1] + 1 >= width] or wide or [0]
    numbers = list(map(str, range(len(head[0]))))
    if len(numbers) > 1 and head[0] in (numbers, ["", *numbers[:-1]]) and len(rows) > 1:  # As pandas names columns.
        return 0
    data = [at for at in full if width > 2 and any(map(schema.is_value, head[at]))]
    scores = [schema.score(cells) for cells in head[: data[0] + 1 if data else None]]
    best = max(range(len(scores)), key=lambda at: (scores[at], at in wide))
    if scores[best] > 1:
        return best
    after_blank = [at for at in wide if at and rows[at][0] > rows[at - 1][0] + 1]
    for at in sorted({*wide[:1], full[0], *after_blank[:1]}):
        known = {(place, cell) for place, cell in enumerate(head[at]) if schema.is_heading(cell)}
        recurs = width and any(known.intersection(enumerate(cells)) and cells != head[at] for cells in head)
        if at < len(scores) and scores[at] and not recurs and not any(map(schema.is_value, head[at])):
            return at
    return full[0] if has_header else None
