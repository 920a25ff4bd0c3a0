"""What both pipelines share. They work on whole streams, so that they can sort and batch by themselves."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from transformers import Pipeline

from .infer_batching import Backend

Options = dict[str, Any]

_CPU_TOKENS, _GPU_TOKENS = 4096, 65_536
# A pretrained encoder keeps a CPU busy with far fewer tokens, and smaller batches hold less padding.
_CPU_ENCODER_TOKENS = 768

_MODE_LOCK = threading.RLock()


@contextmanager
def evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Inference mode. A model that is in training mode serves one thread at a time, and then goes back to it."""
    with torch.inference_mode():
        with _MODE_LOCK:
            if model.training:
                try:
                    model.eval()
                    yield
                finally:
                    model.train()
                return
        yield


class LatticePipeline(Pipeline):
    """Safe to share between threads."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(self, *args: Any, local_files_only: bool = False, **kwargs: Any) -> None:
        # `pipeline` has used `local_files_only` already, but hands it on.
        super().__init__(*args, **kwargs)
        self.model.config.check_tokenizer(self.tokenizer)

    def stream(self, inputs: Iterable[Any], batch_size: int | None = None, **options: Any) -> Iterator[Any]:
        """Yields the result for each input, in order, holding only a few batches at a time."""
        raise NotImplementedError

    def _is_single(self, inputs: object) -> bool:
        raise NotImplementedError

    def _options(self, **given: object) -> Options:
        """A call's options, checked, over those that the pipeline was made with."""
        return self._postprocess_params | self._sanitize_parameters(**given)[2]

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **options: Any
    ) -> Any:
        """One result for one input, a list for a collection, and an iterator for an iterator."""
        single = self._is_single(inputs)
        results = self.stream([inputs] if single else inputs, batch_size or self._batch_size, **options)
        return next(results) if single else list(results) if isinstance(inputs, Sized) else results

    def backend(self, batch_size: int | None = None) -> Backend:
        cpu_tokens = _CPU_TOKENS if self.model.config.encoder_config is None else _CPU_ENCODER_TOKENS
        max_tokens = cpu_tokens if self.device.type == "cpu" else _GPU_TOKENS
        run = self._run if isinstance(self.model, torch.nn.Module) else self.model.graph  # An ONNX export's.
        return Backend(self.tokenizer.text_encoder, run, max_tokens, batch_size, str(self.device))

    def preprocess(self, arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def postprocess(self, outputs: Iterable[torch.Tensor]) -> list[np.ndarray]:
        return [output.float().cpu().numpy() for output in outputs]

    def _run(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        with evaluating(self.model):
            return self.postprocess(self._forward(self.preprocess(arrays)))


def given_options(**options: object) -> Options:
    return {name: value for name, value in options.items() if value is not None}


def choice(name: str, value: object, choices: tuple[str, ...]) -> str | None:
    """An option that may come as a string in either case, or as a member of one of transformers' enums."""
    chosen = None if value is None else str(getattr(value, "value", value)).lower()
    if chosen not in (None, *choices):
        raise ValueError(f"{name} takes {', '.join(choices)}; it was given {chosen!r}")
    return chosen
