"""One stream of work shared among the processes of `torchrun` or `accelerate launch`.

The main process alone reads and writes, so the input may be a pipe and the machines need no common disk. It scatters
a round of items, gathers the results and puts them back in order. Only Python objects travel, so the backend is gloo
whatever device the models are on.
"""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from hf_lattice.io.reading import Record
from hf_lattice.models.infer_batching import blocks

logger = logging.getLogger(__name__)

Work = Callable[[Iterable[Record]], Iterable[Record]]
"""From records to one result for each, in order."""

# A pipe may be silent for long. A process that dies is noticed at once, by the launcher and by its closed socket.
_TIMEOUT = timedelta(days=7)


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main_process() -> bool:
    return world_size() == 1 or os.environ.get("RANK", "0") == "0"


@contextmanager
def sharded(work: Work, shard_size: int) -> Iterator[Work]:
    """In the main process: `work`, spread over all processes. The others must be in `run_worker`.

    A round gives each process records of about `shard_size` characters in all.
    """
    world = world_size()
    if world == 1:
        yield work
        return
    done: Counter[int] = Counter()

    def spread(items: Iterable[Record]) -> Iterator[Record]:
        for block, _ in blocks(items, _characters, shard_size * world):
            gathered: list[Any] = [None] * world
            _exchange(work, [block[rank::world] for rank in range(world)], gathered)
            for rank, results in enumerate(gathered):
                if isinstance(results, Exception):
                    raise results
                done[rank] += len(results)
            yield from (gathered[index % world][index // world] for index in range(len(block)))

    with _process_group():
        try:
            yield spread
        except (ValueError, OSError):  # These come between rounds, when the others are waiting for one.
            _exchange(work, [None] * world, None)
            raise
        _exchange(work, [None] * world, None)
    logger.info("Inputs done by each of %d processes: %s", world, ", ".join(str(done[rank]) for rank in range(world)))


def run_worker(work: Work) -> None:
    """In any other process: works on what the main one scatters, until that has no more."""
    with _process_group():
        while _exchange(work, None, None):
            pass


@contextmanager
def _process_group() -> Iterator[None]:
    from torch import distributed

    distributed.init_process_group("gloo", timeout=_TIMEOUT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def _exchange(work: Work, shards: list[Any] | None, gathered: list[Any] | None) -> bool:
    """One round, or False if the shard was None. A fault in the input is gathered too, to be reported once."""
    from torch import distributed

    received: list[Any] = [None]
    distributed.scatter_object_list(received, shards, src=0)
    if received[0] is None:
        return False
    try:
        results: list[Record] | ValueError = list(work(received[0]))
    except (ValueError, OSError) as error:
        results = ValueError(str(error))
    distributed.gather_object(results, gathered, dst=0)
    return True


def _characters(record: Record) -> int:
    return sum(len(value) + 2 for value in record.values() if isinstance(value, str))
