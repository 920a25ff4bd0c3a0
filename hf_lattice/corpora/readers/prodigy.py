"""Prodigy's export: texts and spans, each with the annotator's `answer`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import folded, with_spans
from hf_lattice.corpora.readers.reading import Reading, Record

_DISCARDED = ("reject", "ignore")


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    answered = any(folded(value).get("answer") in ("accept", *_DISCARDED) for _, value in sample)
    return answered and entity_objects.recognises(sample, reading)


def _accepted(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[tuple[int, Any]]:
    for line, value in values:
        if (fields := folded(value)).get("answer") in _DISCARDED:
            reading.note("not_accepted", "records whose answer is reject or ignore, left out", line)
            continue
        if isinstance(spans := fields.get("spans", []), list):
            kept = [span for span in spans if folded(span).get("answer") not in _DISCARDED]
            if len(kept) < len(spans):
                message = "spans whose answer is reject or ignore, left out"
                reading.note("spans_not_accepted", message, line, len(spans) - len(kept))
            value = with_spans(value, kept, line, reading, unit="code-point")
        yield line, value


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "prodigy"
    return entity_objects.read(_accepted(values, reading), reading)
