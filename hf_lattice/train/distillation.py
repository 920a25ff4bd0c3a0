"""Training with a teacher: it labels extra text, and the model learns from that mixed with gold, then from gold."""

import hashlib
import json
import logging

from accelerate.utils import gather_object
from tqdm.auto import tqdm
from transformers import TrainingArguments

from hf_lattice import __version__
from hf_lattice.corpora.corpus import Records
from hf_lattice.hub.privacy import public_name
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_path
from hf_lattice.io.texts import iter_texts
from hf_lattice.lexicon.encoder_vectors import cache_folder
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.runtime.loading import load_pipeline
from hf_lattice.runtime.locating import CONFIG_FILE, GRAPH_FILE, LAYERS_FILE, WEIGHTS_FILE, ModelFiles
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import Prediction, Report, texts_of
from hf_lattice.train.checkpointing import checksum, outside
from hf_lattice.train.plan import Plan
from hf_lattice.train.splits import HeldOut

logger = logging.getLogger(__name__)

_CHUNK = 1000
_FILES = (CONFIG_FILE, WEIGHTS_FILE, GRAPH_FILE, f"{GRAPH_FILE}.data", "added_words.json", "tokenizer_config.json")


class Distillation:
    """What a run does differently with a teacher. Making one checks all inputs, and labels nothing yet."""

    def __init__(self, plan: Plan, gold: Records, held_out: HeldOut) -> None:
        self.settings, self._job, self._gold, job = plan.distillation, plan.job, gold, plan.job
        self._teacher = teacher = ModelFiles(job.teacher, job.task)
        self._task, self._config, self._checksum = get_task(job.task), teacher.load_config(), _checksum_of(teacher)
        outside(cache_folder(), job.output)
        self._task.check_teacher(self._config, gold)
        texts = list(dict.fromkeys(text for file in job.extra_text for text in self._read(file, held_out)))
        self.inputs = self._task.teacher_inputs(gold, texts, self.settings.made_records, held_out.allows)
        if not self.inputs:
            raise InputError("the teacher has nothing to label that the corpus lacks; pass new text with --extra-text")

    def describe(self) -> Report:
        """For `metrics.json`, and for telling whether an unfinished run is this one."""
        return {
            "name": public_name(self._job.teacher),
            "checksum": self._checksum,
            "extra_text": [public_name(file) for file in self._job.extra_text],
            "records": len(self.inputs),
            "text_checksum": checksum(list(texts_of(self.inputs))),
        }

    def mix(self, config: LatticeConfig, args: TrainingArguments) -> Records:
        """The teacher's records for a model with this config, and the copies of the corpus."""
        logger.info("The teacher labels %d records", len(self.inputs))
        predictions, settings = self._predict(args), self.settings
        labelled = self._task.teacher_labelled(config, self._config, self.inputs, predictions, settings.min_confidence)
        return [*labelled, *list(self._gold) * settings.gold_copies]

    def _predict(self, args: TrainingArguments) -> list[Prediction]:
        """Cached in chunks, so that a killed run or another student repeats none. Distributed processes share them."""
        pipe, device = None, "cpu" if self._teacher.is_export else args.device
        folder, done = cache_folder() / f"teacher-{self._checksum}", []
        starts = range(0, len(self.inputs), _CHUNK)[args.process_index :: args.world_size]
        for start in tqdm(starts, "Labelling", unit="chunk", delay=2, disable=args.process_index or args.disable_tqdm):
            chunk = self.inputs[start : start + _CHUNK]
            if not (path := folder / f"{checksum([__version__, *texts_of(chunk)])}.json").exists():
                pipe = pipe or load_pipeline(self._teacher.name, device=device)
                folder.mkdir(parents=True, exist_ok=True)
                with atomic_path(path) as partial:
                    partial.write_text(json.dumps(list(self._task.stream(pipe, chunk)), default=float))
            done.append((start, json.loads(path.read_bytes())))
        return [prediction for _, predictions in sorted(gather_object(done)) for prediction in predictions]

    def _read(self, file: str, held_out: HeldOut) -> list[str]:
        lines = iter_texts(file, encoding=self._job.corpus_options.get("encoding"))
        texts = [text.strip() for _, text in lines if text.strip()]
        if not (kept := list(filter(held_out.allows, texts))):
            raise InputError("holds only text of dev or test" if texts else "holds no text", file)
        if len(kept) < len(texts):
            logger.warning("%s: %d texts are left out, since dev or test has them", file, len(texts) - len(kept))
        return kept


def _checksum_of(teacher: ModelFiles) -> str:
    """Of the files that its predictions depend on."""
    index, digest = teacher.find(f"{WEIGHTS_FILE}.index.json"), hashlib.sha256()
    shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index else []
    for path in filter(None, map(teacher.find, [*_FILES, LAYERS_FILE, *shards])):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]
