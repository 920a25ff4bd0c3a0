"""Labels for open text: names by the vote of models, and dates, times, amounts and job titles by rule."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from reproduce.base_text import script_table
from reproduce.everyday.sentences import Record
from reproduce.starter_rules import Span, rule_labels

NAMES = ("PER", "ORG", "LOC")
LABELS = (*NAMES, "ADDRESS", "PRODUCT", "TITLE", "DATE", "TIME", "MONEY")

_SPACY_LABELS = {"PERSON": "PER", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC", "ORG": "ORG", "PRODUCT": "PRODUCT"}
_LIKE_AN_ADDRESS = re.compile(r"[路街巷弄道村段].{0,6}\d+[号號]|地址|胡同")
_DIVISION = re.compile(".{2,4}?[省市县縣](?![场場区區中立])(?=..)")
_LIKE_A_PRODUCT = re.compile("[A-Za-z]|系列|[型牌款]|苹果|三星|小米|华为|手机|[轿汽跑]车")


def spacy_spans(doc: Any) -> list[Span]:
    return [
        (own.start_char, own.end_char, _SPACY_LABELS[own.label_]) for own in doc.ents if own.label_ in _SPACY_LABELS
    ]


def scored_spans(entities: Iterable[Mapping[str, Any]]) -> dict[Span, float]:
    return {(own["start"], own["end"], own["label"]): own.get("score", 1.0) for own in entities}


def voted(text: str, first: Mapping[Span, float], others: Sequence[Iterable[Span]], sure: float) -> Record:
    """A name is kept if the first model is sure of it, or else if it has two votes. Any other proposal is unknown."""
    proposals = [span for spans in (first, *others) for span in spans]
    agreed = [span for span in proposals if proposals.count(span) > 1]
    kept = _without_overlaps([*(span for span, score in first.items() if score >= sure), *agreed], len(text))
    return _record(text, kept, proposals)


def completed(record: Record, *, has_products: bool = True) -> Record:
    """A record of names, with the rules' labels. ADDRESS and PRODUCT count as labelled where none seems to be."""
    text = record["text"]
    plain, names = text.translate(_simplified()), list(scored_spans(record["entities"]))
    ruled = list(rule_labels(plain, [(start, end) for start, end, label in names if label == "PER"]))
    kept = _without_overlaps([*names, *(span for span, sure in ruled if sure)], len(text))
    unsure = [(own["start"], own["end"], "") for own in record.get("unknown", ())] + [span for span, _ in ruled]
    unlabelled = {
        "ADDRESS": _LIKE_AN_ADDRESS.search(plain),
        "PRODUCT": has_products and _LIKE_A_PRODUCT.search(plain),
    }
    return _record(text, kept, unsure) | {"labelled_types": [label for label in LABELS if not unlabelled.get(label)]}


def with_places_apart(record: Record) -> Record:
    """UNER makes one place of 浙江省永嘉县. News corpora and the everyday sentences make two."""
    spans: list[Span] = []
    for start, end, label in scored_spans(record["entities"]):
        while label == "LOC" and (division := _DIVISION.match(record["text"], start, end)):
            spans.append((start, start := division.end(), label))
        spans.append((start, end, label))
    return record | {"entities": _record(record["text"], spans, ())["entities"]}


def without_addresses(records: Iterable[Record]) -> Iterator[Record]:
    """The models of three types call a whole address a place."""
    return (record for record in records if not _LIKE_AN_ADDRESS.search(record["text"]))


def names_alone(record: Record) -> Record:
    """For the models of three types, which are flat: the outermost of the people, organisations and places."""
    names = [span for span in scored_spans(record["entities"]) if span[2] in NAMES]
    return _record(record["text"], _without_overlaps(names, len(record["text"])), ())


@cache
def _simplified() -> dict[int, str]:
    return {ord(old): new for old, new in script_table().items()}


def _without_overlaps(spans: Iterable[Span], length: int) -> list[Span]:
    taken, kept = np.zeros(length, bool), []
    for start, end, label in spans:
        if not taken[start:end].any():
            taken[start:end] = True
            kept.append((start, end, label))
    return sorted(kept)


def _record(text: str, kept: Sequence[Span], unsure: Iterable[Span]) -> Record:
    unknown = np.zeros(len(text), bool)
    for start, end, _ in unsure:
        unknown[start:end] = True
    for start, end, _ in kept:
        unknown[start:end] = False
    edges = np.flatnonzero(np.diff(unknown, prepend=False, append=False)).reshape(-1, 2).tolist()
    return {
        "text": text,
        "entities": [{"start": start, "end": end, "label": label} for start, end, label in kept],
        "unknown": [{"start": start, "end": end} for start, end in edges],
    }
