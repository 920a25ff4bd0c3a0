"""For each model type, the part that is traced and what its graph needs around that."""

from typing import Any

import onnx
import torch
from onnx import helper
from torch import nn

from hf_lattice.export.cgn_emissions import BiLstmEmissions
from hf_lattice.export.decoder import append_decoder
from hf_lattice.models.modeling_cgn import CGNModel
from hf_lattice.models.modeling_gmn import GMNModel
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel, character_mask

_ROWS, _SLOTS = ["batch", "tokens"], ["batch", "tokens", "width"]


class TracedPart(nn.Module):
    """`forward` takes the `inputs` in order, and gives the `outputs`."""

    inputs = {
        "input_ids": _ROWS,
        "attention_mask": _ROWS,
        "token_type_ids": _ROWS,
        "lattice_ids": _SLOTS,
        "lattice_lengths": _SLOTS,
    }
    outputs: list[str]

    def reference(self, *fields: torch.Tensor) -> torch.Tensor:
        """The first output, from the model's own code."""
        return self(*fields)[0]

    def text_lengths(self, tokens: int) -> list[int]:
        """Those of a row with so many tokens, or with as many as the model takes."""
        raise NotImplementedError

    def finish(self, graph: onnx.ModelProto) -> None:
        """Gives the traced graph its final outputs."""
        raise NotImplementedError


class _Emitter(TracedPart):
    inputs = {**TracedPart.inputs, "forced_tags": _ROWS}
    outputs = ["emissions", "allowed"]

    def __init__(self, model: CGNModel) -> None:
        super().__init__()
        is_small = model.config.graphs and model.config.encoder_config is None
        self.model, self.emissions = model, BiLstmEmissions(model) if is_small else None

    def forward(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        ids, mask, _, word_ids, lengths, forced = fields
        is_char = character_mask(self.model.config, ids, mask)
        allowed = self.model.allowed_tags(is_char, forced)
        if self.emissions is None:
            return self.reference(*fields), allowed
        return self.emissions(ids, mask, word_ids, lengths, is_char), allowed

    def reference(self, *fields: torch.Tensor) -> torch.Tensor:
        ids, mask, types, word_ids, lengths, _ = fields
        return self.model.emit(
            ids, mask, types, word_ids, lengths, is_char=character_mask(self.model.config, ids, mask)
        )

    def text_lengths(self, tokens: int) -> list[int]:
        return [min(tokens - 2, self.model.config.window_size)]

    def finish(self, graph: onnx.ModelProto) -> None:
        append_decoder(graph, self.model.crf.legal_transitions().detach().numpy())


class _Scorer(TracedPart):
    outputs = ["logits"]

    def __init__(self, model: GMNModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        named = dict(zip(self.inputs, fields, strict=True))
        return (self.model(**named, output_attentions=False, return_dict=True).logits,)

    def text_lengths(self, tokens: int) -> list[int]:
        room = min(tokens, self.model.config.max_length) - 3
        return [room // 2, room - room // 2]

    def finish(self, graph: onnx.ModelProto) -> None:
        shape = ["batch", self.model.config.num_labels]
        graph.graph.output[0].CopyFrom(helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, shape))


_PARTS: dict[str, Any] = {"cgn": _Emitter, "gmn": _Scorer}


def traced_part(model: LatticePreTrainedModel) -> TracedPart:
    return _PARTS[model.config.model_type](model).eval()
