"""One graph for both jobs of a matcher that has a sentence vector, so that its tables are stored once."""

import numpy as np
import onnx
import torch
from onnx import TensorProto, compose, helper, numpy_helper

from hf_lattice.export.traced_parts import TracedPart
from hf_lattice.runtime.locating import GRAPH_PREFIX

_OUTPUTS = ("logits", "embeddings")


class SentencePart(TracedPart):
    outputs = ["embeddings"]

    def forward(self, *fields: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return (self.model.embed(*fields),)

    def text_lengths(self, tokens: int) -> list[int]:
        return [tokens - 2]


def join_branches(pairs: onnx.ModelProto, sentences: onnx.ModelProto) -> onnx.ModelProto:
    """It gives `logits` for a batch of pairs, and `embeddings` for one of single texts. The other is empty."""
    weights: dict[str, TensorProto] = {}
    branches = [
        _branch(model.graph, output, weights) for model, output in zip((pairs, sentences), _OUTPUTS, strict=True)
    ]
    nodes = [
        helper.make_node("ReduceMax", ["token_type_ids"], ["last_type"], keepdims=0),
        helper.make_node("Cast", ["last_type"], ["is_pairs"], to=TensorProto.BOOL),
        helper.make_node("If", ["is_pairs"], _OUTPUTS, then_branch=branches[0], else_branch=branches[1]),
    ]
    graph = helper.make_graph(nodes, "matcher", pairs.graph.input, _declared(""), list(weights.values()))
    return helper.make_model(graph, opset_imports=pairs.opset_import, ir_version=pairs.ir_version)


def _branch(graph: onnx.GraphProto, output: str, weights: dict[str, TensorProto]) -> onnx.GraphProto:
    """The nodes under names of their own. The initializers move to `weights`, where those of the model are shared."""
    prefix = f"{output}/"
    graph = compose.add_prefix_graph(graph, prefix)
    shared = {value.name for value in graph.input} | {
        value.name for value in graph.initializer if value.name.startswith(prefix + GRAPH_PREFIX)
    }
    for node in graph.node:
        node.input[:] = [name.removeprefix(prefix) if name in shared else name for name in node.input]
    for value in graph.initializer:
        value.name = value.name.removeprefix(prefix) if value.name in shared else value.name
        weights[value.name] = value
    empty = numpy_helper.from_array(np.zeros((0, 0), np.float32))
    unused = [helper.make_node("Constant", [], [prefix + name], value=empty) for name in _OUTPUTS if name != output]
    return helper.make_graph([*graph.node, *unused], output, [], _declared(prefix))


def _declared(prefix: str) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(prefix + name, TensorProto.FLOAT, [None, None]) for name in _OUTPUTS]
