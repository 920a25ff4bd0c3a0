"""What a training run is asked to do, and the settings that follow from that."""

import inspect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.building import build_lexicon, load_lexicon
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.train.recipe import Recipe, read_recipe, require_known
from hf_lattice.train.setup import check_settings


@dataclass
class Job:
    """What `hf-lattice train` is asked. Corpora are anything that `read_corpus` takes; `train` may be a list."""

    task: str
    output: str | Path
    train: Any = None
    dev: Any = None
    test: Any = None
    dataset: str | None = None
    corpus_options: dict[str, Any] = field(default_factory=dict)
    recipe: str | None = None
    overrides: Recipe = field(default_factory=Recipe)
    lexicon: str | None = None
    checkpoint: str | None = None
    push_to_hub: str | None = None
    overwrite: bool = False
    command: str = ""
    label_map: dict[str, str] = field(default_factory=dict)
    teacher: str | None = None
    extra_text: list[str] = field(default_factory=list)


def asked_recipe(job: Job) -> Recipe:
    """The flags over the recipe, with no defaults yet."""
    recipe = job.overrides.over(read_recipe(job.recipe) if job.recipe else Recipe())
    if recipe.task not in (None, job.task):
        raise InputError(f"this recipe is for `train {recipe.task}`", job.recipe)
    if not job.teacher and (job.extra_text or job.overrides.distillation):
        raise InputError(f"{'--extra-text' if job.extra_text else 'a distillation setting'} needs --teacher MODEL")
    check_settings(job.task, recipe)
    require_known("lexicon", recipe.lexicon, list(inspect.signature(build_lexicon).parameters))
    return recipe


def chosen_lexicon(job: Job, recipe: Recipe) -> Lexicon | None:
    """None if neither the flags nor the recipe name one."""
    encoding = job.corpus_options.get("encoding")
    if job.lexicon is not None:
        return load_lexicon(job.lexicon, encoding)
    flags: dict[str, Any] = {"encoding": encoding, "encoder_bf16": recipe.training.get("bf16") is not False}
    return build_lexicon(**flags | recipe.lexicon) if recipe.lexicon else None
