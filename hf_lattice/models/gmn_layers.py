"""GMN's layers: encoding the texts apart, pooling characters into nodes, a matching step, and pooling nodes."""

import torch
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .gmn_graphs import PairLattice, first_tokens
from .layers_common import FeedForward, group_softmax, group_sum, take

_KEY_SIZE = 32
_EMBEDDING_SCALE = 0.1  # BERT's embeddings are much smaller than a layer norm's output.


def masked_softmax(scores: torch.Tensor, mask: torch.Tensor, dim: int) -> torch.Tensor:
    """A softmax over the entries within `mask`, and all zeros where there are none."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim) * mask


def encode_apart(
    bilstm: nn.Module, embedded: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor, trim: bool
) -> torch.Tensor:
    """`[batch, tokens, hidden]` states of pairs, each text read as `[CLS] text [SEP]`, which is how CGN reads one.

    With `trim`, the BiLSTM runs only as far as the longest text, so its shape depends on the data.
    """
    batch, tokens = embedded.shape[0], embedded.shape[1]
    rows, steps = (torch.arange(size, device=embedded.device) for size in (batch, tokens))
    second = (attention_mask * token_type_ids).sum(1)
    first = attention_mask.sum(1) - second
    lengths = torch.cat([first, second + 1])
    kept = steps[: lengths.max()] if trim else steps
    shifted = (kept + first[:, None] - 1).clamp(max=tokens - 1) * (kept > 0)
    positions = torch.cat([kept + rows[:, None] * tokens, shifted + rows[:, None] * tokens])
    states = bilstm(take(embedded, positions), lengths)
    in_second = (steps >= first[:, None]).long()
    columns = (steps - in_second * (first[:, None] - 1)).clamp(max=kept.shape[0] - 1)
    return take(states, (rows[:, None] + in_second * batch) * kept.shape[0] + columns)


class LocalContext(nn.Module):
    """A residual convolution of width three. It is not in the paper."""

    def __init__(self, *, size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(size)
        self.mix = nn.Linear(3 * size, size)

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """`[batch, tokens, size]` and `[batch, tokens]`, which is zero in padding, to `[batch, tokens, size]`."""
        normed = self.norm(embedded) * (mask != 0)[:, :, None]
        edge = torch.zeros_like(normed[:, :1])
        window = [torch.cat([edge, normed[:, :-1]], dim=1), normed, torch.cat([normed[:, 1:], edge], dim=1)]
        return embedded + _EMBEDDING_SCALE * nn.functional.gelu(self.mix(torch.cat(window, dim=2)))


class NodePooling(nn.Module):
    """Section 3.1: a node is the sum of its characters, each feature weighted by its own softmax."""

    def __init__(self, *, hidden: int, words: bool) -> None:
        super().__init__()
        self.score = FeedForward(inputs=hidden, hidden=hidden, outputs=hidden) if words else None

    def forward(self, chars: torch.Tensor, lattice: PairLattice) -> torch.Tensor:
        """`[batch, tokens, hidden]` to `[batch, nodes, hidden]`."""
        batch, count = lattice.starts.shape[0], lattice.starts.shape[1]
        chars, firsts = chars.flatten(0, 1), first_tokens(lattice.starts, chars.shape[1])
        # A single character is its own node, so only longer ones need the softmax.
        nodes = chars.index_select(0, firsts)
        if self.score is None:
            return nodes.view(batch, count, -1)
        words, owners, members = lattice.word_nodes, lattice.owners, lattice.members
        weights = group_softmax(self.score(chars).index_select(0, members), owners, words.shape[0])
        pooled = group_sum(chars.index_select(0, members) * weights.to(chars.dtype), owners, words.shape[0])
        return nodes.index_copy(0, words, pooled).view(batch, count, -1)


class MatchingStep(GradientCheckpointingLayer):
    """Equations 1 to 4, for both lattices at once.

    The paper leaves the attention open. Here it is a scaled dot product with a query and key for each direction,
    which serve the messages from a node's own lattice and from the other alike.
    """

    def __init__(self, *, hidden: int, perspectives: int, residual: bool, dropout: float) -> None:
        super().__init__()
        self.queries = nn.Linear(hidden, 2 * _KEY_SIZE)
        self.keys = nn.Linear(hidden, 2 * _KEY_SIZE, bias=False)
        self.values = nn.Linear(hidden, 2 * hidden, bias=False)  # W_fw and W_bw
        self.perspectives = nn.Parameter(torch.empty(perspectives, 2 * hidden))
        self.update = FeedForward(inputs=2 * hidden + perspectives, hidden=hidden, outputs=hidden)
        self.norm = nn.LayerNorm(hidden) if residual else None
        self.dropout = dropout

    def initialise(self) -> None:
        nn.init.normal_(self.perspectives)

    def forward(self, nodes: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """New `[batch, nodes, hidden]` states, and the attention.

        The mask and the attention are `[batch, direction, own or other, nodes, nodes]`.
        """
        batch, count = nodes.shape[0], nodes.shape[1]
        queries, keys, values = (
            layer(nodes).view(batch, count, 2, -1).transpose(1, 2) for layer in (self.queries, self.keys, self.values)
        )
        weights = masked_softmax((queries @ keys.transpose(2, 3) * _KEY_SIZE**-0.5)[:, :, None], attention_mask, 4)
        within, other = ((weights[:, :, side].to(values.dtype) @ values).transpose(1, 2).flatten(2) for side in (0, 1))
        update = self.update(torch.cat([within, self._cosines(within, other).to(within.dtype)], dim=2))
        update = shared_dropout(update, self.dropout, self.training)
        return update if self.norm is None else self.norm(nodes + update), weights

    def _cosines(self, within: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        """Equation 3 as three matrix products, so that no tensor has a perspective and a hidden axis for each node."""
        with torch.autocast(within.device.type, enabled=False):
            dtype = torch.promote_types(within.dtype, torch.float32)
            within, other, squares = within.to(dtype), other.to(dtype), self.perspectives.to(dtype).square().T
            norms = ((within * within) @ squares + 1e-6) * ((other * other) @ squares + 1e-6)
            return (within * other) @ squares * norms.rsqrt()


class GraphPooling(nn.Module):
    """The attentive pooling of each lattice's nodes."""

    def __init__(self, *, hidden: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(hidden, hidden // 2), nn.Tanh(), nn.Linear(hidden // 2, 1, bias=False))

    def forward(self, nodes: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
        """`[batch, nodes, hidden]` and `[batch, nodes]` to `[batch, 2, hidden]`."""
        mask = torch.stack([sides == 0, sides == 1], dim=1)
        return masked_softmax(self.score(nodes).transpose(1, 2), mask, 2).to(nodes.dtype) @ nodes


class Classifier(nn.Sequential):
    """Section 3.3, on `[batch, 4 * hidden]` features of the two pooled graphs."""

    def __init__(self, *, hidden: int, outputs: int, zero_init: bool) -> None:
        last = ZeroLinear if zero_init else nn.Linear
        super().__init__(nn.Linear(4 * hidden, hidden), nn.ReLU(), last(hidden, outputs))


class ZeroLinear(nn.Linear):
    def initialise(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


def shared_dropout(nodes: torch.Tensor, rate: float, training: bool) -> torch.Tensor:
    """One mask for all nodes of a pair, so that comparing the two texts does not measure the noise."""
    if not training or not rate:
        return nodes
    return nodes * nn.functional.dropout(torch.ones_like(nodes[:, :1]), rate)
