"""Starting from the pretrained base: a CGN checkpoint whose lexicon, word tables and encoder serve both tasks."""

from collections.abc import Iterable, Sequence

from hf_lattice.io.errors import InputError
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.runtime import locating
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import BASE, ModelFiles, ModelName
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import Label
from hf_lattice.train.recipe import Recipe, default_recipe
from hf_lattice.train.setup import ModelAndTokenizer, check_settings
from hf_lattice.train.transfer import transfer


def from_base(
    task: str,
    labels: Sequence[Label] | str | None = None,
    *,
    texts: Iterable[str] = (),
    base: ModelName | None = None,
    **settings: object,
) -> ModelAndTokenizer:
    """A model on the pretrained base with a new head, and its tokenizer, ready for a stock Trainer.

    Args:
        task: "ner" or "match".
        labels: For "ner", the entity types, or BIO labels in the order of their ids. For "match", the classes' names
            in the order of their ids, or "graded"; by default 0 and 1, where 1 is a match.
        texts: The training texts, so that characters which the base lacks get embeddings of their own.
        base: Another base, such as the output of `hf-lattice pretrain`.
        settings: Fields of the model's config.
    """
    task, recipe = get_task(task).name, Recipe(model=settings)
    check_settings(task, recipe)
    labels, files = get_task(task).parse_labels(labels), ModelFiles(base or locating.BUNDLED / BASE)
    if not can_be_base(files):
        raise InputError("is not a base, which is a CGN checkpoint with the BiLSTM encoder", files.name)
    if reason := mismatch(task, recipe, files.load_config()):
        raise InputError(f"{reason} does not fit the base")
    recipe = recipe.over(default_recipe(task, "base"))
    return transfer(task, load_checkpoint(files.name), recipe, None, labels, texts, as_base=True)


def can_be_base(files: ModelFiles) -> bool:
    return files.task == "ner" and not files.config.get("encoder_config")


def mismatch(task: str, recipe: Recipe, start: LatticeConfig | None) -> str | None:
    """The first setting that rules a start out, if any. The sizes are checked only if its config is given."""
    if recipe.encoder is not None:
        return "another encoder"
    if start is None:
        return None
    if name := next((name for name, value in recipe.tokenizer.items() if value), None):
        return f"tokenizer.{name}"
    fixed = get_task(task).fixed_by(start)
    return next((f"{name}={value}" for name, value in recipe.model.items() if fixed.get(name, value) != value), None)
