"""CGN's graph attention as dense products over a band, the form that ONNX Runtime is fast at.

Nodes are listed by their start, so each one's neighbours lie within some reach of it in the list. The list is cut into
blocks of that size, and a block attends to itself and the two beside it, with a penalty where there is no edge.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from hf_lattice.export.operators import arange, pick, positions, reshape
from hf_lattice.models.cgn_attention import _NEGATIVE_SLOPE, GraphAttention

_FAR = 1e8
_TOKENS_IN_A_BLOCK = 16


class Band(NamedTuple):
    order: torch.Tensor  # [blocks, reach]: each node's row among all tokens and then all words
    tokens: torch.Tensor  # [tokens]: each one's place in the list
    windows: torch.Tensor  # [blocks, 3]: the blocks that each attends to
    penalties: torch.Tensor  # [graphs, 1, blocks, reach, 3 * reach]


def read_band(
    attention_mask: torch.Tensor, is_char: torch.Tensor, lattice_lengths: torch.Tensor, graphs: Sequence[str]
) -> Band:
    """[CLS] and [SEP] are nodes with only their loops. No word may be one character long."""
    slots = torch.cat([attention_mask[:, :, None], lattice_lengths], dim=2)
    filled, width = positions(slots.reshape(-1)), slots.shape[2]
    starts = torch.div(filled, width, rounding_mode="trunc")
    ends, is_word, count = starts + pick(slots.reshape(-1), filled), filled.fmod(width).clamp(max=1), filled.shape[0]
    sizes = slots.clamp(max=1).sum(2).reshape(-1)
    through = sizes.cumsum(0)
    reach = (pick(through, ends.clamp(max=sizes.shape[0] - 1)) - arange(count)).max()

    # The list ends with a block or more of nodes outside the text, which is also the block before the first.
    blocks = arange(torch.div(count, reach, rounding_mode="trunc") + 2)
    listed = (blocks[:, None] * reach + arange(reach)).clamp(max=count - 1)
    windows = (blocks[:, None] + torch.tensor([-1, 0, 1])).fmod(blocks.shape[0])
    order = torch.where(is_word.bool(), is_word.cumsum(0) + (sizes.shape[0] - 1), starts)[listed]
    far = pick(~is_char.reshape(-1), starts) * _FAR
    facts = torch.cat([starts.float() + far, ends.float(), is_word.float()])
    facts = reshape(facts, 3, 1, -1)[:, :, listed]
    start, end, word = reshape(facts, 0, 0, 0, -1, 1).split(1)
    other_start, other_end, other_word = reshape(facts[:, :, windows], 0, 0, 0, 1, -1).split(1)

    # Each of these is 0 where the graph has an edge, and 1 or more elsewhere.
    gaps, words = torch.maximum(start - other_end, other_start - end), word + other_word
    mixed = words - 1
    distances = {
        "containing": torch.maximum(mixed.abs(), gaps + 1),
        "transition": gaps.abs(),
        "lattice": torch.maximum((gaps + words).abs(), mixed),
    }
    not_loop = arange(reach, 2 * reach)[:, None] != arange(3 * reach)
    penalties = torch.cat([distances[name] for name in graphs]) * (not_loop * -_FAR)
    return Band(order, through - sizes, windows, penalties)


def sum_messages(messages: torch.Tensor, starts: torch.Tensor, lengths: torch.Tensor, tokens: int) -> torch.Tensor:
    """`[tokens, size]`: what each token gets from the words that hold it, over the square root of their number.

    `messages` is `[words + 1, 3 * size]`: to a word's first token, to those between, and to its last. The words are in
    order, so a block of tokens reads a window of them. One more word, which is far away, fills the last windows.
    """
    places, lasts = arange(0, tokens, _TOKENS_IN_A_BLOCK)[:, None], starts + lengths - 1
    starts, lasts = (functional.pad(field.float(), (0, 1), value=_FAR) for field in (starts, lasts))
    places = places.float()
    until, since = (starts >= places + _TOKENS_IN_A_BLOCK).float().argmax(1), (lasts >= places).float().argmax(1)
    windows = (since[:, None] + arange((until - since).max().clamp(min=1))).clamp(max=starts.shape[0] - 1)
    first, last = (field[reshape(windows, 0, 1, -1, 1)] for field in (starts, lasts))
    token = reshape(places + arange(float(_TOKENS_IN_A_BLOCK)), 0, -1, 1, 1)
    shares = torch.cat([token == first, (token > first) & (token < last), token == last], dim=3)
    shares = reshape(shares.float(), 0, 0, -1)
    read = reshape(functional.embedding(windows, messages), 0, -1, int(messages.shape[1]) // 3)
    return (shares * shares.sum(2, keepdim=True).clamp(min=1).rsqrt() @ read).flatten(0, 1)[:tokens]


class BandAttention(nn.Module):
    """From `[graphs, heads, blocks, reach, size]` values to their weighted sums, in the same shape."""

    def __init__(self, layer: GraphAttention) -> None:
        super().__init__()
        self.groups, self.size = (layer.graphs, layer.heads), layer.size
        self.scoring = nn.Buffer(layer.attention.detach().permute(1, 2, 3, 0).contiguous())

    def forward(self, values: torch.Tensor, band: Band) -> torch.Tensor:
        scores = reshape(values, 0, 0, -1, self.size) @ self.scoring
        to_target, from_source = scores.reshape(*self.groups, -1, values.shape[3], 2).split(1, dim=4)
        logits = to_target + reshape(from_source[:, :, band.windows], 0, 0, 0, 1, -1)
        weights = (functional.leaky_relu(logits, _NEGATIVE_SLOPE) + band.penalties).softmax(4)
        return weights @ reshape(values[:, :, band.windows], 0, 0, 0, -1, self.size)
