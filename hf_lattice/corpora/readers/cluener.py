"""CLUENER: `{"text", "label": {label: {word: [[start, end]]}}}`, with inclusive ends."""

from collections.abc import Iterable, Sequence
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import SPAN_KEYS, SPANS, first, folded, parse_span
from hf_lattice.corpora.readers.reading import Reading, Record, shown


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    nested = any(first(folded(value), SPAN_KEYS, dict) is not None for _, value in sample)
    return nested and entity_objects.recognises(sample, reading)


def _with_spans(value: Any, line: int, reading: Reading) -> Any:
    if (labels := first(folded(value), SPAN_KEYS, dict)) is None:
        return value
    spans = []
    for label, words in labels.items():
        if not isinstance(words, dict | None) or not all(isinstance(s, list | None) for s in (words or {}).values()):
            raise reading.error(f"expected {{label: {{word: [[start, end]]}}}}, found {shown(words)}", line)
        for word, places in (words or {}).items():
            for place in places or ():
                spans.append(parse_span(place, line, reading)._replace(label=label, stated=word, inclusive=True))
    return {**value, SPANS: spans}


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "cluener"
    return entity_objects.read(((line, _with_spans(value, line, reading)) for line, value in values), reading)
