"""From raw pairs to labels and scores, with any backend that can give a batch's logits."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import numpy as np

from .infer_batching import Backend, Batcher
from .infer_label_kinds import label_kind
from .text_conflicts import canonical_order

Record = dict[str, Any]

_UNAMBIGUOUS = {"same": "different", "1": "0", "LABEL_1": "LABEL_0"}
"""The names that say by themselves which of two labels is the match, each with that of the other."""


class PairOptions(TypedDict, total=False):
    threshold: float | None
    symmetric: bool | None
    match_label: str | None
    max_length: int | None


class Pair(NamedTuple):
    a: str
    b: str
    truncated: bool


class PairPrediction(NamedTuple):
    label: int
    scores: list[float]  # One probability for each label, or the graded similarity alone.
    truncated: bool

    def classes(self, labels: Sequence[str]) -> list[Record]:
        """Every label with its score: the model's decision, and then the others by falling score."""
        order = sorted(range(len(labels)), key=lambda index: (index != self.label, -self.scores[index]))
        return [{"label": labels[at], "score": self.scores[at], **_truncation_mark(self.truncated)} for at in order]


def prepare_pair(a: str, b: str, max_length: int, symmetric: bool, truncation: str = "longest_first") -> Pair:
    """Strips both texts, cuts them until the pair fits in `max_length` tokens, and orders them if `symmetric`."""
    a, b = (
        _stripped(text, f"the {side} text of the pair ({a!r:.40}, {b!r:.40})")
        for side, text in (("first", a), ("second", b))
    )
    room = max_length - 3
    truncated = len(a) + len(b) > room
    if truncated and truncation != "longest_first":
        spared = len(b if truncation == "only_first" else a)
        if spared >= room:
            raise ValueError(f"truncation={truncation} cannot fit ({a!r:.40}, {b!r:.40}) in {max_length} tokens")
        a, b = (a[: room - spared], b) if truncation == "only_first" else (a, b[: room - spared])
    if symmetric:
        a, b = canonical_order(a, b)
    kept = min(len(a), max(room - len(b), room // 2))
    return Pair(a[:kept], b[: room - kept], truncated)


@dataclass(frozen=True)
class PairSettings:
    """What scoring needs of a GMN's config. `threshold` is a probability of the match, or else of label 1."""

    labels: tuple[str, ...]
    kind: str
    max_length: int
    symmetric: bool
    threshold: float
    match_label: str | None = None
    truncation: str = "longest_first"
    function_to_apply: str = "default"

    def __post_init__(self) -> None:
        if self.match_label not in (None, *self.labels):
            raise ValueError(f"match_label must be one of {list(self.labels)}, not {self.match_label!r}")

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "PairSettings":
        # transformers does not save its own default names.
        names = {int(index): name for index, name in (config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}).items()}
        labels = tuple(names[index] for index in sorted(names))
        kind = label_kind(config.get("problem_type"), len(labels))
        match = config.get("match_label")
        return cls(labels, kind, config["max_length"], config["symmetric"], config["threshold"], match)

    @property
    def match_index(self) -> int | None:
        """The label that means a match, or None if neither `match_label` nor the names say which it is."""
        if self.match_label is not None:
            return self.labels.index(self.match_label)
        names = list(map(str, self.labels))
        return next((names.index(yes) for yes, no in _UNAMBIGUOUS.items() if sorted(names) == sorted((yes, no))), None)

    @property
    def threshold_index(self) -> int:
        return 1 if self.match_index is None else self.match_index

    def similarity_index(self, purpose: str = "ranking") -> int:
        """Which score says how alike two texts are."""
        if self.kind == "regression":
            return len(self.labels) - 1
        if self.match_index is None:
            several = "has several classes, and " if len(self.labels) > 2 else ""
            raise ValueError(
                f"{purpose} needs to know which label means a match; this model {several}does not say which of "
                f'{list(self.labels)} it is. Pass match_label, or put "match_label": "NAME" in its config.json'
            )
        return self.match_index

    def override(
        self, *, threshold: float | None = None, max_length: int | None = None, **options: Any
    ) -> "PairSettings":
        """With a caller's choices for any field. None leaves one as it is, and `max_length` can only be lowered."""
        settings = replace(self, **{name: value for name, value in options.items() if value is not None})
        if max_length is not None:
            if max_length < 5:
                raise ValueError(f"max_length must leave room for two texts and three special tokens, not {max_length}")
            settings = replace(settings, max_length=min(max_length, self.max_length))
        if threshold is None:
            # The saved threshold was tuned for one label. Naming the other as the match moves no decision.
            turned = self.kind == "binary" and settings.threshold_index != self.threshold_index
            return replace(settings, threshold=1 - self.threshold) if turned else settings
        if self.kind != "binary":
            raise ValueError(f"--threshold is for a model with two labels; this one's kind is {self.kind}")
        if math.isnan(threshold):
            raise ValueError("threshold must be a probability, not nan")
        settings.similarity_index("a threshold")
        return replace(settings, threshold=threshold)

    def decode(self, logits: np.ndarray, pairs: Sequence[Pair]) -> list[PairPrediction]:
        logits = logits.astype(np.float64)
        labels = logits.argmax(1)
        if self.kind == "binary":
            index = self.threshold_index
            labels = np.where(_apply("softmax", logits)[:, index] >= self.threshold, index, 1 - index)
        function = self.function_to_apply
        if function == "default":
            function = {"regression": "none", "multi_label": "sigmoid"}.get(self.kind, "softmax")
        rows = zip(labels.tolist(), _apply(function, logits).tolist(), pairs, strict=True)
        return [PairPrediction(label, scores, pair.truncated) for label, scores, pair in rows]


@dataclass(frozen=True)
class PairScorer:
    """Scores streams of pairs, in order. The backend's first output is a batch's `[batch, labels]` logits."""

    backend: Backend
    settings: PairSettings

    def predictions(self, pairs: Iterable[tuple[str, str]]) -> Iterator[PairPrediction]:
        backend, settings = self.backend, self.settings

        def run(batch: list[Pair]) -> list[PairPrediction]:
            return settings.decode(backend.run(backend.encoder.encode_rows([pair[:2] for pair in batch]))[0], batch)

        prepared = (prepare_pair(a, b, settings.max_length, settings.symmetric, settings.truncation) for a, b in pairs)
        with closing(Batcher(backend)) as batcher:
            for _, prediction in batcher.map(run, prepared, _tokens):
                yield prediction

    def records(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Record]:
        """`label` and `score` for each pair, `scores` if several labels may hold, and `truncated` if it was cut.

        Of two labels with a known match, they are 1 or 0 and the match's probability. Otherwise, a name and its own.
        """
        labels, kind = self.settings.labels, self.settings.kind
        match = self.settings.match_index if kind == "binary" else None
        for label, scores, truncated in self.predictions(pairs):
            name, score = (labels[label], scores[label]) if match is None else (int(label == match), scores[match])
            each = {"scores": dict(zip(labels, scores, strict=True))} if kind == "multi_label" else {}
            yield {"label": name, "score": score, **each, **_truncation_mark(truncated)}

    def pair_similarities(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Record]:
        """`{"score"}` for each pair, in order: the probability of a match, or the graded similarity."""
        index, predictions = self.settings.similarity_index(), self.predictions(pairs)
        return ({"score": scores[index], **_truncation_mark(truncated)} for _, scores, truncated in predictions)

    def rank(self, query: str, candidates: Iterable[str]) -> list[Record]:
        """`{"index", "text", "score"}` for each candidate, by falling score."""
        if isinstance(candidates, str):
            raise TypeError("candidates must be a list of texts, not one str")
        texts = list(candidates)
        scored = enumerate(self.pair_similarities((query, text) for text in texts))
        return best_first({"index": index, "text": texts[index], **similarity} for index, similarity in scored)

    def embeddings(self, texts: Iterable[str]) -> Iterator[np.ndarray]:
        """Each text's sentence vector, which the backend gives second for a batch of single texts. None is cut."""

        def run(batch: list[str]) -> list[np.ndarray]:
            return list(self.backend.run(self.backend.encoder.encode_rows([[text] for text in batch]))[1])

        stripped = (_stripped(text, f"text {index}") for index, text in enumerate(texts))
        with closing(Batcher(self.backend)) as batcher:
            for _, vector in batcher.map(run, stripped, len):
                yield vector


def best_first(records: Iterable[Record], top: int | None = None) -> list[Record]:
    """By falling score, with ties in their first order. With `top`, only that many are ever held."""
    score = itemgetter("score")
    return sorted(records, key=score, reverse=True) if top is None else heapq.nlargest(top, records, key=score)


def _truncation_mark(truncated: bool) -> Record:
    return {"truncated": True} if truncated else {}


def _apply(function: str, logits: np.ndarray) -> np.ndarray:
    if function == "none":
        return logits
    totals = np.logaddexp(0, logits) if function == "sigmoid" else np.logaddexp.reduce(logits, 1, keepdims=True)
    return np.exp(logits - totals)


def _stripped(text: str, which: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{which} must be a str, not {type(text).__name__}")
    if not text.strip():
        raise ValueError(f"{which} is empty")
    return text.strip()


def _tokens(pair: Pair) -> int:
    return len(pair.a) + len(pair.b) + 3
