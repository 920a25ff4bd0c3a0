"""A row for each text and label: UIE's `{"content", "prompt", "result_list"}`, and the MRC form of NER.

The MRC form is `{"context", "entity_label", "start_position", "end_position"}`, over tokens split by spaces and with
inclusive ends. The rows of one text need not be neighbours.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import SPANS, first, folded, parse_span
from hf_lattice.corpora.readers.offsets import Span
from hf_lattice.io.reading import Reading, Record, shown

_UIE = {"content": str, "prompt": str, "resultlist": list}
_MRC = {"context": str, "entitylabel": str, "startposition": list, "endposition": list}


def _fits(fields: dict[str, Any], kinds: dict[str, Any]) -> bool:
    return all(isinstance(fields.get(key), kind) for key, kind in kinds.items())


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    return any(_fits(folded(sample[0][1]), kinds) for kinds in (_UIE, _MRC))


def _row(value: Any, line: int, reading: Reading) -> tuple[str | tuple[str, ...], list[Span]]:
    """The text or its tokens, and the spans."""
    if _fits(fields := folded(value), _UIE):
        spans = [parse_span(span, line, reading) for span in fields["resultlist"]]
        return fields["content"], [span._replace(label=fields["prompt"]) for span in spans]
    if _fits(fields, _MRC) and len(fields["startposition"]) == len(fields["endposition"]):
        listed = zip(fields["startposition"], fields["endposition"], strict=True)
        # Only span_position says which start goes with which end where entities nest.
        places = [str(place).split(";") for place in first(fields, ["spanposition"], list) or ()] or map(list, listed)
        spans = [parse_span(place, line, reading) for place in places]
        return tuple(fields["context"].split()), [
            s._replace(label=fields["entitylabel"], inclusive=True) for s in spans
        ]
    raise reading.error(f"expected a text, a label and its spans, found {shown(value)}", line)


def _is_entity(span: Span, mentions: set[str | None]) -> bool:
    """Not the answer to a prompt for a relation, 张三的出生地, or for a class, 情感倾向[正向,负向]."""
    subjects = {span.label[:index] for index, character in enumerate(span.label) if character == "的"}
    return not (subjects & mentions or (span.start < 0 and span.label.endswith("]")))


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "prompted"
    texts: dict[str | tuple[str, ...], tuple[int, list[Span]]] = {}
    for line, value in values:
        text, spans = _row(value, line, reading)
        texts.setdefault(text, (line, []))[1].extend(spans)
    objects = []
    for text, (line, spans) in texts.items():
        mentions = {span.stated for span in spans}
        entities = [span for span in spans if _is_entity(span, mentions)]
        if len(entities) < len(spans):
            message = "answers to prompts for a relation or a class, left out"
            reading.note("other_prompts", message, line, len(spans) - len(entities))
        objects.append((line, {"text": text if isinstance(text, str) else list(text), SPANS: entities}))
    return entity_objects.read(objects, reading)
