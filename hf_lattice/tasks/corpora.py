"""Reading corpora for a task, joining them and renaming their labels. Training and evaluation share this."""

from collections.abc import Mapping, Sequence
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


def join_corpora(parts: Sequence[Corpus], names: Sequence[str]) -> Corpus:
    first, records, places, problems = parts[0], [], [], []
    if len(parts) == 1:
        return first
    for name, part in zip(names, parts, strict=True):
        if type(part.records[0].get("label")) is not type(first.records[0].get("label")):
            raise InputError(f"its labels are of another type than those of {names[0]}; see --label-type", name)
        records += part.records
        places += part.places
        problems += [replace(problem, message=f"{name}: {problem.message}") for problem in part.problems]
    return replace(first, records=records, places=places, problems=problems)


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
