"""A graph attention layer (equations 7 to 9) for several graphs over the same nodes, all heads at once."""

import torch
from torch import nn
from torch.nn import functional

from .aggregation import aggregate
from .graphs_cgn import Edges


class GraphAttention(nn.Module):
    """Each graph has its own weights. As in the paper there is no bias, residual or norm."""

    def __init__(self, *, graphs: int, inputs: int, heads: int, size: int) -> None:
        super().__init__()
        self.graphs, self.heads, self.size = graphs, heads, size
        self.weight = nn.Parameter(torch.empty(graphs, heads * size, inputs))
        self.attention = nn.Parameter(torch.empty(2, graphs, heads, size))  # The halves of `a`: target, source.

    def initialise(self) -> None:
        nn.init.normal_(self.weight, std=(2 / (self.weight.shape[2] + self.size)) ** 0.5)
        nn.init.normal_(self.attention, std=self.size**-0.5)

    def forward(self, nodes: torch.Tensor, edges: Edges, targets: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The weighted sums before the activation, `[targets, graphs, heads, size]`, and `[edges, heads]` weights.

        `nodes` is `[nodes, inputs]` if the graphs share their input, or `[nodes, graphs, inputs]`. Every edge must
        end at one of the first `targets` nodes.
        """
        if nodes.dim() == 2:
            projected = functional.linear(nodes, self.weight.flatten(0, 1))
        else:
            projected = torch.bmm(nodes.transpose(0, 1), self.weight.transpose(1, 2)).transpose(0, 1)
        projected = projected.reshape(-1, self.graphs * self.heads * self.size)
        # `a` as a block-diagonal matrix: one product then scores every graph and head.
        blocks = torch.eye(self.graphs * self.heads, dtype=self.attention.dtype, device=nodes.device)[:, :, None]
        halves = functional.linear(
            projected, (self.attention.view(2, 1, -1, self.size) * blocks).flatten(2).flatten(0, 1)
        )
        to_target, from_source = (half.reshape(-1, self.heads) for half in halves.chunk(2, dim=1))
        values = projected.view(-1, self.heads, self.size)
        summed, weights = aggregate(values, to_target, from_source, edges, targets * self.graphs)
        return summed.view(-1, self.graphs, self.heads, self.size), weights
