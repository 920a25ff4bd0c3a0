"""The terms of a text, which are its characters and lattice words, and the words' vectors."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from hf_lattice.models.text_folding import code_points, fold_words
from hf_lattice.models.text_lexicon import LEXICON_FILE, Lexicon
from hf_lattice.models.text_trie import GAP
from hf_lattice.runtime.locating import BASE, BUNDLED, WEIGHTS_FILE

FIRST_WORD_TERM = 0x110000
"""A character's term is its code point, and a word's is its id plus this."""


class Terms(NamedTuple):
    """The terms of several texts, end to end. Those of text `i` are `ids[bounds[i] : bounds[i + 1]]`."""

    ids: np.ndarray
    bounds: np.ndarray

    def split(self) -> list[np.ndarray]:
        return [self.ids[start:end] for start, end in zip(self.bounds, self.bounds[1:], strict=False)]


class WordTable:
    """A lexicon with `[rows, size]` vectors, and for each word id its row. Row 0 is zeros."""

    def __init__(self, lexicon: Lexicon, vectors: np.ndarray, rows: np.ndarray) -> None:
        self.lexicon, self.vectors, self.rows = lexicon, vectors, rows

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.lexicon.fingerprint.encode())
        for table in (self.vectors, self.rows):
            digest.update(np.ascontiguousarray(table).data)
        return digest.hexdigest()[:16]

    def normalise(self, text: str) -> str:
        """Without script, case, width, spaces or punctuation, unless there is nothing else."""
        folded = fold_words(self.lexicon.fold_script(text), digits=False)
        return "".join(filter(str.isalnum, folded)) or folded.replace(" ", "")

    def terms(self, texts: Sequence[str]) -> Terms:
        normalised = [self.normalise(text) for text in texts]
        owners = np.arange(len(texts)).repeat([len(text) for text in normalised])
        codes = code_points(fold_words(self.lexicon.fold_script("".join(f"{text} " for text in texts))))
        ends = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64) - 1
        codes[ends] = GAP
        starts, _, words, _ = self.lexicon.match(codes)
        ids = np.concatenate([code_points("".join(normalised)), words + FIRST_WORD_TERM])
        owners = np.concatenate([owners, ends.searchsorted(starts)])
        order = owners.argsort(kind="stable")
        return Terms(ids[order], owners[order].searchsorted(np.arange(len(texts) + 1)))

    def sum_vectors(self, terms: Terms, weights: np.ndarray) -> np.ndarray:
        """`[texts, size]`: the weighted sum of the unit vectors of each text's words."""
        words = np.flatnonzero(terms.ids >= FIRST_WORD_TERM)
        vectors = unit(self.vectors[self.rows[terms.ids[words] - FIRST_WORD_TERM]]) * weights[words, None]
        bounds = words.searchsorted(terms.bounds)
        filled = bounds[:-1] < bounds[1:]
        sums = np.zeros((len(filled), self.vectors.shape[1]), np.float32)
        sums[filled] = np.add.reduceat(vectors, bounds[:-1][filled])
        return sums


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1, as float32. A row of zeros stays."""
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


@cache
def bundled_table() -> WordTable:
    with safe_open(str(BUNDLED / BASE / WEIGHTS_FILE), "numpy") as file:
        vectors, rows = file.get_tensor("words.vectors"), file.get_tensor("words.vector_rows")
    return WordTable(Lexicon.load(BUNDLED / BASE / LEXICON_FILE), vectors, rows)
