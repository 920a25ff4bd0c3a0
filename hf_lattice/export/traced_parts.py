"""For each model type, the part that is traced and what its graph needs around that."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from hf_lattice.export.cgn_states import BiLstmStates
from hf_lattice.export.decoder import append_decoder
from hf_lattice.models.modeling_cgn import CGNModel, Encoded
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer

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
    checked_lengths = [5, 17, 60]

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def reference(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The outputs, from the model's own code."""
        return self(*fields)

    def comparable(self, outputs: Sequence[np.ndarray], shape: tuple[int, ...]) -> Sequence[np.ndarray]:
        """What is checked of the outputs for a batch of that shape, each array by itself."""
        return outputs[:1]

    def text_lengths(self, tokens: int) -> list[int]:
        """Those of a row with so many tokens, or with as many as the model takes."""
        raise NotImplementedError

    def finish(self, graph: onnx.ModelProto) -> None:
        """Gives the traced graph its final outputs, unless its caller declares them."""


class _Tagger(TracedPart):
    def __init__(self, model: CGNModel, segmented: bool) -> None:
        super().__init__(model)
        is_small = model.config.graphs and model.config.encoder_config is None and not segmented
        self.states = BiLstmStates(model) if is_small else model.encode

    def forward(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.head(self.states(*fields[:-1]), fields[-1])

    def reference(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.head(self.model.encode(*fields[:-1]), fields[-1])

    def head(self, encoded: Encoded, last_input: torch.Tensor) -> tuple[torch.Tensor, ...]:
        raise NotImplementedError

    def text_lengths(self, tokens: int) -> list[int]:
        return [min(tokens - 2, self.model.config.window_size)]

    def _saved_bias(self) -> onnx.TensorProto:
        """The default of the input `entity_bias`, so that no caller need feed it."""
        return numpy_helper.from_array(np.array(self.model.config.entity_bias, dtype=np.float32), "entity_bias")


class _CrfTagger(_Tagger):
    inputs = {**TracedPart.inputs, "forced_tags": _ROWS}
    outputs = ["emissions", "allowed"]

    def head(self, encoded: Encoded, last_input: torch.Tensor) -> tuple[torch.Tensor, ...]:
        emissions = self.model.emit(encoded) * encoded.is_char[:, :, None]
        return emissions, self.model.allowed_tags(encoded.is_char, last_input)

    def finish(self, graph: onnx.ModelProto) -> None:
        append_decoder(graph, self.model.crf.legal_transitions().detach().numpy())
        graph.graph.initializer.append(self._saved_bias())


class _SpanTagger(_Tagger):
    """`finish` drops the last two outputs. Without them, a text with no entity would check nothing."""

    inputs = {**TracedPart.inputs, "entity_bias": []}
    outputs = ["spans", "probabilities", "states", "is_char"]

    def head(self, encoded: Encoded, last_input: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return *self.model.score_spans(encoded, last_input), encoded.states(), encoded.is_char

    def comparable(self, outputs: Sequence[np.ndarray], shape: tuple[int, ...]) -> Sequence[np.ndarray]:
        (rows, starts, ends), probabilities = outputs[0].T, outputs[1]
        table = np.zeros((*shape, shape[1], probabilities.shape[1]), dtype=np.float32)
        table[rows, starts, ends] = probabilities
        return table, outputs[2][outputs[3]]

    def finish(self, graph: onnx.ModelProto) -> None:
        del graph.graph.output[2:]
        graph.graph.initializer.append(self._saved_bias())
        kinds = (onnx.TensorProto.INT64, 3), (onnx.TensorProto.FLOAT, len(self.model.config.entity_types))
        for output, (kind, size) in zip(graph.graph.output, kinds, strict=True):
            output.CopyFrom(helper.make_tensor_value_info(output.name, kind, ["count", size]))


class _Scorer(TracedPart):
    outputs = ["logits"]
    checked_lengths = list(range(5, 61))  # A row gives one number, and a few would be at the mercy of int8's noise.

    def forward(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        named = dict(zip(self.inputs, fields, strict=True))
        return (self.model(**named, output_attentions=False, return_dict=True).logits,)

    def text_lengths(self, tokens: int) -> list[int]:
        room = min(tokens, self.model.config.max_length) - 3
        return [room // 2, room - room // 2]

    def finish(self, graph: onnx.ModelProto) -> None:
        shape = ["batch", self.model.config.num_labels]
        graph.graph.output[0].CopyFrom(helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, shape))


def traced_part(model: LatticePreTrainedModel, tokenizer: LatticeTokenizer) -> TracedPart:
    if isinstance(model, CGNModel):
        return (_SpanTagger if model.config.decoder == "span" else _CrfTagger)(model, bool(tokenizer.segmenters)).eval()
    return _Scorer(model).eval()
