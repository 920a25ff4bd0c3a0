"""The `text-classification` pipeline of a GMN checkpoint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch

from .infer_pairs import PairScorer, PairSettings, Record
from .pipeline_lattice import LatticePipeline, Options, choice, given_options

_FUNCTIONS = ("default", "sigmoid", "softmax", "none")
_TRUNCATIONS = ("longest_first", "only_first", "only_second")
_NO_EFFECT = {"padding", "pad_to_multiple_of", "return_attention_mask", "return_token_type_ids", "verbose"}
"""Options of the tokenizer that change no result."""


class GMNPipeline(LatticePipeline):
    """Takes `{"text", "text_pair"}` or two texts in a tuple, and gives `{"label", "score"}`.

    `score` is the probability of that label, or the graded similarity. A pair that was cut to fit also has
    `"truncated": True`. It takes the stock pipeline's options, and `symmetric`, `threshold` and `match_label`, which
    override the config.
    """

    def _sanitize_parameters(
        self,
        top_k: int | str | None = "",
        symmetric: bool | None = None,
        threshold: float | None = None,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        function_to_apply: str | None = None,
        match_label: str | None = None,
        add_special_tokens: bool = True,
        **tokenizer_options: object,
    ) -> tuple[Options, Options, Options]:
        if refused := [*tokenizer_options.keys() - _NO_EFFECT, *["add_special_tokens"] * (not add_special_tokens)]:
            raise TypeError(f"this pipeline encodes pairs itself, as the model was trained, and takes no {refused[0]}")
        # A pair that does not fit is always cut, and marked.
        truncation = None if truncation in (True, False, "do_not_truncate") else truncation
        options = given_options(
            symmetric=symmetric,
            threshold=threshold,
            truncation=choice("truncation", truncation, _TRUNCATIONS),
            max_length=max_length,
            function_to_apply=choice("function_to_apply", function_to_apply, _FUNCTIONS),
            match_label=match_label,
        )
        return {}, {}, options if top_k == "" else {**options, "top_k": top_k}

    def _is_single(self, inputs: object) -> bool:
        return isinstance(inputs, str | Mapping) or (
            isinstance(inputs, tuple) and any(isinstance(part, str) for part in inputs)
        )

    def scorer(self, batch_size: int | None = None, **options: object) -> PairScorer:
        """What does the work, under the config, the options that the pipeline was made with, and then these."""
        chosen = {name: value for name, value in self._options(**options).items() if name != "top_k"}
        settings = PairSettings.from_config(vars(self.model.config)).override(**chosen)
        return PairScorer(self.backend(batch_size), settings)

    def stream(self, inputs: Iterable[object], batch_size: int | None = None, **options: object) -> Iterator[object]:
        scorer, top_k = self.scorer(batch_size, **options), self._options(**options).get("top_k", "")
        for prediction in scorer.predictions(map(_as_pair, inputs)):
            classes = prediction.classes(scorer.settings.labels)
            yield classes[0] if top_k == "" else classes[:top_k]

    def rank(self, query: str, candidates: Iterable[str], **options: Any) -> list[Record]:
        """`{"index", "text", "score"}` for each candidate, by falling score."""
        return self.scorer(**options).rank(query, candidates)

    def _forward(self, inputs: dict[str, torch.Tensor]) -> Sequence[torch.Tensor]:
        """As the ONNX graph: logits for pairs, or else sentence vectors in second place."""
        if inputs["token_type_ids"].any():
            return [self.model(**inputs).logits]
        return [torch.empty(0), self.model.embed(**inputs)]


def _as_pair(item: object) -> tuple[str, str]:
    if isinstance(item, Mapping) and {"text", "text_pair"} <= item.keys():
        return item["text"], item["text_pair"]
    if isinstance(item, list | tuple) and len(item) == 2:
        return item[0], item[1]
    raise ValueError(f'a pair is {{"text": ..., "text_pair": ...}} or a tuple of two texts, not {item!r:.60}')
