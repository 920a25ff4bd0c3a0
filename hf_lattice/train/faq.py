"""The splits of a matcher's training when it is given a FAQ, or texts grouped by intent, in place of pairs."""

import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.corpora.faq import is_faq, read_faq
from hf_lattice.corpora.faq_entries import Entry
from hf_lattice.corpora.faq_groups import Group, LabelledQueries
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Record
from hf_lattice.tasks.match_mining import PairMiner
from hf_lattice.tasks.task import text_key
from hf_lattice.train.plan import Job

logger = logging.getLogger(__name__)

_OPTIONS = ("format", "encoding", "columns", "separator", "header", "delimiter", "quoting", "sheet")
_MAX_HELD_OUT = 1000
_WANTED_POSITIVES, _MIN_PARTNERS, _MAX_PARTNERS = 6000, 2, 12
"""A text gets more partners in a small FAQ, so that there are enough pairs to learn from."""
_HARD_SHARE = 2 / 3


class Faq(NamedTuple):
    """For each split its pairs, labelled 1 or 0, and for dev and test their queries over the training phrasings."""

    splits: dict[str, Corpus]
    queries: dict[str, LabelledQueries]


def load_faq(job: Job, dev_share: float) -> Faq | None:
    """None unless the job trains a matcher on a FAQ. With no dev file, a share of the entries is held out."""
    given = {name: value for name, value in job.corpus_options.items() if name in _OPTIONS and value is not None}
    if forced := given.get("format") == "faq":
        del given["format"]
    files = {"train": job.train, "dev": [job.dev] if job.dev else [], "test": [job.test] if job.test else []}
    kinds = [job.task == "match" and (forced or is_faq(source, **given)) for source in job.train]
    if not any(kinds):
        if "separator" in given:
            raise InputError("--separator is for a FAQ, as in `train match --train faq.xlsx`")
        return None
    if job.label_map or job.dataset:
        raise InputError("--label-map and --dataset are for labelled pairs, and --train is a FAQ")
    if not all(kinds):
        raise InputError("holds no FAQ, and another training file does; give one kind", job.train[kinds.index(False)])
    read = {name: [entry for file in files[name] for entry in read_faq(file, **given)] for name in files if files[name]}
    groups, positions = _merge(read.pop("train"))
    queries = {name: _queries(entries, groups, positions, files[name][0]) for name, entries in read.items()}
    held: dict[int, list[str]] = {}
    if "dev" not in queries and dev_share:
        groups, queries["dev"], held = _hold_out(groups, dev_share)
    trained = [group for position, group in enumerate(groups) if position not in held]
    if len(trained) < 2 or max(map(len, trained)) < 2 or not queries.get("dev", True):
        raise InputError(
            "training needs two or more entries, and similar questions for some, enough to hold one out for dev; "
            "`hf-lattice index` searches a FAQ without training",
            job.train[0],
        )
    pairs = {"train": make_pairs(trained)} | {name: make_pairs(groups, queries[name]) for name in queries}
    if held:
        pairs["dev"] = make_pairs(list(held.values()))
    logger.info(
        "Made %d pairs of %d phrasings of %d entries", len(pairs["train"]), sum(map(len, trained)), len(trained)
    )
    splits = {name: Corpus("match", "faq", pairs[name]) for name in files if name in pairs}
    return Faq(splits, {name: LabelledQueries(groups, queries[name]) for name in queries})


