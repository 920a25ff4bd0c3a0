"""Which device a process predicts on."""

import os

import torch


def default_accelerator() -> torch.device | None:
    """Apple's MPS is untested, so it is used only where it is named."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return None if accelerator is None or accelerator.type == "mps" else accelerator


def choose_device(name: torch.device | str | int | None = None) -> torch.device:
    """The named device, or else a GPU if there is one. Under a launcher, each process takes the GPU of its rank."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    try:
        device = torch.device((default_accelerator() or "cpu") if name is None else name)
    except RuntimeError as error:
        raise ValueError(f"{name!r} is not a device; try cpu, cuda or cuda:1") from error
    if device.type == "cpu":
        return device
    count = torch.accelerator.device_count() if accelerator is not None and accelerator.type == device.type else 0
    if (device.index or 0) >= count:
        raise ValueError(f"the device {device} is not available: PyTorch sees {count} of that kind; try --device cpu")
    if device.type == "cuda":
        torch.backends.cuda.enable_cudnn_sdp(False)  # It builds a plan for each new shape, and every batch has one.
    if device.index is None:
        return torch.device(device.type, int(os.environ.get("LOCAL_RANK", "0")) % count)
    return device
