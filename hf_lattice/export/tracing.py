"""A model's PyTorch code as an ONNX graph, up to the emissions or logits.

This uses the tracing exporter. Nearly every size in these models depends on the data (the words of a batch, their
edges), which a trace records as operations. `torch.export` derives bounds for them instead, and for CGN one of those
overflows int64, so that `dynamo=True` fails in torch 2.13.
"""

import io
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper

from hf_lattice.export.decoder import OPSET
from hf_lattice.export.operators import expand_operators, translations
from hf_lattice.export.traced_parts import TracedPart


def input_tensors(part: TracedPart, arrays: dict[str, np.ndarray]) -> tuple[torch.Tensor, ...]:
    """The tokenizer's fields in the part's order, with zeros for one that it did not give."""
    zeros = np.zeros_like(arrays["input_ids"])
    return tuple(torch.from_numpy(arrays.get(name, zeros)) for name in part.inputs)


def trace(part: TracedPart, example: dict[str, np.ndarray], *, fold: bool = True) -> onnx.ModelProto:
    """The graph of a model in single precision on the CPU. No size of `example`, one batch's fields, stays in it.

    Unless constants `fold`, each initializer is a tensor of the state dict, under its key.
    """
    buffer: Any = io.BytesIO()
    # The tracer warns of each Python condition on a size. Checking the export at other sizes answers those.
    with warnings.catch_warnings(action="ignore"), translations(), torch.no_grad():
        torch.onnx.export(
            part,
            input_tensors(part, example),
            buffer,
            dynamo=False,
            do_constant_folding=fold,
            opset_version=OPSET,
            input_names=list(part.inputs),
            output_names=part.outputs,
            dynamic_axes={name: dict(enumerate(axes)) for name, axes in part.inputs.items()},
        )
    traced = expand_operators(onnx.load_from_string(buffer.getvalue()))
    del traced.graph.value_info[:]  # These shapes are the example's.
    # The exporter drops the inputs that a config has no use for, but callers should not need to know which.
    del traced.graph.input[:]
    traced.graph.input.extend(
        helper.make_tensor_value_info(name, TensorProto.INT64 if axes else TensorProto.FLOAT, axes)
        for name, axes in part.inputs.items()
    )
    return traced
