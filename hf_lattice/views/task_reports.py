"""Each task's report, from a pipeline and what `Task.predict` and `Task.score` gave."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from transformers import Pipeline

from hf_lattice.corpora.corpus import Records
from hf_lattice.tasks.match import gold_labels
from hf_lattice.tasks.metrics import scorable
from hf_lattice.views.page import Page
from hf_lattice.views.report import entity_report, pair_report


def _entities(pipe: Pipeline, records: Records, found: Sequence[Any], scores: Mapping[str, Any], **names: str) -> Page:
    return entity_report(records, list(map(scorable, records, found)), scores, pipe.tokenizer, **names)


def _pairs(pipe: Pipeline, records: Records, found: Sequence[Any], scores: Mapping[str, Any], **names: str) -> Page:
    return pair_report(records, gold_labels(pipe.model.config, records), found, scores, pipe.model.config, **names)


REPORTS: dict[str, Callable[..., Page]] = {"ner": _entities, "match": _pairs}
