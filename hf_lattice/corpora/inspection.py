"""What is in a corpus, and what about it could spoil a training run or its scores."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import asdict
from itertools import combinations

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.corpora.spans import flatten
from hf_lattice.io.reading import Record, fold
from hf_lattice.models.text_lexicon import Lexicon

_LOW_COVERAGE = 0.3
_COVERAGE_TEXTS = 5000
_PERCENTILES = (("min", 0), ("median", 50), ("p95", 95), ("max", 100))


def _texts(record: Record) -> tuple[str, ...]:
    """Records with equal texts are duplicates; a pair is one in either order."""
    return (record["text"],) if "text" in record else tuple(sorted((record["text_a"], record["text_b"])))


def _labels(corpus: Corpus) -> Counter[int | str]:
    """Counts by label, of entities or of pairs. Graded similarity has none."""
    labelled = (item for record in corpus.records for item in record.get("entities", [record]))
    return Counter(item["label"] for item in labelled if isinstance(item.get("label"), int | str))


def _label_type(corpus: Corpus) -> str | None:
    label = corpus.records[0].get("label") if corpus.records else None
    return {int: "binary", float: "graded", str: "class"}.get(type(label))


def _duplicates(corpus: Corpus) -> tuple[int, int]:
    """How many records repeat an earlier one, and how many of those are labelled otherwise."""
    first: dict[Hashable, Record] = {}
    conflicts = 0
    for record in corpus.records:
        earlier = first.setdefault(_texts(record), record)
        conflicts += any(earlier.get(key) != record.get(key) for key in ("entities", "label"))
    return len(corpus.records) - len(first), conflicts


def _summary(corpus: Corpus, lexicon: Lexicon | None) -> Record:
    texts = [text for record in corpus.records for text in _texts(record)]
    lengths, labels, (duplicates, conflicts) = sorted(map(len, texts)) or [0], _labels(corpus), _duplicates(corpus)
    sample = texts[:: -(-len(texts) // _COVERAGE_TEXTS) or 1]
    summary: Record = {
        "task": corpus.task,
        "format": corpus.format,
        "records": len(corpus.records),
        "characters": sum(lengths),
        "lengths": {name: lengths[min(len(lengths) * share // 100, len(lengths) - 1)] for name, share in _PERCENTILES},
        "labels": {str(label): count for label, count in labels.most_common()},
        "duplicates": duplicates,
        "conflicting_duplicates": conflicts,
        "lexicon_coverage": None if lexicon is None else lexicon.coverage(sample),
        "problems": [asdict(problem) for problem in corpus.problems],
    }
    if corpus.records and "entities" in corpus.records[0]:
        summary["entities"] = labels.total()
        summary["illegal_tags"] = sum(problem.count for problem in corpus.problems if problem.kind == "illegal_tags")
        summary["overlapping_entities"] = sum(len(flatten(record["entities"])[1]) for record in corpus.records)
        summary["partly_labelled"] = sum(bool(record.get("unknown")) for record in corpus.records)
    else:
        summary["label_type"] = _label_type(corpus)
        if summary["label_type"] == "graded":
            scores = [record["label"] for record in corpus.records]
            summary["scores"] = {"min": min(scores), "mean": sum(scores) / len(scores), "max": max(scores)}
    return summary


def _split_warnings(corpus: Corpus, summary: Record) -> Iterator[str]:
    yield from map(str, corpus.problems)
    if count := summary.get("overlapping_entities"):
        yield f"nested or overlapping entities, of which a flat model learns the longest: {count:,}"
    if count := summary["duplicates"]:
        yield f"duplicates of an earlier record: {count:,}, of which {summary['conflicting_duplicates']:,} conflict"
    spellings = Counter(map(fold, summary["labels"]))
    if alike := [label for label in summary["labels"] if fold(label).isalpha() and spellings[fold(label)] > 1]:
        yield f"labels that differ only in case, width or punctuation are learned apart: {', '.join(alike)}"
    if summary.get("entities") == 0:
        yield "has no entities"
    if "label_type" in summary and len(summary["labels"]) == 1:
        yield f"every pair has the label {next(iter(summary['labels']))}"
    if (coverage := summary["lexicon_coverage"]) is not None and coverage < _LOW_COVERAGE:
        yield f"low lexicon coverage: only {coverage:.1%} of characters are inside a word of the lexicon"


def _unseen_labels(splits: dict[str, Corpus], train: str) -> Iterator[str]:
    known, kind = _labels(splits[train]), _label_type(splits[train])
    for name, corpus in splits.items():
        if corpus.task != splits[train].task:
            yield f"{name}: is a corpus for {corpus.task}, but {train} is one for {splits[train].task}"
        elif kind and _label_type(corpus) not in (kind, None):
            yield f"{name}: has {_label_type(corpus)} labels, but {train} has {kind} labels; give --label-type"
        elif unseen := [f"{label} ({count:,})" for label, count in _labels(corpus).items() if label not in known]:
            yield f"{name}: labels that {train} lacks, which count as missed: {', '.join(unseen)}"


def corpus_report(splits: dict[str, Corpus], lexicon: Lexicon | None = None) -> Record:
    """`{"splits": counts for each, "shared": records in two splits, "warnings": [...]}`, ready for JSON.

    The training split is the first with "train" in its name, or else the first. Lexicon coverage is measured on at
    most 5,000 evenly spaced texts of each split.
    """
    summaries = {name: _summary(corpus, lexicon) for name, corpus in splits.items()}
    warnings = [f"{name}: {text}" for name in splits for text in _split_warnings(splits[name], summaries[name])]
    names = sorted(splits, key=lambda name: "train" not in name.replace("\\", "/").rpartition("/")[2].lower())
    keys = {name: Counter(map(_texts, splits[name].records)) for name in names} if len(names) > 1 else {}
    shared = []
    for earlier, later in combinations(keys, 2):
        if count := sum(count for key, count in keys[later].items() if key in keys[earlier]):
            shared.append({"split": later, "also_in": earlier, "records": count})
            warnings.append(f"{later}: records that also occur in {earlier}: {count:,}")
    warnings.extend(_unseen_labels(splits, names[0]))
    return {"splits": summaries, "shared": shared, "warnings": warnings}
