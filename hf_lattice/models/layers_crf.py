"""A linear-chain CRF over the tags of `infer_tags.py`, which never gives weight to an illegal sequence.

    score(y) = sum over t of emissions[t, y_t] + transitions[y_{t-1}, y_t]

with an O before the first position and after the last. `allowed` says which tags each position may take. Padding and
special tokens allow O alone, which adds the same constant to every sequence, so nothing here needs a length.
"""

from typing import Any, NamedTuple

import torch
from torch import nn

from .infer_tags import BEGIN, END, INSIDE, SINGLE
from .layers_crf_recursions import Sums, forward_backward, viterbi

_FLOOR = -100.0
"""No emission counts as further than this below its position's best, which keeps every sum above underflow."""


class Decoded(NamedTuple):
    """The best sequence. A span's log probability is `opening` at its first position plus `steps` at the others."""

    tags: torch.Tensor  # [batch, tokens]
    opening: torch.Tensor  # [batch, tokens]: log P(tag)
    steps: torch.Tensor  # [batch, tokens]: log P(tag | the tag before)
    marginals: torch.Tensor  # [batch, tokens, tags]


class CRF(nn.Module):
    def __init__(self, *, types: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(1 + 4 * types, 1 + 4 * types))

    def initialise(self) -> None:
        nn.init.zeros_(self.transitions)

    def legal_transitions(self) -> torch.Tensor:
        """`[from, to]` scores, with minus infinity for the transitions that no sequence of entities has."""
        tags = torch.arange(self.transitions.shape[0], device=self.transitions.device)
        # By this arithmetic O has the role of a single, which is how it behaves.
        types, roles = (tags + 3) // 4, (tags + 3) % 4
        is_open, continues = (roles == BEGIN) | (roles == INSIDE), (roles != BEGIN) & (roles != SINGLE)
        legal = torch.where(is_open[:, None], continues & (types[:, None] == types), (roles != INSIDE) & (roles != END))
        return self.transitions.masked_fill(~legal, -torch.inf)

    def loss(self, emissions: torch.Tensor, allowed: torch.Tensor, gold: torch.Tensor) -> torch.Tensor:
        """`[batch]`: minus the log probability of the paths in `gold`. Each input is `[batch, tokens, tags]`."""
        return self.loss_and_marginals(emissions, allowed, gold)[0]

    def loss_and_marginals(
        self, emissions: torch.Tensor, allowed: torch.Tensor, gold: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss, and each tag's probability within `allowed`, `[batch, tokens, tags]`. Both have gradients."""
        return _NegativeLogLikelihood.apply(emissions, self.legal_transitions(), allowed, allowed & gold)

    @torch.no_grad()
    def decode(self, emissions: torch.Tensor, allowed: torch.Tensor) -> Decoded:
        """The best sequence within `allowed`, and its probabilities. Both are `[batch, tokens, tags]`."""
        scores, transitions = _scores(emissions, allowed), _to_float64(self.legal_transitions())
        tags = viterbi(scores, transitions)
        sums = forward_backward(scores.exp_(), transitions.exp_())
        outgoing = transitions[torch.cat([torch.zeros_like(tags[:1]), tags[:-1]])].mul_(sums.beta)
        opening = sums.marginals.gather(2, tags[:, :, None])[:, :, 0].log()
        steps = (outgoing.gather(2, tags[:, :, None])[:, :, 0] / outgoing.sum(2)).log()
        parts = (tags, opening.float(), steps.float(), sums.marginals.float())
        return Decoded(*(part.transpose(0, 1).to(emissions.device) for part in parts))


def _to_float64(tensor: torch.Tensor) -> torch.Tensor:
    return (tensor.cpu() if tensor.device.type == "mps" else tensor).double()  # Apple's GPUs have no doubles.


def _scores(emissions: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """`[batch, tokens, tags]` to `[tokens, batch, tags]`, from the floor to 0, or minus infinity where not allowed."""
    scores = _to_float64(emissions.transpose(0, 1).contiguous())
    scores = (scores - scores.detach().amax(2, keepdim=True)).clamp_(min=_FLOOR)
    return scores.masked_fill_(~allowed.transpose(0, 1).to(scores.device), -torch.inf)


class _NegativeLogLikelihood(torch.autograd.Function):
    """log Z(free) - log Z(gold). Its gradient is the difference of the expected counts, so autograd sees no loop.

    The marginals are a by-product. Only if a caller's own loss uses them is the loop run again, under autograd.
    """

    @staticmethod
    def forward(
        ctx: Any, emissions: torch.Tensor, transitions: torch.Tensor, free: torch.Tensor, gold: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(emissions, transitions, free)
        weights = _scores(emissions, free).exp_()
        weights = torch.cat([weights, weights * gold.transpose(0, 1).to(weights.device)], dim=1)
        ctx.sums = forward_backward(weights, _to_float64(transitions).exp())
        log_free, log_gold = ctx.sums.log_partition.chunk(2)
        results = (log_free - log_gold).clamp(min=0), ctx.sums.marginals.chunk(2, dim=1)[0].transpose(0, 1)
        dtype = torch.promote_types(emissions.dtype, torch.float32)
        return results[0].to(emissions.device, dtype), results[1].to(emissions.device, dtype, copy=True)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_loss: torch.Tensor | None, grad_marginals: torch.Tensor | None) -> tuple[Any, ...]:
        emissions, transitions, free = ctx.saved_tensors
        grads = torch.zeros_like(emissions), torch.zeros_like(transitions)
        parts = [] if grad_loss is None else [_loss_gradients(ctx.sums, transitions, grad_loss)]
        if grad_marginals is not None:
            parts.append(_marginal_gradients(emissions, transitions, free, grad_marginals))
        for part in parts:
            for total, grad in zip(grads, part, strict=True):
                total += grad.to(total.device, total.dtype)
        return *grads, None, None


def _loss_gradients(sums: Sums, transitions: torch.Tensor, grad: torch.Tensor) -> tuple[torch.Tensor, ...]:
    signs = _to_float64(torch.cat([grad, -grad]))[:, None]
    marginals = sums.marginals * signs
    counts = (sums.alpha * (signs / sums.totals)).flatten(0, 1).T @ sums.beta.flatten(0, 1)
    counts *= _to_float64(transitions).exp()
    counts[:, 0] += marginals[-1].sum(0)
    return torch.add(*marginals.chunk(2, dim=1)).transpose(0, 1), counts


@torch.enable_grad()
def _marginal_gradients(
    emissions: torch.Tensor, transitions: torch.Tensor, allowed: torch.Tensor, grad: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    emissions, transitions = emissions.detach().requires_grad_(), transitions.detach().requires_grad_()
    marginals = forward_backward(_scores(emissions, allowed).exp(), _to_float64(transitions).exp()).marginals
    return torch.autograd.grad(marginals, (emissions, transitions), _to_float64(grad).transpose(0, 1))
