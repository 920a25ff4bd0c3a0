"""`Tagger`: from texts to entities, with either backend."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from typing import Any, overload

from hf_lattice.lexicon.pattern_files import load_patterns
from hf_lattice.models.infer_entities import Record, TaggingSettings, tag_texts
from hf_lattice.models.text_encoder import Words
from hf_lattice.models.text_patterns import Patterns
from hf_lattice.runtime.locating import ModelName
from hf_lattice.runtime.predictor import Predictor


class Tagger(Predictor):
    """Gives `{"start", "end", "label", "word", "score"}` for each entity in a text of any length.

    `word` is `text[start:end]`, and `score` is the probability of exactly that span with that label. An export or the
    starter needs neither torch nor transformers. Safe to share between threads.

    Args:
        model: The folder or Hub id of a checkpoint or an export. By default, the starter.
        words: Words to add: a file's name, a list, or a mapping from each word to its entity label or None.
        patterns: Names of built-in sets, pattern files, or a mapping from label to regular expression.
        entity_bias: Above 0, more entities are found. Below 0, fewer.
        window_size, window_overlap: In characters, in place of the config's. A longer text is read in windows.
        device: For a checkpoint, by default a GPU if there is one. For the starter, by default the CPU.
        threads: By default OMP_NUM_THREADS, or else every core.
        batch_size: The most windows in a batch, to save memory.
    """

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        words: Words | os.PathLike[str] | None = None,
        patterns: object = None,
        entity_bias: float = 0.0,
        window_size: int | None = None,
        window_overlap: int | None = None,
        device: str | int | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        self._patterns, self._entity_bias = _patterns(patterns), entity_bias
        super().__init__(model, "ner", words, device, threads, batch_size)
        saved = TaggingSettings.from_config(self.config, self._backend.legacy_graph)
        size = saved.window_size if window_size is None else window_size
        if size > saved.window_size and self.config.get("encoder_config"):
            raise ValueError(f"this model's encoder reads windows of up to {saved.window_size} characters, not {size}")
        overlap = min(saved.window_overlap, size // 2) if window_overlap is None else window_overlap
        self._settings = replace(saved, window_size=size, window_overlap=overlap)
        self._settings.check_bias(entity_bias)

    @property
    def labels(self) -> list[str]:
        """The entity labels that the model was trained to find."""
        return list(self._settings.entity_types)

    @overload
    def __call__(self, texts: str, **options: Any) -> list[Record]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterator[str], **options: Any) -> Iterator[list[Record]]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, texts: Iterable[str], **options: Any) -> list[list[Record]]: ...
    def __call__(self, texts: Iterable[str], **options: Any) -> Any:
        """One text's entities, a list of those for a collection, or an iterator for an iterator. See `stream`."""
        if isinstance(texts, str):
            return self([texts], **options)[0]
        results = self.stream(texts, **options)
        return list(results) if isinstance(texts, Sized) else results

    def stream(
        self, texts: Iterable[str], *, patterns: object = None, entity_bias: float | None = None
    ) -> Iterator[list[Record]]:
        """Yields each text's entities, in order, holding only a few batches. The options replace the tagger's own."""
        if isinstance(texts, str | bytes | dict) or not isinstance(texts, Iterable):
            raise TypeError(f"texts must be a list or an iterator of str, not {type(texts).__name__}")
        backend, own_patterns = self._backend, self._patterns if patterns is None else _patterns(patterns)
        return backend.stream(
            lambda map_batches: tag_texts(
                texts,
                backend.encoder,
                self._settings,
                backend.run,
                max_tokens=backend.max_tokens,
                max_batch_size=self._batch_size,
                patterns=own_patterns,
                entity_bias=self._entity_bias if entity_bias is None else entity_bias,
                map_batches=map_batches,
            )
        )


def _patterns(sources: object) -> Patterns | None:
    return None if sources is None else load_patterns(sources)
