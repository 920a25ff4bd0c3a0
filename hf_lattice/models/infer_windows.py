"""Long texts as overlapping windows, and the windows' tags as one list of entities."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .infer_tags import BEGIN, END, SINGLE


class Span(NamedTuple):
    start: int
    end: int
    type: int
    score: float


def windows(text: str, size: int, overlap: int) -> Iterator[tuple[int, int]]:
    """Spans of at most `size` that cover the text, less the white space at its two ends."""
    start, stop = 0, len(text)
    while start < stop and text[start].isspace():
        start += 1
    while start < stop and text[stop - 1].isspace():
        stop -= 1
    while start < stop:
        yield start, min(start + size, stop)
        start = stop if start + size >= stop else start + size - overlap


class Splicer:
    """Takes one text's windows in order, each as `[3, chars]`: the tags, `opening` and `steps` of `Decoded`.

    Two windows are joined where they give the same tag, as near the middle of their overlap as may be. The result is
    a legal sequence, so an entity on the seam is found once and whole.
    """

    def __init__(self) -> None:
        self._spans: list[Span] = []
        self._openings: list[np.ndarray] = []
        self._start = 0
        self._held: np.ndarray | None = None

    def add(self, start: int, end: int, window: np.ndarray) -> None:
        if self._held is None:
            self._start, self._held = start, window
            return
        shift = start - self._start
        old, new = self._held[0, shift:], window[0, : self._held.shape[1] - shift]
        (agreed,) = np.nonzero(old == new)
        if len(agreed):
            cut = shift + agreed[np.abs(agreed - len(old) // 2).argmin()] + 1
        else:
            # The earlier window keeps the entity that holds the middle, and the later one loses any that it overlaps.
            cut = shift + len(old) // 2 + _closed(old[len(old) // 2 :]).argmax() + 1
            window = window.copy()
            window[0, : cut - shift + _closed(window[0, cut - shift - 1 :]).argmax()] = 0
        joined = np.concatenate([self._held[:, :cut], window[:, cut - shift :]], axis=1)
        (closed,) = np.nonzero(_closed(joined[0, :shift]))
        done = int(closed[-1]) + 1 if len(closed) else 0
        self._spans += _spans(joined[:, :done], self._start)
        self._openings.append(joined[1, :done].copy())
        self._start, self._held = self._start + done, joined[:, done:]

    def finish(self) -> list[Span]:
        return self._spans if self._held is None else self._spans + _spans(self._held, self._start)

    def marginals(self) -> np.ndarray:
        """`[chars]`: the probability of the tag at each position."""
        last = np.zeros(0) if self._held is None else self._held[1]
        return np.exp(np.concatenate([*self._openings, last])).clip(max=1)


def _roles(tags: np.ndarray) -> np.ndarray:
    return (tags.astype(np.int64) + 3) % 4  # O comes out as a single.


def _closed(tags: np.ndarray) -> np.ndarray:
    """True where no entity goes on past the position."""
    return _roles(tags) >= END


def _spans(decoded: np.ndarray, offset: int) -> list[Span]:
    (inside,) = decoded[0].nonzero()
    spans, start, total = [], 0, 0.0
    for at, tag, opening, step in zip(inside.tolist(), *decoded.take(inside, 1).tolist(), strict=True):
        entity_type, role = divmod(int(tag) - 1, 4)
        start, total = (at, opening) if role in (BEGIN, SINGLE) else (start, total + step)
        if role in (END, SINGLE):
            spans.append(Span(offset + start, offset + at + 1, entity_type, min(1.0, math.exp(total))))
    return spans
