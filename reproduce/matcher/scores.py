"""The shipped matcher's scores, through `Matcher` and `SearchIndex`, as users run it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from hf_lattice import Matcher, SearchIndex, read_corpus
from reproduce.matcher.fitting import Pair
from reproduce.matcher.groups import Group, Split, chatter, read_groups

_CORPORA = {"dev": {"lcqmc": "dev.tsv", "bq": "dev.tsv"}, "test": {"lcqmc": "test.tsv", "bq": "test.csv"}}
_ENTRIES = 50


def corpus_pairs(data: Path, split: Split) -> dict[str, list[Pair]]:
    records = {name: read_corpus(data / name / file).records for name, file in _CORPORA[split].items()}
    return {name: [(own["text_a"], own["text_b"], own["label"]) for own in rows] for name, rows in records.items()}


def group_pairs(split: Split, same: Sequence[int], different: Sequence[int]) -> list[Pair]:
    """Each question with its texts in these places."""
    groups = [group for own in read_groups(split).values() for group in own]
    return [(group.question, group[at], float(at in same)) for group in groups for at in (*same, *different)]


def faqs(split: Split) -> list[list[Group]]:
    """Fifty groups of one line of business each."""
    businesses = read_groups(split).values()
    return [own[end - _ENTRIES : end] for own in businesses for end in range(_ENTRIES, len(own) + 1, _ENTRIES)]


def search_scores(model: Path, split: Split) -> dict[str, float]:
    """A rewording is answered if its own entry comes first. A near miss or chatter is if any entry comes at all."""
    found: dict[str, list[bool]] = {}
    for groups in faqs(split):
        index = SearchIndex.build([group.question for group in groups], model=model)
        for kind in ("close", "colloquial", "loose"):
            queries = [getattr(group, kind) for group in groups]
            for name, threshold in ((f"{kind}_top_1", 0), (f"{kind}_answered", None)):
                results = enumerate(index.search(queries, top=1, threshold=threshold))
                found.setdefault(name, []).extend(bool(own) and own[0]["id"] == at for at, own in results)
        near_misses = [text for group in groups for text in group[4:]]
        for name, queries in (("near_misses_answered", near_misses), ("chatter_answered", chatter(split))):
            found.setdefault(name, []).extend(map(bool, index.search(queries, top=1)))
    return {name: float(np.mean(own)) for name, own in found.items()}


def scores(model: Path, data: Path, split: Split) -> dict[str, float]:
    matcher, sets = Matcher(model), corpus_pairs(data, split) | {"groups": group_pairs(split, [1], [4, 6])}
    areas = {
        f"{name}_auc": roc_auc_score(
            [pair[2] for pair in pairs], [own["score"] for own in matcher([pair[:2] for pair in pairs])]
        )
        for name, pairs in sets.items()
    }
    return areas | search_scores(model, split)
