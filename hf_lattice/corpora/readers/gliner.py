"""GLiNER's training data: `{"tokenized_text", "ner": [[first token, last token, label]]}`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import folded, with_spans
from hf_lattice.corpora.readers.reading import Reading, Record


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    return {"tokenizedtext", "ner"} <= folded(sample[0][1]).keys()


def _objects(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[tuple[int, Any]]:
    for line, value in values:
        if "tokenizedtext" in (fields := folded(value)):  # Offsets count tokens even where a text stands beside them.
            value = {"tokens": fields["tokenizedtext"], "ner": fields.get("ner")}
        yield line, with_spans(value, fields.get("ner"), line, reading, inclusive=True)


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "gliner"
    return entity_objects.read(_objects(values, reading), reading)
