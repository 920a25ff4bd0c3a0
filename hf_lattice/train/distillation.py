"""Training with a teacher: it labels extra text, and the model learns from that mixed with gold, then from gold."""

import hashlib
import json
import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from transformers import TrainingArguments

from hf_lattice.corpora.corpus import Records
from hf_lattice.io.errors import InputError
from hf_lattice.io.texts import iter_texts
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.tasks import get_task
from hf_lattice.train.held_out import HeldOut
from hf_lattice.train.job import Job
from hf_lattice.train.privacy import public_name
from hf_lattice.train.recipe import require_known
from hf_lattice.train.teacher import Teacher

logger = logging.getLogger(__name__)

_MIX_ONLY = ("max_steps", "warmup_steps", "eval_delay", "eval_steps", "eval_strategy", "save_strategy")


@dataclass
class DistillationSettings:
    """A recipe's `distillation` section. Its `training` section is for the mix.

    Args:
        made_records: How many records to make for the teacher. None leaves it to the task.
        min_confidence: The teacher's entities that score below this are left unknown.
        gold_copies: How often the corpus is added to the mix.
        gold_epochs: The finish on the corpus alone. 0 leaves it out.
        gold_rate_factor: The finish's learning rates, as a share of the mix's.
    """

    made_records: int | None = None
    min_confidence: float = 0.0
    gold_copies: int = 2
    gold_epochs: float = 2.0
    gold_rate_factor: float = 0.25

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> "DistillationSettings":
        require_known("distillation", settings, [item.name for item in fields(cls)])
        for name, value in settings.items():
            whole, top = not isinstance(getattr(cls, name), float), 1 if name == "min_confidence" else math.inf
            if type(value) not in ((int,) if whole else (int, float)) or not 0 <= value <= top:
                wanted = f"a {'whole ' * whole}number {'from 0 to 1' if top == 1 else 'of 0 or more'}"
                raise InputError(f"distillation.{name} takes {wanted}, not {value!r}")
        return cls(**settings)


class Distillation:
    """What a run does differently with a teacher. Making one checks all inputs, and labels nothing yet."""

    def __init__(self, job: Job, settings: Mapping[str, Any], gold: Records, held_out: HeldOut) -> None:
        self.settings, self._job, self._gold = DistillationSettings.checked(settings), job, gold
        self._task, self._teacher = get_task(job.task), Teacher(str(job.teacher), job.task)
        self._task.check_teacher(self._teacher.config, gold)
        texts = list(dict.fromkeys(text for file in job.extra_text for text in self._read(file, held_out)))
        self._inputs = self._task.teacher_inputs(gold, texts, self.settings.made_records, held_out.allows)
        if not self._inputs:
            raise InputError("the teacher has nothing to label that the corpus lacks; pass new text with --extra-text")

    def texts(self) -> Iterator[str]:
        return self._task.texts(self._inputs)

    def describe(self) -> dict[str, Any]:
        """For `metrics.json`, and for telling whether an unfinished run is this one."""
        return {
            "name": public_name(self._job.teacher),
            "checksum": self._teacher.checksum,
            "extra_text": [public_name(file) for file in self._job.extra_text],
            "records": len(self._inputs),
            "text_checksum": hashlib.sha256(json.dumps(list(self.texts())).encode()).hexdigest()[:16],
        }

    def mix(self, config: LatticeConfig, args: TrainingArguments) -> Records:
        """The teacher's records for a model with this config, and the copies of the corpus."""
        logger.info("The teacher labels %d records", len(self._inputs))
        predictions, own = self._teacher.predict(self._inputs, args), self.settings
        labelled = self._task.teacher_labelled(
            config, self._teacher.config, self._inputs, predictions, own.min_confidence
        )
        return [*labelled, *list(self._gold) * own.gold_copies]

    def finish_settings(self, training: Mapping[str, Any]) -> dict[str, Any]:
        """The training settings of the finish on gold, from those of the mix."""
        rates = {
            name: training[name] * self.settings.gold_rate_factor
            for name in ("learning_rate", "encoder_learning_rate")
            if training.get(name)
        }
        kept = {name: value for name, value in training.items() if name not in _MIX_ONLY}
        no_evaluation = {"eval_strategy": "no"} if training.get("eval_strategy") == "no" else {}
        return kept | rates | no_evaluation | {"num_train_epochs": self.settings.gold_epochs, "warmup_steps": 0.05}

    def _read(self, file: str, held_out: HeldOut) -> list[str]:
        lines = iter_texts(file, encoding=self._job.corpus_options.get("encoding"))
        texts = [text.strip() for _, text in lines if text.strip()]
        if not (kept := list(filter(held_out.allows, texts))):
            raise InputError("holds only text of dev or test" if texts else "holds no text", file)
        if len(kept) < len(texts):
            logger.warning("%s: %d texts are left out, since dev or test has them", file, len(texts) - len(kept))
        return kept
