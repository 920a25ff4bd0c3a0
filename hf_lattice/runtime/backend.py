"""What an engine gives `Tagger` and `Matcher`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from hf_lattice.models.infer_batching import MapBatches, RunBatch
from hf_lattice.models.text_encoder import TextEncoder

Result = TypeVar("Result")


@dataclass(frozen=True)
class Backend:
    """
    Args:
        run: From a batch's input arrays to the model's outputs. It must be safe to call from several threads.
        device: Such as "cpu" or "cuda:0".
        max_tokens: The size of a batch that suits it, padding included.
        workers: How many batches to run side by side.
    """

    encoder: TextEncoder
    run: RunBatch
    device: str
    max_tokens: int
    workers: int = 1

    def stream(self, predict: Callable[[MapBatches], Iterable[Result]]) -> Iterator[Result]:
        """`predict`'s results. Each stream has threads of its own, so none outlives a call or is lost in a fork."""
        if self.workers == 1:
            yield from predict(map)
            return
        pool = ThreadPoolExecutor(self.workers)

        def map_batches(run: Callable[[Any], Any], batches: Iterable[Any]) -> Iterable[Any]:
            several = isinstance(batches, Sequence) and len(batches) > 1
            return pool.map(run, batches) if several else map(run, batches)

        try:
            yield from predict(map_batches)
        finally:
            pool.shutdown(cancel_futures=True)
