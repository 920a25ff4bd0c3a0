"""Our own translations of the PyTorch operators that reduce or copy rows by index.

The exporter's `index_add` keeps only one of the rows that share an index. ONNX has two scatters that add them, and
neither serves: in ONNX Runtime, ScatterND loses updates when it runs on several threads, and ScatterElements takes a
fifth of a sentence's time. So rows are sorted by index, and each group's sum is a difference of two running totals.
Those are in double precision, so that a sum does not feel the groups before it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from onnx import inliner, parser
from torch.onnx.symbolic_helper import parse_args

from hf_lattice.export.decoder import OPSET

arange: Callable[..., torch.Tensor] = torch.arange  # Its stubs refuse the tensors that a trace needs as bounds.

DOMAIN = "hf_lattice"
_INDEX_ADD = f"""
<domain: "{DOMAIN}", opset_import: ["" : {OPSET}]>
IndexAdd <axis> (target, index, rows) => (result) {{
    zero = Constant<value_ints = [0]>()
    one = Constant<value_ints = [1]>()
    last = Constant<value_ints = [-1]>()
    one_before = Constant<value_ints = [1, 0]>()
    first_axis = Constant<value_int = 0>()
    along = Constant<value_int: int = @axis>()
    axes = Unsqueeze(along, zero)

    count = Shape(index)
    sorted, order = TopK<largest = 0>(index, count)
    grouped = Gather<axis: int = @axis>(rows, order)
    padded = Pad(grouped, one_before, "", axes)
    exact = Cast<to = 11>(padded)
    totals = CumSum(exact, along)

    shape = Shape(target)
    groups = Gather(shape, axes)
    fences = Add(groups, one)
    empty = ConstantOfShape<value = int64[1] {{0}}>(fences)
    ones = ConstantOfShape<value = int64[1] {{1}}>(count)
    shifted = Add(index, one)
    sizes = ScatterElements<reduction = "add">(empty, shifted, ones)
    bounds = CumSum(sizes, first_axis)

    at_bounds = Gather<axis: int = @axis>(totals, bounds)
    at_ends = Slice(at_bounds, one, fences, axes)
    at_starts = Slice(at_bounds, zero, last, axes)
    exact_sums = Sub(at_ends, at_starts)
    sums = CastLike(exact_sums, target)
    result = Add(target, sums)
}}
"""


@parse_args("v", "i", "v", "v", "f")
def _index_add(g: Any, target: Any, dim: int, index: Any, rows: Any, alpha: float = 1) -> Any:
    if alpha != 1:
        raise ValueError("index_add is exported only without alpha")
    return g.op(f"{DOMAIN}::IndexAdd", target, index, rows, axis_i=dim).setType(target.type())


@parse_args("v", "i", "v", "v")
def _index_copy(g: Any, target: Any, dim: int, index: Any, rows: Any) -> Any:
    if dim != 0:
        raise ValueError("index_copy is exported only along the first axis")
    return g.op("ScatterND", target, g.op("Unsqueeze", index, g.op("Constant", value_t=torch.tensor([1]))), rows)


@parse_args("v", "i", "v", "v", "s", "b")
def _scatter_reduce(g: Any, target: Any, dim: int, index: Any, rows: Any, reduce: str, include_self: bool) -> Any:
    """The exporter's own wraps this in branches for scalars, which are slow and declare wrong shapes."""
    if reduce != "amax" or not include_self:
        raise ValueError("scatter_reduce is exported only as a maximum that includes the target")
    return g.op("ScatterElements", target, index, rows, axis_i=dim, reduction_s="max")


def _view_as(g: Any, tensor: Any, other: Any) -> Any:
    """The exporter's own fails on an empty tensor, since it lets a size of 0 mean "as before"."""
    return g.op("Reshape", tensor, g.op("Shape", other), allowzero_i=1)


class _Reshape(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
        return tensor.reshape([size or tensor.shape[axis] for axis, size in enumerate(shape)])

    @staticmethod
    def symbolic(g: Any, tensor: Any, shape: tuple[int, ...]) -> Any:
        return g.op("Reshape", tensor, g.op("Constant", value_t=torch.tensor(shape)))


def reshape(tensor: torch.Tensor, *shape: int) -> torch.Tensor:
    """ONNX's, in which 0 keeps an axis's size. It is one operator, where reading that size would add three."""
    return _Reshape.apply(tensor, shape)


def pick(numbers: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    """`numbers[index]` along one axis, as GatherElements, which is several times faster than Gather."""
    return numbers.gather(0, index)


def positions(mask: torch.Tensor) -> torch.Tensor:
    return mask.nonzero().reshape(-1)


@contextmanager
def translations() -> Iterator[None]:
    """What is traced within this block must then go through `expand_operators`."""
    table: dict[str, Any] = {
        "aten::index_add": _index_add,
        "aten::index_copy": _index_copy,
        "aten::scatter_reduce": _scatter_reduce,
        "aten::view_as": _view_as,
    }
    for name, translate in table.items():
        torch.onnx.register_custom_op_symbolic(name, translate, OPSET)
    try:
        yield
    finally:
        for name in table:
            torch.onnx.unregister_custom_op_symbolic(name, OPSET)


def expand_operators(model: onnx.ModelProto) -> onnx.ModelProto:
    """The graph in standard operators alone."""
    return expand_functions(model, parser.parse_function(_INDEX_ADD))


def expand_functions(model: onnx.ModelProto, *functions: onnx.FunctionProto) -> onnx.ModelProto:
    """The graph with each call of these functions replaced by its body."""
    model.functions.extend(functions)
    expanded = inliner.inline_local_functions(model)
    del expanded.opset_import[:], expanded.functions[:]
    for domain in sorted({node.domain for node in expanded.graph.node}):
        expanded.opset_import.add(domain=domain, version=1 if domain else OPSET)
    return expanded
