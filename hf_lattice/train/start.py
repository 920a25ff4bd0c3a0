"""What a run starts from: the base, a checkpoint or nothing."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from hf_lattice.io.errors import InputError
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime import locating
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import BASE, ModelFiles
from hf_lattice.train.base import can_be_base, config_of, misfit
from hf_lattice.train.job import Job
from hf_lattice.train.recipe import Recipe, default_recipe

logger = logging.getLogger(__name__)

NONE = "none"
DEFAULT_START = BASE
_ENCODER_RATE = "encoder_learning_rate"


@dataclass
class Start:
    """`is_base` says that only the lexicon and the encoder are taken, with no head."""

    name: str
    model: LatticePreTrainedModel
    tokenizer: LatticeTokenizer
    is_base: bool


def choose_start(job: Job, recipe: Recipe) -> Start | None:
    """`--from`, or else the recipe's start, or else the default. Only `--from` holds against flags that do not fit."""
    name, reason = str(job.checkpoint or recipe.start or DEFAULT_START), None
    if name != NONE or (job.checkpoint and Path(NONE, locating.CONFIG_FILE).exists()):
        if job.checkpoint and job.overrides.encoder:
            raise InputError("--from keeps the checkpoint's encoder, so it cannot go with --encoder")
        asked = Recipe() if job.checkpoint else job.overrides if recipe.start else recipe
        if not job.checkpoint and (name == BASE or asked.encoder):
            reason = "another lexicon" if job.lexicon and not asked.encoder else misfit(job.task, asked)
        if reason is None:
            # A folder that happens to be called `base` is taken only when `--from` names it.
            files = ModelFiles(locating.BUNDLED / BASE if name == BASE and not job.checkpoint else name)
            is_base = _is_base(files, job.task)
            reason = misfit(job.task, asked, config_of(files)) if is_base else None
        if reason is None:
            logger.info("Starting from %s", "the pretrained base" if name == BASE else name)
            return Start(name, *load_checkpoint(files.name, None if is_base else job.task), is_base)
    why = f", since {reason} does not fit `--from {name}`" if reason else ""
    logger.info("Starting from %s%s", recipe.encoder or "random weights", why)
    return None


def with_defaults(job: Job, recipe: Recipe, start: Start | None) -> Recipe:
    """The recipe over the defaults for its start. A checkpoint's own settings take the place of the defaults'."""
    if job.teacher:
        recipe = recipe.over(default_recipe(job.task, "teacher"))
    if start is None:
        return replace(recipe.over(default_recipe(job.task, recipe.encoder is not None)), start=NONE)
    config = start.model.config
    if start.is_base:
        defaults = default_recipe(job.task, "base")
    else:
        kind = "base" if config.shared_word_vectors else "small"
        defaults = Recipe(
            job.task, training=default_recipe(job.task, "encoder" if config.encoder_config else kind).training
        )
    if "learning_rate" in recipe.training and not config.encoder_config and _ENCODER_RATE in defaults.training:
        # The pretrained layers keep their share of the rate, so that a low one slows them too.
        share = defaults.training[_ENCODER_RATE] / defaults.training["learning_rate"]
        rate = recipe.training["learning_rate"]
        defaults.training[_ENCODER_RATE] = rate * share if isinstance(rate, int | float) else None
    return replace(recipe.over(defaults), encoder=None, start=start.name)


def _is_base(files: ModelFiles, task: str) -> bool:
    """A model that was only pretrained, or one that could be a base and whose head is for the other task."""
    if files.is_export:
        raise InputError("is an ONNX export, which cannot be trained; start from its checkpoint", files.name)
    if Path(files.name) == locating.BUNDLED / BASE or files.config.get("pretraining_only"):
        return True
    return files.task.name != task and can_be_base(files)
