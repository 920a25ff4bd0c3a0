"""The `token-classification` pipeline of a CGN checkpoint."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any

import torch

from .infer_entities import Record, Tagged, TaggingSettings, added_labels, decode_texts
from .pipeline_lattice import LatticePipeline, Options, choice, given_options
from .text_patterns import Patterns

_STRATEGIES = ("none", "simple", "first", "average", "max")


class CGNPipeline(LatticePipeline):
    """Gives `{"entity_group", "word", "start", "end", "score"}` for each entity in a text of any length.

    `word` is `text[start:end]`, and `score` is the probability of exactly that span with that label. It takes the
    stock pipeline's options, and also `patterns`, `entity_bias`, `labels` and `nested`, as `Tagger` does.
    """

    def _sanitize_parameters(
        self,
        ignore_labels: Sequence[str] | None = None,
        aggregation_strategy: Any = None,
        is_split_into_words: bool | None = None,
        delimiter: str | None = None,
        stride: int | None = None,  # Asks for overlapping windows, which are always used.
        offset_mapping: Any = None,
        patterns: Any = None,
        entity_bias: float | None = None,
        labels: Iterable[str] | None = None,
        nested: bool | None = None,
    ) -> tuple[Options, Options, Options]:
        if offset_mapping is not None:
            raise ValueError("offset_mapping is for tokenizers that give no offsets; this one does, so leave it out")
        options = given_options(
            ignore_labels=ignore_labels,
            aggregation_strategy=choice("aggregation_strategy", aggregation_strategy, _STRATEGIES),
            is_split_into_words=is_split_into_words,
            delimiter=delimiter,
            patterns=None if patterns is None else Patterns(patterns),
            entity_bias=entity_bias,
            labels=labels,
            nested=nested,
        )
        return {}, {}, options

    def _is_single(self, inputs: Any) -> bool:
        return isinstance(inputs, str)

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        split = options.get("is_split_into_words", self._postprocess_params.get("is_split_into_words"))
        # Like the stock pipeline, this takes one list of words for a batch of one.
        one_list = split and isinstance(inputs, list | tuple) and inputs and isinstance(inputs[0], str)
        return super().__call__([inputs] if one_list else inputs, batch_size=batch_size, **options)

    def stream(self, inputs: Iterable[Any], batch_size: int | None = None, **options: Any) -> Iterator[list[Record]]:
        options = self._options(**options)
        shape = _characters if options.get("aggregation_strategy") == "none" else _entities
        ignored = options.get("ignore_labels", ["O"])
        if not options.get("is_split_into_words"):
            return (shape(tagged, ignored) for tagged in self._decode(inputs, batch_size, options))
        kept, read = tee(inputs)
        results = zip(self._decode(map(_joined, read), batch_size, options), kept, strict=True)
        return (_spread(shape(tagged, ignored), words, options.get("delimiter", " ")) for tagged, words in results)

    def records(self, texts: Iterable[str], batch_size: int | None = None, **options: Any) -> Iterator[list[Record]]:
        """Each text's entities as `Tagger` gives them, with `label` for `entity_group`."""
        return (tagged.entities() for tagged in self._decode(texts, batch_size, self._options(**options)))

    def _decode(self, texts: Iterable[str], batch_size: int | None, options: Options) -> Iterator[Tagged]:
        encoder, patterns = self.tokenizer.text_encoder, options.get("patterns")
        chosen = {name: options[name] for name in ("entity_bias", "labels", "nested") if name in options}
        settings = TaggingSettings.from_config(vars(self.model.config))
        settings = settings.with_options(**chosen, added_labels=added_labels(encoder, patterns))
        return decode_texts(texts, self.backend(batch_size), settings, patterns)

    def _forward(self, inputs: dict[str, torch.Tensor]) -> Sequence[torch.Tensor]:
        return self.model.decode(**inputs)[:3]  # Not the marginals of a CRF.


def _entities(tagged: Tagged, ignored: Sequence[str]) -> list[Record]:
    return [
        {"entity_group": entity["label"], **{name: entity[name] for name in ("word", "start", "end", "score")}}
        for entity in tagged.entities()
        if entity["label"] not in ignored
    ]


def _characters(tagged: Tagged, ignored: Sequence[str]) -> list[Record]:
    return [
        {"entity": label, "score": score, "index": at + 1, "word": tagged.text[at], "start": at, "end": at + 1}
        for at, (label, score) in enumerate(tagged.characters())
        if label not in ignored and label[2:] not in ignored
    ]


def _joined(words: Sequence[str]) -> str:
    if isinstance(words, str):
        raise ValueError(f"with is_split_into_words, a text is a list of words, not {words!r:.40}")
    return "".join(words)


def _spread(results: list[Record], words: Sequence[str], delimiter: str) -> list[Record]:
    """With offsets that count along `delimiter.join(words)`."""
    shifts = [index * len(delimiter) for index, word in enumerate(words) for _ in word]
    return [
        item | {"start": item["start"] + shifts[item["start"]], "end": item["end"] + shifts[item["end"] - 1]}
        for item in results
    ]
