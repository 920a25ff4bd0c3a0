"""Suspect labels: those that a model which never saw the text disagrees with, and those that the corpus contradicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from hf_lattice.corpora.corpus import Corpus, Records
from hf_lattice.evaluation.error_analysis import Span, describe, located, spans_of
from hf_lattice.io.reading import Record
from hf_lattice.tasks.match_labels import is_directional
from hf_lattice.tasks.metrics import scorable
from hf_lattice.tasks.task import Label, Prediction

MIN_SCORE = 0.002
"""Spans that are less likely need not be given."""
_DROPPED, _MOVED, _RETYPED, _INVENTED = 0.05, 0.1, 0.015, 0.0005
_MIN_SUSPICION = 0.15
_VOTE_WEIGHT = 0.25  # A word may rightly have two labels.
_MIN_GRADE_ERROR = 0.25  # As a share of the grades' range.

Place = tuple[int, int, int]  # A record, and a start and an end in it.
Key = TypeVar("Key")
Vote = TypeVar("Vote")


class Doubt(NamedTuple):
    """`label` and `suggestion` are a pair's labels or spans, with None for no entity. `reason` is the evidence."""

    record: int
    label: Span | Label | None
    suggestion: Span | Label | None
    score: float
    reason: str


def find_suspects(corpus: Corpus, predictions: Sequence[Prediction]) -> list[Record]:
    """One result for each suspect label, the likeliest first. `predictions` are those of `cross_validate`."""
    grouped = defaultdict[Hashable, list[Doubt]](list)
    for doubt in (_entity_doubts if corpus.task == "ner" else _pair_doubts)(corpus.records, predictions):
        missed = doubt.suggestion[:2] if doubt.label is None and isinstance(doubt.suggestion, tuple) else None
        grouped[doubt.record, doubt.label, missed].append(doubt)
    suspects = []
    for doubts in grouped.values():
        best = max(doubts, key=lambda doubt: doubt.score)
        suspect = located(corpus, best.record)
        for key, value in (("label", best.label), ("suggestion", best.suggestion)):
            suspect[key] = describe(suspect["text"], value) if isinstance(value, tuple) else value
        score = 1 - math.prod(1 - doubt.score for doubt in doubts)
        suspects.append(suspect | {"score": score, "reasons": sorted({doubt.reason for doubt in doubts})})
    return sorted(suspects, key=lambda suspect: -suspect["score"])


def _entity_doubts(records: Records, candidates: Sequence[list[Record]]) -> Iterator[Doubt]:
    gold, copies = [spans_of(record["entities"]) for record in records], defaultdict(list)
    for index, record in enumerate(records):
        scores = {(hit["start"], hit["end"], hit["label"]): hit["score"] for hit in scorable(record, candidates[index])}
        for label, suggestion, score in _disagreements(gold[index], scores):
            if score >= _MIN_SUSPICION:
                yield Doubt(index, label, suggestion, score, "model")
        if not (record.get("unknown") or record.get("labelled_types")):
            copies[record["text"]].append(index)
    for same in (indices for indices in copies.values() if len(indices) > 1):
        counts = Counter(span for index in same for span in gold[index])
        for index in same:  # The other copies stand in for a model.
            shares = {span: (count - (span in gold[index])) / (len(same) - 1) for span, count in counts.items()}
            for label, suggestion, score in _disagreements(gold[index], shares):
                yield Doubt(index, label, suggestion, score / 2, "same text")
    for uses in _mentions(records, gold).values():
        for (index, start, end), *names, score in _outvoted(uses):
            label, suggestion = (None if name is None else (start, end, name) for name in names)
            yield Doubt(index, label, suggestion, _VOTE_WEIGHT * score, "same mention")


def _disagreements(gold: set[Span], scores: Mapping[Span, float]) -> Iterator[tuple[Span | None, Span | None, float]]:
    """Each label with a likelier rival, and each likely span with no label, with the probability that it is a slip."""

    def chance(label: Span | None, support: float, rival: Span | None, score: float) -> float:
        weight = _prior(label, rival) * score
        return weight / (weight + support + MIN_SCORE)

    for span in sorted(gold):
        support = scores.get(span, 0)
        rivals: dict[Span | None, float] = {key: scores[key] for key in _touching(span, scores) if key not in gold}
        rivals[None] = 1 - support - sum(rivals.values())
        if chances := {key: chance(span, support, key, score) for key, score in rivals.items() if score > support}:
            yield span, max(chances, key=chances.__getitem__), max(chances.values())
    for span, score in scores.items():
        score *= math.prod(scores.get(other, 0) for other in _touching(span, gold))  # It nests only with sound labels.
        if span not in gold and score > 0.5:
            yield None, span, chance(None, 1 - score, span, score)


def _prior(label: Span | None, right: Span | None) -> float:
    """The odds of this slip against the same mistake by a model, which often misses an entity or takes a longer one."""
    if label is None or right is None:
        return _DROPPED if label is None else _INVENTED
    distance = abs(label[0] - right[0]) + abs(label[1] - right[1])
    return max(_INVENTED, _MOVED**distance * (1 if label[2] == right[2] else _RETYPED))


def _touching(span: Span, others: Iterable[Span]) -> list[Span]:
    return [other for other in others if other[0] < span[1] and span[0] < other[1]]


def _mentions(records: Records, gold: Sequence[set[Span]]) -> dict[str, dict[Place, str | None]]:
    """For each word that is an entity somewhere, its label at each place, or None where it stands outside any."""
    uses: dict[str, dict[Place, str | None]] = defaultdict(dict)
    for index, spans in enumerate(gold):
        for start, end, label in sorted(spans):
            uses[records[index]["text"][start:end]][index, start, end] = label
    first = {word: next(iter(labels.values())) for word, labels in uses.items()}
    lengths = sorted({len(word) for word in uses} - {1}, reverse=True)
    for index, record in enumerate(records):
        text, taken = record["text"], set(gold[index])
        for start, end in ((at, at + length) for length in lengths for at in range(len(text) - length + 1)):
            if (name := first.get(text[start:end])) and not _touching(span := (start, end, name), taken):
                taken.add(span)
                if scorable(record, [describe(text, span)]):
                    uses[text[start:end]][index, start, end] = None
    return uses


def _outvoted(labels: Mapping[Key, Vote]) -> Iterator[tuple[Key, Vote, Vote, float]]:
    """Each place whose label is no commoner than another, with the two labels and the other's smoothed share."""
    counts = Counter(labels.values())
    for place, label in labels.items() if len(counts) > 1 else ():
        other, count = next(item for item in counts.most_common(2) if item[0] != label)
        if count >= counts[label]:
            yield place, label, other, count / (len(labels) + 2)


def _pair_doubts(records: Records, predictions: Sequence[Prediction]) -> Iterator[Doubt]:
    labels, copies = sorted({record["label"] for record in records}), defaultdict[Hashable, dict[int, Label]](dict)
    graded = isinstance(labels[0], float)
    key = tuple if not graded and is_directional(list(map(str, labels))) else frozenset
    for index, (record, predicted) in enumerate(zip(records, predictions, strict=True)):
        label = copies[key((record["text_a"].strip(), record["text_b"].strip()))][index] = record["label"]
        if graded:
            if (error := abs(predicted - label) / (labels[-1] - labels[0])) > _MIN_GRADE_ERROR:
                yield Doubt(index, label, round(predicted, 2), min(1, error), "model")
        elif (best := max(predicted, key=predicted.get)) != label:
            yield Doubt(index, label, best, predicted[best], "model")
    yield from (Doubt(*vote, "same text") for same in copies.values() for vote in _outvoted(same))
