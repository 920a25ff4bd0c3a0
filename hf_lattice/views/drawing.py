"""Where a lattice's characters, words, edges and entities go in an SVG.

A text is laid out as one long strip, with characters on the baseline, words in lanes above and entities below. Each
row is a window on that strip, so whatever crosses the end of a row runs on into the next.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hf_lattice.io.reading import Record

COLUMNS = 21
_CELL, _GAP, _MARGIN = 36, 8, 3
_CHARACTER_HEIGHT, _WORD_HEIGHT, _LABEL_LINE = 28, 20, 13
_LANE, _LANE_WITH_EDGES = 24, 36
_SHORTEST_ROW = 14
_UNDERLINE = 5
_BLANKS = {"\n": "↵", "\r": "↵", "\t": "→"}


class Node(NamedTuple):
    start: int
    end: int
    is_word: bool
    id: int | None  # None for a character that is no node of the model's.


class Edge(NamedTuple):
    graph: str
    one: Node
    other: Node


class Box(NamedTuple):
    node: Node
    x: int
    y: int
    width: int
    height: int
    glyphs: list[tuple[int, str]]


class Underline(NamedTuple):
    entity: Record
    x: int
    y: int
    width: int
    label_x: int
    label_y: int


@dataclass
class Row:
    start: int
    end: int
    boxes: list[Box] = field(default_factory=list)
    paths: list[tuple[Edge, str]] = field(default_factory=list)
    underlines: list[Underline] = field(default_factory=list)

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """The `viewBox`."""
        top = min(box.y for box in self.boxes) - _MARGIN
        bottom = max((line.label_y for line in self.underlines), default=_CHARACTER_HEIGHT) + _MARGIN
        return self.start * _CELL - _MARGIN, top, (self.end - self.start) * _CELL + 2 * _MARGIN, bottom - top

    @property
    def share(self) -> float:
        """Its width as a share of a full row's, so that all rows shrink alike in a narrow window."""
        return self.frame[2] / (COLUMNS * _CELL + 2 * _MARGIN)


def visible(text: str) -> str:
    """One glyph for each character, blank and control characters included."""
    return "".join(_BLANKS.get(one, "␣" if one.isspace() else one if one.isprintable() else "\ufffd") for one in text)


def bare_characters(start: int, end: int) -> list[Node]:
    return [Node(at, at + 1, False, None) for at in range(start, end)]


def draw(text: str, nodes: Sequence[Node], edges: Sequence[Edge] = (), entities: Sequence[Record] = ()) -> list[Row]:
    """The rows for the stretch of `text` that the nodes cover. Each of its characters must be among them."""
    words = sorted((node for node in nodes if node.is_word), key=lambda word: (word.end - word.start, word.start))
    lanes = dict(zip(words, _lanes((word.start, word.end) for word in words), strict=True))
    crossed = {at for word in words for at in range(word.start + 1, word.end)}
    crossed |= {at for entity in entities for at in range(entity["start"] + 1, entity["end"])}
    rows = list(_wrap(min(node.start for node in nodes), max(node.end for node in nodes), crossed))
    row_at = {at: index for index, row in enumerate(rows) for at in range(row.start, row.end)}

    def rows_of(start: int, end: int) -> list[Row]:
        return rows[row_at[start] : row_at[end - 1] + 1]

    boxes = {node: _box(text, node, lanes.get(node), _LANE_WITH_EDGES if edges else _LANE) for node in nodes}
    for node, box in boxes.items():
        for row in rows_of(node.start, node.end):
            row.boxes.append(box)
    for edge in edges:
        one, other = boxes[edge.one], boxes[edge.other]
        path, xs = _path(one, other, max(lanes.get(edge.one, 0), lanes.get(edge.other, 0)))
        for row in rows_of(min(xs) // _CELL, max(xs) // _CELL + 1):
            row.paths.append((edge, path))
    for row in rows:
        row.underlines += _underlines(row, entities)
    return rows


def _wrap(start: int, stop: int, crossed: set[int]) -> Iterator[Row]:
    """A row ends early if that keeps every word and entity whole."""
    while start < stop:
        full = min(start + COLUMNS, stop)
        end = next((at for at in range(full, start + _SHORTEST_ROW, -1) if at not in crossed), full)
        yield Row(start, end)
        start = end


def _lanes(spans: Iterable[tuple[int, int]]) -> Iterator[int]:
    """For each span in turn, the first lane in which it touches none before it."""
    taken: list[set[int]] = []
    for span in spans:
        places = set(range(*span))
        lane = next((index for index, used in enumerate(taken) if used.isdisjoint(places)), len(taken))
        if lane == len(taken):
            taken.append(set())
        taken[lane] |= places
        yield lane


def _box(text: str, node: Node, lane: int | None, pitch: int) -> Box:
    y, height = (0, _CHARACTER_HEIGHT) if lane is None else (-(lane + 1) * pitch - 4, _WORD_HEIGHT)
    glyphs = [(at * _CELL + _CELL // 2, visible(text[at])) for at in range(node.start, node.end)]
    return Box(node, node.start * _CELL + _GAP // 2, y, (node.end - node.start) * _CELL - _GAP, height, glyphs)


def _path(one: Box, other: Box, lane: int) -> tuple[str, tuple[int, int]]:
    """An edge as SVG path data, and the x of its two ends."""
    if one.node.is_word == other.node.is_word:
        left, right = sorted((one, other), key=lambda box: box.x)
        x, y, to_y = left.x + left.width, left.y + left.height // 2, right.y + right.height // 2
        return f"M{x} {y}C{right.x} {y} {x} {to_y} {right.x} {to_y}", (x, right.x)
    word, character = (one, other) if one.node.is_word else (other, one)
    # Each lane meets a character at a place of its own, so that edges do not hide each other.
    to_x = character.x + character.width // 2 + (0, -7, 7, -11, 11, -4, 4)[lane % 7]
    if word.node.start <= character.node.start < word.node.end:
        return f"M{to_x} {word.y + word.height}V0", (to_x, to_x)
    x, y = word.x + (word.width - 5 if word.x < character.x else 5), word.y + word.height - 2
    return f"M{x} {y}C{x} {y + 12} {to_x} -12 {to_x} 0", (x, to_x)


def _underlines(row: Row, entities: Sequence[Record]) -> Iterator[Underline]:
    """An entity inside another is underlined below it, and the labels are below all the lines."""
    inside = [entity for entity in entities if entity["start"] < row.end and entity["end"] > row.start]
    depths, taken = list(_lanes((entity["start"], entity["end"]) for entity in inside)), []
    for entity in inside:
        width = sum(8 if one.isascii() else 11 for one in entity["entity_group"])
        x = max(row.start * _CELL, min(entity["start"] * _CELL + _GAP // 2, row.end * _CELL - width))
        taken.append((x, x + width))
    for entity, (label_x, _), lane, depth in zip(inside, taken, _lanes(taken), depths, strict=True):
        x, width = entity["start"] * _CELL + _GAP // 2, (entity["end"] - entity["start"]) * _CELL - _GAP
        label_y = _CHARACTER_HEIGHT + 7 + max(depths) * _UNDERLINE + (lane + 1) * _LABEL_LINE
        yield Underline(entity, x, _CHARACTER_HEIGHT + 5 + depth * _UNDERLINE, width, label_x, label_y)
