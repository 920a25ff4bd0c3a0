"""`Tagger`: from texts to entities, with either backend."""

import math
import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import chain, tee
from typing import TypedDict, Unpack, overload

from hf_lattice.lexicon.pattern_files import load_patterns
from hf_lattice.models.infer_entities import Record, Tagged, TaggingSettings, added_labels, decode_texts
from hf_lattice.models.infer_spans import MIN_SCORE, score_at
from hf_lattice.models.text_encoder import Words
from hf_lattice.runtime.inputs import checked_texts
from hf_lattice.runtime.locating import ModelName
from hf_lattice.runtime.predictor import Predictor


class TagOptions(TypedDict, total=False):
    patterns: object
    entity_bias: float | None
    labels: Iterable[str] | None
    nested: bool | None


class Tagger(Predictor):
    """Gives `{"start", "end", "label", "word", "score"}` for each entity in a text of any length.

    `word` is `text[start:end]`, and `score` is the probability of exactly that span with that label. An export or the
    starter needs neither torch nor transformers. Safe to share between threads.

    Args:
        model: The folder or Hub id of a checkpoint or an export. By default, the starter.
        words: Words to add: a file's name, a list, or a mapping from each word to its entity label or None.
        patterns: Names of built-in sets, pattern files, or a mapping from label to regular expression.
        entity_bias: Above 0, more entities are found. Below 0, fewer. It adds to the bias that training chose.
        labels: The only labels to give. An entity of another label hides none of these.
        nested: Whether to give the entities inside others too. By default, as the model's config says.
        window_size, window_overlap: In characters, in place of the config's. A longer text is read in windows.
        device: For a checkpoint, by default a GPU if there is one. For the starter, by default the CPU.
        threads: By default OMP_NUM_THREADS, or else every core within the CPU quota.
        batch_size: The most windows in a batch, to save memory.
    """

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        words: Words | os.PathLike[str] | None = None,
        patterns: object = None,
        entity_bias: float = 0.0,
        labels: Iterable[str] | None = None,
        nested: bool | None = None,
        window_size: int | None = None,
        window_overlap: int | None = None,
        device: str | int | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        self._patterns, self._entity_bias = None if patterns is None else load_patterns(patterns), entity_bias
        super().__init__(model, "ner", words, device, threads, batch_size)
        saved = TaggingSettings.from_config(self.config)
        size = saved.window_size if window_size is None else window_size
        if size > saved.window_size and self.config.get("encoder_config"):
            raise ValueError(f"this model's encoder reads windows of up to {saved.window_size} characters, not {size}")
        overlap = min(saved.window_overlap, size // 2) if window_overlap is None else window_overlap
        self._settings = replace(saved, window_size=size, window_overlap=overlap).with_options(
            None, labels, nested, added_labels(self.encoder, self._patterns)
        )
        self._settings.with_options(entity_bias)  # Refuses a wrong one now.

    @property
    def labels(self) -> list[str]:
        """The entity labels that the model was trained to find."""
        return list(self._settings.entity_types)

    @property
    def nested(self) -> bool:
        """Whether it gives the entities inside others."""
        return self._settings.nested

    @overload
    def __call__(self, texts: str, **options: Unpack[TagOptions]) -> list[Record]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterator[str], **options: Unpack[TagOptions]) -> Iterator[list[Record]]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str], **options: Unpack[TagOptions]) -> list[list[Record]]: ...
    def __call__(self, texts: Iterable[str], **options: Unpack[TagOptions]) -> object:
        """One text's entities, a list of those for a collection, or an iterator for an iterator. See `stream`."""
        if isinstance(texts, str):
            return self([texts], **options)[0]
        results = self.stream(texts, **options)
        return list(results) if isinstance(texts, Sized) else results

    def stream(self, texts: Iterable[str], **options: Unpack[TagOptions]) -> Iterator[list[Record]]:
        """Yields each text's entities, in order, holding only a few batches.

        The options `patterns`, `entity_bias`, `labels` and `nested` replace the tagger's.
        """
        return (tagged.entities() for tagged in self._decode(texts, **options))

    def candidates(
        self, texts: Iterable[str], min_score: float = 0.1, **options: Unpack[TagOptions]
    ) -> Iterator[list[Record]]:
        """Yields, for each text, its entities and every other span with that probability, though they overlap.

        A lower `min_score` never loses one. A CRF scores only its best sequence, so it gives those of each whole-number
        bias up to the one at which a span of that probability would win. The options are those of `stream`.
        """
        if not MIN_SCORE <= min_score <= 1:
            raise ValueError(f"min_score must be from {MIN_SCORE} to 1, not {min_score}")
        bias = math.log(max(1, 1 / min_score - 1))
        if self._settings.decoder == "crf":
            biases = range(math.ceil(bias) + 1)
            copies = zip(tee(checked_texts(texts), len(biases)), biases, strict=True)
            passes = [self.stream(copy, **options | {"entity_bias": step}) for copy, step in copies]
            return map(_united, zip(*passes, strict=True))
        floor = min(min_score, score_at(self._settings.entity_bias))
        options["entity_bias"] = max(0, bias - self._settings.entity_bias)
        return (tagged.candidates(floor) for tagged in self._decode(texts, **options))

    def _decode(
        self,
        texts: Iterable[str],
        *,
        patterns: object = None,
        entity_bias: float | None = None,
        labels: Iterable[str] | None = None,
        nested: bool | None = None,
    ) -> Iterator[Tagged]:
        rules = self._patterns if patterns is None else load_patterns(patterns)
        bias = self._entity_bias if entity_bias is None else entity_bias
        settings = self._settings.with_options(bias or None, labels, nested, added_labels(self.encoder, rules))
        return decode_texts(checked_texts(texts), self._backend, settings, rules)


def _united(decodings: Iterable[list[Record]]) -> list[Record]:
    """Each span once, with its score in the first decoding that has it."""
    spans: dict[tuple[int, int, str], Record] = {}
    for entity in chain.from_iterable(decodings):
        spans.setdefault((entity["start"], -entity["end"], entity["label"]), entity)
    return [spans[key] for key in sorted(spans)]
