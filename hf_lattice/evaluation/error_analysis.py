"""What became of each labelled entity, and which predictions were wrong."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.io.reading import Record
from hf_lattice.tasks.task import TEXT_KEYS

Entity = Mapping[str, Any]
Span = tuple[int, int, str]

_KINDS = ("right", "type", "boundary", "both")


class Outcome(NamedTuple):
    """`kind` is right, type, boundary or both; or else missed, with nothing found, or spurious, with no gold."""

    kind: str
    record: int
    gold: Entity | None
    found: Entity | None


def spans_of(entities: Iterable[Entity]) -> set[Span]:
    return {(entity["start"], entity["end"], entity["label"]) for entity in entities}


def describe(text: str, span: Span) -> Record:
    start, end, label = span
    return {"start": start, "end": end, "label": label, "word": text[start:end]}


def located(corpus: Corpus, index: int) -> Record:
    """A record's `file` and `line`, and its text or texts."""
    (file, line), record = corpus.places[index], corpus.records[index]
    return {"file": file, "line": line, **{key: record[key] for key in TEXT_KEYS if key in record}}


def gold_outcomes(record: int, gold: Sequence[Entity], found: Sequence[Entity]) -> Iterator[Outcome]:
    """One for each gold entity, compared with the prediction that overlaps it most."""
    for entity in gold:
        nearest = _nearest(entity, found)
        yield Outcome("missed" if nearest is None else _kind(entity, nearest), record, entity, nearest)


def found_outcomes(record: int, gold: Sequence[Entity], found: Sequence[Entity]) -> Iterator[Outcome]:
    """One for each prediction, compared with the gold entity that overlaps it most."""
    for entity in found:
        nearest = _nearest(entity, gold)
        yield Outcome("spurious" if nearest is None else _kind(nearest, entity), record, nearest, entity)


def _nearest(entity: Entity, others: Sequence[Entity]) -> Entity | None:
    """Of two that overlap it equally, the one with its span, and then the one with its label."""

    def overlap(other: Entity) -> int:
        return min(entity["end"], other["end"]) - max(entity["start"], other["start"])

    touching = (other for other in others if overlap(other) > 0)
    return max(touching, key=lambda other: (overlap(other), -_KINDS.index(_kind(entity, other))), default=None)


def _kind(gold: Entity, found: Entity) -> str:
    same_label = gold["label"] == found["label"]
    if (gold["start"], gold["end"]) == (found["start"], found["end"]):
        return "right" if same_label else "type"
    return "boundary" if same_label else "both"
