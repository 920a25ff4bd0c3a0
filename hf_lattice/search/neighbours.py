"""The nearest of many unit vectors: a few hundred by the Hamming distance of their SimHash codes, and then exactly."""

import numpy as np

RESCORED = 500
_BITS = 256
_BLOCK = 4096


class Neighbours:
    """A bit says on which side of a random plane a vector lies. The planes meet in the vectors' mean."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors, self._mean = vectors, vectors.mean(0, dtype=np.float32)
        size = vectors.shape[1]
        self._planes = np.linalg.qr(np.random.default_rng(0).standard_normal((max(size, _BITS), _BITS)))[0][:size]
        self._planes = self._planes.astype(np.float32)
        blocks = [self._code(vectors[start : start + _BLOCK]) for start in range(0, len(vectors), _BLOCK)]
        self._codes = np.ascontiguousarray(np.concatenate(blocks).T)

    def _code(self, vectors: np.ndarray) -> np.ndarray:
        return np.packbits((vectors - self._mean) @ self._planes > 0, axis=-1).view(np.uint64)

    def cosines(self, vector: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self._vectors[rows].astype(np.float32) @ vector

    def nearest(self, vector: np.ndarray, count: int, end: int) -> np.ndarray:
        """`count` of the rows before `end`, of which there must be more."""
        rescored = max(RESCORED, 2 * count)
        if end > rescored:
            distances = np.zeros(end, np.int32)
            for words, word in zip(self._codes, self._code(vector), strict=True):
                distances += np.bitwise_count(words[:end] ^ word)
            farthest = np.partition(distances, rescored)[rescored]
            rows = np.r_[np.flatnonzero(distances < farthest), np.flatnonzero(distances == farthest)][:rescored]
        else:
            rows = np.arange(end)
        return rows[(-self.cosines(vector, rows)).argpartition(count)[:count]]
