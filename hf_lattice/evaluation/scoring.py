"""A model's predictions for a labelled corpus, made as they are for users, and its scores with an interval."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import bootstrap
from tqdm.auto import tqdm

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten
from hf_lattice.evaluation.error_analysis import spans_of
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.tasks import get_task, model_class
from hf_lattice.tasks.match_labels import gold_labels
from hf_lattice.tasks.metrics import correlation, scorable
from hf_lattice.tasks.task import Prediction, Report, texts_of

logger = logging.getLogger(__name__)

Answer = set[tuple[Any, ...]]
"""What is said of one record: its entities, or a pair's class or grade. Each item ends in its label."""
Statistic = Callable[[np.ndarray], np.ndarray]
"""From the indices of some records to their scores."""

_RESAMPLES = 1000
_FEW = 30


@dataclass(frozen=True)
class Evaluation:
    """`gold` and `found` have an answer for each record. `metric` names the main one of `scores`."""

    config: LatticeConfig
    predictions: list[Prediction]
    gold: Sequence[Answer]
    found: Sequence[Answer]
    metric: str
    point_scores: Report

    @cached_property
    def scores(self) -> Report:
        (interval,) = intervals(self.statistic(), len(self.gold), -1 if self.metric == "spearman" else 0)
        return {**self.point_scores, "metric": self.metric, "interval": interval}

    def statistic(self, labels: Sequence[str] = ()) -> Statistic:
        """The main score, and then each label's F1. With one label a record, accuracy is the F1 of all together."""
        if self.metric == "spearman":
            grades = np.array([[grade for ((grade,),) in side] for side in (self.gold, self.found)])
            return lambda rows: np.array([correlation(grades[:, rows], ranked=True)])
        columns = {label: at for at, label in enumerate(labels, 1)}
        counts = np.zeros((len(self.gold), 1 + len(labels), 2))  # Twice the right ones, and gold and found together.
        for row, wanted, given in zip(counts, self.gold, self.found, strict=True):
            for item in (*wanted, *given):
                row[[0, columns.get(item[-1], 0)]] += item in wanted and item in given, 1

        def f1(rows: np.ndarray) -> np.ndarray:
            right, total = np.tensordot(np.bincount(rows, minlength=len(counts)), counts, 1).T
            return right / np.maximum(1, total)

        return f1


def intervals(statistic: Statistic, count: int, lowest: float) -> list[list[float]]:
    """The 95% interval of each of its scores, from resampling `count` records. A lone record leaves the whole range."""
    rows = np.arange(count)
    if count < 2:
        return [[lowest, 1.0] for _ in statistic(rows)]
    result = bootstrap([rows], statistic, n_resamples=_RESAMPLES, batch=50, method="percentile", rng=0)
    return np.transpose(result.confidence_interval).tolist()


def evaluate(models: Sequence[Tagger | Matcher], records: Records) -> list[Evaluation]:
    """Scores each model against the same labels, so nested entities count for all if one of them gives any."""
    if len(records) < _FEW:
        logger.warning("With fewer than %d texts, a score may lie well outside its interval", _FEW)
    nested = any(isinstance(model, Tagger) and model.nested for model in models)
    return [_evaluate(model, records, nested) for model in models]


def _evaluate(model: Tagger | Matcher, records: Records, nested: bool) -> Evaluation:
    task = get_task(model.config["model_type"])
    config = model_class(task.name).config_class.from_dict(dict(model.config))
    missing = task.missing_labels(config, records)  # First, since it refuses a corpus that cannot be scored.
    predictions: list[Prediction]
    gold: list[Answer]
    found: list[Answer]
    if isinstance(model, Tagger):
        config.nested = nested
        predictions = list(map(scorable, records, _progress(model.stream(texts_of(records)), len(records))))
        gold = [spans_of(record["entities"] if nested else flatten(record["entities"])[0]) for record in records]
        found = list(map(spans_of, predictions))
        missing -= {label for spans in found for *_, label in spans}  # Words and patterns bring labels too.
    else:
        predictions, ids = _progress(model.predictions(records), len(records)), gold_labels(config, records)
        if config.kind == "regression":
            gold, found = [{(grade,)} for grade in ids], [{(prediction.scores[0],)} for prediction in predictions]
        else:  # Two models may number the classes differently, so these have the corpus's names.
            names = config.id2label | {at: str(record["label"]) for at, record in zip(ids, records, strict=True)}
            gold, found = [{(names[at],)} for at in ids], [{(names[prediction.label],)} for prediction in predictions]
    if missing:
        logger.warning("%s lacks these labels, which count as missed: %s", model.name, ", ".join(sorted(missing)))
    scores = task.score(config, records, predictions)
    return Evaluation(config, predictions, gold, found, task.metrics(config)[0], scores)


def _progress(predictions: Iterable[Prediction], count: int) -> list[Prediction]:
    return list(tqdm(predictions, "Predicting", count, leave=False, delay=2, disable=None))
