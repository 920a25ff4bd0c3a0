"""The first stage of a search: BM25 joined with the cosine of sentence vectors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from hf_lattice.search.bm25 import Bm25, WeightedTerms
from hf_lattice.search.embedder import Embedder, MatcherVectors
from hf_lattice.search.neighbours import Neighbours
from hf_lattice.search.terms import copy_term, normalise, terms

RANK_WEIGHTS = np.r_[1, 0.5 * 0.8 ** np.arange(9)]
"""In an entry's score, the weights of its nearest phrasing, its second nearest, and so on."""
CANDIDATES = 50
"""From the terms, and as many from the vectors."""
_BATCH = 1024


class Query(NamedTuple):
    text: str
    terms: WeightedTerms
    vector: np.ndarray


class Hit(NamedTuple):
    """An entry's number and score, and the rows of its phrasings, nearest first.

    `exact` is 2 if one is the query, 1 if one is another spelling of it, and else 0.
    """

    entry: int
    score: float
    rows: list[int]
    exact: int


def embed_all(embed: Embedder | MatcherVectors, texts: Sequence[str]) -> np.ndarray:
    """`[texts, size]` in half precision. On a terminal, a long run shows its progress."""
    blocks = []
    with tqdm(desc="Indexing", total=len(texts), unit=" texts", delay=2, disable=None) as progress:
        for start in range(0, len(texts), _BATCH):
            blocks.append(embed(texts[start : start + _BATCH]).astype(np.float16))
            progress.update(len(blocks[-1]))
    return np.concatenate(blocks)


class Shortlist:
    """An index of texts that never changes. Each text has a row, and is a phrasing of one entry.

    Args:
        entries: The phrasings of each entry. There must be at least one.
        cosine_share: Of a text's score. The rest is BM25's.
        vectors, bm25: Those of the same texts, if they are known.
    """

    def __init__(
        self,
        entries: Sequence[Sequence[str]],
        embed: Embedder | MatcherVectors,
        cosine_share: float,
        vectors: np.ndarray | None = None,
        bm25: Bm25 | None = None,
    ) -> None:
        self.texts = [text for phrasings in entries for text in phrasings]
        self._starts = np.cumsum([0, *map(len, entries)])
        self._owners = np.arange(len(entries)).repeat(np.diff(self._starts))
        self._embed, self._cosine_share = embed, cosine_share
        self.vectors = embed_all(embed, self.texts) if vectors is None else vectors
        self.bm25, self._neighbours = bm25 or Bm25.build(map(terms, self.texts)), Neighbours(self.vectors)

    def __len__(self) -> int:
        """The number of entries."""
        return len(self._starts) - 1

    def arrays(self) -> dict[str, np.ndarray]:
        return {"vectors": self.vectors, "postings": self.bm25.postings, "lengths": self.bm25.lengths}

    def queries(self, texts: Sequence[str]) -> Iterator[Query]:
        """None may be blank."""
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            for text, vector in zip(batch, self._embed(batch, queries=True), strict=True):
                yield Query(text, self.bm25.weigh(terms(text)), vector)

    def scores(self, query: Query, rows: np.ndarray) -> np.ndarray:
        """About 0 for an unrelated text, and 1 for the query."""
        unrelated, same = self._embed.cosine_range
        cosines = (self._neighbours.cosines(query.vector, rows) - unrelated) / (same - unrelated)
        return self._cosine_share * cosines + (1 - self._cosine_share) * self.bm25.scores(query.terms, rows)

    def candidates(self, query: Query, count: int, end: int) -> np.ndarray:
        """Of the rows before `end`, the `count` best by their terms and the `count` best by their vectors."""
        if end <= 2 * count:
            return np.arange(end)
        by_terms = self.bm25.candidates(query.terms, count, end)
        return np.union1d(by_terms, self._neighbours.nearest(query.vector, count, end))

    def search(self, query: Query, top: int) -> list[Hit]:
        """The best entries, after any that have the query itself.

        Each has a weighted mean of its phrasings' scores, so having many is no advantage. The nearer its best
        phrasing is to the query, the more that one counts alone.
        """
        count, normalised = max(CANDIDATES, top), normalise(query.text)
        copies = self.bm25.rows(copy_term(normalised), count)
        while True:
            rows = np.union1d(copies, self.candidates(query, count, len(self.texts)))
            if len(entries := np.unique(self._owners[rows])) >= top or len(rows) == len(self.texts):
                break
            count *= 4  # A few entries with many phrasings took all the places.
        firsts = self._starts[entries, None] + np.arange(len(RANK_WEIGHTS))
        rows = np.union1d(rows, firsts[firsts < self._starts[entries + 1, None]])
        scores, exact = self.scores(query, rows), np.zeros(len(rows), int)
        for row in copies:  # Two texts may have one hash.
            exact[rows.searchsorted(row)] = (normalise(self.texts[row]) == normalised) + (self.texts[row] == query.text)
        order = np.lexsort((-scores, -exact, self._owners[rows]))
        rows, scores = rows[order], scores[order]
        bounds = np.r_[self._owners[rows].searchsorted(entries), len(rows)]
        weights = np.r_[RANK_WEIGHTS, 0].take(np.arange(len(rows)) - bounds[:-1].repeat(np.diff(bounds)), mode="clip")
        best, exact = scores[bounds[:-1]], exact[order][bounds[:-1]]
        mean = np.add.reduceat(weights * scores, bounds[:-1]) / np.add.reduceat(weights, bounds[:-1])
        totals = best - (1 - best.clip(0, 1) ** 4) * (best - mean)
        return [
            Hit(int(entries[at]), float(totals[at]), rows[bounds[at] : bounds[at + 1]].tolist(), int(exact[at]))
            for at in np.lexsort((-totals, -exact))[:top]
        ]
