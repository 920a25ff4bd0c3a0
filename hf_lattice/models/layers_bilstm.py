"""A BiLSTM that is exact under padding without packed sequences, which train several times slower on a CPU."""

from contextlib import nullcontext
from typing import Any, cast

import torch
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .layers_common import take
from .layers_cuda import run_both


class BiLSTM(GradientCheckpointingLayer):
    """Equations 2 to 4. Each row is reversed within its own length, so that padding comes last in both directions."""

    def __init__(self, *, inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(inputs, hidden // 2)
        self.leftward = nn.LSTM(inputs, hidden // 2)
        self.register_state_dict_post_hook(_unshare)

    def forward(self, embedded: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """`[batch, tokens, inputs]` and `[batch]` to `[batch, tokens, hidden]`."""
        batch, tokens = embedded.shape[0], embedded.shape[1]
        steps, rows = torch.arange(tokens, device=lengths.device)[:, None], torch.arange(batch, device=lengths.device)
        mirrored = torch.where(steps < lengths, lengths - 1 - steps, steps)  # [tokens, batch], as the kernels want.
        with nullcontext() if _has_autocast_kernel(embedded) else torch.autocast(embedded.device.type, enabled=False):
            weight = cast(torch.Tensor, self.rightward.weight_ih_l0)  # DataParallel's replicas list no parameters.
            embedded = embedded.to(weight.dtype)
            flipped = take(embedded, rows * tokens + mirrored)
            rightward, leftward = run_both(self.rightward, embedded.transpose(0, 1), self.leftward, flipped)
        return torch.cat([rightward.transpose(0, 1), take(leftward, (mirrored * batch + rows).T)], dim=2)


def _has_autocast_kernel(inputs: torch.Tensor) -> bool:
    """Many CPUs lack oneDNN's half-precision LSTMs, and cuDNN's autocast picks fp16 even when asked for bf16."""
    requested = inputs.is_cpu and torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16
    return requested and torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _unshare(module: nn.Module, state: dict[str, Any], prefix: str, metadata: Any) -> None:
    """cuDNN keeps an LSTM's weights in one buffer. Accelerate takes such tensors for tied, and saves one of them."""
    for name, _ in module.named_parameters():
        weight = state.get(prefix + name)
        if type(weight) is torch.Tensor and weight.untyped_storage().nbytes() > weight.nbytes:
            state[prefix + name] = weight.clone()
