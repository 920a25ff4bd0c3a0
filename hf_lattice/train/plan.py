"""Flags, a recipe and the defaults become one frozen plan, which the rest of a run only reads."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.building import build_lexicon
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.runtime import locating
from hf_lattice.runtime.locating import BASE, STARTER, STARTER_MATCHER, ModelFiles
from hf_lattice.tasks import model_class
from hf_lattice.tasks.task import Settings
from hf_lattice.train.arguments import LatticeTrainingArguments
from hf_lattice.train.flags import DistillationSettings, checked_fields, checked_settings
from hf_lattice.train.recipe import Recipe, default_recipe, read_recipe, require_known
from hf_lattice.train.transfer import can_be_base, mismatch

logger = logging.getLogger(__name__)

NONE = "none"
_RATES = _RATE, _ENCODER_RATE = "learning_rate", "encoder_learning_rate"
_MIX_ONLY = ("max_steps", "eval_delay", "eval_steps", "save_strategy", "min_auto_steps", "max_auto_steps")
# Requesting any of the first switches off the defaults that would change it.
_OVERRULES: dict[tuple[str, ...], Settings] = {
    ("num_train_epochs", "max_steps"): {"min_auto_steps": None, "max_auto_steps": None},
    ("per_device_train_batch_size", "gradient_accumulation_steps"): {"min_epoch_steps": None, "max_epoch_steps": None},
    ("patience", "metric_for_best_model", "load_best_model_at_end"): {"min_dev_records": 0},
}


@dataclass(frozen=True)
class Job:
    """The flags of `hf-lattice train`, whose help describes them. Those that a recipe can set too are `overrides`."""

    task: str
    output: str | Path
    train: Sequence[str] = ()
    dev: str | None = None
    test: str | None = None
    dataset: str | None = None
    corpus_options: Settings = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    recipe: str | None = None
    overrides: Recipe = field(default_factory=Recipe)
    lexicon: str | None = None
    checkpoint: str | None = None
    drop_old_labels: bool = False
    teacher: str | None = None
    extra_text: Sequence[str] = ()
    push_to_hub: str | None = None
    overwrite: bool = False
    command: str = ""


class Start(NamedTuple):
    """The model that a run starts from. Of a base, only the lexicon and the encoder are taken, with no head."""

    name: str
    location: str
    config: LatticeConfig
    is_base: bool


@dataclass(frozen=True)
class Plan:
    """
    Args:
        recipe: Every setting: the flags, over the named recipe, over the defaults for the start.
        requested: The training settings that are not defaults.
    """

    job: Job
    recipe: Recipe
    start: Start | None
    requested: frozenset[str]
    distillation: DistillationSettings

    @property
    def has_bert(self) -> bool:
        return bool(self.start.config.encoder_config if self.start else self.recipe.encoder)

    @property
    def finish(self) -> Settings:
        """With a teacher, the training settings of the last stage, on the corpus alone."""
        settings = {name: value for name, value in self.recipe.training.items() if name not in _MIX_ONLY}
        if settings.get("eval_strategy") != "no":
            settings.pop("eval_strategy", None)
        rates = {name: settings[name] * self.distillation.gold_rate_factor for name in _RATES if settings.get(name)}
        return settings | rates | {"num_train_epochs": self.distillation.gold_epochs, "warmup_steps": 0.05}


def make_plan(job: Job) -> Plan:
    """Checks every setting. It opens no corpus and no weights."""
    recipe = job.overrides.over(read_recipe(job.recipe) if job.recipe else Recipe())
    if recipe.task not in (None, job.task):
        raise InputError(f"this recipe is for `train {recipe.task}`", job.recipe)
    if not job.teacher and (job.extra_text or job.overrides.distillation):
        raise InputError(f"{'--extra-text' if job.extra_text else 'a distillation setting'} needs --teacher MODEL")
    recipe = replace(recipe, model=checked_fields("model", recipe.model, model_class(job.task).config_class))
    require_known("tokenizer", recipe.tokenizer, ["fold_digits", "segmenters"])
    require_known("lexicon", recipe.lexicon, list(inspect.signature(build_lexicon).parameters))
    requested = checked_settings(recipe.training, LatticeTrainingArguments)
    start = _choose_start(job, recipe)
    recipe = replace(recipe, training=requested).over(_defaults(job, recipe, requested, start))
    recipe = replace(recipe, start=start.name, encoder=None) if start else replace(recipe, start=NONE)
    distillation = DistillationSettings(**checked_fields("distillation", recipe.distillation, DistillationSettings))
    return Plan(job, recipe, start, frozenset(requested), distillation)


def _choose_start(job: Job, recipe: Recipe) -> Start | None:
    """`--from`, which holds against settings that do not fit; or else the recipe's start or a default that fits."""
    named, why = job.checkpoint or recipe.start, ""
    names = [named] if named else [STARTER_MATCHER, BASE] if job.task == "match" else [BASE]
    if named == NONE and not (job.checkpoint and Path(NONE, locating.CONFIG_FILE).exists()):
        names = []
    elif job.checkpoint and job.overrides.encoder:
        raise InputError("--from keeps the checkpoint's encoder, so it cannot go with --encoder")
    requested = Recipe() if job.checkpoint else job.overrides if named else recipe
    for name in names:
        # A folder that happens to have a bundled model's name is taken only when `--from` names it.
        is_default = name in (BASE, STARTER_MATCHER) and not job.checkpoint
        files = ModelFiles(locating.BUNDLED / name if is_default else name)
        start = Start(name, files.name, files.load_config(), _is_base(files, job.task))
        if not (reason := mismatch(job.task, requested, start.config if start.is_base or not named else None)):
            logger.info("Starting from %s%s", "the pretrained base" if name == BASE else name, why)
            return start
        why = f", since {reason} does not fit `--from {name}`"
    logger.info("Starting from %s%s", recipe.encoder or "random weights", why)
    return None


