"""Keeping dev and test text out of what is added to a training corpus."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.tasks import get_task

_SENTENCE_END = re.compile(r"[。！？!?；;\n]")
_MIN_SENTENCE = 10  # Shorter ones, such as greetings, recur in unrelated texts.


class HeldOut:
    """The texts of dev and test that train lacks, whatever their spaces, punctuation, case and width."""

    def __init__(self, splits: Mapping[str, Corpus]) -> None:
        self._task, self._train = get_task(splits["train"].task), splits["train"].records
        self._held = [record for name, split in splits.items() if name != "train" for record in split.records]

    def allows(self, *texts: str) -> bool:
        """Whether a record with these texts may be trained on: it is not held out, nor is any of its sentences."""
        return self._keys.isdisjoint(_keys(texts)) and frozenset(map(_key, texts)) not in self._records

    @cached_property
    def _keys(self) -> set[str]:
        return _keys(self._task.texts(self._held)) - _keys(self._task.texts(self._train))

    @cached_property
    def _records(self) -> set[frozenset[str]]:
        return {frozenset(map(_key, self._task.texts([record]))) for record in self._held}


def _key(text: str) -> str:
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold()) or text


def _keys(texts: Iterable[str]) -> set[str]:
    keys = set()
    for text in texts:
        keys.add(_key(text))
        keys.update(key for key in map(_key, _SENTENCE_END.split(text)) if len(key) >= _MIN_SENTENCE)
    return keys
