"""After training on a FAQ: the weights and the threshold to keep, by how `SearchIndex` answers dev's queries."""

import logging
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from hf_lattice.corpora.faq_entries import Entry
from hf_lattice.corpora.faq_groups import LabelledQueries
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.search.index import SearchIndex
from hf_lattice.tasks.task import Report

logger = logging.getLogger(__name__)

MIN_QUERIES, MIN_THRESHOLD_QUERIES = 30, 100
"""Fewer dev queries than these decide nothing about the weights, and about the threshold."""
THRESHOLDS = [step / 10 for step in range(9, 0, -1)]


class Answers(NamedTuple):
    """For each query, its entry's score if that comes first and else -1, and the best score of another entry."""

    right: np.ndarray
    other: np.ndarray

    def gains(self, threshold: float) -> np.ndarray:
        """A right answer gains 1. Another entry that passes costs a half: it would answer were the right one gone."""
        return (self.right >= threshold) - (self.other >= threshold) / 2

    def summary(self, threshold: float) -> dict[str, float]:
        passed = {"top1": self.right >= 0, "top1_above_threshold": self.right >= threshold}
        return {"queries": len(self.right), **{name: float(hits.mean()) for name, hits in passed.items()}}


def search(model: LatticePreTrainedModel, tokenizer: LatticeTokenizer, faq: LabelledQueries) -> Answers:
    with TemporaryDirectory() as folder, quiet_loading():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        entries = [Entry(None, tuple(texts)) for texts in faq.entries]
        index = SearchIndex.build(entries, model=folder, device=str(model.device))
        found = index.search([text for text, _ in faq.queries], top=2, threshold=0)
    rows = list(zip(found, (entry for _, entry in faq.queries), strict=True))
    right = [results[0]["score"] if results[0]["id"] == entry else -1 for results, entry in rows]
    other = [next(result["score"] for result in results if result["id"] != entry) for results, entry in rows]
    return Answers(np.array(right), np.array(other))


def clearly_better(new: np.ndarray, old: np.ndarray, min_queries: int) -> bool:
    """By two standard errors of the mean difference."""
    return len(new) >= min_queries and bool((new - old).mean() > 2 * (new - old).std() / len(new) ** 0.5)


def choose_threshold(answers: Answers, default: float) -> float:
    best = max(THRESHOLDS, key=lambda threshold: answers.gains(threshold).mean())
    return best if clearly_better(answers.gains(best), answers.gains(default), MIN_THRESHOLD_QUERIES) else default


def keep_the_better(
    model: LatticePreTrainedModel,
    tokenizer: LatticeTokenizer,
    queries: Mapping[str, LabelledQueries],
    untrained: Mapping[str, torch.Tensor] | None,
) -> Report:
    """Leaves the chosen weights and `search_threshold` in the model, and returns them with the scores of search.

    Args:
        queries: Those of dev, and perhaps of test.
        untrained: The parameters that the run began with, if they were a matcher's.
    """
    default, kept = model.config.search_threshold, "trained"
    dev = {"trained": search(model, tokenizer, queries["dev"])}
    if untrained is not None:
        trained = {name: weight.detach().clone() for name, weight in model.named_parameters()}
        model.load_state_dict(untrained, strict=False)
        dev["untrained"] = search(model, tokenizer, queries["dev"])
        new, old = (answers.gains(choose_threshold(answers, default)) for answers in dev.values())
        finds_as_many = (dev["trained"].right >= 0).sum() >= (dev["untrained"].right >= 0).sum()
        kept = "trained" if finds_as_many and clearly_better(new, old, MIN_QUERIES) else "untrained"
        model.load_state_dict(trained if kept == "trained" else untrained, strict=False)
    threshold = model.config.search_threshold = choose_threshold(dev[kept], default)
    count, first = len(dev[kept].right), {name: answers.right >= 0 for name, answers in dev.items()}
    why = f"fewer than {MIN_QUERIES} queries decide nothing" if count < MIN_QUERIES else "that is no clear gain"
    logger.warning(
        "Kept the %s weights, and %s search_threshold %g. On %d dev queries, the right entry is first for %s%s",
        *(kept, "their" if threshold == default else "from dev the", threshold, count),
        " and ".join(f"{hits.sum()} {name}" for name, hits in first.items()),
        f"; {why}. More similar questions, or --dev, may change that" if kept == "untrained" else "",
    )
    scores = {"dev": dev[kept].summary(threshold) | {f"top1_{name}": float(first[name].mean()) for name in first}}
    if "test" in queries:
        scores["test"] = search(model, tokenizer, queries["test"]).summary(threshold)
    return {"weights": kept, "threshold": threshold, **scores}
