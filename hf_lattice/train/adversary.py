"""Adversarial training on the character embeddings (Miyato et al., ICLR 2017)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


def adversarial_step(step: Callable[[], torch.Tensor], embeddings: nn.Module, strength: float) -> torch.Tensor:
    """Runs `step`, a forward and backward pass, twice, and gives the first loss. The gradients add up.

    The second time, the embeddings are pushed the way that raises the loss most, by `strength` times their own size.
    Both passes draw the same dropout masks.
    """
    gradients: list[torch.Tensor] = []

    def record(module: nn.Module, inputs: Any, embedded: torch.Tensor) -> None:
        embedded.requires_grad_().register_hook(gradients.append)

    def push(module: nn.Module, inputs: Any, embedded: torch.Tensor) -> torch.Tensor:
        direction = gradients[0].float() / gradients[0].float().norm().clamp(min=1e-20)
        return embedded + (strength * embedded.detach().float().norm() * direction).to(embedded.dtype)

    device = next(embeddings.parameters()).device
    devices = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(devices, device_type=device.type), embeddings.register_forward_hook(record):
        loss = step()
    with embeddings.register_forward_hook(push):
        step()
    return loss
