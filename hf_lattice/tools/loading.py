"""A pipeline for a checkpoint, with a user's words added."""

import logging
import os
from typing import Any

from hf_lattice.data.checkpoints import load_checkpoint, make_pipeline
from hf_lattice.data.word_lists import read_word_list
from hf_lattice.tools.devices import choose_device

logger = logging.getLogger(__name__)


def load_pipeline(
    name: str | os.PathLike[str], task: str | None = None, *, words: str | None = None, device: Any = None
) -> Any:
    """With `task`, "ner" or "match", the checkpoint must be one for that task."""
    model, tokenizer = load_checkpoint(name, task)
    if words is not None:
        add_word_file(tokenizer, words)
    return make_pipeline(model, tokenizer, choose_device(device))


def add_word_file(tokenizer: Any, path: str | os.PathLike[str]) -> None:
    """A word's tag is its entity label, unless the file is a jieba dictionary whose tags are parts of speech."""
    entries = read_word_list(path)
    tags = {entry.tag for entry in entries if entry.tag}
    if tags and tags <= set(tokenizer.lexicon.tag_names) - set(tokenizer.entity_types):
        logger.warning(
            "%s: its tags are all parts of speech (%s), so they are not taken as labels", path, ", ".join(sorted(tags))
        )
        entries = [entry._replace(tag=None) for entry in entries]
    labels: dict[str, str] = {}
    for entry in entries:
        if entry.tag and labels.setdefault(entry.word, entry.tag) != entry.tag:
            logger.warning(
                "%s: %s is both %s and %s; the first is kept", path, entry.word, labels[entry.word], entry.tag
            )
    for label in dict.fromkeys(labels.get(entry.word) for entry in entries):
        tokenizer.add_words([entry.word for entry in entries if labels.get(entry.word) == label], label)
