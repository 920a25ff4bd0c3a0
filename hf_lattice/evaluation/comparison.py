"""Whether one model is better than another, by a paired bootstrap: each resample scores both on the same texts."""

from collections.abc import Sequence

import numpy as np

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.evaluation.error_analysis import describe, located
from hf_lattice.evaluation.scoring import Answer, Evaluation, intervals
from hf_lattice.tasks.task import Report

_MIN_CHANGED = 6  # Fewer texts go all one way by chance more than one time in twenty, whatever the bootstrap says.


def compare(model: Evaluation, against: Evaluation, corpus: Corpus, names: Sequence[str]) -> Report:
    """The scores, differences and intervals, `overall` and `by_label`, and the texts that got `better` and `worse`."""
    if model.metric != against.metric:
        raise ValueError(
            f"{names[0]} is scored by {model.metric} and {names[1]} by {against.metric}: they do not compare"
        )
    graded, answers = model.metric == "spearman", list(zip(model.gold, model.found, against.found, strict=True))
    labels = [] if graded else sorted({item[-1] for sides in answers for answer in sides for item in answer})
    first, second, rows = model.statistic(labels), against.statistic(labels), np.arange(len(answers))
    bounds, table = intervals(lambda rows: first(rows) - second(rows), len(rows), -1), []
    for label, one, other, (low, high) in zip([None, *labels], first(rows), second(rows), bounds, strict=True):
        changed = sum(any(label in (None, item[-1]) for item in a ^ b) for _, a, b in answers)
        row = {"model": float(one), "against": float(other), "difference": float(one - other), "interval": [low, high]}
        table.append({**row, "changed": changed, "conclusive": changed >= _MIN_CHANGED and low * high > 0})

    def error(gold: Answer, found: Answer) -> float:
        return abs(min(gold)[0] - min(found)[0]) if graded else len(gold ^ found)

    def listed(sign: int) -> list[Report]:
        gains = [sign * (error(gold, b) - error(gold, a)) for gold, a, b in answers]
        order = sorted((row for row, gain in enumerate(gains) if gain > 0), key=lambda row: -gains[row])
        return [located(corpus, row) | _described(corpus.records[row], *answers[row]) for row in order]

    return {
        "names": names,
        "conclusion": _conclusion(table[0], names),
        "overall": table[0],
        "by_label": dict(zip(labels, table[1:], strict=True)),
        "better": listed(1),
        "worse": listed(-1),
    }


def _described(record: Report, gold: Answer, one: Answer, other: Answer) -> Report:
    sides = {"labelled": gold, "model": one, "against": other}
    if "text" in record:
        return {name: [describe(record["text"], span) for span in sorted(side)] for name, side in sides.items()}
    return {name: min(side)[0] for name, side in sides.items()}


def _conclusion(overall: Report, names: Sequence[str]) -> str:
    if overall["conclusive"]:
        return f"{names[0]} is {'better' if overall['difference'] > 0 else 'worse'} than {names[1]}."
    if not overall["changed"]:
        return "The two models give the same answer for every text of this test set."
    few = overall["changed"] < _MIN_CHANGED
    reason = f"they differ on only {overall['changed']} of its texts" if few else "the interval includes 0"
    return f"This test set is too small to tell which model is better: {reason}."
