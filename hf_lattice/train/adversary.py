"""The fast gradient method (FGM) on the character embeddings (Miyato et al., ICLR 2017)."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import torch
from torch import nn


def forked_rng(device: torch.device) -> AbstractContextManager[None]:
    """Forks the random state of the CPU and of `device`, and restores it on exit."""
    return torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type)


def adversarial_step(step: Callable[[], torch.Tensor], embeddings: nn.Module, epsilon: float) -> torch.Tensor:
    """Runs `step`, a forward and backward pass, twice, and gives the first loss. The gradients add up.

    The second time, the embeddings are perturbed along their gradient, by `epsilon` times their own norm.
    Padding has no gradient, and does not count toward that norm. Both passes draw the same dropout masks.
    """
    gradients: list[torch.Tensor] = []

    def record(module: nn.Module, inputs: object, embedded: torch.Tensor) -> None:
        embedded.requires_grad_().register_hook(gradients.append)

    def perturb(module: nn.Module, inputs: object, embedded: torch.Tensor) -> torch.Tensor:
        gradient = gradients[-1].float()  # A step that is being recorded has had a warm-up pass before.
        size = (embedded.detach().float() * gradient.any(-1, keepdim=True)).norm()
        return embedded + (epsilon * size * gradient / gradient.norm().clamp(min=1e-20)).to(embedded.dtype)

    with forked_rng(next(embeddings.parameters()).device), embeddings.register_forward_hook(record):
        loss = step()
    with embeddings.register_forward_hook(perturb):
        step()
    return loss
