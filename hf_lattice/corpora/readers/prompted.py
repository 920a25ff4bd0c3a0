"""A row for each text and label: UIE's `{"content", "prompt", "result_list"}`, and the MRC form of NER.

The MRC form is `{"context", "entity_label", "start_position", "end_position"}`, over tokens split by spaces and with
inclusive ends. The rows of one text need not be neighbours.
"""

from collections.abc import Iterable, Mapping, Sequence

from hf_lattice.corpora.readers.entity_objects import first, folded, parse_span
from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.io.reading import Reading, Record, shown

_UIE = {"content": str, "prompt": str, "resultlist": list}
_MRC = {"context": str, "entitylabel": str, "startposition": list, "endposition": list}


def _fits(fields: Record, kinds: Mapping[str, type]) -> bool:
    return all(isinstance(fields.get(key), kind) for key, kind in kinds.items())


def recognises(sample: Sequence[tuple[int, object]], reading: Reading) -> bool:
    return any(_fits(folded(sample[0][1]), kinds) for kinds in (_UIE, _MRC))


def _row(fields: Record, line: int, reading: Reading) -> tuple[str | tuple[str, ...], str, Iterable[object]]:
    """The text or its tokens, the label, and the spans."""
    if _fits(fields, _UIE):
        return fields["content"], fields["prompt"], fields["resultlist"]
    if _fits(fields, _MRC) and len(fields["startposition"]) == len(fields["endposition"]):
        listed = map(list, zip(fields["startposition"], fields["endposition"], strict=True))
        # Only span_position says which start goes with which end where entities nest.
        nested = [str(place).split(";") for place in first(fields, ["spanposition"], list) or ()]
        return tuple(fields["context"].split()), fields["entitylabel"], nested or listed
    raise reading.error(f"expected a text, a label and its spans, found {shown(fields)}", line)


def _is_entity(span: Span, mentions: set[str | None]) -> bool:
    """Not the answer to a prompt for a relation, 张三的出生地, or for a class, 情感倾向[正向,负向]."""
    prompt = str(span.label)
    subjects = {prompt[:index] for index, character in enumerate(prompt) if character == "的"}
    return not (subjects & mentions or (span.start < 0 and prompt.endswith("]")))


def read(values: Iterable[tuple[int, object]], reading: Reading) -> list[Record]:
    documents: dict[object, Document] = {}
    for line, value in values:
        text, label, spans = _row(folded(value), line, reading)
        if text not in documents:
            is_uie = isinstance(text, str)
            documents[text] = Document(line, str(text), []) if is_uie else Document.of_tokens(line, text, [], True)
        documents[text].spans += [parse_span(span, line, reading)._replace(label=label) for span in spans]
    for document in documents.values():
        spans, mentions = document.spans, {span.stated for span in document.spans}
        document.spans = [span for span in spans if _is_entity(span, mentions)]
        if count := len(spans) - len(document.spans):
            reading.note("other_prompts", "answers to prompts for a relation or class, left out", document.line, count)
    return span_records(list(documents.values()), reading)
