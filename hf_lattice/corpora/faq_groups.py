"""Groups of texts that mean the same, as entries to index and queries whose right entry is known."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Group = Sequence[str]


class LabelledQueries(NamedTuple):
    """The phrasings of each entry, and each query with the position of its entry."""

    entries: Sequence[Group]
    queries: Sequence[tuple[str, int]]


def join_pairs(matches: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The groups that pairs labelled as matching connect, in the order of their first texts."""
    numbers: dict[str, int] = {}
    edges = np.array([[numbers.setdefault(text.strip(), len(numbers)) for text in pair] for pair in matches])
    if not numbers:
        return []
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(numbers), len(numbers)))
    groups: dict[int, list[str]] = {}
    for text, group in zip(numbers, connected_components(graph, directed=False)[1].tolist(), strict=True):
        groups.setdefault(group, []).append(text)
    return list(groups.values())
