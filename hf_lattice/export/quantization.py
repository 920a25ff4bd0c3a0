"""Matrix products in int8, with scales that do not depend on the other inputs of a batch.

ONNX Runtime's own quantizer scales each activation by its range over the whole batch. Here a product's input has a
scale for each row. Its LSTM operator leaves no such choice, so constant extremes are added to all that it reads.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from hf_lattice.export.decoder import OPSET
from hf_lattice.export.operators import DOMAIN, expand_functions
from hf_lattice.runtime.onnx_backend import OnnxGraph

_SATURATED = 20.0
_EXTRA_UNITS = 4  # Two would do, but the kernel is a fifth slower at such a width.
_MATMUL = f"""
<domain: "{DOMAIN}", opset_import: ["" : {OPSET}, "com.microsoft" : 1]>
Int8MatMul (rows, weight, column_scales) => (result) {{
    step = Constant<value_float = {1 / 127}>()
    middle = Constant<value = uint8 {{128}}>()
    last = Constant<value_ints = [-1]>()
    tiny = Constant<value_float = 1e-20>()
    sizes = Abs(rows)
    peaks = ReduceMax(sizes, last)
    row_scales = Max(peaks, tiny)
    scaled = Div(rows, row_scales)
    integers = QuantizeLinear(scaled, step, middle)
    by_column = com.microsoft.MatMulIntegerToFloat(integers, weight, step, column_scales, middle)
    result = Mul(by_column, row_scales)
}}
"""
_LSTM = f"""
<domain: "{DOMAIN}", opset_import: ["" : {OPSET}, "com.microsoft" : 1]>
Int8LSTM <hidden_size, direction> (inputs, lengths, low, high, units, w, r, biases, w_scales, r_scales, zero_points)
    => (result) {{
    first = Constant<value_ints = [0]>()
    last = Constant<value_ints = [-1]>()
    clipped = Clip(inputs, low, high)
    low_column = Unsqueeze(low, first)
    high_column = Unsqueeze(high, first)
    pair = Concat<axis = 0>(low_column, high_column)
    steps_and_rows = Shape<end = 2>(inputs)
    two = Constant<value_ints = [2]>()
    shape = Concat<axis = 0>(steps_and_rows, two)
    extremes = Expand(pair, shape)
    pinned = Concat<axis = 2>(clipped, extremes)
    states = com.microsoft.DynamicQuantizeLSTM<hidden_size: int = @hidden_size, direction: string = @direction>(
        pinned, w, r, biases, lengths, "", "", "", w_scales, zero_points, r_scales, zero_points)
    result = Slice(states, first, units, last)
}}
"""

Replacement = tuple[str, list[np.ndarray], dict[str, Any]]
"""A function's name, its constant inputs and its attributes."""


def quantize(model: onnx.ModelProto, calibration: dict[str, np.ndarray]) -> onnx.ModelProto:
    """Every LSTM, and every product with one constant matrix and no fused bias. `calibration` is a batch of inputs."""
    weights, limits = _constants(model), _lstm_input_limits(model, calibration)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights and weights[node.input[1]]().ndim == 2:
            inputs, (name, constants, attributes) = node.input[:1], _matmul(weights[node.input[1]]())
        elif node.op_type == "LSTM":
            inputs, (w, r, biases) = [node.input[0], node.input[4]], (weights[key]() for key in node.input[1:4])
            name, constants, attributes = _lstm(w, r, biases, limits[node.input[0]])
        else:
            continue
        names = [f"{node.output[0]}.{index}" for index in range(len(constants))]
        model.graph.initializer.extend(map(numpy_helper.from_array, constants, names))
        node.CopyFrom(helper.make_node(name, [*inputs, *names], node.output[:1], domain=DOMAIN, **attributes))
    used = {name for node in model.graph.node for name in node.input}
    for index in reversed(range(len(model.graph.initializer))):
        if model.graph.initializer[index].name not in used:
            del model.graph.initializer[index]
    return expand_functions(model, parser.parse_function(_MATMUL), parser.parse_function(_LSTM))


def _constants(model: onnx.ModelProto) -> dict[str, Callable[[], np.ndarray]]:
    weights = {tensor.name: lambda tensor=tensor: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    # The exporter keeps one of two equal tensors.
    copies = [node for node in model.graph.node if node.op_type == "Identity" and node.input[0] in weights]
    return weights | {node.output[0]: weights[node.input[0]] for node in copies}  # type: ignore[return-value]


def _lstm_input_limits(model: onnx.ModelProto, calibration: dict[str, np.ndarray]) -> dict[str, float]:
    names, outputs = [node.input[0] for node in model.graph.node if node.op_type == "LSTM"], len(model.graph.output)
    if not names:
        return {}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    inputs = OnnxGraph(model.SerializeToString())(calibration)[outputs:]
    del model.graph.output[outputs:]
    return {name: float(np.abs(tensor).max()) for name, tensor in zip(names, inputs, strict=True)}


def _columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Integers and a scale for each column. They have 7 bits: with 8, sums overflow on processors without VNNI."""
    scales = np.maximum(np.abs(matrix).max(0), 1e-12) / 63
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)


def _matmul(matrix: np.ndarray) -> Replacement:
    return "Int8MatMul", list(_columns(matrix)), {}


def _lstm(w: np.ndarray, r: np.ndarray, biases: np.ndarray, limit: float) -> Replacement:
    parts = map(np.stack, zip(*map(_lstm_direction, w, r, biases), strict=True))
    bounds, hidden = [np.array(bound, dtype=np.float32) for bound in (-limit, limit)], r.shape[2]
    attributes = {"hidden_size": hidden + _EXTRA_UNITS, "direction": "forward" if len(w) == 1 else "bidirectional"}
    return "Int8LSTM", [*bounds, np.array([hidden]), *parts], attributes


def _lstm_direction(w: np.ndarray, r: np.ndarray, biases: np.ndarray) -> list[np.ndarray]:
    """With two more inputs, which hold the limits, and a few more units, which nothing reads.

    Their gates are always open, and their candidates are 1 or -1. So at step t their states are tanh(t) or
    -tanh(t), which no other unit can exceed.
    """
    hidden, more = r.shape[1], (0, _EXTRA_UNITS)
    (w, w_scales), (r, r_scales) = (
        _columns(np.concatenate(np.pad(matrix.reshape(4, hidden, -1), [(0, 0), more, inputs])).T)
        for matrix, inputs in ((w, (0, 2)), (r, more))
    )
    biases = np.pad(biases.reshape(2, 4, hidden), [(0, 0), (0, 0), more], constant_values=_SATURATED / 2)
    biases[:, 3, -1] *= -1  # ONNX has the candidate last.
    return [w, r, biases.reshape(-1), w_scales, r_scales, np.zeros_like(w_scales, dtype=np.int8)]
