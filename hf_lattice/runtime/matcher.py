"""`Matcher`: from pairs of texts to labels and scores, with either backend."""

import os
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Unpack

import numpy as np

from hf_lattice.models.infer_pairs import PairOptions, PairPrediction, PairScorer, PairSettings, Record, best_first
from hf_lattice.models.text_encoder import Words
from hf_lattice.runtime.inputs import TextPair, checked_pairs, checked_texts
from hf_lattice.runtime.locating import ModelName
from hf_lattice.runtime.predictor import Predictor


class Matcher(Predictor):
    """Gives `{"label", "score"}` for a pair of texts, and also `"truncated": True` if the pair was cut to fit.

    For a model with two labels, they are 1 or 0 and the probability of a match. For another, the label's name and its
    probability, or the graded similarity. An export needs neither torch nor transformers. Safe to share between
    threads. Each method also takes `threshold`, `symmetric`, `match_label` and `max_length`, for that call alone.

    Args:
        model: The folder or Hub id of a checkpoint or an export. By default, the bundled starter-matcher.
        words: Words to add: a file's name or a list.
        threshold: The probability from which a pair is a match, in place of the config's.
        symmetric: Whether the two texts are put in a canonical order, so that swapping them changes nothing.
        match_label: The label that means a match, if the config does not say.
        max_length: In tokens. It can only be lower than the config's.
        device: For a checkpoint, by default a GPU if there is one.
        threads: By default OMP_NUM_THREADS, or else every core within the CPU quota.
        batch_size: The most pairs in a batch, to save memory.
    """

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        words: Words | os.PathLike[str] | None = None,
        threshold: float | None = None,
        symmetric: bool | None = None,
        match_label: str | None = None,
        max_length: int | None = None,
        device: str | int | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        super().__init__(model, "match", words, device, threads, batch_size)
        self.settings = PairSettings.from_config(self.config).override(
            threshold=threshold, symmetric=symmetric, match_label=match_label, max_length=max_length
        )

    @property
    def labels(self) -> list[str]:
        return list(self.settings.labels)

    def __call__(
        self, first: str | Iterable[TextPair], second: str | None = None, **options: Unpack[PairOptions]
    ) -> Any:
        """One result for two texts, a list for a collection of pairs, or an iterator for an iterator of them."""
        if isinstance(first, str) != (second is not None):
            raise TypeError("give either two texts, or one list of pairs")
        if isinstance(first, str):
            return self([(first, second)], **options)[0]  # type: ignore[list-item]
        results = self.stream(first, **options)
        return list(results) if isinstance(first, Sized) else results

    def stream(self, pairs: Iterable[TextPair], **options: Unpack[PairOptions]) -> Iterator[Record]:
        """Yields each pair's result, in order, holding only a few batches."""
        return self._scorer(options).records(checked_pairs(pairs))

    def pair_similarities(self, pairs: Iterable[TextPair], **options: Unpack[PairOptions]) -> Iterator[Record]:
        """`{"score"}` for each pair, in order: the probability of a match, or the graded similarity."""
        return self._scorer(options).pair_similarities(checked_pairs(pairs))

    def predictions(self, pairs: Iterable[TextPair], **options: Unpack[PairOptions]) -> Iterator[PairPrediction]:
        """For each pair, in order: the index of its label, every label's score, and whether it was cut."""
        return self._scorer(options).predictions(checked_pairs(pairs))

    def embed(self, texts: str | Iterable[str]) -> np.ndarray:
        """Unit sentence vectors, `[texts, size]`, or `[size]` for one text. The model must have them."""
        if not (size := self.config.get("sentence_size")):
            raise ValueError(f"{self.name} has no sentence vector; starter-matcher and those trained from it have one")
        if isinstance(texts, str):
            return self.embed([texts])[0]
        return np.fromiter(self._scorer({}).embeddings(checked_texts(texts)), (np.float32, size))

    def rank(
        self, query: str, candidates: Iterable[str], *, top: int | None = None, **options: Unpack[PairOptions]
    ) -> list[Record]:
        """`{"index", "text", "score"}` for each candidate or the `top` ones, by falling score."""
        return best_first(self._scorer(options).rank(query, checked_texts(candidates)), top)

    def _scorer(self, options: PairOptions) -> PairScorer:
        return PairScorer(self._backend, self.settings.override(**options))
