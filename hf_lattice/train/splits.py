"""The train, dev and test corpora of a run, and keeping the text of dev and test out of training."""

import logging
import random
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hf_lattice.corpora.corpus import Corpus, hub_splits
from hf_lattice.corpora.faq_groups import join_pairs
from hf_lattice.corpora.readers.pair_labels import binary
from hf_lattice.io.errors import InputError
from hf_lattice.tasks.corpora import join_corpora, map_labels, read_task_corpus
from hf_lattice.tasks.task import text_key, texts_of
from hf_lattice.train.plan import Job

logger = logging.getLogger(__name__)

_SPLIT_NAMES = {"train": ("train",), "dev": ("validation", "dev", "valid", "val"), "test": ("test",)}
_MAX_HELD_OUT = 5000
_SENTENCE_END = re.compile(r"[。！？!?；;\n]")
_MIN_SENTENCE = 10  # Shorter ones, such as greetings, recur in unrelated texts.

Ends = tuple[str, str]
"""The keys of a pair's two texts, or twice that of a record's only text."""


def load_splits(job: Job, dev_share: float) -> dict[str, Corpus]:
    """With no dev set, `dev_share` of the first training file is held out."""
    splits = _read_splits(job)
    others = [read_task_corpus(job.task, file, **job.corpus_options) for file in job.train[1:]]
    mapped = map_labels([*splits.values(), *others], job.label_map)
    splits, others = dict(zip(splits, mapped, strict=False)), mapped[len(splits) :]
    first = splits["train"]
    splits["train"] = join_corpora([first, *others], job.train)
    if "dev" not in splits and dev_share and (dev := _hold_out(first, dev_share)).records:
        splits |= {"train": _without_texts_of(dev, splits["train"]), "dev": dev}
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
        if (file := files[name]) is not None:
            splits[name] = read_task_corpus(job.task, file, **options)
        elif split := next((spelling for spelling in spellings if spelling in offered), None):
            try:
                splits[name] = read_task_corpus(job.task, str(job.dataset), split=split, **options)
            except InputError as error:
                if name != "test":
                    raise
                logger.warning("The test split is not scored, since it cannot be read; it may lack labels. %s", error)
    if "train" not in splits:
        seen = f" (it has {', '.join(offered)})" if offered else ""
        raise InputError(f"no training corpus; pass --train FILE, or --dataset with a train split{seen}")
    return splits


def _hold_out(corpus: Corpus, share: float) -> Corpus:
    """About `share` of the records, by a draw that is the same for any seed. Those that share a text go together."""
    records, ends, groups = corpus.records, _ends(corpus), defaultdict(list)
    count = min(max(1, round(len(records) * share)), _MAX_HELD_OUT)
    for index, (group, _) in enumerate(_grouped(ends, ends)):
        groups[group].append(index)
    small = [group for group in groups.values() if len(group) <= min(2 * count, len(records) // 2)]
    if 2 * (total := sum(map(len, small))) >= count:
        wanted = min(max(1, round(len(small) * count / total)), len(small), len(groups) - 1)
        held = [index for group in random.Random(0).sample(small, wanted) for index in group]
    else:
        matches = [pair for pair, row in zip(ends, records, strict=True) if binary(str(row.get("label"))) == 1]
        held = _cut_out(_grouped(ends, matches), count)
    logger.info("No dev set was given: %d of %d training records are held out", len(held), len(records))
    return replace(corpus, records=[records[index] for index in sorted(held)], problems=[])


def _without_texts_of(dev: Corpus, train: Corpus) -> Corpus:
    held = {key for ends in _ends(dev) for key in ends}
    records = [record for record, ends in zip(train.records, _ends(train), strict=True) if held.isdisjoint(ends)]
    if count := len(train.records) - len(records) - len(dev.records):
        logger.warning("%d more records share a text with those, and are left out; --dev-share 0 trains on all", count)
    return replace(train, records=records)


def _ends(corpus: Corpus) -> list[Ends]:
    texts = (list(texts_of([record])) for record in corpus.records)
    return [(text_key(ends[0]), text_key(ends[-1])) for ends in texts]


def _grouped(ends: Sequence[Ends], links: Sequence[Ends]) -> list[Ends]:
    """With one key for all the texts that a chain of `links` joins."""
    first = {key: group[0] for group in join_pairs(links) for key in group}
    return [(first.get(a, a), first.get(b, b)) for a, b in ends]


def _cut_out(ends: Sequence[Ends], count: int) -> list[int]:
    """For pairs that all hang together: those within some groups, taken breadth first so that few pairs lead out."""
    pairs_of = defaultdict(list)
    for index, pair in enumerate(ends):
        for group in dict.fromkeys(pair):
            pairs_of[group].append(index)
    queue, held, touched = deque(random.Random(0).sample(list(pairs_of), len(pairs_of))), set(), set[int]()
    while queue and len(touched) < count:
        seeds = deque([queue.popleft()])
        while seeds and len(touched) < count:
            if (group := seeds.popleft()) not in held and len(pairs_of[group]) <= count:
                held.add(group)
                touched.update(pairs_of[group])
                seeds.extend(other for index in pairs_of[group] for other in ends[index])
    return [index for index in touched if held.issuperset(ends[index])]


class HeldOut:
    """The texts of dev and test that train lacks, whatever their spaces, punctuation, case and width."""

    def __init__(self, splits: Mapping[str, Corpus]) -> None:
        held = [record for name, split in splits.items() if name != "train" for record in split.records]
        self._keys = _keys(texts_of(held)) - _keys(texts_of(splits["train"].records))
        self._records = {frozenset(map(text_key, texts_of([record]))) for record in held}

    def allows(self, *texts: str) -> bool:
        """Whether a record with these texts may be trained on: it is not held out, nor is any of its sentences."""
        return self._keys.isdisjoint(_keys(texts)) and frozenset(map(text_key, texts)) not in self._records


def _keys(texts: Iterable[str]) -> set[str]:
    keys = set()
    for text in texts:
        keys.add(text_key(text))
        keys.update(key for key in map(text_key, _SENTENCE_END.split(text)) if len(key) >= _MIN_SENTENCE)
    return keys
