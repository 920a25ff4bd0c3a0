"""Starting from the base or a checkpoint, with other labels, characters or words. Rows are carried over by name."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import fields

import numpy as np
import torch

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.merging import merge_lexicons
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.text_lexicon import FIRST_WORD_ID, Lexicon
from hf_lattice.models.tokenization_lattice import SPECIAL_TOKENS
from hf_lattice.runtime import locating
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import BASE, ModelFiles, ModelName
from hf_lattice.tasks import get_task, model_class
from hf_lattice.tasks.task import Axes, Label
from hf_lattice.train.flags import checked_fields
from hf_lattice.train.recipe import Recipe, default_recipe
from hf_lattice.train.setup import ModelAndTokenizer, assemble, characters_of, extend_vocab

logger = logging.getLogger(__name__)

_TABLES = ("words.vectors", "words.vector_rows", "words.tag_ids", "words.frequency_ranks")
_NOT_INHERITED = (
    *("threshold", "pretraining_only", "entity_bias"),
    *("dtype", "architectures", "label2id", "transformers_version", "format_version"),
)
_BASE_HEAD = ("fusion.", "crf.", "spans.")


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
        texts: The training texts, so that characters which the base lacks get embeddings too.
        base: Another base, such as the output of `hf-lattice pretrain`.
        settings: Fields of the model's config.
    """
    task = get_task(task).name
    recipe = Recipe(model=checked_fields("model", settings, model_class(task).config_class))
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


def transfer(
    task: str,
    start: ModelAndTokenizer,
    recipe: Recipe,
    lexicon: Lexicon | None,
    labels: Sequence[Label],
    texts: Iterable[str],
    *,
    as_base: bool,
) -> ModelAndTokenizer:
    """A model for `labels` that keeps what it can of `start`. The words of `lexicon` join the old ones.

    With `as_base`, `start` is a CGN, whatever the task, and its head is left behind.
    """
    spec, (old, old_tokenizer) = get_task(task), start
    if as_base:
        inherited = {name: value for name, value in spec.fixed_by(old.config).items() if value is not None}
    else:
        inherited = {item.name: getattr(old.config, item.name) for item in fields(old.config)}
    inherited = {name: value for name, value in inherited.items() if name not in _NOT_INHERITED}
    settings = spec.with_labels(labels, recipe.model, inherited)
    names = ["fold_digits", "segmenters", "model_max_length", *SPECIAL_TOKENS]
    tokenizer_settings = {name: getattr(old_tokenizer, name) for name in names} | dict(recipe.tokenizer)
    stored = stored_lexicon(old, old_tokenizer.lexicon)
    lexicon = stored if lexicon is None else merge_lexicons(stored, lexicon)
    characters = characters_of(texts, lexicon, tokenizer_settings["fold_digits"])
    vocab = extend_vocab(old_tokenizer.get_vocab(), characters, old.config.vocab_size)
    model, tokenizer = assemble(task, settings, lexicon, vocab, tokenizer_settings)
    tokenizer.add_words(old_tokenizer.added_words)

    before, fresh = {name: weight.cpu() for name, weight in old.state_dict().items()}, []
    old_axes, axes = _named_axes(old.config, old_tokenizer.lexicon), _named_axes(model.config, lexicon)
    embeddings = model.get_input_embeddings().weight
    for name, target in model.state_dict().items():
        if name in _TABLES or (as_base and (name.startswith(_BASE_HEAD) or name not in before)):
            continue
        source = before.get(name)
        if source is None:
            fresh.append(name)
        elif target.data_ptr() == embeddings.data_ptr() and source.shape[1] == target.shape[1]:
            target[:] = source[old_tokenizer.unk_token_id]
            target[: len(source)] = source
        elif not _copy_by_name(source.to(target.dtype), target, old_axes.get(name, {}), axes.get(name, {})):
            fresh.append(name)
    if not as_base:
        kept = [label for label in spec.labels(model.config) if label in spec.labels(old.config)]
        logger.info("Kept the labels %s; %d new characters", kept, model.config.vocab_size - old.config.vocab_size)
    if fresh:
        logger.warning("These weights do not fit the new settings and start afresh: %s", ", ".join(fresh))
    return model, tokenizer


def _named_axes(config: LatticeConfig, lexicon: Lexicon) -> dict[str, Axes]:
    return {**get_task(config.model_type).named_axes(config), "words.tags.weight": {0: [None, *lexicon.tag_names]}}


def _copy_by_name(source: torch.Tensor, target: torch.Tensor, source_axes: Axes, target_axes: Axes) -> bool:
    """Copies the entries whose names agree on every named axis. False if another axis has changed its size.

    Names that do not fill an axis are those of its last indices, and the ones before go by their position.
    """
    if source.dim() != target.dim() or any(
        source.shape[axis] != target.shape[axis] for axis in range(source.dim()) if axis not in target_axes
    ):
        return False
    if not target_axes:
        target.copy_(source)
        return True
    taken, placed = [], []
    for axis in range(source.dim()):
        old, new = (
            {name: index for index, name in enumerate([*range(tensor.shape[axis] - len(names)), *names])}
            for tensor, names in ((source, source_axes.get(axis, ())), (target, target_axes.get(axis, ())))
        )
        taken.append([old[name] for name in new if name in old])
        placed.append([new[name] for name in new if name in old])
    target.numpy()[np.ix_(*placed)] = source.numpy()[np.ix_(*taken)]
    return True


def stored_lexicon(model: LatticePreTrainedModel, lexicon: Lexicon) -> Lexicon:
    """A tokenizer's lexicon, with the vectors that its model holds."""
    lexicon, words = lexicon.without_vectors(), model.words
    if words is not None and words.has_vectors:
        lexicon.vectors = words.vectors[FIRST_WORD_ID:].cpu().numpy()
        if words.vector_rows is not None:
            lexicon.vector_rows = (words.vector_rows[FIRST_WORD_ID:] - FIRST_WORD_ID).clamp(min=-1).cpu().numpy()
    return lexicon
