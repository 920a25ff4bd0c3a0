"""From raw texts to entities, with any engine that can decode a batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, islice, starmap
from typing import Any, NamedTuple

import numpy as np

from .infer_batching import Backend, Batcher
from .infer_constraints import SEPARATORS, Reading, read
from .infer_spans import MAX_SCORE, MIN_SCORE, SpanSplicer, choose, likely, permitted, score_at, spans_by_row
from .infer_tags import entity_types_of
from .infer_windows import Span, Splicer, windows
from .infer_words import mentions
from .text_added_words import AddedWords, LabelledSpan, without_overlaps
from .text_encoder import TextEncoder
from .text_patterns import Patterns

Record = dict[str, Any]

_MAX_BIAS = 1e6
_TEXTS_IN_A_BLOCK = 256


@dataclass(frozen=True)
class TaggingSettings:
    """What tagging needs of a CGN's config, and the caller's choices.

    Args:
        outer_types: The indices of the types that may hold other entities.
        labels: The only labels to give, or None for all.
    """

    entity_types: tuple[str, ...]
    window_size: int
    window_overlap: int
    white_space_in_entities: str = " "
    decoder: str = "crf"
    nested: bool = False
    outer_types: frozenset[int] = frozenset()
    entity_bias: float = 0.0
    repeat_threshold: float | None = None
    labels: frozenset[str] | None = None

    def __post_init__(self) -> None:
        if not 0 < 2 * self.window_overlap <= self.window_size:
            raise ValueError(f"window_overlap must be from 1 to half of window_size, not {self.window_overlap}")

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "TaggingSettings":
        types = entity_types_of({int(index): label for index, label in config["id2label"].items()})
        outer = config.get("outer_types") or (types if config.get("nested") else ())
        names = "window_size", "window_overlap", "white_space_in_entities", "decoder", "nested", "entity_bias"
        saved = {name: config[name] for name in (*names, "repeat_threshold") if name in config}
        return cls(tuple(types), outer_types=frozenset(at for at, name in enumerate(types) if name in outer), **saved)

    def with_options(
        self,
        entity_bias: float | None = None,
        labels: Iterable[str] | None = None,
        nested: bool | None = None,
        added_labels: Iterable[str] = (),
    ) -> "TaggingSettings":
        """A caller's bias adds to the saved one. `labels` may name `added_labels`, those of words and patterns."""
        if entity_bias is None and labels is None and nested is None:
            return self
        if not abs(bias := entity_bias or 0.0) <= _MAX_BIAS:
            raise ValueError(f"entity_bias must be a finite number within ±{_MAX_BIAS:,.0f}, not {bias}; try -3 to 5")
        if nested and self.decoder == "crf":
            raise ValueError("this model's decoder is a CRF, which cannot nest entities; train one with decoder=span")
        if labels is not None:
            labels = [label.strip() for label in labels.split(",")] if isinstance(labels, str) else list(labels)
            known = list(dict.fromkeys([*self.entity_types, *added_labels]))
            if not labels or any(label not in known for label in labels):
                raise ValueError(f"labels takes some of {', '.join(known)}; it was given {labels}")
        return replace(
            self,
            entity_bias=self.entity_bias + bias,
            labels=self.labels if labels is None else frozenset(labels),
            nested=self.nested if nested is None else nested,
        )

    def wants(self, label: str) -> bool:
        return self.labels is None or label in self.labels


def added_labels(encoder: TextEncoder, patterns: Patterns | None) -> Iterator[str]:
    """Those of labelled words and of patterns."""
    yield from encoder.snapshot().labels
    yield from patterns.labels if patterns else ()


class Tagged(NamedTuple):
    """One text with its decoded windows."""

    text: str
    fixed: list[LabelledSpan]
    reading: Reading
    splicer: Splicer | SpanSplicer
    settings: TaggingSettings

    def entities(self) -> list[Record]:
        """In order, an outer one before those inside it: `start`, `end`, `label`, `word` and `score`."""
        return self._records(self._chosen(self.settings.nested))

    def candidates(self, floor: float) -> list[Record]:
        """Like `entities`, but every span that was scored at `floor` or more, whatever it overlaps."""
        return self._records(self._likely(self.reading.forced, floor))

    def characters(self) -> list[tuple[str, float]]:
        """Each character's BIO label in the flat decoding, and that label's probability."""
        labels, scores, flat = ["O"] * len(self.text), np.ones(len(self.text)), self._chosen(nested=False)
        for entity in self._records(flat):
            start, end, label = entity["start"], entity["end"], entity["label"]
            labels[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
        if isinstance(self.splicer, Splicer):
            marginals = self.splicer.marginals()
        else:
            marginals = np.ones(len(self.reading.text))
            for start, end, _, score in self._scored(self.reading.forced):
                marginals[start:end] -= score
            for start, end, _, score in flat:
                marginals[start:end] = score
        scores[slice(None) if self.reading.offsets is None else self.reading.offsets] = marginals.clip(0, 1)
        return list(zip(labels, scores.tolist(), strict=True))

    def _scored(self, forced: np.ndarray | None) -> Iterable[Span]:
        settings, spans = self.settings, self.splicer.finish()
        if settings.labels is not None:
            spans = [span for span in spans if settings.entity_types[span.type] in settings.labels]
        if forced is None:
            return spans
        if settings.decoder == "span":
            return permitted(spans, forced)
        return (span for span in spans if forced[span.start] <= 0)

    def _likely(self, forced: np.ndarray | None, floor: float) -> list[Span]:
        return likely(self._scored(forced), self.reading.text, floor, self.settings.repeat_threshold)

    def _chosen(self, nested: bool) -> list[Span]:
        """With `nested`, the fixed spans are chosen first, so that the model's may hold them or lie inside them."""
        (_, offsets, forced), settings = self.reading, self.settings
        if settings.decoder == "crf":
            return list(self._scored(forced))
        floor, types, spans = score_at(settings.entity_bias), settings.entity_types, []
        if nested and forced is not None:
            forced = forced.copy()
            for *edges, label in self.fixed:
                start, end = edges if offsets is None else offsets.searchsorted(edges)
                spans.append(Span(start, end, types.index(label) if label in types else -1, np.inf))
                forced[start:end] = 0
        spans += self._likely(forced, floor)
        return [span for span in choose(spans, settings.outer_types, nested) if span.score < np.inf]

    def _records(self, spans: Iterable[Span]) -> list[Record]:
        text, offsets, found = self.text, self.reading.offsets, [(*span, 1.0) for span in self.fixed]
        for start, end, index, score in spans:
            if offsets is not None:
                start, end = int(offsets[start]), int(offsets[end - 1]) + 1
            start, end = end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())
            if start < end:
                found.append((start, end, self.settings.entity_types[index], min(MAX_SCORE, score)))
        return [
            {"start": start, "end": end, "label": label, "word": text[start:end], "score": score}
            for start, end, label, score in sorted(found, key=lambda span: (span[0], -span[1]))
        ]


