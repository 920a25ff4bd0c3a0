"""JSON corpora that differ from plain spans only in where the spans are and what their offsets count.

Each format has a test, and a function that gives an object with its spans under `SPANS`, or None to leave it out.
"""

from collections.abc import Callable, Iterable
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import SPAN_KEYS, SPANS, first, folded, parse_span
from hf_lattice.io.reading import Reading, Record, fold, shown

_DISCARDED = ("reject", "ignore")


def reader(name: str, convert: Callable[[Any, int, Reading], Any]) -> Callable[[Any, Reading], list[Record]]:
    def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
        reading.format = name
        converted = ((line, convert(value, line, reading)) for line, value in values)
        return entity_objects.read((item for item in converted if item[1] is not None), reading)

    return read


def _with_spans(value: Any, spans: Any, line: int, reading: Reading, **conventions: Any) -> Any:
    if not isinstance(value, dict) or not isinstance(spans, list) or not all(isinstance(s, list | dict) for s in spans):
        return value
    return {**value, SPANS: [parse_span(span, line, reading)._replace(**conventions) for span in spans]}


def is_cluener(value: Any) -> bool:
    return first(folded(value), SPAN_KEYS, dict) is not None


def cluener(value: Any, line: int, reading: Reading) -> Any:
    """`{"text", "label": {label: {word: [[start, end]]}}}`, with inclusive ends."""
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


def is_gliner(value: Any) -> bool:
    return {"tokenizedtext", "ner"} <= folded(value).keys()


def gliner(value: Any, line: int, reading: Reading) -> Any:
    """`{"tokenized_text", "ner": [[first token, last token, label]]}`, also where a text stands beside them."""
    if "tokenizedtext" in (fields := folded(value)):
        value = {"tokens": fields["tokenizedtext"], "ner": fields.get("ner")}
    return _with_spans(value, fields.get("ner"), line, reading, inclusive=True)


def is_prodigy(value: Any) -> bool:
    return folded(value).get("answer") in ("accept", *_DISCARDED)


def prodigy(value: Any, line: int, reading: Reading) -> Any:
    """Texts and spans, each with the annotator's `answer`."""
    if (fields := folded(value)).get("answer") in _DISCARDED:
        reading.note("not_accepted", "records whose answer is reject or ignore, left out", line)
        return None
    if not isinstance(spans := fields.get("spans"), list):
        return value
    kept = [span for span in spans if folded(span).get("answer") not in _DISCARDED]
    if left_out := len(spans) - len(kept):
        reading.note("spans_not_accepted", "spans whose answer is reject or ignore, left out", line, left_out)
    return _with_spans(value, kept, line, reading, unit="code-point")


def is_doccano(value: Any) -> bool:
    """By the keys that doccano adds. Other programs write its shape too, and count code points."""
    fields = folded(value)
    entity = folded((first(fields, ("entities", "annotations"), list) or [None])[0])
    corrected = isinstance(fields.get("label"), list) and "score" in entity
    added_keys = isinstance(value, dict) and not value.keys().isdisjoint({"Comments", "annotation_approver"})
    return added_keys or ("id" in fields and (corrected or {"startoffset", "id"} <= entity.keys()))


def doccano(value: Any, line: int, reading: Reading) -> Any:
    """Offsets count UTF-16 units. What was imported comes back too, such as the `entities` that a model proposed."""
    fields = folded(value)
    keys = ["entities"] if "relations" in fields else ["label", "labels"]
    keys = [fold(name) for name in (reading.options.columns or ())[1:]] or [*keys, *SPAN_KEYS]
    lists = (fields[key] for key in keys if isinstance(fields.get(key), list))
    spans = next((items for items in lists if not any(isinstance(item, str) for item in items)), None)
    return _with_spans(value, spans, line, reading, unit="utf-16")
