"""Scores, as fractions. Entities are scored by seqeval, through a local `evaluate` module that needs no network."""

import logging
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from scipy.stats import rankdata
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import Entity, flatten
from hf_lattice.tasks.task import Report

logger = logging.getLogger(__name__)

Scores = dict[str, float]
_MENTIONS = {"named": ".NAM", "nominal": ".NOM"}


class EntityMetric(evaluate.Metric):
    """Precision, recall and F1 of BIO tag sequences. It is strict: an I- with no B- opens nothing."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True, experiment_id=f"hf-lattice-{os.getpid()}")

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        features = datasets.Features({"predictions": tags, "references": tags})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def _compute(self, predictions: Iterable[list[str]], references: Iterable[list[str]]) -> dict[str, Scores]:
        """By type, and under "micro avg" for all."""
        rows = classification_report(
            list(references), list(predictions), output_dict=True, zero_division=0, mode="strict", scheme=IOB2
        )
        keys = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
        return {
            name: {**{ours: float(row[theirs]) for ours, theirs in keys.items()}, "support": int(row["support"])}
            for name, row in rows.items()
        }


def score_spans(gold: Sequence[Records], predictions: Sequence[Records], only: Container[str] | None = None) -> Scores:
    """Strict scores by counting exact spans, which may overlap: of all labels, or of `only` some."""
    spans = (
        {(span["label"], row, span["start"], span["end"]) for row, entities in enumerate(side) for span in entities}
        for side in (gold, predictions)
    )
    wanted, found = ({span for span in side if only is None or span[0] in only} for side in spans)
    right = len(wanted & found)
    precision, recall = right / max(1, len(found)), right / max(1, len(wanted))
    f1 = 2 * right / max(1, len(found) + len(wanted))
    return {"precision": precision, "recall": recall, "f1": f1, "support": len(wanted)}


def scorable(record: Mapping[str, Any], predicted: Iterable[Entity]) -> list[Entity]:
    """The predictions that a partly labelled record can score: of its labelled types, outside unknown stretches."""
    unknown, types = record.get("unknown") or (), record.get("labelled_types")
    return [
        entity
        for entity in predicted
        if (types is None or entity["label"] in types)
        and not any(span["start"] <= entity["start"] and entity["end"] <= span["end"] for span in unknown)
    ]


def score_entities(records: Records, predictions: Sequence[list[Entity]], *, nested: bool = False) -> Report:
    """Strict scores, overall and by type. Unless `nested`, gold entities that overlap a longer one are `left_out`."""
    flat = [(record["entities"], []) if nested else flatten(record["entities"]) for record in records]
    gold = [kept for kept, _ in flat]
    found = [scorable(record, predicted) for record, predicted in zip(records, predictions, strict=True)]
    # seqeval splits a tag at hyphens and mixes its own row names with ours, so it is shown plain aliases.
    names = sorted({entity["label"] for entities in (*gold, *found) for entity in entities})
    alias = {name: f"T{index}" for index, name in enumerate(names)}

    def tagged(sentences: Sequence[Records]) -> list[list[str]]:
        rows = [["O"] * (len(record["text"]) + 1) for record in records]
        for row, entities in zip(rows, sentences, strict=True):
            for entity in entities:
                name, inside = alias[entity["label"]], entity["end"] - entity["start"] - 1
                row[entity["start"] : entity["end"]] = [f"B-{name}", *[f"I-{name}"] * inside]
        return rows

    if nested or not names:  # Tags cannot hold the first, and seqeval needs an entity.
        overall, by_type = score_spans(gold, found), {name: score_spans(gold, found, [name]) for name in names}
    else:
        rows = EntityMetric().compute(predictions=tagged(found), references=tagged(gold))
        overall, by_type = rows["micro avg"], {name: rows[alias[name]] for name in names}
    scores: Report = {**overall, "mode": "strict", "by_type": by_type}
    mentions = {mention: [name for name in names if name.endswith(suffix)] for mention, suffix in _MENTIONS.items()}
    if names and sum(map(len, mentions.values())) == len(names):
        scores["by_mention"] = {mention: score_spans(gold, found, labels) for mention, labels in mentions.items()}
    if not any(found):
        logger.warning("The model found no entity at all, so its F1 is 0")
    return {**scores, "left_out": sum(len(dropped) for _, dropped in flat)}


def score_classes(gold: Sequence[int], predicted: Sequence[int], *, binary: bool) -> Scores:
    """Accuracy, and the F1 of the matches or else the mean F1 of the classes."""
    average = "binary" if binary else "macro"
    precision, recall, f1, _ = precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)
    scores = {"accuracy": accuracy_score(gold, predicted), "f1": f1, "precision": precision, "recall": recall}
    return {**{name: float(value) for name, value in scores.items()}, "support": len(gold)}


def correlation(sides: np.ndarray, *, ranked: bool) -> float:
    """Spearman's or else Pearson's, of `[2, records]`. It is 0 where either side is constant."""
    return float(np.corrcoef(rankdata(sides, axis=1) if ranked else sides)[0, 1]) if np.ptp(sides, 1).all() else 0.0


def score_grades(gold: Sequence[float], predicted: Sequence[float]) -> Scores:
    sides = np.array([gold, predicted], dtype=float)
    correlations = {"spearman": correlation(sides, ranked=True), "pearson": correlation(sides, ranked=False)}
    return correlations | {"mse": float(np.square(sides[0] - sides[1]).mean()), "support": len(gold)}


def best_threshold(gold: Sequence[int], scores: Sequence[float]) -> float:
    """The threshold with the best accuracy, midway between two scores; of several, the one nearest a half."""
    values, index = np.unique(scores, return_inverse=True)
    # Raising the threshold past a score gains the non-matches that have it and loses the matches.
    gains = np.concatenate([[0], np.bincount(index, 1 - 2 * np.asarray(gold)).cumsum()])
    edges = np.concatenate([[0], values, [1]])
    best = ((edges[:-1] + edges[1:]) / 2)[gains == gains.max()]
    return float(best[np.abs(best - 0.5).argmin()])