class _Window(NamedTuple):
    tagged: Tagged
    start: int
    text: str
    last: bool


def decode_texts(
    texts: Iterable[str], backend: Backend, settings: TaggingSettings, patterns: Patterns | None = None
) -> Iterator[Tagged]:
    """Yields each text's result, in order. A text is read with the words that had been added when it arrived.

    The backend gives what `CGNModel.decode` does. The patterns' matches are fixed, like labelled words.
    """
    encoder = backend.encoder

    def with_words(group: Iterator[str], added: AddedWords) -> Iterator[tuple[str, list[LabelledSpan]]]:
        """A text that holds a labelled word is first read without it, to see whether it cuts through a name."""
        if not added.labels:
            yield from ((text, []) for text in group)
        while block := list(islice(group, _TEXTS_IN_A_BLOCK)):
            words = [[span for span in added.entities(text) if settings.wants(span[2])] for text in block]
            free: list[tuple[str, list[LabelledSpan]]] = [
                (text if matches else "", []) for text, matches in zip(block, words, strict=True)
            ]
            readings = _decode(free, added, replace(settings, labels=None), batcher)
            for text, matches, tagged in zip(block, words, readings, strict=True):
                yield text, mentions(text, matches, tagged.entities(), encoder.lexicon)

    def with_patterns(text: str, words: list[LabelledSpan]) -> tuple[str, list[LabelledSpan]]:
        matches = [span for span in patterns(text) if settings.wants(span[2])] if patterns else []
        return text, without_overlaps(words + matches)

    with closing(Batcher(backend)) as batcher:
        for added, group in groupby(map(_checked, texts), lambda _: encoder.snapshot()):
            yield from _decode(starmap(with_patterns, with_words(group, added)), added, settings, batcher)


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


def _decode(
    items: Iterable[tuple[str, list[LabelledSpan]]], added: AddedWords, settings: TaggingSettings, batcher: Batcher
) -> Iterator[Tagged]:
    """`items` are texts, each with its fixed spans."""
    encoder, decode = batcher.backend.encoder, batcher.backend.run
    punctuate, has_spans = encoder.knows(SEPARATORS), settings.decoder == "span"

    def split() -> Iterator[_Window]:
        for text, fixed in items:
            reading = read(text, fixed, settings.entity_types, settings.white_space_in_entities, punctuate)
            tagged = Tagged(text, fixed, reading, SpanSplicer() if has_spans else Splicer(), settings)
            for start, end in windows(reading.text, settings.window_size, settings.window_overlap):
                yield _Window(tagged, start, reading.text[start:end], end == len(reading.text))
            if not reading.text:
                yield _Window(tagged, 0, "", True)

    def run(batch: list[_Window]) -> Sequence[Any]:
        if not batch[0].text:  # The longest comes first.
            return [[] if has_spans else np.zeros((3, 0))] * len(batch)
        inputs = encoder.encode_rows([(window.text,) for window in batch], added)
        inputs["entity_bias"] = np.array(settings.entity_bias, dtype=np.float32)
        if has_spans:
            spans, probabilities = decode(inputs)
            return spans_by_row(spans, probabilities, len(batch), MIN_SCORE)
        inputs["forced_tags"] = np.zeros_like(inputs["input_ids"])
        for line, (tagged, start, text, _) in enumerate(batch):
            if (forced := tagged.reading.forced_in(start, start + len(text))) is not None:
                inputs["forced_tags"][line, 1 : 1 + len(text)] = forced
        decoded = np.stack(decode(inputs)[:3], axis=1, dtype=np.float32)
        return [decoded[line, :, 1 : 1 + len(window.text)] for line, window in enumerate(batch)]

    for window, decoded in batcher.map(run, split(), _tokens):
        window.tagged.splicer.add(window.start, window.start + len(window.text), decoded)
        if window.last:
            yield window.tagged


def _tokens(window: _Window) -> int:
    return len(window.text) + 2
