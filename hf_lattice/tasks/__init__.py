"""All that differs between the tasks, in `Ner` and `Match`. mypy checks at each call that both have the method."""

from importlib import import_module
from typing import TYPE_CHECKING

import hf_lattice

if TYPE_CHECKING:
    from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
    from hf_lattice.tasks.match import Match
    from hf_lattice.tasks.ner import Ner

TASK_NAMES = {"cgn": "ner", "gmn": "match"}
"""By model type."""


def get_task(name: str) -> "Ner | Match":
    """The task of that name, "ner" or "match", or of that model type. This imports all that training needs."""
    name = TASK_NAMES.get(name, name)
    if name not in TASK_NAMES.values():
        raise ValueError(f"the task is {' or '.join(TASK_NAMES.values())}, not {name!r}")
    return import_module(f"{__name__}.{name}").TASK


def model_class(task: str) -> type["LatticePreTrainedModel"]:
    return hf_lattice.CGNForTokenClassification if task == "ner" else hf_lattice.GMNForSequenceClassification
