"""A matcher's score, the two lattices, and the attention between their nodes."""

import logging

from transformers.utils import ModelOutput

from hf_lattice.models.infer_pairs import PairSettings, Record, prepare_pair
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.views.attention import DIGITS, explain
from hf_lattice.views.drawing import Node, bare_characters, draw, visible
from hf_lattice.views.page import Page, render

logger = logging.getLogger(__name__)

_OTHER_LATTICE = 1
_SHOWN_OPTIONS = ("symmetric", "threshold", "max_length", "truncation", "match_label")


def view_gmn(pipe: LatticePipeline, text_a: str, text_b: str) -> Page:
    """The texts are shown in the order given, even where a symmetric model reads them in the other."""
    config, given = pipe.model.config, (text_a.strip(), text_b.strip())
    # The pipeline may be an older checkpoint's own, so the page scores the pair under the same options by itself.
    options = {name: value for name, value in pipe._postprocess_params.items() if name in _SHOWN_OPTIONS}
    settings = PairSettings.from_config(vars(config)).override(**options)
    pair = prepare_pair(*given, settings.max_length, settings.symmetric, settings.truncation)
    output = explain(pipe, pair.a, pair.b)
    (prediction,) = settings.decode(output.logits.float().cpu().numpy(), [pair])
    swapped = prepare_pair(*given, sum(map(len, given)) + 3, settings.symmetric).a != given[0]
    texts = (pair.b, pair.a) if swapped else (pair.a, pair.b)
    if pair.truncated:
        logger.warning(
            "The pair is longer than the model's %d tokens; the page shows what was cut", settings.max_length
        )

    sides: list[list[Node]] = [[], []]
    data: Record = {}
    if config.graph_layers:
        data["nodes"], seen = [], set()
        for index, (first, last, side) in enumerate(output.nodes[0].tolist()):
            offset = len(pair.a) + 2 if side else 1
            # Nodes go by their start, and a character comes before the words that start at it.
            node = Node(first - offset, last - offset, config.nodes == "segments" or first in seen, index)
            seen.add(first)
            sides[side ^ swapped].append(node)
            word = visible((pair.b if side else pair.a)[node.start : node.end])
            data["nodes"].append([word, node.start, node.end, node.is_word])
        data |= _cross_attention(output, sides)
    if not config.graph_layers or config.nodes == "segments":
        sides = [[*nodes, *bare_characters(0, len(text))] for text, nodes in zip(texts, sides, strict=True)]
    strips = [
        {"name": name, "text": text, "cut": whole[len(text) :], "rows": draw(text, nodes)}
        for name, text, whole, nodes in zip("AB", texts, given, sides, strict=True)
    ]
    return render("gmn", config=config, prediction=prediction, settings=settings, strips=strips, data=data)


def _cross_attention(output: ModelOutput, sides: list[list[Node]]) -> Record:
    a, b = ([node.id for node in nodes] for nodes in sides)
    sources = dict.fromkeys(a, b) | dict.fromkeys(b, a)
    weights = {}
    for step, attention in enumerate(output.attentions, 1):
        for direction, matrix in zip(("forward", "backward"), attention[0, :, _OTHER_LATTICE].cpu(), strict=True):
            rounded = matrix.double().numpy().round(DIGITS)
            weights[f"{direction} {step}"] = {
                node: rounded[node, attended].tolist() for node, attended in sources.items()
            }
    chosen = next((node.id for node in sides[0] if node.is_word), a[0])
    return {"chosen": chosen, "sides": [a, b], "weights": weights}
