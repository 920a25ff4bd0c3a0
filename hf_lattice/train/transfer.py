"""Fine-tuning from a checkpoint with other labels, characters or words. Rows are carried over by name alone."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import torch

from hf_lattice.lexicon.merging import merge_lexicons
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.text_lexicon import FIRST_WORD_ID, Lexicon
from hf_lattice.models.tokenization_lattice import SPECIAL_TOKENS
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import Axes
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.setup import ModelAndTokenizer, assemble, characters_of, extend_vocab

logger = logging.getLogger(__name__)

_TABLES = ("words.vectors", "words.vector_rows", "words.tag_ids", "words.frequency_ranks")
_NOT_INHERITED = (
    *("threshold", "pretraining_only", "entity_bias"),
    *("dtype", "architectures", "label2id", "transformers_version", "format_version"),
)
_BASE_HEAD = ("fusion.", "crf.", "spans.")


def transfer(
    task: str,
    start: ModelAndTokenizer,
    recipe: Recipe,
    lexicon: Lexicon | None,
    labels: Sequence[Any],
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
