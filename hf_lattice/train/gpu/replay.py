"""A step's forward and backward pass as a CUDA graph: recorded once for each shape of batch, then replayed.

A step of these models is a thousand small kernels, and launching them one by one takes longer than running them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from transformers import PreTrainedModel, TrainerCallback

from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.train.adversary import forked_rng
from hf_lattice.train.arguments import LatticeTrainingArguments
from hf_lattice.train.gpu.fixed_shapes import Batch

Pass = Callable[[Batch], torch.Tensor]
"""Runs forward and backward, and gives the loss."""


def can_replay(config: LatticeConfig, args: LatticeTrainingArguments) -> bool:
    """On one GPU, for the plain step. Encoders other than BERT may wait for the device, which cannot be recorded."""
    known = config.encoder_config is None or config.encoder_config["model_type"] == "bert"
    alone = args.device.type == "cuda" and args.world_size == args.gradient_accumulation_steps == 1
    altered = (
        args.gradient_checkpointing
        or args.full_determinism
        or args.torch_empty_cache_steps
        or args.label_smoothing_factor
        or args.neftune_noise_alpha
    )
    return bool(args.cuda_graphs and known and alone and not altered)


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[torch.Tensor]
    loss: torch.Tensor


class Replay(TrainerCallback):
    """Takes the batches of `with_fixed_shapes`.

    The two passes of an adversarial step are recorded apart. The second reads the gradient where the first leaves it.
    """

    def on_train_begin(self, *args: object, model: PreTrainedModel, **kwargs: object) -> None:
        # Recordings hold addresses, so the gradients stay in the same tensors for a whole run.
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self.gradients = [torch.zeros_like(weight) for weight in self.weights]
        self.recordings: dict[object, _Recording] = {}
        self.pool, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def on_step_begin(self, *args: object, **kwargs: object) -> None:
        torch._foreach_zero_(self.gradients)
        self._attach(self.gradients)
        self.passes = 0

    def on_train_end(self, *args: object, **kwargs: object) -> None:
        self.recordings, self.gradients = {}, []

    def __call__(self, run: Pass, batch: Batch) -> torch.Tensor:
        if "layout" not in batch:
            return run(batch)
        self.passes += 1
        tensors = _tensors(batch)
        key = self.passes, *((tensor.shape, tensor.dtype) for tensor in tensors)
        if key not in self.recordings:
            self.recordings[key] = self._record(run, _cloned(batch))
        graph, inputs, loss = self.recordings[key]
        torch._foreach_copy_(inputs, tensors)
        graph.replay()
        return loss.clone()

    def _record(self, run: Pass, batch: Batch) -> _Recording:
        """A warm-up pass comes first, which changes neither the gradients nor the random state."""
        self._attach([None] * len(self.weights))
        self.stream.wait_stream(torch.cuda.current_stream())
        with forked_rng(self.weights[0].device), torch.cuda.stream(self.stream):
            run(batch)
        torch.cuda.synchronize()
        self._attach(self.gradients)
        graph = torch.cuda.CUDAGraph()
        try:
            # A loader's thread may pin memory meanwhile.
            with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
                loss = run(batch)
        except RuntimeError as error:
            raise RuntimeError(f"a step could not be recorded; train without --cuda-graphs ({error})") from error
        return _Recording(graph, _tensors(batch), loss)

    def _attach(self, gradients: Sequence[torch.Tensor | None]) -> None:
        for weight, gradient in zip(self.weights, gradients, strict=True):
            weight.grad = gradient


def _tensors(batch: Batch) -> list[torch.Tensor]:
    return [*(field for name, field in batch.items() if name != "layout"), *batch["layout"].values()]


def _cloned(batch: Batch) -> Batch:
    return {name: _cloned(field) if isinstance(field, dict) else field.clone() for name, field in batch.items()}
