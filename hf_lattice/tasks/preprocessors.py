"""From a corpus's records to a model's inputs, for `datasets.map(..., batched=True, remove_columns=...)`."""

import logging
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten, tags_to_entities
from hf_lattice.io.reading import Record
from hf_lattice.models.cgn_labels import IGNORE, NOT_INSIDE
from hf_lattice.models.infer_pairs import prepare_pair
from hf_lattice.models.infer_windows import windows
from hf_lattice.models.tokenization_lattice import LatticeTokenizer

logger = logging.getLogger(__name__)

_VERSION = 3  # datasets does not see changes to code, so raise this when the same input gives another output.
_ROWS_AT_ONCE = 64

Columns = Mapping[str, Sequence[object]]


class Example(NamedTuple):
    """What the model sees at once: one text with a label for each character, or two texts with one label.

    `nested_spans` and `unknown_types` are one row of `CGNModel.forward`'s.
    """

    texts: tuple[str, ...]
    label: Any
    nested_spans: Sequence[tuple[int, int, int]] | None = None
    unknown_types: Sequence[bool] | None = None

    @property
    def tokens(self) -> int:
        return sum(map(len, self.texts)) + len(self.texts) + 1


def encode_examples(tokenizer: LatticeTokenizer, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """One padded batch, with its labels if the examples have any."""
    batch = tokenizer.encode_rows([example.texts for example in examples])
    batch.pop("forced_tags", None)
    if isinstance(examples[0].label, np.ndarray):
        batch["labels"] = np.full_like(batch["input_ids"], IGNORE)
        for row, example in zip(batch["labels"], examples, strict=True):
            row[1 : 1 + len(example.label)] = example.label
        if any(example.nested_spans is not None for example in examples):
            batch["nested_spans"] = np.zeros((*batch["labels"].shape, 3), dtype=np.int64)
            for row, example in zip(batch["nested_spans"], examples, strict=True):
                row[: len(example.nested_spans or ())] = np.reshape(example.nested_spans or (), (-1, 3))
        if types := max(len(example.unknown_types or ()) for example in examples):
            batch["unknown_types"] = np.array(
                [row.unknown_types or [False] * types for row in examples], dtype=np.int64
            )
    elif examples[0].label is not None:
        labels = np.array([example.label for example in examples])
        batch["labels"] = labels.astype(np.float32 if labels.dtype.kind == "f" else np.int64)
    return batch


def _columns(tokenizer: LatticeTokenizer, examples: Sequence[Example], labelled: bool) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {name: [] for name in [*tokenizer.model_input_names, *["labels"] * labelled]}
    for start in range(0, len(examples), _ROWS_AT_ONCE):
        chunk = examples[start : start + _ROWS_AT_ONCE]
        for name, rows in encode_examples(tokenizer, chunk).items():
            by_token = rows.ndim > 1 and name != "unknown_types"
            cut = (row[: example.tokens] if by_token else row for row, example in zip(rows, chunk, strict=True))
            columns.setdefault(name, []).extend(row.tolist() for row in cut)
    return columns


def _records(batch: Columns, *choices: tuple[str, ...]) -> Iterator[Record]:
    needed = next((names for names in choices if all(name in batch for name in names)), None)
    if needed is None:
        raise ValueError(f"needs the columns {' or '.join(map(str, choices))}; the batch has {list(batch)}")
    if isinstance(batch[needed[0]], str):
        raise ValueError("this preprocessor takes batches: call map with batched=True")
    names = list(batch)
    return (dict(zip(names, values, strict=True)) for values in zip(*(batch[name] for name in names), strict=True))


def _class_names(batch: Columns, column: str, given: Sequence[str] | None) -> Sequence[str] | None:
    """The names that a column's numbers stand for: the given ones, or its `ClassLabel`'s. None if it has none."""
    if given is not None or column not in batch:
        return given
    feature = next((features[column] for features in _features(batch) if features and column in features), None)
    names = getattr(getattr(feature, "feature", feature), "names", None)
    return None if names is None or _are_numbered(names) else names


def _features(batch: Columns) -> Iterator[Mapping[str, object] | None]:
    """A streamed or formatted data set gives plain dicts, so its features are known only to the `map` that calls us."""
    yield getattr(getattr(batch, "formatter", None), "features", None)
    for frame, _ in traceback.walk_stack(None):
        if frame.f_globals.get("__package__") == "datasets":
            source = frame.f_locals.get("shard", getattr(frame.f_locals.get("self"), "ex_iterable", None))
            yield getattr(source, "features", None)


def _are_numbered(names: Iterable[str]) -> bool:
    return all(str(name).removeprefix("LABEL_") == str(index) for index, name in enumerate(names))


def _named(label: Any, names: Sequence[str] | None) -> Any:
    """A negative number means no label, and stays."""
    if names is None or np.ndim(label) or np.asarray(label).dtype.kind != "i" or label < 0:
        return label
    if label >= len(names):
        raise ValueError(f"the label id {label} has no name among {list(names)}")
    return names[label]


class NerPreprocessor:
    """Turns `text` and `entities`, or `tokens` and `ner_tags`, into the tokenizer's fields and BIO `labels`.

    A long text becomes several rows, in overlapping windows. Characters in an `unknown` span, and the part of an
    entity that a window cuts, are labelled -100, which teaches nothing. An unknown character just after an entity
    is -101: anything but a continuation. Of overlapping entities `labels` has the longest, and the characters that
    only the others have are -100. A column `labelled_types` lists the only types that a record labels.

    Args:
        label2id: The model's.
        window_size: In characters; by default 510, or less if the encoder takes less.
        window_overlap: By default 128, or half a window if that is less.
        label_names: What the numbers in `ner_tags` stand for; by default the names of its `ClassLabel`. With neither,
            they are the ids of `label2id`.
        nested: For the span decoder: gives the other overlapping entities too, as `nested_spans`.
    """

    def __init__(
        self,
        tokenizer: LatticeTokenizer,
        label2id: Mapping[str, int],
        window_size: int | None = None,
        window_overlap: int = 128,
        *,
        label_names: Sequence[str] | None = None,
        nested: bool = False,
    ) -> None:
        self.tokenizer, self.label2id, self.version = tokenizer, dict(label2id), _VERSION
        self.window_size = window_size or min(510, tokenizer.model_max_length - 2)
        self.window_overlap = min(window_overlap, self.window_size // 2)
        self.label_names, self.nested = label_names, nested
        self.types = [label[2:] for label in sorted(label2id, key=label2id.__getitem__) if label.startswith("B-")]

    def __call__(self, batch: Columns) -> dict[str, list[object]]:
        records = _records(batch, ("text", "entities"), ("tokens", "ner_tags"))
        names = None if "entities" in batch else _class_names(batch, "ner_tags", self.label_names)
        spans = [record if "entities" in record else self._from_tags(record, names) for record in records]
        if not self.nested and (left_out := sum(len(flatten(record["entities"])[1]) for record in spans)):
            logger.warning("%d entities overlap a longer one and are left out; see `nested`", left_out)
        return _columns(self.tokenizer, [example for record in spans for example in self.examples(record)], True)

    def examples(self, record: Mapping[str, Any]) -> Iterator[Example]:
        text = record["text"]
        labels = np.full(len(text), self.label2id["O"], dtype=np.int32)
        extents = np.zeros((2, len(text)), dtype=np.int32)
        for entity in record["entities"]:
            start, end, name = entity["start"], entity["end"], entity["label"]
            if not 0 <= start < end <= len(text):
                raise ValueError(f"the entity [{start}, {end}) lies outside its text of {len(text)}: {text[:30]!r}")
            if name not in self.types:
                raise ValueError(f"the label {name!r} is not among the model's: {list(self.label2id)}")
        outer, inner = flatten(record["entities"])
        for span in [*(record.get("unknown") or ()), *inner]:
            labels[span["start"] : span["end"]] = IGNORE
        for entity in outer:
            start, end, name = entity["start"], entity["end"], entity["label"]
            labels[start:end], labels[start] = self.label2id[f"I-{name}"], self.label2id[f"B-{name}"]
            extents[:, start:end] = [[start], [end]]
        spans = list(windows(text, self.window_size, self.window_overlap))
        begin_of = {index: self.label2id[f"B-{name[2:]}"] for name, index in self.label2id.items() if name[:2] == "I-"}
        # A span has one type, so of two entities on the same span the first is learned.
        others = {(span["start"], span["end"]): self.types.index(span["label"]) for span in reversed(inner)}
        for entity in outer:
            others.pop((entity["start"], entity["end"]), None)
        listed = record.get("labelled_types", False)
        unknown = None if listed is False else [listed is not None and name not in listed for name in self.types]
        for first, stop in spans:
            seen = labels[first:stop].copy()
            seen[0] = begin_of.get(int(seen[0]), seen[0])
            starts, ends = extents[:, first:stop].clip(spans[0][0], spans[-1][1])
            # An entity no longer than the overlap is whole in another window. A longer one is learned in pieces.
            seen[(ends > starts) & ((starts < first) | (ends > stop)) & (ends - starts <= self.window_overlap)] = IGNORE
            seen[1:][(seen[1:] == IGNORE) & (seen[:-1] >= 0) & (seen[:-1] != self.label2id["O"])] = NOT_INSIDE
            within = [(i - first + 1, j - first + 1, kind) for (i, j), kind in others.items() if first <= i < j <= stop]
            if self.nested and len(within) > len(seen):
                raise ValueError(f"this text has more nested entities than characters: {text[:30]!r}")
            yield Example((text[first:stop],), seen, within if self.nested else None, unknown)

    def _from_tags(self, record: Record, label_names: Sequence[str] | None) -> Record:
        given = [_named(tag, label_names) for tag in record["ner_tags"]]
        names: dict[int, str] = {index: name for name, index in self.label2id.items()} | {IGNORE: "?"}
        if unnamed := [tag for tag in given if not isinstance(tag, str) and tag not in names]:
            raise ValueError(f"the tag id {unnamed[0]} is not in label2id; pass label_names, in the data set's order")
        tags, lengths = [names.get(tag, tag) for tag in given], list(map(len, record["tokens"]))
        extents = zip(tags, pairwise([0, *accumulate(lengths)]), strict=True)
        unknown = [{"start": start, "end": end} for tag, (start, end) in extents if tag == "?"]
        return {"text": "".join(record["tokens"]), "entities": tags_to_entities(tags, lengths), "unknown": unknown}


class PairPreprocessor:
    """Turns `text_a`, `text_b` and, if it is there, `label` into the tokenizer's fields and `labels`.

    Args:
        label2id: The model's. Needed when labels are strings. If it names its classes, a `ClassLabel`'s names decide.
        max_length: The most tokens in a pair; by default the tokenizer's. The longer text is cut, with a warning.
        symmetric: Whether to put each pair in the canonical order; by default as the checkpoint was trained.
        label_names: What the numbers in `label` stand for, in the model's names; by default those of its `ClassLabel`.
    """

    def __init__(
        self,
        tokenizer: LatticeTokenizer,
        label2id: Mapping[str, int] | None = None,
        max_length: int | None = None,
        symmetric: bool | None = None,
        *,
        label_names: Sequence[str] | None = None,
    ) -> None:
        self.tokenizer, self.label2id, self.version = tokenizer, dict(label2id or {}), _VERSION
        self.max_length = max_length or min(512, tokenizer.model_max_length)
        self.symmetric = tokenizer.symmetric_pairs if symmetric is None else symmetric
        self.label_names = label_names

    def __call__(self, batch: Columns) -> dict[str, list[object]]:
        records = list(_records(batch, ("text_a", "text_b")))
        names = _class_names(batch, "label", self.label_names)
        if names is not None and (self.label_names or not _are_numbered(self.label2id)):
            records = [record | {"label": _named(record.get("label"), names)} for record in records]
        return _columns(self.tokenizer, self.examples(records), "label" in batch)

    def examples(self, records: Records) -> list[Example]:
        pairs = [
            prepare_pair(record["text_a"], record["text_b"], self.max_length, self.symmetric) for record in records
        ]
        if cut := sum(pair.truncated for pair in pairs):
            logger.warning("%d of %d pairs are longer than %d tokens and were cut", cut, len(pairs), self.max_length)
        return [
            Example(pair[:2], self._label(record.get("label"))) for pair, record in zip(pairs, records, strict=True)
        ]

    def _label(self, label: object) -> object:
        if isinstance(label, str) and label not in self.label2id:
            raise ValueError(
                f"the label {label!r} is not in label2id, which holds {list(self.label2id)}; pass the model's "
                "label2id, and label_names if a ClassLabel has other names for the same classes"
            )
        return self.label2id[label] if isinstance(label, str) else label
