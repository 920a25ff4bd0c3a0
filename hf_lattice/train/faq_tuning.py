"""A matcher's search settings, chosen on dev: its share of the score, and the score below which nothing matches."""

from __future__ import annotations

import logging
import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hf_lattice.corpora.faq_groups import LabelledQueries, queries_from_pairs
from hf_lattice.search.reranking import DEFAULT_WEIGHT, SHORTLIST, ScorePairs, matcher_scores, rerank
from hf_lattice.search.shortlist import Hit, Shortlist
from hf_lattice.search.word_table import bundled_table

if TYPE_CHECKING:
    from hf_lattice.models.pipeline_gmn import GMNPipeline
    from hf_lattice.train.faq import Faq

logger = logging.getLogger(__name__)

KEPT = 0.95
"""The share of dev's right answers that the threshold keeps."""
MAX_QUERIES = 500
_WEIGHTS = [tenths / 10 for tenths in range(10)]


class Scored(NamedTuple):
    """For each query its right entry, its shortlist, and the matcher's score for each entry of that."""

    wanted: list[int]
    shortlists: list[list[Hit]]
    scores: list[list[float]]

    def results(self, weight: float) -> tuple[np.ndarray, np.ndarray]:
        """The reciprocal rank of each query's right entry, and the score of its best one."""
        ranks, best = [], []
        for wanted, hits, scores in zip(*self, strict=True):
            ranked = rerank(hits, scores, weight)
            ranks.append(next((1 / rank for rank, hit in enumerate(ranked, 1) if hit.entry == wanted), 0.0))
            best.append(ranked[0].score if ranked else 0.0)
        return np.array(ranks), np.array(best)


def score_queries(labelled: LabelledQueries, score_pairs: ScorePairs, limit: int | None = None) -> Scored:
    queries = list(labelled.queries)
    if limit is not None and limit < len(queries):
        queries = random.Random(0).sample(queries, limit)
    texts, shortlist = [text for text, _ in queries], Shortlist(labelled.entries, bundled_table())
    found = [shortlist.search(query, SHORTLIST) for query in shortlist.queries(texts)]
    return Scored([entry for _, entry in queries], found, matcher_scores(texts, found, shortlist.texts, score_pairs))


def choose_weight(dev: Scored) -> float:
    """By mean reciprocal rank, less one standard error of the gain over the default, since dev may be small."""
    default = dev.results(DEFAULT_WEIGHT)[0]

    def sure_gain(weight: float) -> tuple[float, float]:
        gains = dev.results(weight)[0] - default
        return round(gains.mean() - gains.std() / len(gains) ** 0.5, 9), -abs(weight - DEFAULT_WEIGHT)

    return max(_WEIGHTS, key=sure_gain)


def choose_threshold(right_scores: np.ndarray) -> float | None:
    """Keeps `KEPT` of the right answers. The fewer they are, the further it is lowered: by half, for one."""
    scores = right_scores[right_scores < 1]  # A copy of an indexed text says nothing about other queries.
    if not len(scores):
        return None
    return round(float(np.quantile(scores, 1 - KEPT, method="lower")) * len(scores) / (len(scores) + 1), 4)


def tune_search(
    pipe: GMNPipeline, faq: Faq | None, dev_records: Sequence[Mapping[str, Any]], match: Any
) -> dict[str, Any]:
    """Sets `search_weight` and `search_threshold` in the model's config, and returns the scores of search.

    Without a FAQ, the queries come from dev's pairs that have the label `match`, and cost about one pass over dev.
    """
    config = pipe.model.config
    index = config.label2id.get(config.match_label, 1)

    def score_pairs(pairs: list[tuple[str, str]]) -> list[float]:
        return [verdict.scores[index] for verdict in pipe.verdicts(pairs)]

    matches = ((record["text_a"], record["text_b"]) for record in dev_records if record["label"] == match)
    splits = {"dev": queries_from_pairs(matches)} if faq is None else faq.queries
    if "dev" not in splits or not splits["dev"].queries:
        return {}
    limit = MAX_QUERIES if faq else min(MAX_QUERIES, max(len(dev_records) // SHORTLIST, MAX_QUERIES // 5))
    scored = {name: score_queries(own, score_pairs, limit if name == "dev" else None) for name, own in splits.items()}
    config.search_weight = choose_weight(scored["dev"])
    ranks, best = scored["dev"].results(config.search_weight)
    config.search_threshold = choose_threshold(best[ranks == 1])
    if (right := int((ranks == 1).sum())) < 20:
        logger.log(
            logging.WARNING if faq else logging.INFO,
            "search_threshold is rough: dev has only %d queries that search answers rightly",
            right,
        )
    scores = {name: _summary(own, config.search_weight, config.search_threshold) for name, own in scored.items()}
    message = "Search on %(queries)d dev queries: top-1 %(top1).3f, and %(top1_without_model).3f without the model"
    logger.info(message, scores["dev"])
    return {"weight": config.search_weight, "threshold": config.search_threshold, **scores}


def _summary(scored: Scored, weight: float, threshold: float | None) -> dict[str, float]:
    ranks, best = scored.results(weight)
    return {
        "queries": len(ranks),
        "top1": float((ranks == 1).mean()),
        "top1_above_threshold": float(((ranks == 1) & (best >= (threshold or 0))).mean()),
        "top1_without_model": float((scored.results(0)[0] == 1).mean()),
    }
