"""What an engine gives `Tagger` and `Matcher`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from hf_lattice.models.infer_batching import MapBatches, RunBatch
from hf_lattice.models.text_encoder import TextEncoder

Result = TypeVar("Result")


def requested_threads() -> int | None:
    """OMP_NUM_THREADS, which PyTorch follows too."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    return int(requested) or None if requested.isdecimal() else None


def default_threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use, within its container's CPU quota."""
    if requested := requested_threads():
        return requested
    from joblib import cpu_count  # Here, since a run of one batch would spend a quarter of its time on this import.

    return cpu_count()


@dataclass(frozen=True)
class Backend:
    """
    Args:
        run: From a batch's input arrays to the model's outputs. It must be safe to call from several threads.
        device: Such as "cpu" or "cuda:0".
        max_tokens: The size of a batch that suits it, padding included.
        workers: How many batches to run side by side, or None for `default_threads()`.
    """

    encoder: TextEncoder
    run: RunBatch
    device: str
    max_tokens: int
    workers: int | None = 1

    def stream(self, predict: Callable[[MapBatches], Iterable[Result]]) -> Iterator[Result]:
        """`predict`'s results. Each stream has threads of its own, so none outlives a call or is lost in a fork."""
        pool: ThreadPoolExecutor | None = None

        def map_batches(run: Callable[[Any], Any], batches: Iterable[Any]) -> Iterable[Any]:
            nonlocal pool
            if not isinstance(batches, Sequence) or len(batches) < 2:
                return map(run, batches)
            pool = pool or ThreadPoolExecutor(self.workers or default_threads())
            return pool.map(run, batches)

        try:
            yield from predict(map if self.workers == 1 else map_batches)
        finally:
            if pool is not None:
                pool.shutdown(cancel_futures=True)
