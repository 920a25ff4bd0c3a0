"""Sorting a stream by length and batching it by its number of tokens, without losing its order."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

RunBatch = Callable[[dict[str, np.ndarray]], Sequence[np.ndarray]]
"""An engine: from a batch's input arrays to the model's outputs."""
MapBatches = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or an executor's, to run batches side by side."""

_BATCHES_PER_BLOCK = 16
# PyTorch and ONNX Runtime have no class in common for this.
_OUT_OF_MEMORY = re.compile("out of memory|(can't|cannot|failed to) allocate|bad.alloc|not enough memory", re.I)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def map_batched(
    run: Callable[[list[Item]], Sequence[Result]],
    items: Iterable[Item],
    length: Callable[[Item], int],
    max_tokens: int,
    max_batch_size: int | None = None,
    map_batches: MapBatches = map,
) -> Iterator[tuple[Item, Result]]:
    """Yields each item with its result, in order. Only a block or two of a few batches is ever in memory.

    A batch has at most `max_batch_size` items and, once padded, `max_tokens`, unless one item alone is longer.
    """
    if max_batch_size is not None and max_batch_size < 1:
        raise ValueError(f"batch_size must be 1 or more, not {max_batch_size}")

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

    def start(block: list[Item], lengths: list[int]) -> Iterator[tuple[Item, Result]]:
        order, batches, done = sorted(range(len(block)), key=lengths.__getitem__, reverse=True), [], 0
        while done < len(order):
            count = min(max(1, max_tokens // lengths[order[done]]), max_batch_size or max_tokens)
            batches.append([block[index] for index in order[done : done + count]])
            done += count
        return _in_order(block, order, map_batches(run_batch, batches))

    # An executor works on the next block while this thread deals with the last one's results.
    started: deque[Iterator[tuple[Item, Result]]] = deque()
    for block, lengths in blocks(items, length, max_tokens * _BATCHES_PER_BLOCK):
        started.append(start(block, lengths))
        if map_batches is map or len(started) > 1:
            yield from started.popleft()
    yield from chain.from_iterable(started)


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
