"""Labelled pairs made from groups of texts, with hard negatives from the search shortlist."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from hf_lattice.corpora.faq_groups import Group, join_pairs
from hf_lattice.search.reranking import PHRASINGS, SHORTLIST
from hf_lattice.search.shortlist import Query, Shortlist
from hf_lattice.search.word_table import bundled_table

Record = dict[str, Any]

_WANTED_POSITIVES, _MIN_PARTNERS, _MAX_PARTNERS = 6000, 2, 12
"""A text gets more partners in a small FAQ, so that there are enough pairs to learn from."""
_HARD_SHARE = 2 / 3
_SKIPPED_NEIGHBOURS = 3
"""A corpus of pairs does not label all its paraphrases, and most of those it misses are a text's very nearest."""
_MIN_POOL = 2000


class PairMaker:
    """Pairs a text with phrasings of its own group, with the nearest of other groups, and with random ones."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups, self._random, table = groups, random.Random(0), bundled_table()
        self._shortlist, self._normalise = Shortlist(groups, table), table.normalise
        self._members = [set(map(table.normalise, group)) for group in groups]

    def training_pairs(self) -> list[Record]:
        owned = [(text, position) for position, group in enumerate(self._groups) for text in group]
        partners = min(max(_WANTED_POSITIVES // len(owned), _MIN_PARTNERS), _MAX_PARTNERS)
        return self._pairs(owned, partners)

    def query_pairs(self, queries: Sequence[tuple[str, int]]) -> list[Record]:
        return self._pairs(queries, PHRASINGS)

    def _pairs(self, owned: Sequence[tuple[str, int]], partners: int) -> list[Record]:
        pairs: dict[frozenset[str], Record] = {}
        for (text, position), query in zip(owned, self._shortlist.queries([text for text, _ in owned]), strict=True):
            drawn = self._random.sample(self._groups[position], min(partners + 1, len(self._groups[position])))
            same = [other for other in drawn if other != text][:partners]
            for label, others in ((1, same), (0, self._negatives(query, position, len(same) + 1))):
                for other in others:
                    pairs.setdefault(frozenset((text, other)), {"text_a": text, "text_b": other, "label": label})
        return list(pairs.values())

    def _negatives(self, query: Query, position: int, count: int) -> list[str]:
        texts = self._shortlist.texts

        def foreign(candidates: Iterable[str]) -> Iterator[str]:
            return (text for text in candidates if self._normalise(text) not in self._members[position])

        hits = self._shortlist.search(query, SHORTLIST)
        near = list(islice(foreign(texts[row] for hit in hits for row in hit.rows[:PHRASINGS]), 2 * count))
        wanted = sum(self._random.random() < _HARD_SHARE for _ in range(count))
        hard = self._random.sample(near, min(wanted, len(near)))
        drawn = (self._random.choice(self._random.choice(self._groups)) for _ in range(10 * count))
        return [*hard, *islice(foreign(drawn), count - len(hard))]


def negatives(
    records: Sequence[Mapping[str, Any]], match: Any, mismatch: Any, random_share: float, hard_share: float
) -> list[Record]:
    """New pairs labelled `mismatch`, made of a pair corpus's own texts. The shares are of the number of its pairs.

    None is in the corpus, and no chain of its matching pairs joins the two texts.
    """
    generator = random.Random(0)
    given = [(record["text_a"].strip(), record["text_b"].strip()) for record in records]
    texts, seen = list(dict.fromkeys(text for pair in given for text in pair)), set(map(frozenset, given))
    matches = (pair for pair, record in zip(given, records, strict=True) if record["label"] == match)
    first_of = {text: group[0] for group in join_pairs(matches) for text in group}

    def unrelated(pairs: Iterable[tuple[str, str]], count: int) -> Iterator[Record]:
        for a, b in pairs if count else ():
            if first_of.get(a, a) != first_of.get(b, b) and frozenset((a, b)) not in seen:
                seen.add(frozenset((a, b)))
                yield {"text_a": a, "text_b": b, "label": mismatch}

    easy, hard = round(random_share * len(given)), round(hard_share * len(given))
    drawn = ((generator.choice(texts), generator.choice(texts)) for _ in range(10 * easy))
    pool = generator.sample(texts, min(len(texts), max(hard, _MIN_POOL)))
    return [*islice(unrelated(drawn, easy), easy), *islice(unrelated(_near_pairs(pool, generator), hard), hard)]


def _near_pairs(texts: Sequence[str], generator: random.Random) -> Iterator[tuple[str, str]]:
    """Each text with one of its neighbours, in several rounds."""
    shortlist = Shortlist([[text] for text in texts], bundled_table())
    for _ in range(SHORTLIST):
        for text, query in zip(texts, shortlist.queries(), strict=True):
            if rows := shortlist.nearest(query)[0][1 + _SKIPPED_NEIGHBOURS : SHORTLIST].tolist():
                yield text, texts[generator.choice(rows)]
