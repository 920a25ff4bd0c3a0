"""Between the BIO labels that users see and the CRF's tags or the span decoder's spans."""

from collections.abc import Mapping

import torch
from torch import nn
from torch.nn import functional

from .infer_tags import entity_types_of
from .layers_spans import GoldSpans, ScoredSpans

IGNORE = -100
"""The label is not known."""
NOT_INSIDE = -101
"""The label is not known, but it is no I-: this is how a labelled entity ends before an unlabelled stretch."""
_TINY, _SURE = 1e-6, 0.99


class BioView(nn.Module):
    label_of_tag: torch.Tensor
    type_of_label: torch.Tensor  # -1 for O
    is_inside: torch.Tensor

    def __init__(self, id2label: Mapping[int, str]) -> None:
        super().__init__()
        labels, types = [id2label[index] for index in range(len(id2label))], entity_types_of(id2label)
        self.size, self.outside = len(labels), labels.index("O")
        self.tables = {
            "label_of_tag": [self.outside, *(labels.index(f"{prefix}-{name}") for name in types for prefix in "BIIB")],
            "type_of_label": [-1 if label == "O" else types.index(label[2:]) for label in labels],
            "is_inside": [label.startswith("I-") for label in labels],
        }
        for name, table in self.tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def initialise(self) -> None:
        for name, buffer in self.named_buffers():  # No checkpoint holds these, so nothing loaded is overwritten.
            buffer.copy_(torch.tensor(self.tables[name]))

    def _read(self, labels: torch.Tensor, is_char: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The labels with O outside the text, where they are unknown, and the labels with O there too."""
        if labels.shape != is_char.shape:
            raise ValueError(
                f"labels must have the shape of input_ids, {tuple(is_char.shape)}, not {tuple(labels.shape)}"
            )
        labels = labels.masked_fill(~is_char, self.outside)
        unknown = (labels == IGNORE) | (labels == NOT_INSIDE)
        known = labels.masked_fill(unknown, self.outside)
        if labels.device.type == "cpu" and ((known < 0) | (known >= self.size)).any():
            raise ValueError(f"labels must be from 0 to {self.size - 1}, or -100; found {known.unique().tolist()}")
        return labels, unknown, known

    def gold_tags(
        self, labels: torch.Tensor, is_char: torch.Tensor, unknown_types: torch.Tensor | None = None
    ) -> torch.Tensor:
        """`[batch, tokens]` labels to the `[batch, tokens, tags]` that agree with them. -100 agrees with every tag.

        So does an I- that continues nothing, since no sequence could hold it. O agrees with the `unknown_types`.
        """
        labels, unknown, known = self._read(labels, is_char)
        types = self.type_of_label[known]
        continues = torch.zeros_like(unknown)
        continues[:, 1:] = unknown[:, :-1] | (types[:, :-1] == types[:, 1:])
        unknown = unknown | (self.is_inside[known] & ~continues)
        forbidden = (labels == NOT_INSIDE)[:, :, None] & self.is_inside[self.label_of_tag]
        agreeing = (labels[:, :, None] == self.label_of_tag) | (unknown[:, :, None] & ~forbidden)
        if unknown_types is None:
            return agreeing
        open_tags = functional.pad(unknown_types.bool().repeat_interleave(4, dim=1), (1, 0))
        return agreeing | ((labels == self.outside)[:, :, None] & open_tags[:, None, :])

    def gold_spans(
        self,
        labels: torch.Tensor,
        is_char: torch.Tensor,
        unknown_types: torch.Tensor | None = None,
        nested_spans: torch.Tensor | None = None,
    ) -> GoldSpans:
        """An entity goes on over the -100 that follow it, as where only each word's first token has a label."""
        labels, unknown, known = self._read(labels, is_char)
        (batch, tokens), steps = labels.shape, torch.arange(labels.shape[1], device=labels.device)
        types = self.type_of_label[known].gather(1, (steps * (labels != IGNORE)).cummax(1).values)
        continues = (self.is_inside[known] | (labels == IGNORE)) & (types >= 0) & (types == types.roll(1, 1))
        first = (steps * ~continues).cummax(1).values
        is_entity = (types >= 0) & ~self.is_inside[known].gather(1, first)
        cells, values = first * tokens + steps, (types + 1) * (is_entity & ~continues.roll(-1, 1))
        grid = labels.new_zeros(batch, tokens * tokens).scatter_(1, cells, values)
        if nested_spans is not None:
            starts, ends, nested_types = nested_spans.unbind(2)
            grid.scatter_(1, starts * tokens + (ends - 1).clamp(min=0), (nested_types + 1) * (ends > 0))
        unknown = (unknown | (types >= 0)) & ~is_entity
        open_types = labels.new_zeros(batch, self.size // 2) if unknown_types is None else unknown_types
        return GoldSpans(grid.view(batch, tokens, tokens), (types < 0) & ~unknown, unknown, open_types.bool())

    def span_marginals(self, spans: ScoredSpans, batch: int, tokens: int) -> torch.Tensor:
        """`[batch, tokens, tags]`: the spans' probabilities, summed in the begin and inside tags. O has the rest.

        In training a span counts only where no other holds the token, or a loss on these would let spans overlap.
        """

        def sums(values: torch.Tensor) -> torch.Tensor:
            empty = values.new_zeros(batch * tokens, values.shape[1])
            starts, ends = (empty.index_add(0, at, values).view(batch, tokens, -1) for at in spans[:2])
            inside = ((starts - ends).cumsum(1) - starts + ends).clamp(min=0)
            return functional.pad(torch.stack([starts, inside], dim=3), (0, 2)).flatten(2)

        if self.training:
            absent = 1 - _SURE * spans.probabilities.sum(1, keepdim=True)
            outside = (-sums(-absent.log()).sum(2, keepdim=True)).exp()
            tags = torch.cat([outside, outside * sums(_SURE * spans.probabilities / absent)], dim=2)
            return tags + (1 - tags.sum(2, keepdim=True)).clamp(min=_TINY) / tags.shape[2]
        tags = sums(spans.probabilities)
        tags = torch.cat([(1 - tags.sum(2, keepdim=True)).clamp(min=0), tags], dim=2) + _TINY
        return tags / tags.sum(2, keepdim=True)

    def log_marginals(self, marginals: torch.Tensor) -> torch.Tensor:
        """`[batch, tokens, tags]` probabilities to `[batch, tokens, labels]`."""
        empty = marginals.new_zeros(*marginals.shape[:2], self.size)
        return empty.index_add(2, self.label_of_tag, marginals).clamp(min=1e-30).log()

    def logits(self, tags: torch.Tensor, marginals: torch.Tensor) -> torch.Tensor:
        """Log marginals, except that the label of `tags` is lifted just above the rest where it is not."""
        logits = self.log_marginals(marginals)
        chosen = self.label_of_tag[tags][:, :, None]
        runner_up = logits.scatter(2, chosen, -torch.inf).amax(2, keepdim=True)
        return logits.scatter(2, chosen, torch.maximum(logits.gather(2, chosen), runner_up + 0.01))
