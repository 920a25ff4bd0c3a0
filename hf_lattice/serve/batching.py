"""Dynamic batching: requests that arrive while the model is busy run together in its next call."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

from starlette.exceptions import HTTPException

Predict = Callable[..., Sequence[object]]

# In characters. Longer requests have a queue and a thread of their own, so that no short one waits for them.
LONG_REQUEST = 2000
_MAX_BATCH = 4 * LONG_REQUEST
# A request runs in parts of about this size, so that it takes turns with others and ends when its client has gone.
PART = 16 * LONG_REQUEST


@dataclass(eq=False)
class _Request:
    predict: Predict
    options: dict[str, object]
    items: Sequence[object]
    size: int
    results: "asyncio.Future[Sequence[object]]"


class Batcher:
    """No request waits for others to arrive, so a lone one is answered at once. Short ones share `threads` calls."""

    def __init__(self, max_queue: int, threads: int = 1) -> None:
        self._max_queue, self._threads = max_queue, (threads, 1)
        self._queues: tuple[deque[_Request], deque[_Request]] = (deque(), deque())
        self._workers: tuple[list[asyncio.Task[None]], list[asyncio.Task[None]]] = ([], [])

    def waiting(self) -> int:
        return sum(map(len, self._queues))

    async def run(
        self, predict: Predict, items: Sequence[object], sizes: Sequence[int], **options: object
    ) -> list[Any]:
        """`predict(items, **options)`, which gives a result for each item. `sizes` are their costs in characters.

        If this is cancelled, the work that has not begun is dropped.
        """
        is_long = sum(sizes) > LONG_REQUEST
        queue, workers = self._queues[is_long], self._workers[is_long]
        if len(queue) >= self._max_queue:
            raise HTTPException(429, f"the queue is full, at its limit of {self._max_queue} requests; try again")
        results: list[Any] = []
        for _, part in groupby(zip(items, sizes, accumulate(sizes), strict=True), lambda row: row[2] // PART):
            texts, costs, _ = zip(*part, strict=True)
            request = _Request(predict, options, texts, sum(costs), asyncio.get_running_loop().create_future())
            queue.append(request)
            workers[:] = [worker for worker in workers if not worker.done()]
            if len(workers) < self._threads[is_long]:
                workers.append(asyncio.create_task(_work(queue)))
            try:
                results += await request.results
            except asyncio.CancelledError:
                with suppress(ValueError):
                    queue.remove(request)
                raise
        return results


async def _work(queue: deque[_Request]) -> None:
    while queue:
        batch = [queue.popleft()]
        first, size = batch[0], batch[0].size
        while queue and (queue[0].predict, queue[0].options) == (first.predict, first.options):
            if (size := size + queue[0].size) > _MAX_BATCH:
                break
            batch.append(queue.popleft())
        await _answer(batch)


async def _answer(batch: list[_Request]) -> None:
    items = [item for request in batch for item in request.items]
    try:
        results = iter(await asyncio.to_thread(batch[0].predict, items, **batch[0].options))
    except Exception as error:
        if len(batch) > 1:  # One request's fault must neither fail the others nor show them its text.
            for request in batch:
                if not request.results.done():
                    await _answer([request])
        elif not batch[0].results.done():
            batch[0].results.set_exception(error)
        return
    for request in batch:
        answers = [next(results) for _ in request.items]
        if not request.results.done():
            request.results.set_result(answers)
