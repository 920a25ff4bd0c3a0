"""New pairs of a corpus's texts: negatives to train on, and pairs for a teacher to score."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.faq_groups import join_pairs
from hf_lattice.io.reading import Record
from hf_lattice.tasks.task import Label, text_key

Pair = tuple[str, str]

_BLOCK = 2000
_MIN_NEIGHBOURS = 5
_MAX_ROUNDS = 20
_SKIPPED_NEIGHBOURS = 3
"""A corpus of pairs does not label all its paraphrases, and most of those it misses are a text's very nearest."""


class PairMiner:
    """Gives each pair once, in time linear in the number of texts.

    Args:
        known: Pairs that are never given, in either order.
        matches: No pair is given whose texts a chain of these joins, or that differ only in their spelling.
        anchors: The texts that a pair may begin with; by default all.
    """

    def __init__(
        self,
        texts: Iterable[str],
        known: Sequence[Pair] = (),
        matches: Iterable[Pair] = (),
        anchors: Sequence[str] = (),
    ) -> None:
        self._texts, self._random = list(dict.fromkeys([*texts, *anchors])), random.Random(0)
        self._anchors, self._seen = list(anchors) or self._texts, set(map(frozenset, known))
        groups = join_pairs((text_key(a), text_key(b)) for a, b in matches)
        numbers = {key: number for number, group in enumerate(groups) for key in group}
        self._group = {text: numbers.setdefault(text_key(text), len(numbers)) for text in self._texts}
        self._partners = defaultdict(list)
        for a, b in known:
            self._partners[a].append(b)
            self._partners[b].append(a)

    def random(self, count: int) -> list[Pair]:
        choice = self._random.choice
        return self._new(((choice(self._anchors), choice(self._texts)) for _ in range(10 * count)), count)

    def near(self, count: int, *, skipped: int = 0, partner_share: float = 0.0) -> list[Pair]:
        """Each a text with one of its nearest of other groups, or else with a known partner of that neighbour."""

        def candidates() -> Iterator[Pair]:
            anchors = set(self._random.sample(self._anchors, min(len(self._anchors), max(count, _BLOCK))))
            pool = [text for text in self._texts if text in anchors or self._anchors is not self._texts]
            width = skipped + max(_MIN_NEIGHBOURS, 3 * count // len(anchors))
            for salt in range(_MAX_ROUNDS):
                found = [row for row in self._neighbours(pool, width, salt) if row[0] in anchors and row[1][skipped:]]
                for text, neighbours in self._random.sample(found, len(found)):
                    other = self._random.choice(neighbours[skipped:])
                    if self._random.random() < partner_share and self._partners[other]:
                        other = self._random.choice(self._partners[other])
                    yield text, other

        return self._new(candidates(), count) if len(self._texts) > 1 else []

    def _new(self, candidates: Iterator[Pair], count: int) -> list[Pair]:
        pairs: list[Pair] = []
        while len(pairs) < count and (pair := next(candidates, None)):
            if self._group[pair[0]] != self._group[pair[1]] and frozenset(pair) not in self._seen:
                self._seen.add(frozenset(pair))
                pairs.append(pair)
        return pairs

    def _neighbours(self, texts: Sequence[str], count: int, salt: int) -> Iterator[tuple[str, list[str]]]:
        """Each text and its block's nearest by TF-IDF. Sorting by a MinHash of bigrams puts like texts in one block."""

        def min_hash(text: str) -> int:
            return min(zlib.crc32(text[at : at + 2].encode(), salt) for at in range(max(1, len(text) - 1)))

        ordered, blocks = sorted(texts, key=min_hash), -(-len(texts) // _BLOCK)
        for index in range(blocks):
            block = ordered[len(texts) * index // blocks : len(texts) * (index + 1) // blocks]
            vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), dtype=np.float32).fit_transform(block)
            groups = np.array([self._group[text] for text in block])
            distances = np.where(groups[:, None] == groups, np.inf, -(vectors @ vectors.T).toarray())
            nearest = distances.argpartition(range(min(count, len(block))), axis=1)[:, :count]
            for text, group, row in zip(block, groups, nearest, strict=True):
                yield text, [block[column] for column in row if groups[column] != group]


def negatives(records: Records, match: Label, mismatch: Label, random_share: float, hard_share: float) -> list[Record]:
    """New pairs labelled `mismatch`, made of a corpus's own texts. The shares are of the number of its pairs."""
    given = [(record["text_a"].strip(), record["text_b"].strip()) for record in records]
    matches = (pair for pair, record in zip(given, records, strict=True) if record["label"] == match)
    miner = PairMiner((text for pair in given for text in pair), given, matches)
    easy = miner.random(round(random_share * len(given)))
    hard = miner.near(round(hard_share * len(given)), skipped=_SKIPPED_NEIGHBOURS)
    return [{"text_a": a, "text_b": b, "label": mismatch} for a, b in [*easy, *hard]]
