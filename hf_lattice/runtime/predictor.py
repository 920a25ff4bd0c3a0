"""What `Tagger` and `Matcher` share: finding a model, choosing its backend, adding words and pickling."""

import copy
import os
import threading
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from hf_lattice.io.errors import InputError
from hf_lattice.models.infer_batching import Backend
from hf_lattice.models.text_encoder import TextEncoder, Words
from hf_lattice.runtime.locating import ModelFiles, ModelName, locate
from hf_lattice.runtime.onnx_backend import is_cpu, onnx_backend

_REOPENING = threading.Lock()


def open_backend(files: ModelFiles, device: str | int | None, threads: int | None) -> Backend:
    """ONNX Runtime for an export, and for the starter unless another device than the CPU is named. Else PyTorch."""
    if files.is_export or (files.is_compact and is_cpu(device)):
        return onnx_backend(files, device, threads)
    if not (find_spec("torch") and find_spec("transformers")):
        cause = f"{files.name} is a PyTorch checkpoint, not an ONNX export, and running it needs torch"
        raise ImportError(f"{cause}: in the project's folder, pip install .")
    from hf_lattice.runtime.loading import torch_backend

    return torch_backend(files, device, threads)


@lru_cache(maxsize=4)
def _reopen(name: str, fingerprint: str, device: str | int | None, threads: int | None) -> Backend:
    """Dask and Spark unpickle a model for each task, and a process opens it only for the first."""
    files = ModelFiles(name)
    if files.fingerprint() != fingerprint:
        raise InputError("holds other weights than those of the pickled model; copy the same folder here", files.name)
    return open_backend(files, device, threads)


class Predictor:
    """A model that is ready to run. Safe to share between threads.

    A pickle holds the model's name, the settings and the added words, and no weights. So the model must be bundled, on
    the Hub or at the same path wherever the pickle is used. It is opened there at the first call.

    Attributes:
        name: Its folder or Hub id.
        config: The contents of its config.json.
    """

    def __init__(
        self,
        model: ModelName | None,
        task: str,
        words: Words | os.PathLike[str] | None,
        device: str | int | None,
        threads: int | None,
        batch_size: int | None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, not {threads}")
        files = ModelFiles(model, task, trained=True)
        self._opened: Backend | None = replace(open_backend(files, device, threads), max_batch_size=batch_size)
        self._pickled_words: dict[str, str | None] = {}
        self._source = files.portable_name, files.fingerprint(), device, threads
        self.name, self.config, self._batch_size = files.name, files.config, batch_size
        if isinstance(words, str | os.PathLike):
            from hf_lattice.runtime.word_files import read_words  # Here, to keep the start quick.

            words = read_words(words)
        if words is not None:
            self.add_words(words)

    @property
    def _backend(self) -> Backend:
        if self._opened is None:
            with _REOPENING:
                if self._opened is None:
                    shared = _reopen(*self._source)
                    encoder = copy.copy(shared.encoder)  # Each unpickled model has its own words.
                    encoder.add_words(self._pickled_words)
                    self._opened = replace(shared, encoder=encoder, max_batch_size=self._batch_size)
        return self._opened

    @property
    def encoder(self) -> TextEncoder:
        """Its lexicon and added words."""
        return self._backend.encoder

    @property
    def device(self) -> str:
        """Such as "cpu" or "cuda:0"."""
        return self._backend.device

    @property
    def workers(self) -> int:
        """How many batches it pays to run side by side."""
        return self._backend.workers()

    def __getstate__(self) -> dict[str, object]:
        words = self._pickled_words if self._opened is None else self._opened.encoder.added_words
        return vars(self) | {"name": None, "_opened": None, "_pickled_words": words}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, name=locate(state["_source"][0]))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, device={self.device!r})"

    def add_words(self, words: Words, label: str | None = None) -> int:
        """Adds words to the lattice, with or without entity labels. See `TextEncoder.add_words`."""
        return self.encoder.add_words(words, label)
