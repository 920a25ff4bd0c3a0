"""The table of output formats, and writing records in one of them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from hf_lattice.corpora.readers.reading import Record
from hf_lattice.corpora.writers.conll import conll_lines
from hf_lattice.corpora.writers.csv_rows import csv_lines
from hf_lattice.corpora.writers.doccano import doccano_lines
from hf_lattice.corpora.writers.label_studio import label_studio_lines
from hf_lattice.corpora.writers.writing import Writing
from hf_lattice.io.output import json_line

logger = logging.getLogger(__name__)


class Format(NamedTuple):
    lines: Callable[[Iterable[Record], Writing], Iterable[str]]
    suffixes: tuple[str, ...]
    holds_pairs: bool = False


FORMATS = {
    "jsonl": Format(lambda records, _: map(json_line, records), (".jsonl", ".ndjson"), holds_pairs=True),
    "conll": Format(conll_lines, (".conll", ".conllu", ".bio", ".iob", ".iob2", ".tsv")),
    "csv": Format(csv_lines, (".csv",), holds_pairs=True),
    "doccano": Format(doccano_lines, (".jsonl", ".ndjson")),
    "label-studio": Format(label_studio_lines, (".json",)),
}
_OTHER_SUFFIXES = (".xlsx", ".xls", ".parquet", ".arrow", ".ann", ".bmes", ".xml", ".html")


def write_records(
    records: Iterable[Record], file: TextIO, to: str | None = None, *, path: str | None = None, model: str | None = None
) -> int:
    """Streams records to a file and returns their count. What the format could not hold is logged.

    Args:
        to: One of `FORMATS`; JSON Lines by default.
        path: The file's name, if it has one.
        model: The name of the model that found the entities.
    """
    name, writing, count = to or "jsonl", Writing(model, to_file=path not in (None, "-")), 0

    def checked() -> Iterator[Record]:
        nonlocal count
        for record in records:
            if "entities" not in record and not FORMATS[name].holds_pairs:
                raise ValueError(f"--to {name} holds entities, and these are pairs; give --to jsonl or csv")
            count += 1
            yield record

    file.writelines(FORMATS[name].lines(checked(), writing))
    for note, times in (+writing.notes).items():
        logger.warning("--to %s: %s: %d", name, note, times)
    return count


def warn_of_suffix(path: str | None, to: str | None, *, has_flag: bool = True) -> None:
    """Warns if a file's name suggests another format than the one that it will hold."""
    suffix = Path((path or "").lower().removesuffix(".gz")).suffix
    suggested = [name for name, format in FORMATS.items() if suffix in format.suffixes]
    if (to or "jsonl") in suggested or not (suggested or suffix in _OTHER_SUFFIXES):
        return
    advice = f"; --to takes {', '.join(FORMATS)}" if has_flag else ""
    if has_flag and suggested and suffix not in (".json", ".tsv"):
        advice = f"; give --to {suggested[0]} for that"
    held = "JSON Lines" if to in (None, "jsonl") else to
    logger.warning("%s: will hold %s, though its name ends in %s%s", path, held, suffix, advice)
