"""doccano's JSON Lines export. Its editor counts offsets in UTF-16 units."""

from collections.abc import Iterable, Sequence
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import SPAN_KEYS, first, folded, with_spans
from hf_lattice.corpora.readers.reading import Reading, Record, fold, peek


def _first_entity(fields: dict[str, Any]) -> dict[str, Any]:
    return folded((first(fields, ("entities", "annotations"), list) or [None])[0])


def _is_export(value: Any) -> bool:
    """By the keys that doccano adds. Other programs write its shape too, and count code points."""
    fields = folded(value)
    corrected = isinstance(fields.get("label"), list) and "score" in _first_entity(fields)
    own_keys = isinstance(value, dict) and not value.keys().isdisjoint({"Comments", "annotation_approver"})
    return own_keys or ("id" in fields and (corrected or {"startoffset", "id"} <= _first_entity(fields).keys()))


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    shaped = (_is_export(value) or "startoffset" in _first_entity(folded(value)) for _, value in sample)
    return any(shaped) and entity_objects.recognises(sample, reading)


def _with_spans(value: Any, line: int, reading: Reading) -> Any:
    """Whatever else was imported comes back beside the annotation, such as the `entities` that a model proposed."""
    fields = folded(value)
    keys = ["entities"] if "relations" in fields else ["label", "labels"]
    keys = [fold(name) for name in (reading.options.columns or ())[1:]] or [*keys, *SPAN_KEYS]
    lists = (fields[key] for key in keys if isinstance(fields.get(key), list))
    spans = next((items for items in lists if not any(isinstance(item, str) for item in items)), None)
    return with_spans(value, spans, line, reading, unit="utf-16")


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "doccano"
    sample, values = peek(values)
    if reading.options.format == "doccano" or any(_is_export(value) for _, value in sample):
        values = ((line, _with_spans(value, line, reading)) for line, value in values)
    return entity_objects.read(values, reading)
