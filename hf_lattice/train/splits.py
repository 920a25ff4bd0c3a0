"""The train, dev and test corpora of a run."""

import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hf_lattice.corpora.corpus import Corpus, hub_splits
from hf_lattice.io.errors import InputError
from hf_lattice.tasks.corpora import map_labels, read_task_corpus
from hf_lattice.train.held_out import hold_out, without_texts_of
from hf_lattice.train.plan import Job

logger = logging.getLogger(__name__)

_SPLIT_NAMES = {"train": ("train",), "dev": ("validation", "dev", "valid", "val"), "test": ("test",)}


def load_splits(job: Job, dev_share: float) -> dict[str, Corpus]:
    """With no dev set, `dev_share` of the first training file is held out."""
    splits = _read_splits(job)
    others = [read_task_corpus(job.task, file, **job.corpus_options) for file in job.train[1:]]
    mapped = map_labels([*splits.values(), *others], job.label_map)
    splits, others = dict(zip(splits, mapped, strict=False)), mapped[len(splits) :]
    first = splits["train"]
    splits["train"] = join_corpora([first, *others], job.train)
    if "dev" not in splits and dev_share and (dev := hold_out(first, dev_share)).records:
        splits |= {"train": without_texts_of(dev, splits["train"]), "dev": dev}
    return {name: splits[name] for name in _SPLIT_NAMES if name in splits}


def limit_splits(splits: Mapping[str, Corpus], limits: Mapping[str, int | None]) -> dict[str, Corpus]:
    """At most so many records of each split, by a draw that is the same for any seed."""
    splits = dict(splits)
    for name, split in splits.items():
        if (limit := limits.get(name)) and limit < len(split.records):
            logger.info("Using %d of the %d %s records", limit, len(split.records), name)
            drawn = sorted(random.Random(0).sample(range(len(split.records)), limit))
            splits[name] = replace(split, records=[split.records[index] for index in drawn])
    return splits


def _read_splits(job: Job) -> dict[str, Corpus]:
    """Each split from its own file if it has one, and otherwise from the data set."""
    files, options = {"train": next(iter(job.train), None), "dev": job.dev, "test": job.test}, job.corpus_options
    offered = hub_splits(job.dataset, dataset_config=options.get("dataset_config")) if job.dataset else []
    splits = {}
    for name, spellings in _SPLIT_NAMES.items():
        if files[name] is not None:
            splits[name] = read_task_corpus(job.task, files[name], **options)
        elif split := next((spelling for spelling in spellings if spelling in offered), None):
            try:
                splits[name] = read_task_corpus(job.task, job.dataset, split=split, **options)
            except InputError as error:
                if name != "test":
                    raise
                logger.warning("The test split is not scored, since it cannot be read; it may lack labels. %s", error)
    if "train" not in splits:
        seen = f" (it has {', '.join(offered)})" if offered else ""
        raise InputError(f"no training corpus; pass --train FILE, or --dataset with a train split{seen}")
    return splits


def join_corpora(parts: list[Corpus], names: Sequence[str]) -> Corpus:
    first, problems = parts[0], []
    if len(parts) == 1:
        return first
    kinds = [{type(record.get("label")) for record in part.records[:1]} for part in parts]
    for name, part, kind in zip(names, parts, kinds, strict=True):
        if kind - kinds[0]:
            raise InputError(f"its labels are of another type than those of {names[0]}; see --label-type", name)
        problems += [replace(problem, message=f"{name}: {problem.message}") for problem in part.problems]
    records, places = [own for part in parts for own in part.records], [own for part in parts for own in part.places]
    return replace(first, records=records, places=places, problems=problems)
