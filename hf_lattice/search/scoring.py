"""The models of a search, and its second stage: a matcher scores the query against the shortlisted texts."""

import logging
import math
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from hf_lattice.runtime.locating import ModelName
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.search.embedder import Embedder, MatcherVectors
from hf_lattice.search.shortlist import Hit, Query, Shortlist
from hf_lattice.search.terms import normalise, sound_alike

logger = logging.getLogger(__name__)

RERANKED = 6
"""The least number of entries that the matcher scores."""
PHRASINGS = 3
"""The number of an entry's nearest phrasings that it reads."""
MAX_QUESTION = 100
"""A longer text is a passage, of which a matcher of questions is a poor judge."""
ALMOST_ONE = 0.9999
SHORTLIST_WEIGHT = 20
"""Beside the matcher's log odds, in the choice of the first result. The shortlist knows which terms are rare."""


class Candidate(NamedTuple):
    query: str
    text: str
    shortlist_score: float


@cache
def _starter(device: str | None, threads: int | None) -> tuple[Matcher, MatcherVectors]:
    matcher = Matcher(device=device, threads=threads)
    return matcher, MatcherVectors(matcher)


class Scorer:
    """A matcher, the vectors to retrieve with, and the settings that go with the two.

    A matcher with a sentence vector retrieves by it and scores alone. One without retrieves by starter-matcher's, and
    shares the score with the shortlist, as any matcher does beside an embedder.
    """

    def __init__(
        self,
        model: ModelName | None = None,
        embedder: ModelName | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.matcher = _starter(device, threads)[0] if model is None else Matcher(model, device=device, threads=threads)
        config = self.matcher.config
        if self.matcher.settings.kind != "binary":
            raise ValueError(f"{model}: search needs a matcher with two labels, match and no match")
        self.matcher.settings.similarity_index()  # Refuses labels of which neither is known to be the match.
        self.embed: Embedder | MatcherVectors
        if embedder is not None:
            self.embed, self.cosine_share, weight = Embedder(str(embedder), device), 0.5, 0.5
        elif config.get("sentence_size"):
            self.embed = _starter(device, threads)[1] if model is None else MatcherVectors(self.matcher)
            self.cosine_share, weight = 0.7, 1.0
        else:
            self.embed, self.cosine_share, weight = _starter(device, threads)[1], 0.2, 0.5
        self.weight: float = weight if config.get("search_weight") is None else config["search_weight"]
        self.threshold: float = config.get("search_threshold") or 0.0
        self.dedupe_threshold: float = config.get("dedupe_threshold") or 0.6

    def __call__(self, candidates: Sequence[Candidate]) -> list[float]:
        results = list(self.matcher.pair_similarities(candidate[:2] for candidate in candidates))
        if cut := sum("truncated" in result for result in results):
            logger.warning("Pairs that were cut to the matcher's max_length: %d", cut)
        scores = []
        for (_, text, first), result in zip(candidates, results, strict=True):
            weight = min(self.weight, 0.5) if len(text) > MAX_QUESTION else self.weight
            scores.append(weight * result["score"] + (1 - weight) * min(max(first, 0), 1))
        return scores

    def search(self, shortlist: Shortlist, queries: Sequence[str], top: int) -> list[list[Hit]]:
        """Each query's entries, best first. Only one that has the query itself scores 1."""
        encoded = list(shortlist.queries(queries))
        found = [shortlist.search(query, max(top, RERANKED)) for query in encoded]
        candidates = [
            Candidate(query, shortlist.texts[row], hit.score)
            for query, hits in zip(queries, found, strict=True)
            for hit in hits
            for row in hit.rows[: 0 if hit.exact else PHRASINGS]
        ]
        scores = iter(self(candidates))

        def rescored(query: Query, hit: Hit) -> Hit:
            if hit.exact:
                return hit._replace(score=1.0)
            by_row = list(islice(scores, len(hit.rows[:PHRASINGS])))
            score, row = min(max(by_row), ALMOST_ONE), hit.rows[by_row.index(max(by_row))]
            return hit._replace(
                score=_discounted(score, shortlist, query, row) if self.weight == 1 else score, rows=[row]
            )

        ranked = []
        for query, hits in zip(encoded, found, strict=True):
            text = normalise(query.text)
            # A text that sounds just as the query does is the shortlist's best.
            first = [1 if sound_alike(text, normalise(shortlist.texts[hit.rows[0]])) else hit.score for hit in hits]
            ranked.append(self._ranked([rescored(query, hit) for hit in hits], first)[:top])
        return ranked

    def _ranked(self, hits: list[Hit], shortlist_scores: list[float]) -> list[Hit]:
        """The shortlist helps to choose the first, which keeps its score. Any that scored more come just below it.

        What the matcher calls a match always beats what it does not, so an opposite cannot win by its characters.
        """

        def merit(at: int) -> tuple[int, bool, float]:
            score = min(max(hits[at].score, 1e-9), ALMOST_ONE)
            return hits[at].exact, score >= 0.5, math.log(score / (1 - score)) + SHORTLIST_WEIGHT * shortlist_scores[at]

        ranked = [hits[at] for at in sorted(range(len(hits)), key=merit, reverse=True)]
        if self.weight == 1 and not ranked[0].exact:
            ranked[1:] = [hit._replace(score=min(hit.score, 0.99 * ranked[0].score)) for hit in ranked[1:]]
        return sorted(ranked, key=lambda hit: (-hit.exact, -hit.score))


def _discounted(score: float, shortlist: Shortlist, query: Query, row: int) -> float:
    """Among many entries some match by chance, above all short ones that share few of the query's terms.

    The odds of such a match are lowered: not at all up to 100 entries, and in full from 20,000, as chosen on dev.
    """
    if len(shortlist) <= 100:
        return score
    crowding = min(math.log(len(shortlist) / 100) / math.log(200), 1)
    shared = float(shortlist.bm25.scores(query.terms, np.array([row]))[0])
    shortness = max(7 - min(len(query.text), len(shortlist.texts[row])), 0)
    odds = score / (1 - score) * math.exp(-crowding * (shortness * (1 - shared) + 7 * max(0.3 - shared, 0)))
    return odds / (1 + odds)
