"""A tagger's entities, its lattice and graphs, and what each character attended to."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

import torch
from transformers.utils import ModelOutput

from hf_lattice.corpora.spans import flatten
from hf_lattice.io.errors import InputError
from hf_lattice.models.infer_constraints import SEPARATORS, read
from hf_lattice.models.infer_windows import windows
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.views.attention import DIGITS, explain
from hf_lattice.views.drawing import Edge, Node, bare_characters, draw, visible
from hf_lattice.views.page import Page, render

MAX_CHARACTERS = 5000

Weights = dict[str, dict[int | None, dict[int | None, list[float]]]]
"""By graph, character and the node it attends to: the weight in each layer."""


def view_cgn(pipe: LatticePipeline, text: str) -> Page:
    """A text longer than the model's window is drawn window by window, as the model reads it."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters, and a page draws {MAX_CHARACTERS:,}; show a part")
    config, entities = pipe.model.config, pipe(text, aggregation_strategy="simple")
    punctuate = pipe.tokenizer.unk_token_id not in pipe.tokenizer.convert_tokens_to_ids(list(SEPARATORS))
    fixed = [(span["start"], span["end"], span["entity_group"]) for span in entities if span["score"] == 1]
    white_space = getattr(config, "white_space_in_entities", " ")
    reading = read(text, fixed, config.entity_types, white_space, punctuate)
    offsets = range(len(text)) if reading.offsets is None else reading.offsets.tolist()
    nodes: list[Node] = []
    weights: Weights = {graph: defaultdict(dict) for graph in config.graphs}
    strips = []
    for start, end in windows(reading.text, config.window_size, config.window_overlap):
        characters = bare_characters(offsets[start], offsets[end - 1] + 1)
        if config.graphs:
            output = explain(pipe, reading.text[start:end])
            local = [
                Node(offsets[start + first - 1], offsets[start + last - 2] + 1, at >= end - start, len(nodes) + at)
                for at, (_, first, last) in enumerate(output.nodes.tolist())
            ]
            nodes += local
            unread = set(characters) - {node._replace(id=None) for node in local}
            drawn = [*sorted([*local[: end - start], *unread], key=lambda node: node.start), *local[end - start :]]
            strips.append(draw(text, drawn, _read_edges(output, local, config.graphs, weights), entities))
        else:
            strips.append(draw(text, characters, entities=entities))

    def interest(node: Node) -> tuple[bool, int]:
        named = any(entity["start"] <= node.start < entity["end"] for entity in entities)
        return named, len(weights[config.graphs[0]][node.id])

    # The page opens on a character of the first row: one in an entity, and with many words to attend to.
    first_row = takewhile(lambda node: not node.is_word and node.start < strips[0][0].end, nodes)
    opening = max(first_row, key=interest).id if nodes else None
    data = {
        "nodes": [[visible(text[node.start : node.end]), node.start, node.end, node.is_word] for node in nodes],
        "chosen": opening,
        "sources": {graph: {node: list(row) for node, row in rows.items()} for graph, rows in weights.items()},
        "weights": {
            f"{graph} {layer + 1}": {
                node: [round(layers[layer], DIGITS) for layers in row.values()] for node, row in rows.items()
            }
            for graph, rows in weights.items()
            for layer in range(2)
        },
    }
    labels = dict.fromkeys([*config.entity_types, *(entity["entity_group"] for entity in entities)])
    found = {"entities": entities, "outermost": flatten(entities)[0], "labels": list(labels)}
    return render("cgn", text=text, config=config, strips=strips, data=data, **found)


def _read_edges(output: ModelOutput, nodes: Sequence[Node], graphs: Sequence[str], weights: Weights) -> list[Edge]:
    """The edges to draw, each once. Adds the weights of those into characters to `weights`, as means over the heads."""
    means = torch.stack([layer.float().mean(1) for layer in output.attentions], dim=1).tolist()
    edges: dict[Edge, None] = {}
    for (graph, target, source), layers in zip(output.edges.tolist(), means, strict=True):
        if target < source:
            edges[Edge(graphs[graph], nodes[target], nodes[source])] = None
        if not nodes[target].is_word:
            # A segmenter's word of one character is joined to it twice, as its first and as its last.
            row, key = weights[graphs[graph]][nodes[target].id], nodes[source].id
            row[key] = [old + new for old, new in zip(row.get(key, (0, 0)), layers, strict=True)]
    return list(edges)
