"""Joins the matching layers, the cosine and the rules into one probability, and sets its thresholds, all on dev."""

from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from hf_lattice import Matcher, SearchIndex
from hf_lattice.models.modeling_gmn import GMNForSequenceClassification
from reproduce.matcher.fitting import Student
from reproduce.matcher.scores import faqs, group_pairs

COSINE_WEIGHT = 20.0
"""Beside the matching layers' logit. Of 10 to 60, it had the best mean AUC on dev: LCQMC, BQ and the groups."""
_CONFLICT = -12.0
_NO_TYPOS = "卖终授"  # They sound like their opposites 买, 中 and 受.
_SEARCH_NEAR_MISSES, _DEDUPE_NEAR_MISSES = 0.18, 0.025


@torch.no_grad()
def calibrate(student: Student) -> None:
    """Platt's scaling, on as many rewordings as near misses."""
    student.model.get_buffer("sound_overlap.sounds")[student.tokenizer.convert_tokens_to_ids([*_NO_TYPOS])] = 0
    pairs = group_pairs("dev", [1, 2], [4, 7])
    firsts, seconds, labels = zip(*pairs, strict=True)
    cosines = (student.embed(firsts) * student.embed(seconds)).sum(1)
    fitted = LogisticRegression().fit(
        (student.logits(pairs) + COSINE_WEIGHT * (cosines - 0.5))[:, None].numpy(), labels
    )
    scale, config = float(fitted.coef_[0, 0]), student.model.config
    config.conflict_rules = True
    model = GMNForSequenceClassification(config).eval()
    model.load_state_dict(student.model.state_dict(), strict=False)
    for weight in model.classifier[-1].parameters():
        weight *= scale
    model.cosine_score.weight[:] = scale * COSINE_WEIGHT / model.cosine_score.scale
    model.cosine_score.bias[:] = float(fitted.intercept_[0])
    model.get_parameter("conflict_score.weight")[1] = _CONFLICT
    student.model = model


def thresholds(model: Path) -> dict[str, float]:
    """Each lets a fixed share of dev's near misses through: in a FAQ of 50 entries, and beside their own question."""
    best = []
    for groups in faqs("dev"):
        index = SearchIndex.build([group.question for group in groups], model=model)
        near_misses = [text for group in groups for text in group[4:]]
        best += [found[0]["score"] for found in index.search(near_misses, top=1, threshold=0)]
    beside = [result["score"] for result in Matcher(model)([pair[:2] for pair in group_pairs("dev", [], [4, 6])])]
    return {
        "search_threshold": round(float(np.quantile(best, 1 - _SEARCH_NEAR_MISSES)), 2),
        "dedupe_threshold": round(float(np.quantile(beside, 1 - _DEDUPE_NEAR_MISSES)), 2),
    }
