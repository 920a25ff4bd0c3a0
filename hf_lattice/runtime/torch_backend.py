"""Running a checkpoint with PyTorch, on any of its devices."""

import torch

from hf_lattice.runtime.backend import Backend, default_threads
from hf_lattice.runtime.checkpoints import load_checkpoint, make_pipeline
from hf_lattice.runtime.devices import choose_device
from hf_lattice.runtime.locating import ModelFiles


def open_backend(files: ModelFiles, device: str | int | None, threads: int | None) -> Backend:
    """PyTorch has one number of threads for the whole process, so `threads` sets that."""
    chosen = choose_device(device)
    torch.set_num_threads(threads or min(torch.get_num_threads(), default_threads()))  # PyTorch ignores CPU quotas.
    pipe = make_pipeline(*load_checkpoint(files.name), chosen)
    return Backend(pipe.tokenizer.text_encoder, pipe.run_batch, str(chosen), pipe.max_tokens)
