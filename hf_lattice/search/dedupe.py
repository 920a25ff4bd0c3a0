"""Groups of texts that mean the same.

Each text joins the group of an earlier one, or starts its own. It is scored against the first texts of its few nearest
groups only, so the time is near linear, and a chain of near pairs cannot draw in a text that is far from the first.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from hf_lattice.models.text_conflicts import conflict, values
from hf_lattice.search.scoring import ALMOST_ONE, MAX_QUESTION, Candidate, Scorer
from hf_lattice.search.shortlist import Query, Shortlist
from hf_lattice.search.terms import fold, normalise, terms

NEIGHBOURS = 12
GROUPS = 3
"""The most groups that a text is scored against, of those that its neighbours are in."""
_BLOCK = 256
_LATIN = re.compile("[a-z]+")

Scores = dict[tuple[int, int], float]


class Member(NamedTuple):
    """A text's position, and its score with the first of its group."""

    position: int
    score: float


def group_texts(
    texts: Sequence[str], scorer: Scorer | None = None, threshold: float | None = None
) -> list[list[Member]]:
    """Every text in one group, in their order. Spellings of one text, as `normalise` has them, always share a group."""
    spellings: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        spellings.setdefault(normalise(text), []).append(position)
    if not spellings:
        return []
    scorer, positions = scorer or Scorer(), list(spellings.values())
    grouping = _Grouping([texts[copies[0]] for copies in positions], scorer, threshold or scorer.dedupe_threshold)
    groups: dict[int, list[Member]] = {}
    placed = tqdm(grouping, "Grouping", len(positions), unit=" texts", delay=2, mininterval=1)
    for copies, (first, score) in zip(positions, placed, strict=True):
        groups.setdefault(first, []).extend(Member(position, score) for position in copies)
    return [sorted(group) for group in groups.values()]


def differ(a: str, b: str) -> bool:
    """Whether folded texts conflict, have other Latin words, or one has a figure or a sign that the other lacks."""
    (first, words), (second, others) = ((values(text), _LATIN.findall(text)) for text in (a, b))
    if conflict(a, b) or (words and others and set(words) != set(others) and "".join(words) != "".join(others)):
        return True
    return any(
        value.number in text and not any(map(value.agrees, other))
        for text, present, other in ((a, first, second), (b, second, first))
        for value in present - other
        if value.number.isascii()
    )


class _Grouping:
    """Yields for each of some distinct texts the row of its group's first, and its score with that."""

    def __init__(self, texts: Sequence[str], scorer: Scorer, threshold: float) -> None:
        self._shortlist = Shortlist([[text] for text in texts], scorer.embed, scorer.cosine_share)
        self._texts, self._scorer, self._threshold = texts, scorer, threshold
        self._folded, self._firsts = list(map(fold, texts)), list(range(len(texts)))

    def __iter__(self) -> Iterator[tuple[int, float]]:
        queries = enumerate(self._shortlist.queries(self._texts))
        while block := dict(islice(queries, _BLOCK)):
            near = {row: self._neighbours(row, query) for row, query in block.items()}
            # One batch has nearly all the pairs. A few more come up as the block's own texts join groups.
            known = self._score(block, {(row, first) for row in block for first in self._open(row, near[row])})
            for row in block:
                groups = self._open(row, near[row])
                known |= self._score(block, {(row, first) for first in groups} - known.keys())
                yield self._place(row, groups, block, known)

    def _neighbours(self, row: int, query: Query) -> dict[int, bool]:
        """The nearest earlier rows, each with whether it must stay apart from this one."""
        rows = self._shortlist.candidates(query, NEIGHBOURS, row)
        nearest = rows[(-self._shortlist.scores(query, rows)).argsort(kind="stable")[:NEIGHBOURS]].tolist()
        return {other: differ(self._folded[row], self._folded[other]) for other in nearest}

    def _open(self, row: int, near: dict[int, bool]) -> dict[int, int]:
        """The first row and the nearest row of each group that this one might join."""
        closed, groups = {self._firsts[other] for other, apart in near.items() if apart}, dict[int, int]()
        for other in near:
            first = self._firsts[other]
            is_new = len(groups) < GROUPS and first not in closed and first not in groups
            if is_new and (first in near or not differ(self._folded[row], self._folded[first])):
                groups[first] = other
        return groups

    def _place(self, row: int, groups: dict[int, int], block: dict[int, Query], known: Scores) -> tuple[int, float]:
        for first in sorted(groups, key=lambda first: -known[row, first]):
            if (score := min(known[row, first], ALMOST_ONE)) >= self._threshold:
                # A vague first text may be near two opposites, and each is then the other's nearest.
                known |= self._score(block, {(row, groups[first])} - known.keys())
                if known[row, groups[first]] >= self._threshold / 2:
                    self._firsts[row] = first
                    return first, score
        return row, 1.0

    def _score(self, block: dict[int, Query], wanted: Iterable[tuple[int, int]]) -> Scores:
        pairs, texts = sorted(wanted), self._texts
        firsts = [float(self._shortlist.scores(block[row], np.array([other]))[0]) for row, other in pairs]
        candidates = [Candidate(texts[a], texts[b], first) for (a, b), first in zip(pairs, firsts, strict=True)]
        scores = map(_passages_capped, candidates, self._scorer(candidates) if pairs else ())
        return dict(zip(pairs, scores, strict=True))


def _passages_capped(pair: Candidate, score: float) -> float:
    """The models read only the start of a passage, so it scores no more than the share of terms that both have."""
    if max(len(pair.query), len(pair.text)) <= MAX_QUESTION:
        return score
    a, b = terms(pair.query), terms(pair.text)
    return min(score, len(np.intersect1d(a, b)) / max(len(a), len(b)))
