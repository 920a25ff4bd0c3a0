"""From the span decoder's scored spans to entities, across a long text's windows."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from .infer_tags import NOT_AN_EDGE
from .infer_windows import Span

MIN_SCORE = 1e-3
"""No bias finds a span that is less likely than this."""
MAX_SCORE = 0.9999
"""Only a labelled word or a pattern has more. The span decoder's own numbers may pass 1, and count as this."""
_SURE = 0.9


def score_at(entity_bias: float) -> float:
    """The probability at which a span's log odds, plus the bias, are zero."""
    score = (1 - math.tanh(entity_bias / 2)) / 2
    return math.inf if score > MAX_SCORE else max(MIN_SCORE, score)


def spans_by_row(spans: np.ndarray, probabilities: np.ndarray, rows: int, floor: float) -> list[list[Span]]:
    """From `[spans, 3]` rows, starts and ends, and `[spans, types]`: each span with each type that reaches `floor`."""
    found: list[list[Span]] = [[] for _ in range(rows)]
    which, types = (probabilities >= floor).nonzero()
    scored = zip(spans[which].astype(int).tolist(), types.tolist(), probabilities[which, types].tolist(), strict=True)
    for (row, start, end), entity_type, score in scored:
        found[row].append(Span(start, end, entity_type, score))
    return found


def permitted(spans: Iterable[Span], forced: np.ndarray) -> Iterator[Span]:
    """Those that hold no position with a forced tag, and whose edges may be edges."""
    for span in spans:
        tags = forced[span.start : span.end]
        if tags.max() <= 0 and NOT_AN_EDGE not in (tags[0], tags[-1]):
            yield span


def likely(spans: Iterable[Span], text: Sequence[Hashable], floor: float, repeat_threshold: float | None) -> list[Span]:
    """Those that reach `floor`, and those that reach `repeat_threshold` and have the text and type of a sure one."""
    if repeat_threshold is None:
        return [span for span in spans if span.score >= floor]
    least = min(floor, repeat_threshold)
    named = [(span, (span.type, *text[span.start : span.end])) for span in spans if span.score >= least]
    sure = {name for span, name in named if span.score >= max(floor, _SURE) and span.end - span.start > 1}
    return [span for span, name in named if span.score >= floor or name in sure]


def choose(spans: Iterable[Span], outer_types: Collection[int], nested: bool) -> list[Span]:
    """Takes the likeliest first. Two may overlap only if one is inside the other, whose type is one of `outer_types`.

    The result is in order, with an outer span before those inside it. Without `nested` it has the outermost alone.
    """
    chosen: list[Span] = []
    covering: dict[int, list[Span]] = {}
    for span in sorted(spans, key=lambda span: (-span.score, span)):
        others = {other for at in range(span.start, span.end) for other in covering.get(at, ())}
        if all(_holds(span, other, outer_types) or _holds(other, span, outer_types) for other in others):
            chosen.append(span)
            for at in range(span.start, span.end):
                covering.setdefault(at, []).append(span)
    kept: list[Span] = []
    for span in sorted(chosen, key=lambda span: (span.start, -span.end)):
        if nested or not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _holds(outer: Span, inner: Span, outer_types: Collection[int]) -> bool:
    return (
        outer.type in outer_types and outer.start <= inner.start and inner.end <= outer.end and outer[:2] != inner[:2]
    )


class SpanSplicer:
    """Takes one text's windows in order. Of two windows, a span comes from the one that it lies deeper in.

    An entity that is too long for either is joined from the pieces that reach the two windows' edges.
    """

    def __init__(self) -> None:
        self._spans: list[Span] = []
        self._held: list[Span] = []
        self._end = 0

    def add(self, start: int, end: int, window: list[Span]) -> None:
        """`window` counts tokens, so its first character is 1."""
        new = [Span(span.start + start - 1, span.end + start - 1, span.type, span.score) for span in window]
        if start < self._end:
            old = [span for span in self._held if span.start + span.end <= start + self._end]
            new = [span for span in new if span.start + span.end >= start + self._end]
            heads, tails = (
                [span for span in old if span.end == self._end],
                [span for span in new if span.start == start],
            )
            joined: dict[tuple[int, int, int], float] = {}
            taken: dict[Span, float] = {}  # A piece keeps the rest of its probability: it may end at the edge.
            for head, tail in product(heads, tails):
                if head.type == tail.type:
                    key, score = (head.start, tail.end, head.type), min(head.score, tail.score)
                    joined[key] = max(score, joined.get(key, 0))
                    taken |= {piece: max(score, taken.get(piece, 0)) for piece in (head, tail)}
            old, new = ([span._replace(score=span.score - taken.get(span, 0)) for span in side] for side in (old, new))
            self._spans += old
            new += [Span(*key, score) for key, score in joined.items()]
        self._held, self._end = new, end

    def finish(self) -> list[Span]:
        return self._spans + self._held
