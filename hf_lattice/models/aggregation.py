"""The weighted sum of each node's neighbours, which is most of a graph attention layer's memory traffic."""

from typing import Any

import torch
from torch.nn import functional

from .layers import group_sum


def aggregate(
    values: torch.Tensor, weights: torch.Tensor, targets: torch.Tensor, sources: torch.Tensor, count: int
) -> torch.Tensor:
    """`[nodes, heads, size]` values and `[edges, heads]` weights to `[count, heads, size]`.

    On a CPU, a fused kernel does it without making a tensor of messages. Elsewhere, and for export, it is spelled out.
    """
    recorded = torch.jit.is_tracing() or torch.compiler.is_compiling()
    if values.device.type == "cpu" and values.dtype == weights.dtype == torch.float32 and count and not recorded:
        sums = _bag_sums(values.detach(), weights, targets, sources, count)
        return _GradientOfValues.apply(sums, values, weights.detach(), targets, sources)
    return group_sum(values.index_select(0, sources) * weights.to(values.dtype)[:, :, None], targets, count)


def _bag_sums(
    values: torch.Tensor, weights: torch.Tensor, targets: torch.Tensor, sources: torch.Tensor, count: int
) -> torch.Tensor:
    """Each head of each target is one bag of `embedding_bag`, and each head of each source one row of its table."""
    heads, order = torch.arange(values.shape[1])[:, None], targets.argsort(stable=True)
    degrees = torch.bincount(targets, minlength=count)
    sums = functional.embedding_bag(
        (sources[order] * len(heads) + heads).flatten(),
        values.flatten(0, 1),
        (degrees.cumsum(0) - degrees + heads * len(targets)).flatten(),
        mode="sum",
        per_sample_weights=weights.index_select(0, order).T.flatten(),
    )
    return sums.view(len(heads), count, -1).transpose(0, 1).contiguous()


class _GradientOfValues(torch.autograd.Function):
    """Passes the sums through. The gradient of their values is the same kind of sum, along the reversed edges."""

    @staticmethod
    def forward(ctx: Any, sums: torch.Tensor, values: torch.Tensor, *graph: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(*graph)
        ctx.nodes = len(values)
        return sums.view_as(sums)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None, None]:
        weights, targets, sources = ctx.saved_tensors
        return upstream, _bag_sums(upstream, weights, sources, targets, ctx.nodes), None, None, None
