"""Any labelled corpus, as its owner saved it, in one of two shapes.

Entities: `{"text", "entities": [{"start", "end", "label"}]}`, plus `"unknown": [{"start", "end"}]` when some tags are
not known, and `"labelled_types"` when only those types are labelled.
Pairs: `{"text_a", "text_b", "label"}`. The options are the fields of `ReadOptions`.
"""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hf_lattice.corpora.readers.formats import find_splits, read_records
from hf_lattice.io.reading import Problem, Reading, ReadOptions, Record
from hf_lattice.io.table_output import SURROGATE
from hf_lattice.io.text_files import FilePath

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)

Records = Sequence[Mapping[str, Any]]


@dataclass
class Corpus:
    """Records of one task, "ner" or "match", the warnings from reading them, and each record's file and line."""

    task: str
    format: str
    records: list[Record] = field(repr=False)
    problems: list[Problem] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        # Arrow cannot hold a surrogate, and JSON would fuse two neighbours into one character and shift the offsets.
        count, keys = 0, {key for record in self.records for key in record}
        for record in self.records:
            for fields in (record, *record.get("entities", ())):
                for key, value in fields.items():
                    if isinstance(value, str) and SURROGATE.search(value):
                        fields[key], replaced = SURROGATE.subn("\ufffd", value)
                        count += replaced
            if "unknown" in keys:
                record.setdefault("unknown", [])
            if "labelled_types" in keys:
                record.setdefault("labelled_types", None)
        if count:
            self.problems.append(Problem("surrogates", "lone surrogates, each replaced by U+FFFD", count))

    def warn(self, name: str) -> None:
        for problem in self.problems:
            logger.warning("%s: %s", name, problem)

    def to_dataset(self) -> "Dataset":
        from datasets import Dataset, Features, List, Value

        text, span = Value("string"), {"start": Value("int64"), "end": Value("int64")}
        first = self.records[0] if self.records else {}
        label = Value({int: "int64", float: "float64"}.get(type(first.get("label")), "string"))
        types = {"entities": List({**span, "label": text}), "unknown": List(span), "labelled_types": List(text)}
        columns = {name: label if name == "label" else types.get(name, text) for name in first}
        return Dataset.from_dict({name: [row[name] for row in self.records] for name in columns}, Features(columns))


def _name(source: object) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "data set"


def read_corpus(source: "FilePath | Dataset", *, split: str | None = None, **options: Any) -> Corpus:
    """Read a file, folder, Hub data set or `datasets.Dataset`. Problems are returned, not logged.

    Args:
        source: the format is detected from the content; "-" is standard input.
        split: of a source that has several. The default is the only one, or train.
        options: see `ReadOptions`. With `labelled=False`, pairs need no label and get none.
    """
    reading = Reading(_name(source), ReadOptions(**options), split)
    records = list(read_records(source, reading))
    if not records:
        raise reading.error("; ".join(["holds no sentences or pairs", *map(str, reading.problems.values())]))
    places = [record.pop("place") for record in records]
    return Corpus(reading.task, reading.format, records, list(reading.problems.values()), places)


def load_corpus(source: "FilePath | Dataset", *, split: str | None = None, **options: Any) -> "Dataset":
    """`read_corpus` as a `datasets.Dataset`, with its problems logged as warnings."""
    corpus = read_corpus(source, split=split, **options)
    corpus.warn(_name(source))
    return corpus.to_dataset()


def iter_pairs(path: str, *, split: str | None = None, keep: Sequence[str] = (), **options: Any) -> Iterator[Record]:
    """Streams `{**kept columns, "text_a", "text_b"}` for each row, blank ones too. By default the ids are kept."""
    reading = Reading(_name(path), ReadOptions(**{**options, "labelled": False}), split, keep)
    for record in read_records(path, reading):
        if "entities" in record:
            raise reading.error(f"holds entities in the format {reading.format}, not pairs; see --format")
        del record["place"]
        yield record
    reading.warn()


def hub_splits(name: FilePath, *, dataset_config: str | None = None) -> list[str]:
    """The names of the splits of a Hub data set or a local data set folder."""
    return list(find_splits(os.fspath(name), dataset_config)) or ["train"]
