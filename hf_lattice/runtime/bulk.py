"""Tagging, matching and ranking a stream of any size, in one process or several."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from hf_lattice.corpora.writers import output_format, write_records
from hf_lattice.io.output import open_output
from hf_lattice.io.reading import Record
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.predictor import Predictor
from hf_lattice.runtime.sharding import is_main_process, run_worker, sharded
from hf_lattice.runtime.tagger import Tagger

logger = logging.getLogger(__name__)

Model = TypeVar("Model", bound=Predictor)

# The characters that one process gets in a round: enough to fill the batches that are sorted together.
_CPU_SHARD, _GPU_SHARD = 2**16, 2**20


def tag_records(tagger: Tagger, records: Iterable[Record]) -> Iterator[Record]:
    """Adds `entities` to each `{"text"}`."""
    kept, read = tee(records)
    found = tagger.stream(record["text"] for record in read)
    return (record | {"entities": entities} for entities, record in zip(found, kept, strict=True))


def match_records(matcher: Matcher, records: Iterable[Record]) -> Iterator[Record]:
    """Adds the matcher's result to each `{"text_a", "text_b"}`. One that lacks a text keeps its place, with nulls."""

    def is_whole(pair: Record) -> bool:
        return bool(pair["text_a"].strip() and pair["text_b"].strip())

    kept, read = tee(records)
    results = matcher.stream(pair for pair in read if is_whole(pair))
    return (pair | (next(results) if is_whole(pair) else {"label": None, "score": None}) for pair in kept)


def score_candidates(matcher: Matcher, records: Iterable[Record], *, query: str) -> Iterator[Record]:
    """Adds to each `{"text"}` its similarity to the query."""
    kept, read = tee(records)
    scores = matcher.pair_similarities((query, record["text"]) for record in read)
    return (record | score for score, record in zip(scores, kept, strict=True))


def write_predictions(
    load: Callable[[], Model],
    predict: Callable[[Model, Iterable[Record]], Iterator[Record]],
    read: Callable[[], Iterable[Record]],
    *,
    arrange: Callable[[Iterable[Record]], Iterable[Record]] = iter,
    output: str | None = None,
    to: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes each record with its predictions. Under a launcher every process must call this.

    Args:
        load: Gives the model, in every process.
        predict: Adds its predictions to records.
        read: Gives the records, in the main process alone.
        arrange: Sorts or selects the results before they are written.
        to: The output's format. By default its name decides.
    """
    if not is_main_process():
        run_worker(partial(predict, load()))
        return
    to = output_format(output, to)
    with open_output(output, overwrite=overwrite) as file:
        records, model = read(), load()
        shard_size = _CPU_SHARD if model.device == "cpu" else _GPU_SHARD
        interval = {"mininterval": 0.5 if sys.stderr.isatty() else 30, "maxinterval": 60}  # Rarer in a log file.
        with (
            sharded(partial(predict, model), shard_size) as work,
            tqdm(work(records), "Predicting", unit=" inputs", delay=2, disable=file.isatty(), **interval) as results,
        ):
            count = write_records(arrange(results), file, to, path=output, model=Path(model.name).name)
    if output not in (None, "-"):
        logger.info("Results written to %s: %d", output, count)
