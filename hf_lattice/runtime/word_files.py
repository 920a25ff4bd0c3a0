"""A user's word list, added to a trained model."""

import logging
from collections.abc import Sequence
from os import PathLike

from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word_lists import read_word_list
from hf_lattice.lexicon.word_tags import listed

logger = logging.getLogger(__name__)


def read_words(
    paths: FilePath | Sequence[FilePath],
    *,
    encoding: str | None = None,
    columns: str | Sequence[str] | None = None,
    tags: str | None = None,
) -> dict[str, str | None]:
    """Each word of one file or several, with its entity label or None. A part of speech is no label."""
    words: dict[str, str | None] = {}
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        entries, conflicts = read_word_list(path, keep="labels", encoding=encoding, columns=columns, tags=tags), set()
        for word, _, label in entries:
            words[word] = words.get(word) or label
            if label and words[word] != label:
                conflicts.add(f"{word} is both {words[word]} and {label}")
        if conflicts:
            logger.warning("%s: %s; the first is kept", path, listed(conflicts, width=80))
        if labels := [entry.tag for entry in entries if entry.tag]:
            logger.info("%s: words with a label (%s): %d", path, listed(set(labels)), len(labels))
    return words
