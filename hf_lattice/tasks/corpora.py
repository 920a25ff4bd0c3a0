"""Reading a corpus for a task, with its labels renamed. Training and evaluation share this."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hf_lattice.corpora.corpus import Corpus, read_corpus
from hf_lattice.io.errors import InputError
from hf_lattice.tasks import get_task

_CONTENTS = {"ner": "entities", "match": "pairs"}


def read_task_corpus(task: str, source: str, **options: Any) -> Corpus:
    corpus = read_corpus(source, **options)
    if corpus.task != task:
        raise InputError(f"holds {_CONTENTS[corpus.task]}, and {_CONTENTS[task]} are needed; see --format", source)
    return corpus


def parse_label_map(entries: list[str]) -> dict[str, str]:
    """From `OLD=NEW` strings."""
    names: dict[str, str] = {}
    for entry in entries:
        old, _, new = entry.rpartition("=")
        if not (old and new) or names.setdefault(old, new) != new:
            raise InputError(f"expected OLD=NEW, once for each label, not {entry!r}", "--label-map")
    return names


def map_labels(corpora: list[Corpus], names: Mapping[str, str]) -> list[Corpus]:
    if not names:
        return corpora
    mapped, seen = [], set[str]()
    for corpus in corpora:
        records, labels = get_task(corpus.task).rename_labels(corpus.records, names)
        mapped.append(replace(corpus, records=records))
        seen |= labels
    if unseen := sorted(names.keys() - seen):
        raise InputError(f"the corpus has no label {unseen[0]!r}; it has {', '.join(sorted(seen)[:50])}", "--label-map")
    return mapped
