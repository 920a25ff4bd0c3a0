"""Training with a teacher: it labels extra text, and the model learns from that mixed with gold, then from gold."""

import logging
from collections.abc import Iterator
from typing import Any

from transformers import TrainingArguments

from hf_lattice.corpora.corpus import Records
from hf_lattice.hub.privacy import public_name
from hf_lattice.io.errors import InputError
from hf_lattice.io.texts import iter_texts
from hf_lattice.lexicon.encoder_vectors import cache_folder
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.tasks import get_task
from hf_lattice.train.checkpointing import checksum, outside
from hf_lattice.train.held_out import HeldOut
from hf_lattice.train.plan import Plan
from hf_lattice.train.teacher import Teacher

logger = logging.getLogger(__name__)


class Distillation:
    """What a run does differently with a teacher. Making one checks all inputs, and labels nothing yet."""

    def __init__(self, plan: Plan, gold: Records, held_out: HeldOut) -> None:
        self.settings, self._job, self._gold, job = plan.distillation, plan.job, gold, plan.job
        self._task, self._teacher = get_task(job.task), Teacher(str(job.teacher), job.task)
        outside(cache_folder(), job.output)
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
            "text_checksum": checksum(list(self.texts())),
        }

    def mix(self, config: LatticeConfig, args: TrainingArguments) -> Records:
        """The teacher's records for a model with this config, and the copies of the corpus."""
        logger.info("The teacher labels %d records", len(self._inputs))
        predictions, settings = self._teacher.predict(self._inputs, args), self.settings
        labelled = self._task.teacher_labelled(
            config, self._teacher.config, self._inputs, predictions, settings.min_confidence
        )
        return [*labelled, *list(self._gold) * settings.gold_copies]

    def _read(self, file: str, held_out: HeldOut) -> list[str]:
        lines = iter_texts(file, encoding=self._job.corpus_options.get("encoding"))
        texts = [text.strip() for _, text in lines if text.strip()]
        if not (kept := list(filter(held_out.allows, texts))):
            raise InputError("holds only text of dev or test" if texts else "holds no text", file)
        if len(kept) < len(texts):
            logger.warning("%s: %d texts are left out, since dev or test has them", file, len(texts) - len(kept))
        return kept
