"""Scores, as fractions. Entities are scored by seqeval, through a local `evaluate` module that needs no network."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten

logger = logging.getLogger(__name__)

Entities = Records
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


def _from_counts(right: int, predicted: int, gold: int) -> Scores:
    f1 = 2 * right / max(1, predicted + gold)
    return {"precision": right / max(1, predicted), "recall": right / max(1, gold), "f1": f1, "support": gold}


def score_spans(gold: Sequence[Entities], predictions: Sequence[Entities]) -> dict[str, Any]:
    """Strict scores by counting exact spans, which may overlap."""
    wanted, found = (
        {(span["label"], row, span["start"], span["end"]) for row, entities in enumerate(side) for span in entities}
        for side in (gold, predictions)
    )
    counts = [Counter(span[0] for span in spans) for spans in (wanted & found, found, wanted)]
    by_type = {name: _from_counts(*(count[name] for count in counts)) for name in sorted(counts[1] | counts[2])}
    return {**_from_counts(*(count.total() for count in counts)), "mode": "strict", "by_type": by_type}


def scorable(record: Mapping[str, Any], predicted: Iterable[Any]) -> list[Any]:
    """The predictions that a partly labelled record can score: of its labelled types, outside unknown stretches."""
    unknown, types = record.get("unknown") or (), record.get("labelled_types")
    return [
        entity
        for entity in predicted
        if (types is None or entity["label"] in types)
        and not any(span["start"] <= entity["start"] and entity["end"] <= span["end"] for span in unknown)
    ]


def score_entities(records: Records, predictions: Sequence[Entities], *, nested: bool = False) -> dict[str, Any]:
    """Strict scores, overall and by type. Unless `nested`, gold entities that overlap a longer one are `left_out`."""
    flat = [(record["entities"], []) if nested else flatten(record["entities"]) for record in records]
    gold = [kept for kept, _ in flat]
    found = [scorable(record, predicted) for record, predicted in zip(records, predictions, strict=True)]
    counts = Counter(entity["label"] for entities in found for entity in entities)
    # seqeval splits a tag at hyphens and mixes its own row names with ours, so it is shown plain aliases.
    names = sorted({entity["label"] for entities in gold for entity in entities} | set(counts))
    alias = {name: f"T{index}" for index, name in enumerate(names)}

    def tagged(sentences: Sequence[Entities]) -> list[list[str]]:
        rows = [["O"] * (len(record["text"]) + 1) for record in records]
        for row, entities in zip(rows, sentences, strict=True):
            for entity in entities:
                name, inside = alias[entity["label"]], entity["end"] - entity["start"] - 1
                row[entity["start"] : entity["end"]] = [f"B-{name}", *[f"I-{name}"] * inside]
        return rows

    if nested or not names:  # Tags cannot hold the first, and seqeval needs an entity.
        scores = score_spans(gold, found)
    else:
        rows = EntityMetric().compute(predictions=tagged(found), references=tagged(gold))
        scores = {**rows["micro avg"], "mode": "strict", "by_type": {name: rows[alias[name]] for name in names}}
    if names and all(name.endswith(tuple(_MENTIONS.values())) for name in names):
        scores["by_mention"] = {}
        for mention, suffix in _MENTIONS.items():
            rows = {name: row for name, row in scores["by_type"].items() if name.endswith(suffix)}
            right = sum(round(row["recall"] * row["support"]) for row in rows.values())
            support = sum(row["support"] for row in rows.values())
            scores["by_mention"][mention] = _from_counts(right, sum(counts[name] for name in rows), support)
    if not counts:
        logger.warning("The model found no entity at all, so its F1 is 0")
    return {**scores, "left_out": sum(len(dropped) for _, dropped in flat)}


def score_classes(gold: Sequence[int], predicted: Sequence[int], *, binary: bool) -> Scores:
    """Accuracy, and the F1 of the matches or else the mean F1 of the classes."""
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    average = "binary" if binary else "macro"
    precision, recall, f1, _ = precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)
    scores = {"accuracy": accuracy_score(gold, predicted), "f1": f1, "precision": precision, "recall": recall}
    return {**{name: float(value) for name, value in scores.items()}, "support": len(gold)}


def score_grades(gold: Sequence[float], predicted: Sequence[float]) -> Scores:
    """Correlations, which are 0 where either side is constant, and the mean squared error."""
    from scipy.stats import pearsonr, spearmanr

    varied = len(set(gold)) > 1 and len(set(predicted)) > 1
    return {
        "spearman": float(spearmanr(gold, predicted)[0]) if varied else 0.0,
        "pearson": float(pearsonr(gold, predicted)[0]) if varied else 0.0,
        "mse": float(np.mean(np.square(np.subtract(gold, predicted)))),
        "support": len(gold),
    }


def best_threshold(gold: Sequence[int], scores: Sequence[float]) -> float:
    """The threshold with the best accuracy, midway between two scores; of several, the one nearest a half."""
    values, index = np.unique(scores, return_inverse=True)
    # Raising the threshold past a score gains the non-matches that have it and loses the matches.
    gains = np.concatenate([[0], np.bincount(index, 1 - 2 * np.asarray(gold)).cumsum()])
    edges = np.concatenate([[0], values, [1]])
    best = ((edges[:-1] + edges[1:]) / 2)[gains == gains.max()]
    return float(best[np.abs(best - 0.5).argmin()])