def make_pairs(groups: Sequence[Group], queries: Sequence[tuple[str, int]] = ()) -> list[Record]:
    """Pairs each query, or else each text, with phrasings of its group, and with near and random ones of the others."""
    members = [(text, position) for position, group in enumerate(groups) for text in group]
    generator, anchors = random.Random(0), queries or members
    positives: dict[frozenset[str], tuple[str, str]] = {}
    partners = min(max(_WANTED_POSITIVES // len(members), _MIN_PARTNERS), _MAX_PARTNERS)
    for text, position in anchors:
        drawn = generator.sample(groups[position], min(partners + 1, len(groups[position])))
        positives |= {frozenset((text, other)): (text, other) for other in drawn if other != text}
    matches = ((text, groups[position][0]) for text, position in [*members, *queries])
    miner = PairMiner((text for text, _ in members), matches=matches, anchors=[text for text, _ in queries])
    count = len(positives) + len(anchors)
    hard = miner.near(round(_HARD_SHARE * count))
    labelled = {1: positives.values(), 0: [*hard, *miner.random(count - len(hard))]}
    return [{"text_a": a, "text_b": b, "label": label} for label, pairs in labelled.items() for a, b in pairs]


def _keys(entry: Entry) -> list[tuple[str, str]]:
    """What shows two entries to be one, surest first. Beside answers, a number may only count its file's rows."""
    counts_rows = entry.answer is not None and str(entry.id).isdecimal()
    keys = {"answer": entry.answer, "id": None if counts_rows else entry.id, "question": entry.texts[0]}
    return [(kind, str(value)) for kind, value in keys.items() if value is not None]


def _merge(entries: Sequence[Entry]) -> tuple[list[list[str]], dict[tuple[str, str], int]]:
    """The phrasings of each intent, and the intent of each key. Entries with one answer are no negatives."""
    groups: list[list[str]] = []
    positions: dict[tuple[str, str], int] = {}
    for entry in entries:
        position = positions.get(_keys(entry)[0], len(groups))
        if position == len(groups):
            groups.append([])
        groups[position] += entry.texts
        positions.update({key: position for key in _keys(entry) if key not in positions})
    return [list(dict.fromkeys(group)) for group in groups], positions


def _queries(
    entries: Sequence[Entry], groups: Sequence[Sequence[str]], positions: Mapping[tuple[str, str], int], file: str
) -> list[tuple[str, int]]:
    trained, queries, out_of_scope, seen = {text for group in groups for text in group}, [], 0, 0
    for entry in entries:
        position = next((positions[key] for key in _keys(entry) if key in positions), None)
        if position is None:
            out_of_scope += len(entry.texts)
        else:
            queries += [(text, position) for text in entry.texts if text not in trained]
            seen += sum(text in trained for text in entry.texts)
    if not queries:
        raise InputError("has no new phrasing of an entry of the training FAQ, by intent, answer or question", file)
    if out_of_scope or seen:
        message = "%s: texts left out: %d of entries that the training FAQ lacks, and %d that it has already"
        logger.warning(message, file, out_of_scope, seen)
    return queries


def _hold_out(
    groups: Sequence[list[str]], share: float
) -> tuple[list[list[str]], list[tuple[str, int]], dict[int, list[str]]]:
    """The phrasings to index, dev's queries, and the entries held out whole, half of whose texts are queries.

    The other entries give up some phrasings too, which show whether training helps with new questions about them. A
    text that has a copy always stays.
    """
    counts, generator = Counter(text_key(text) for group in groups for text in group), random.Random(0)
    spare = [at for at, group in enumerate(groups) if group[1:] and all(counts[text_key(text)] == 1 for text in group)]
    count = min(round(share * len(spare)), len(spare) - 2, _MAX_HELD_OUT // 8)
    held = {at: groups[at] for at in generator.sample(spare, count)} if count >= 2 else {}
    queries = [(text, at) for at, group in held.items() for text in group[len(group) // 2 :]]
    rest = [(text, at) for at, group in enumerate(groups) if at not in held for text in group[1:]]
    single = [(text, at) for text, at in rest if counts[text_key(text)] == 1]
    count = min(max(1, round(share * counts.total())), len(single) // 2, _MAX_HELD_OUT // 2)
    queries += generator.sample(single, count)
    logger.info("No dev set was given: %d entries, and %d phrasings of the others, are held out", len(held), count)
    texts = {text for text, _ in queries}
    return [[text for text in group if text not in texts] for group in groups], queries, held
