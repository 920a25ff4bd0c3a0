"""The train, dev and test corpora of a run."""

import hashlib
import json
import logging
import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hf_lattice.corpora.corpus import Corpus, hub_splits, read_corpus
from hf_lattice.io.errors import InputError
from hf_lattice.tasks import get_task
from hf_lattice.train.job import Job

logger = logging.getLogger(__name__)

_SPLIT_NAMES = {"train": ("train",), "dev": ("validation", "dev", "valid", "val"), "test": ("test",)}
_MAX_HELD_OUT = 5000


def load_splits(job: Job, dev_share: float) -> dict[str, Corpus]:
    """With no dev set, `dev_share` of the first training file is held out, by a draw that is the same for any seed."""
    files = list(job.train) if isinstance(job.train, list | tuple) else [job.train]
    sources = {"train": files[0], "dev": job.dev, "test": job.test}
    splits = read_splits(job.task, sources, job.dataset, job.corpus_options)
    others = [read_task_corpus(job.task, file, **job.corpus_options) for file in files[1:]]
    mapped = map_labels([*splits.values(), *others], job.label_map)
    splits, others = dict(zip(splits, mapped, strict=False)), mapped[len(splits) :]
    if "dev" not in splits and dev_share:
        splits["train"], splits["dev"] = _hold_out(splits["train"], dev_share)
        others = [_without(other, splits["dev"], file) for other, file in zip(others, files[1:], strict=True)]
    splits["train"] = _join([splits["train"], *others], files)
    return {name: splits[name] for name in _SPLIT_NAMES if name in splits}


def limit_splits(splits: Mapping[str, Corpus], limits: Mapping[str, int | None]) -> dict[str, Corpus]:
    """At most so many records of each split, by a draw that is the same for any seed."""
    splits = dict(splits)
    for name, limit in limits.items():
        if limit and name in splits and limit < len(splits[name].records):
            logger.info("Using %d of the %d %s records", limit, len(splits[name].records), name)
            splits[name] = replace(splits[name], records=_draw(splits[name].records, limit)[0])
    return splits


def read_task_corpus(task: str, source: Any, **options: Any) -> Corpus:
    corpus = read_corpus(source, **options)
    if corpus.task != task:
        name = source if isinstance(source, str) else None
        held, needed = get_task(corpus.task).contents, get_task(task).contents
        raise InputError(f"holds {held}, and {needed} are needed; see --format", name)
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


def read_splits(
    task: str, sources: Mapping[str, Any], dataset: str | None, options: dict[str, Any]
) -> dict[str, Corpus]:
    """Each split from its own source if it has one, and otherwise from `dataset`."""
    offered = hub_splits(dataset, dataset_config=options.get("dataset_config")) if dataset else []
    splits = {}
    for name, spellings in _SPLIT_NAMES.items():
        if sources.get(name) is not None:
            splits[name] = read_task_corpus(task, sources[name], **options)
        elif split := next((spelling for spelling in spellings if spelling in offered), None):
            try:
                splits[name] = read_task_corpus(task, dataset, split=split, **options)
            except InputError as error:
                if name != "test":
                    raise
                logger.warning("The test split is not scored, since it cannot be read; it may lack labels. %s", error)
    if "train" not in splits:
        seen = f" (it has {', '.join(offered)})" if offered else ""
        raise InputError(f"no training corpus; pass --train FILE, or --dataset with a train split{seen}")
    return splits


def checksum(corpus: Corpus) -> str:
    """Of the records, so that it does not depend on the file's format or encoding."""
    return hashlib.sha256(json.dumps(corpus.records, sort_keys=True).encode()).hexdigest()[:16]


def _hold_out(train: Corpus, share: float) -> tuple[Corpus, Corpus]:
    if len(train.records) < 2 or not 0 < share < 1:
        raise InputError("holding out a dev set takes two records and a dev_share below 1; or pass --dev-share 0")
    count = min(max(1, round(len(train.records) * share)), len(train.records) - 1, _MAX_HELD_OUT)
    held, rest = _draw(train.records, count)
    logger.info("No dev set was given: %d of %d training records are held out", count, len(train.records))
    return replace(train, records=rest), replace(train, records=held, problems=[])


def _without(corpus: Corpus, dev: Corpus, name: Any) -> Corpus:
    """Leaves out the records that have the texts of a dev record."""
    task = get_task(corpus.task)
    held = {frozenset(task.texts([record])) for record in dev.records}
    records = [record for record in corpus.records if frozenset(task.texts([record])) not in held]
    if count := len(corpus.records) - len(records):
        logger.info("%s: %d records are left out, since they were held out of the first file for dev", name, count)
    return replace(corpus, records=records)


def _join(parts: list[Corpus], names: list[Any]) -> Corpus:
    first, problems = parts[0], []
    if len(parts) == 1:
        return first
    kinds = [{type(record.get("label")) for record in part.records[:1]} for part in parts]
    for name, part, kind in zip(names, parts, kinds, strict=True):
        if kind - kinds[0]:
            raise InputError(f"its labels are of another type than those of {names[0]}; see --label-type", name)
        problems += [replace(problem, message=f"{name}: {problem.message}") for problem in part.problems]
    return replace(first, records=[record for part in parts for record in part.records], problems=problems)


def _draw(records: list[Any], count: int) -> tuple[list[Any], list[Any]]:
    drawn = set(random.Random(0).sample(range(len(records)), count))
    return [records[index] for index in sorted(drawn)], [row for index, row in enumerate(records) if index not in drawn]
