"""A running average of the weights, which is scored and kept in place of the last ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import TrainerCallback, TrainerState

_FILE = "average.safetensors"
_RECENCY = 6  # Step t moves the average 6/t of the way, so that it weighs about the last sixth of the run so far.


class WeightAverage(TrainerCallback):
    """With no weights, it does nothing."""

    def __init__(self, weights: dict[str, torch.Tensor]) -> None:
        self.weights = {name: weight for name, weight in weights.items() if weight.requires_grad}
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}

    def on_step_end(self, args: object, state: TrainerState, control: object, **kwargs: object) -> None:
        if self.weights:
            with torch.no_grad():
                share = min(1.0, _RECENCY / state.global_step)
                torch._foreach_lerp_(list(self.average.values()), list(self.weights.values()), share)

    def swap(self) -> None:
        """Puts the average into the model, and holds the model's own weights meanwhile."""
        for name, weight in self.weights.items():
            current = weight.detach().clone()
            weight.detach().copy_(self.average[name])
            self.average[name] = current

    @contextmanager
    def applied(self) -> Iterator[None]:
        self.swap()
        try:
            yield
        finally:
            self.swap()

    def save(self, checkpoint: Path) -> None:
        if self.weights:
            save_file(self.average, checkpoint / _FILE)

    def load(self, checkpoint: Path) -> None:
        if self.weights:
            for name, saved in load_file(checkpoint / _FILE).items():
                self.average[name].copy_(saved)
