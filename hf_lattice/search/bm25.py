"""BM25 as a share of what the query would score against itself. A term counts once, as it does in most questions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

K1, B = 1.2, 0.75
PAIR_WEIGHT = 0.3
"""Of an odd term, beside an even one's 1. A pair's characters have been counted already."""
MAX_POSTINGS = 8_000
"""Candidates come from a query's rarest terms, up to this many postings, which bounds its time in any index."""

_ROW_BITS = 32
_LAST_ROW = np.uint64(2**_ROW_BITS - 1)


class WeightedTerms(NamedTuple):
    """A query's terms that the index has, rarest first: each as its posting for row 0, and its weight."""

    keys: np.ndarray
    weights: np.ndarray


class Bm25:
    """`postings` has `term << 32 | row` for each term of each text, sorted, so a binary search finds any."""

    def __init__(self, postings: np.ndarray, lengths: np.ndarray) -> None:
        self.postings, self.lengths, self._mean_length = postings, lengths, float(lengths.mean())

    @classmethod
    def build(cls, texts: Iterable[np.ndarray]) -> "Bm25":
        packed, lengths = bytearray(), []
        for row, terms in enumerate(texts):
            packed += (_keys(terms) | np.uint64(row)).tobytes()
            lengths.append(len(terms))
        postings = np.frombuffer(packed, np.uint64)
        postings.sort()
        return cls(postings, np.array(lengths, np.int32))

    def _saturation(self, length: np.ndarray | int) -> np.ndarray | float:
        return 1 / (1 + K1 * (1 - B + B * length / self._mean_length))

    def _ranges(self, keys: np.ndarray, end: int | np.uint64 = _LAST_ROW) -> tuple[np.ndarray, np.ndarray]:
        """Where each term's postings start, and how many there are before the row `end`."""
        starts = self.postings.searchsorted(keys)
        return starts, self.postings.searchsorted(keys | np.uint64(end)) - starts

    def rows(self, term: int, count: int) -> np.ndarray:
        """The first `count` texts that have a term."""
        (start,), (size,) = self._ranges(_keys(np.array([term])))
        return (self.postings[start : start + min(size, count)] & _LAST_ROW).astype(np.int64)

    def weigh(self, terms: np.ndarray) -> WeightedTerms:
        """Terms that the index lacks count toward the query's own score, so an off-topic query scores low."""
        frequencies = self._ranges(keys := _keys(terms))[1]
        idf = np.log1p((len(self.lengths) - frequencies + 0.5) / (frequencies + 0.5))
        weights = np.where(terms & 1, PAIR_WEIGHT, 1) * idf
        order = frequencies.argsort(kind="stable")[(frequencies == 0).sum() :]
        return WeightedTerms(keys[order], weights[order] / (weights.sum() * self._saturation(len(terms))))

    def candidates(self, query: WeightedTerms, count: int, end: int) -> np.ndarray:
        """Up to `count` of the rows before `end`, which score best on the rarest terms."""
        (starts, sizes), limit = self._ranges(query.keys, end), max(MAX_POSTINGS, count)
        used = int(sizes.clip(max=limit).cumsum().searchsorted(limit, side="right"))
        starts, sizes = starts[:used], sizes[:used].clip(max=limit)
        places = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
        rows, inverse = np.unique((self.postings[places] & _LAST_ROW).astype(np.int64), return_inverse=True)
        if len(rows) <= count:
            return rows
        totals = np.bincount(inverse, query.weights[:used].repeat(sizes)) * self._saturation(self.lengths[rows])
        return rows[(-totals).argpartition(count)[:count]]

    def scores(self, query: WeightedTerms, rows: np.ndarray) -> np.ndarray:
        """From 0 to 1, on all of the query's terms."""
        wanted = query.keys[:, None] | rows.astype(np.uint64)
        found = self.postings.take(self.postings.searchsorted(wanted), mode="clip") == wanted
        return (query.weights @ found * self._saturation(self.lengths[rows])).clip(max=1)


def _keys(terms: np.ndarray) -> np.ndarray:
    return terms.astype(np.uint64) << np.uint64(_ROW_BITS)
