"""What runs differently on a CUDA device. None of it changes a result."""

import warnings
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

MAX_TAGS = 128
"""A Triton program holds the whole transition matrix in its registers."""

_side_stream = cache(lambda device: torch.cuda.Stream(device, priority=-1))


def run_both(first: nn.LSTM, first_input: Tensor, second: nn.LSTM, second_input: Tensor) -> list[Tensor]:
    """The states of two LSTMs. In a CUDA graph they are branches that run at once, and so are their gradients."""
    if not first_input.is_cuda or torch.compiler.is_compiling() or not torch.cuda.is_current_stream_capturing():
        return [first(first_input)[0], second(second_input)[0]]
    main, side = torch.cuda.current_stream(), _side_stream(first_input.device)
    side.wait_stream(main)
    states = [first(first_input)[0]]
    with torch.cuda.stream(side):
        states.append(second(second_input)[0])
    main.wait_stream(side)
    second_input.record_stream(side)
    states[1].record_stream(main)
    return states


def run_kernel(name: str, scores: Tensor, transitions: Tensor) -> Any:
    """The result of that loop of the CRF from Triton, or None where the plain loop must run."""
    if not _suits(scores) or name not in (kernels := _kernels()):
        return None
    try:
        with torch.cuda.device_of(scores):
            return kernels[name](scores.contiguous(), transitions.contiguous())
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Triton has no one error for a missing compiler or a GPU that it does not know.
        warnings.warn(f"Triton cannot run here, so the CRF uses its slower loops: {error}", stacklevel=2)
        kernels.clear()
        return None


def _suits(scores: Tensor) -> bool:
    recorded = torch.jit.is_tracing() or torch.compiler.is_compiling() or scores.requires_grad
    return scores.is_cuda and not recorded and scores.numel() > 0 and scores.shape[-1] <= MAX_TAGS


@cache
def _kernels() -> dict[str, Any]:
    try:
        from .layers_crf_kernels import scan, viterbi
    except ImportError:
        return {}
    return {"scan": scan, "viterbi": viterbi}
