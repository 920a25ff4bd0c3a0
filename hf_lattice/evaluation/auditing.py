"""Suspect labels: those that a model which never saw the text disagrees with, and those that the corpus contradicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hf_lattice.corpora.corpus import Corpus, Records
from hf_lattice.evaluation.error_analysis import Span, describe, located, spans_of
from hf_lattice.tasks.match_labels import is_directional
from hf_lattice.tasks.metrics import scorable

_MIN_RIVAL = 0.25
_MISS_WEIGHT = 0.3  # A model misses a rare entity far more often than a person invents one.
_MIN_GRADE_ERROR = 0.25  # As a share of the grades' range.


class Doubt(NamedTuple):
    """`label` and `suggestion` are a pair's labels or spans, with None for no entity. `reason` is the evidence."""

    record: int
    label: Any
    suggestion: Any
    score: float
    reason: str


def find_suspects(corpus: Corpus, predictions: Sequence[Any]) -> list[dict[str, Any]]:
    """One result for each suspect label, the likeliest first. `predictions` are those of `cross_validate`."""
    records, grouped = corpus.records, defaultdict[Hashable, list[Doubt]](list)
    for doubt in (_entity_doubts if corpus.task == "ner" else _pair_doubts)(records, predictions):
        grouped[doubt.record, doubt.label, doubt.suggestion[:2] if doubt.label is None else None].append(doubt)
    suspects = []
    for doubts in grouped.values():
        index, *labels, _, _ = max(doubts, key=lambda doubt: doubt.score)
        label, suggestion = (describe(records[index]["text"], own) if isinstance(own, tuple) else own for own in labels)
        score, reasons = 1 - math.prod(1 - own.score for own in doubts), sorted({own.reason for own in doubts})
        suspects.append(
            located(corpus, index) | {"label": label, "suggestion": suggestion, "score": score, "reasons": reasons}
        )
    return sorted(suspects, key=lambda suspect: -suspect["score"])


def _entity_doubts(records: Records, candidates: Sequence[Records]) -> Iterator[Doubt]:
    gold, copies = [spans_of(record["entities"]) for record in records], defaultdict(list)
    for index, record in enumerate(records):
        copies[record["text"]].append(index)
        scores = {(own["start"], own["end"], own["label"]): own["score"] for own in scorable(record, candidates[index])}
        yield from (Doubt(index, *own, "model") for own in _disagreements(gold[index], scores))
    for indices in copies.values():
        whole = [
            index for index in indices if not (records[index].get("unknown") or records[index].get("labelled_types"))
        ]
        counts = Counter(span for index in whole for span in gold[index])
        for index in whole if len(whole) > 1 else ():
            shares = {span: (count - (span in gold[index])) / (len(whole) - 1) for span, count in counts.items()}
            yield from (
                Doubt(index, a, b, score / 2, "same text") for a, b, score in _disagreements(gold[index], shares)
            )
    for uses in _mentions(records, gold).values():
        for (index, start, end), label, other, score in _outvoted(uses):
            own, suggested = (None if name is None else (start, end, name) for name in (label, other))
            yield Doubt(index, own, suggested, score, "same mention")


def _disagreements(gold: set[Span], scores: Mapping[Span, float]) -> Iterator[tuple[Span | None, Span | None, float]]:
    """Each label that has a likelier rival or no support, and each likely span that displaces no doubted label."""
    for span in sorted(gold):
        own, rivals = scores.get(span, 0), {key: scores[key] for key in _touching(span, scores) if key not in gold}
        rival = max(rivals, key=rivals.__getitem__, default=None)
        if rival and rivals[rival] > max(own, _MIN_RIVAL):
            yield span, rival, rivals[rival] * (1 - own)
        elif (nothing := 1 - own - sum(rivals.values())) > 0.9:
            yield span, None, _MISS_WEIGHT * nothing
    for span, score in scores.items():
        score *= math.prod(scores.get(other, 0) for other in _touching(span, gold))
        if span not in gold and score > 0.5:
            yield None, span, score


def _touching(span: Span, others: Iterable[Span]) -> list[Span]:
    return [other for other in others if other[0] < span[1] and span[0] < other[1]]


def _mentions(records: Records, gold: Sequence[set[Span]]) -> dict[str, dict[Any, str | None]]:
    """For each word that is an entity somewhere, its label at each place, or None where it stands outside any."""
    uses: dict[str, dict[Any, str | None]] = defaultdict(dict)
    for index, spans in enumerate(gold):
        for start, end, label in sorted(spans):
            uses[records[index]["text"][start:end]][index, start, end] = label
    labels = {word: next(iter(own.values())) for word, own in uses.items()}
    lengths = sorted({len(word) for word in uses} - {1}, reverse=True)
    for index, record in enumerate(records):
        text, taken = record["text"], set(gold[index])
        for start, end in ((at, at + length) for length in lengths for at in range(len(text) - length + 1)):
            if (label := labels.get(text[start:end])) and not _touching(span := (start, end, label), taken):
                taken.add(span)
                if scorable(record, [describe(text, span)]):
                    uses[text[start:end]][index, start, end] = None
    return uses


def _outvoted(labels: Mapping[Any, Any]) -> Iterator[tuple[Any, Any, Any, float]]:
    """Each place whose label is no commoner than another, with the two labels and the other's smoothed share."""
    counts = Counter(labels.values())
    for place, label in labels.items() if len(counts) > 1 else ():
        other, count = next(item for item in counts.most_common(2) if item[0] != label)
        if count >= counts[label]:
            yield place, label, other, count / (len(labels) + 2)


def _pair_doubts(records: Records, predictions: Sequence[Any]) -> Iterator[Doubt]:
    labels, copies = sorted({record["label"] for record in records}), defaultdict[Hashable, dict[int, Any]](dict)
    graded = isinstance(labels[0], float)
    key = tuple if not graded and is_directional(list(map(str, labels))) else frozenset
    for index, (record, predicted) in enumerate(zip(records, predictions, strict=True)):
        label = copies[key((record["text_a"].strip(), record["text_b"].strip()))][index] = record["label"]
        if graded:
            if (error := abs(predicted - label) / (labels[-1] - labels[0])) > _MIN_GRADE_ERROR:
                yield Doubt(index, label, round(predicted, 2), min(1, error), "model")
        elif (best := max(predicted, key=predicted.get)) != label:
            yield Doubt(index, label, best, predicted[best], "model")
    yield from (Doubt(*own, "same text") for same in copies.values() for own in _outvoted(same))
