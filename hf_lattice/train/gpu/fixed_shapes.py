"""Batches whose tensors take few shapes, with the lattice laid out beforehand, so that a step can be replayed.

Every list is padded with characters, words and edges that lie in the padding and touch nothing else. The loss and
its gradient are those of the plain batch.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from hf_lattice.models.cgn_graphs import Layout, read_layout
from hf_lattice.models.cgn_labels import IGNORE
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.gmn_graphs import PairLattice, read_pair_lattice
from hf_lattice.models.modeling_lattice import character_mask

_MAX_ENCODER_TOKENS = 6144
"""A larger batch keeps a GPU busy unaided, and its recording would hold much memory."""

_EDGES_PER_TOKEN = 6  # In one graph; Chinese prose with jieba's dictionary has about five.


Batch = dict[str, Any]


def with_fixed_shapes(config: LatticeConfig, collate: Callable[[Any], Batch], examples: Any) -> Batch:
    """What `collate` gives, with `layout` in place of the lattice fields, unless the batch is too large to gain."""
    batch = collate(examples)
    rows, tokens = batch["input_ids"].shape
    if config.encoder_config is not None and rows * tokens > _MAX_ENCODER_TOKENS:
        return batch
    encoder = config.encoder_settings()
    # The BiLSTM reads what words add to their characters, so filler words need a column of padding to lie in.
    wanted = _bucket(tokens + 1) if encoder is None else min(_bucket(tokens), encoder["max_position_embeddings"])
    fills = {"input_ids": config.special_token_ids[0], "labels": IGNORE}
    for name, field in batch.items():
        if field.shape[:2] == (rows, tokens) and name != "unknown_types":
            padding = (0, 0) * (field.dim() - 2) + (0, wanted - tokens)
            batch[name] = functional.pad(field, padding, value=fills.get(name))
    is_char = character_mask(config, batch["input_ids"], batch["attention_mask"])
    fields = batch.pop("lattice_ids"), batch.pop("lattice_lengths")
    return batch | {"layout": _LAYOUTS[config.model_type](config, is_char, batch["token_type_ids"], *fields)._asdict()}


def _bucket(size: int) -> int:
    """Rounded up to one of four sizes in each doubling."""
    return size + -size % max(4, 1 << max(0, size.bit_length() - 3))


def _room(used: int, unit: int) -> int:
    """How many more make a whole number of units: at least one."""
    return unit - used % unit


def _cgn_layout(config: LatticeConfig, is_char: torch.Tensor, sides: torch.Tensor, *fields: torch.Tensor) -> Layout:
    """Every token outside the text becomes a character with no neighbour. Filler words lie in the last column."""
    layout, graphs = read_layout(is_char, fields[0], fields[1], config.graphs), len(config.graphs)
    unit, chars, words = is_char.numel(), len(layout.chars), len(layout.ids)
    (more_chars,) = (~is_char).flatten().nonzero(as_tuple=True)
    more_words = torch.arange(_room(words, unit))
    starts = unit - 1 - more_words % len(is_char) * is_char.shape[1]
    # Each filler word is one character long. The members left over after one for each go round them again.
    members = len(more_words) + _room(len(layout.members) + len(more_words), 2 * unit)
    owners = torch.arange(members) % len(more_words)
    edges, edge_unit = len(layout.targets), _EDGES_PER_TOKEN * max(1, graphs) * unit
    loops = chars * graphs + torch.arange(_room(edges, edge_unit)) % max(1, len(more_chars) * graphs)
    inward = edges + torch.arange(_room(len(layout.inward), edge_unit)) % len(loops)
    moved = {
        name: torch.where(nodes < chars * graphs, nodes, nodes + len(more_chars) * graphs)
        for name, nodes in (("targets", layout.targets), ("sources", layout.sources))
    }
    ids, lengths = torch.zeros_like(starts), torch.ones_like(starts)
    filler = Layout(more_chars, ids, starts, lengths, words + owners, starts[owners], loops, loops, inward)
    return Layout(*map(torch.cat, zip(layout._replace(**moved), filler, strict=True)))


def _gmn_layout(
    config: LatticeConfig, is_char: torch.Tensor, sides: torch.Tensor, *fields: torch.Tensor
) -> PairLattice:
    """Each row ends with a node of padding, and the filler words are written there."""
    lattice = read_pair_lattice(is_char, sides, fields[0], fields[1], config.nodes)
    (rows, tokens), nodes, words = is_char.shape, lattice.starts.shape[1], len(lattice.word_nodes)
    more = _room(nodes, max(1, tokens // 4))
    more_words = torch.arange(_room(words, rows * tokens))
    members = torch.arange(_room(len(lattice.members), 2 * rows * tokens))
    padded = [functional.pad(field, (0, more), value=fill) for field, fill in zip(lattice, (0, 1, 0, -1), strict=False)]
    word_nodes = lattice.word_nodes + lattice.word_nodes // nodes * more
    extended = [
        torch.cat([word_nodes, (more_words % rows + 1) * (nodes + more) - 1]),
        torch.cat([lattice.owners, words + members % len(more_words)]),
        torch.cat([lattice.members, (members % rows + 1) * tokens - 1]),
    ]
    return PairLattice(*padded, *extended)


_LAYOUTS: dict[str, Callable[..., Layout | PairLattice]] = {"cgn": _cgn_layout, "gmn": _gmn_layout}
