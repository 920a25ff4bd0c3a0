"""Sorting a stream by length and batching it by its number of tokens, without losing its order."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np

from .text_encoder import TextEncoder

Item = TypeVar("Item")
Result = TypeVar("Result")

RunBatch = Callable[[dict[str, np.ndarray]], Sequence[np.ndarray]]

_BATCHES_PER_BLOCK = 16
# PyTorch and ONNX Runtime have no class in common for this.
_OUT_OF_MEMORY = re.compile("out of memory|(can't|cannot|failed to) allocate|bad.alloc|not enough memory", re.I)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


@dataclass(frozen=True)
class Backend:
    """A model that is ready to run, in PyTorch or in ONNX Runtime.

    Args:
        run: From a batch's input arrays to the model's outputs. It must be safe to call from several threads.
        max_tokens: In a batch, padding included, unless one item alone is longer.
        workers: Counts the batches to run side by side. That can be slow, so it waits until there are several.
    """

    encoder: TextEncoder
    run: RunBatch
    max_tokens: int
    max_batch_size: int | None = None
    device: str = "cpu"
    workers: Callable[[], int] = lambda: 1

    def __post_init__(self) -> None:
        if self.max_batch_size is not None and self.max_batch_size < 1:
            raise ValueError(f"the batch size must be 1 or more, not {self.max_batch_size}")


class Batcher:
    """Runs the batches of one stream, and is then closed. So no thread outlives a call, or is lost in a fork."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._pool: ThreadPoolExecutor | None = None

    def map(
        self, run: Callable[[list[Item]], Sequence[Result]], items: Iterable[Item], length: Callable[[Item], int]
    ) -> Iterator[tuple[Item, Result]]:
        """Yields each item with its result, in order. Only a block or two of a few batches is ever in memory."""
        max_tokens, max_batch_size = self.backend.max_tokens, self.backend.max_batch_size

        def run_batch(batch: list[Item]) -> Sequence[Result]:
            try:
                return run(batch)
            except Exception as error:
                if not is_out_of_memory(error):
                    raise
                advice = "pass a smaller batch_size, or free some memory" if len(batch) > 1 else "free some memory"
                raise MemoryError(
                    f"out of memory on a batch of {len(batch)} x {length(batch[0])} tokens; {advice}"
                ) from error

        started: deque[Iterator[tuple[Item, Result]]] = deque()
        for block, lengths in blocks(items, length, max_tokens * _BATCHES_PER_BLOCK):
            order, batches, done = sorted(range(len(block)), key=lengths.__getitem__, reverse=True), [], 0
            while done < len(order):
                count = min(max(1, max_tokens // lengths[order[done]]), max_batch_size or max_tokens)
                batches.append([block[index] for index in order[done : done + count]])
                done += count
            if self._pool is None and len(batches) > 1 and (workers := self.backend.workers()) > 1:
                self._pool = ThreadPoolExecutor(workers)
            started.append(_in_order(block, order, (self._pool.map if self._pool else map)(run_batch, batches)))
            # The pool works on the next block while this thread deals with the last one's results.
            if self._pool is None or len(started) > 1:
                yield from started.popleft()
        yield from chain.from_iterable(started)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def blocks(items: Iterable[Item], length: Callable[[Item], int], size: int) -> Iterator[tuple[list[Item], list[int]]]:
    """Runs of items, with their lengths. Each but the last ends with the item that brings it to `size`."""
    block, lengths, total = [], [], 0
    for item in items:
        block.append(item)
        lengths.append(length(item))
        total += lengths[-1]
        if total >= size:
            yield block, lengths
            block, lengths, total = [], [], 0
    if block:
        yield block, lengths


def _in_order(
    block: list[Item], order: list[int], batches: Iterable[Sequence[Result]]
) -> Iterator[tuple[Item, Result]]:
    results = dict(zip(order, chain.from_iterable(batches), strict=True))
    for index, item in enumerate(block):
        yield item, results[index]
