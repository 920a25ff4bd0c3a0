"""Labelled pairs made from groups of texts that mean the same."""

import random
from collections.abc import Sequence

from hf_lattice.corpora.faq_groups import Group
from hf_lattice.io.reading import Record
from hf_lattice.tasks.match_mining import PairMiner

_WANTED_POSITIVES, _MIN_PARTNERS, _MAX_PARTNERS = 6000, 2, 12
"""A text gets more partners in a small FAQ, so that there are enough pairs to learn from."""
_HARD_SHARE = 2 / 3


def make_pairs(groups: Sequence[Group], queries: Sequence[tuple[str, int]] = ()) -> list[Record]:
    """Pairs each query, or else each text, with phrasings of its group, and with near and random ones of the others."""
    members = [(text, position) for position, group in enumerate(groups) for text in group]
    generator, anchors = random.Random(0), queries or members
    positives: dict[frozenset[str], tuple[str, str]] = {}
    partners = min(max(_WANTED_POSITIVES // len(members), _MIN_PARTNERS), _MAX_PARTNERS)
    for text, position in anchors:
        drawn = generator.sample(groups[position], min(partners + 1, len(groups[position])))
        positives |= {frozenset((text, other)): (text, other) for other in drawn if other != text}
    matches = ((text, groups[position][0]) for text, position in [*members, *queries])
    miner = PairMiner((text for text, _ in members), matches=matches, anchors=[text for text, _ in queries])
    count = len(positives) + len(anchors)
    hard = miner.near(round(_HARD_SHARE * count))
    labelled = {1: positives.values(), 0: [*hard, *miner.random(count - len(hard))]}
    return [{"text_a": a, "text_b": b, "label": label} for label, pairs in labelled.items() for a, b in pairs]