def _is_base(files: ModelFiles, task: str) -> bool:
    """A model that was only pretrained, or one that could be a base and whose head is for the other task."""
    if files.is_export:
        raise InputError("is an ONNX export, which cannot be trained; start from its checkpoint", files.name)
    if Path(files.name) == locating.BUNDLED / BASE or files.config.get("pretraining_only"):
        return True
    return files.task != task and can_be_base(files)


def _defaults(job: Job, recipe: Recipe, requested: Settings, start: Start | None) -> Recipe:
    """Those for the start and the teacher, fitted to the requested training settings."""
    if start is None:
        defaults = default_recipe(job.task, "encoder" if recipe.encoder else "small")
    elif start.is_base:
        defaults = default_recipe(job.task, "base")
    elif Path(start.location) in (locating.BUNDLED / STARTER, locating.BUNDLED / STARTER_MATCHER):
        defaults = default_recipe(job.task, "starter")
    else:  # A checkpoint brings its own config.
        kind = "encoder" if start.config.encoder_config else "base" if start.config.shared_word_vectors else "small"
        defaults = replace(default_recipe(job.task, kind), model={})
    if "decoder" in defaults.model and recipe.model.get("fusion", "hidden") != "hidden":  # Those score a CRF's tags.
        defaults = Recipe(model={"decoder": "crf"}).over(defaults)
    training = dict(defaults.training)
    if start and not start.config.encoder_config and _RATE in requested and _ENCODER_RATE in training:
        # The pretrained layers keep their share of the rate, so that a low one slows them too.
        training[_ENCODER_RATE] = requested[_RATE] * (training[_ENCODER_RATE] / training[_RATE])
    for names, overruled in _OVERRULES.items():
        if any(map(requested.get, names)):
            training |= overruled
    defaults = replace(defaults, training=training)
    return default_recipe(job.task, "teacher").over(defaults) if job.teacher else defaults
