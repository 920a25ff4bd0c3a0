"""What every reader shares: the user's options, the file's name, and counted warnings."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, TypeVar

from hf_lattice.io.errors import InputError

logger = logging.getLogger(__name__)

Record = dict[str, Any]
Line = tuple[int, str]
Row = tuple[int, list[Any]]  # Cells are strings, except from JSON and Parquet.
T = TypeVar("T")

# Layouts are inferred from this many lines, and every later line is checked against the result.
SAMPLE_LINES = 2000
MAX_TITLE_LINES = 20
MAX_COLUMNS = 1000

CHOICES = {
    "quoting": ("csv", "none"),
    # "bioes" stands for BMES and BILOU too. "bmes-no-s" spells a one-token entity as a lone B-.
    "scheme": ("bio", "bioes", "bmes-no-s", "iob1", "io"),
    "span_ends": ("exclusive", "inclusive"),
    "offset_unit": ("code-point", "utf-16"),
    "label_type": ("binary", "class", "graded"),
}
_ALIASES = {
    "format": {"conll": "columns", "jsonl": "json"},
    "scheme": {"bmes": "bioes", "bilou": "bioes", "iob2": "bio"},
    "delimiter": {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"},
}


@dataclass
class ReadOptions:
    """Options for ambiguous files. None means detect. See docs/data-formats.md."""

    format: str | None = None
    encoding: str | None = None
    columns: Sequence[str | int] | None = None
    delimiter: str | None = None
    header: bool | None = None
    quoting: str | None = None
    sheet: str | None = None
    scheme: str | None = None
    tag_names: Sequence[str] | None = None
    token_positions: bool | None = None
    span_ends: str | None = None
    offset_unit: str | None = None
    label_type: str | None = None
    dataset_config: str | None = None
    labelled: bool = True
    trust_offsets: bool | None = None
    split_sentences: bool | None = None

    def __post_init__(self) -> None:
        for name, aliases in _ALIASES.items():
            if value := getattr(self, name):
                setattr(self, name, aliases.get(value.lower(), value.lower()))
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"--{name.replace('_', '-')} must be one of {', '.join(choices)}, not {value!r}")
        for name in ("columns", "tag_names"):
            if isinstance(value := getattr(self, name), str):
                setattr(self, name, [part.strip() for part in value.split(",")])
        if self.columns is not None and not len(set(self.columns)) == len(self.columns) in (2, 3):
            raise InputError("--columns takes different names or numbers: TOKEN,TAG or TEXT_A,TEXT_B,LABEL")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--delimiter must be one character, tab or space, not {self.delimiter!r}")
        self.delimiter = self.delimiter or {"tsv": "\t", "csv": ","}.get(self.format or "")


@dataclass
class Problem:
    """One kind of warning, with its count and its first lines (or rows)."""

    kind: str
    message: str
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        where = f" (first at line {', '.join(map(str, self.lines))})" if self.lines else ""
        return f"{self.message}: {self.count:,}{where}"


@dataclass
class Reading:
    """One source being read. Readers fill in `task` and `format` as they learn them.

    `keep` names the columns that pairs carry along. With it, a pair may be empty, so that each row keeps its place.
    """

    path: str
    options: ReadOptions
    split: str | None = None
    keep: Sequence[str] | None = None
    task: str = "ner"
    format: str = ""
    problems: dict[str, Problem] = field(default_factory=dict)

    def note(self, kind: str, message: str, line: int | None = None, count: int = 1) -> None:
        problem = self.problems.setdefault(kind, Problem(kind, message))
        problem.count += count
        if line is not None and len(problem.lines) < 3 and line not in problem.lines:
            problem.lines.append(line)

    def warn(self) -> None:
        for problem in self.problems.values():
            logger.warning("%s: %s", self.path, problem)

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(cause, self.path, line)


def peek(items: Iterable[T], count: int = SAMPLE_LINES) -> tuple[list[T], Iterator[T]]:
    """The first items, and an iterator that still yields them all."""
    rest = iter(items)
    head = list(islice(rest, count))
    return head, chain(head, rest)


class Cell(str):
    """What a workbook shows for a number, a date or a formula. `fault` is set if it holds nothing to show."""

    value: object = None
    number_format = "General"
    fault: InputError | None = None


def cell_text(value: object) -> str:
    """A typed cell as its writer would have put it in a CSV file."""
    if isinstance(value, Cell) and value.fault:
        raise value.fault
    return "" if value is None or value != value else str(value)


def fold(heading: object) -> str:
    """A heading or key without its case, width, spaces or punctuation: `Text_A` and `text a` are `texta`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(heading)[:100]).casefold())


def shown(value: object) -> str:
    """A value as a message quotes it."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
