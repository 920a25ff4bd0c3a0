"""A trie in two flat arrays, walked from every position of a text at once.

An edge is the number `parent << 21 | code point`. Edges are kept sorted, and edge `i` leads to node `i + 1`, so one
step for all positions is one binary search. The only Python loop is over the depth.
"""

from typing import NamedTuple

import numpy as np

_BITS = 21
GAP = (1 << _BITS) - 1
"""Not a code point. No word matches across it."""


class Matches(NamedTuple):
    """Parallel arrays. `slots` counts the shorter matches with the same start."""

    starts: np.ndarray
    lengths: np.ndarray
    words: np.ndarray
    slots: np.ndarray


class Trie:
    """Words, given as their joined code points and their lengths. It is built fastest if they are sorted."""

    def __init__(self, codes: np.ndarray, lengths: np.ndarray) -> None:
        # Each of these has an entry for each word that reaches the current depth.
        alive, places, remaining = np.arange(len(lengths), dtype=np.int32), np.cumsum(lengths) - lengths, lengths
        nodes, prefixes = np.zeros(len(lengths), dtype=np.int64), np.zeros(len(lengths), dtype=np.int16)
        edges, words, count = [], [], 0
        self.width = 0
        """The most words that can start at one position."""
        self.deepest = -1
        """A word whose prefixes reach that width."""
        while len(alive):
            nodes <<= _BITS
            nodes |= codes[places]
            level, index = _unique(nodes)
            ends, word_at = remaining == 1, np.full(len(level), -1, dtype=np.int32)
            word_at[index[ends]] = alive[ends]
            prefixes += word_at[index] >= 0
            if prefixes.max() > self.width:
                self.width, self.deepest = int(prefixes.max()), int(alive[prefixes.argmax()])
            index += count + 1
            places += 1
            nodes, remaining = index, remaining - 1
            if ends.any():
                (on,) = (~ends).nonzero()
                columns = alive, places, remaining, nodes, prefixes
                alive, places, remaining, nodes, prefixes = (column[on] for column in columns)
            edges.append(level)
            words.append(word_at)
            count += len(level)
        self._edges = np.concatenate([*edges, [np.iinfo(np.int64).max]])
        self._words = np.concatenate([*words, [-1]], dtype=np.int32)

    def match(self, codes: np.ndarray, starts: np.ndarray | None = None) -> Matches:
        """Every occurrence of every word, shortest first: anywhere, or only at these starts."""
        codes = np.append(codes, GAP)
        starts = np.arange(len(codes) - 1) if starts is None else starts
        # In the order of their first characters, the searches move one way through the edges, and miss the cache less.
        starts = starts[(codes[starts] << _BITS | codes[starts + 1]).argsort()]
        nodes = slots = np.zeros_like(starts)
        found = [np.zeros((4, 0), dtype=np.int64)]
        depth = 0
        while len(starts):
            wanted = nodes << _BITS | codes[starts + depth]
            edge = self._edges.searchsorted(wanted)
            hit = self._edges[edge] == wanted
            starts, edge, slots = starts[hit], edge[hit], slots[hit]
            depth += 1
            words = self._words[edge]
            whole = words >= 0
            found.append(np.array([starts, np.full_like(starts, depth), words, slots])[:, whole])
            nodes, slots = edge + 1, slots + whole
        return Matches(*np.concatenate(found, axis=1))


def _unique(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with the inverse, written over `values`. NumPy's copies would set a process's peak memory."""
    order = values.argsort()
    values[:] = values[order]
    is_new = np.append(True, values[1:] != values[:-1])
    distinct = values[is_new]
    values[order] = is_new.cumsum(dtype=np.int32) - 1
    return distinct, values
