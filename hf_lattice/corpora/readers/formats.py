"""From a corpus's name to its reader: which file of a folder holds which split, and which format it is in."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from hf_lattice.corpora.readers import (
    brat,
    columns,
    entity_objects,
    entity_rows,
    inline,
    label_studio,
    pairs,
    prompted,
    slash,
    tag_lists,
)
from hf_lattice.corpora.readers.pair_labels import is_label
from hf_lattice.io import arrow
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Line, Reading, Record, peek
from hf_lattice.io.schema import Schema
from hf_lattice.io.tables import FILE_FORMATS, Source, likely_headers, open_source, read_table

# What each reader takes: a path, a table, or numbered objects or lines, of which it is recognised by the first.
# The first to recognise a source reads it.
_FORMATS: dict[str, tuple[str, Callable[[Any, Reading], object], Callable[[Any, Reading], Iterable[Record]]]] = {
    "brat": ("path", brat.recognises, brat.read),
    "two-files": ("path", tag_lists.recognises_files, tag_lists.read_files),
    "label-studio": ("objects", label_studio.recognises, label_studio.read),
    "prompted": ("objects", prompted.recognises, prompted.read),
    **dict.fromkeys(entity_objects.DIALECTS, ("objects", entity_objects.recognises, entity_objects.read)),
    "columns": ("lines", columns.recognises, columns.read),
    "slash": ("lines", slash.recognises, slash.read),
    "inline": ("lines", inline.recognises, inline.read),
    "entity-rows": ("table", lambda table, _: entity_rows.names_entities(table.header), entity_rows.read),
    "tag-lists": ("table", lambda table, _: tag_lists.tag_list_column(table.sample) is not None, tag_lists.read),
    **dict.fromkeys(("pair-table", "pair-objects"), ("table", lambda *_: True, pairs.read)),
}
FORMAT_NAMES = (*_FORMATS, *FILE_FORMATS)
_SCHEMA = Schema(
    {**pairs.ROLES, "offset": ["start|end"]},
    lambda cell: is_label(cell) or tag_lists.is_tag_list(cell),
    has_full_rows=True,
)
_HUB_ID = re.compile(r"[\w-]+|\w[\w.-]*/[\w.-]+", re.ASCII)
_FILE_SUFFIX = re.compile(r"\.(txt|[tc]sv|jsonl?|xlsx|parquet|gz|ann|conllu?|bio|bmes|iob2|train|dev|test)$", re.I)
_DEV_NAMES = ("validation", "dev", "valid", "val")
_SPLIT_NAME = re.compile(r"(?<![a-z])(train|dev|validation|valid|val|test)(?![a-z])")


def _split_files(folder: Path) -> dict[str, str]:
    """The splits of a plain folder such as {train,dev,test}.tsv. Empty for a folder that `datasets` should load."""
    card = folder / "README.md"
    if (card.is_file() and re.search(rb"(?m)^configs:", card.read_bytes())) or any(folder.glob("**/*.arrow")):
        return {}
    files: dict[str, str] = {}
    content = [file for file in sorted(folder.iterdir()) if not file.name.startswith(".") and file != card]
    if len(content) == 1 and content[0].is_file() and not _SPLIT_NAME.search(content[0].name.lower()):
        return {"train": str(content[0])}
    for file in content:
        match = _SPLIT_NAME.search(file.name.lower())
        if match is None or file.suffix == ".parquet":
            continue
        pair = tag_lists.file_pair(file)
        if (file.is_dir() and not (pair or brat.annotation_files(file))) or (pair and file == pair[1]):
            continue
        if file.suffix in (".ann", ".txt") and brat.annotation_files(file):
            return {}
        if files.setdefault(match[1], str(file)) != str(file):
            raise InputError(f"both {files[match[1]]} and {file} could be {match[1]}; name a file", folder)
    return files


def find_splits(name: str, dataset_config: str | None) -> Mapping[str, object]:
    """Each split's path or `Dataset`, or none if the name is that of one corpus. A mistyped path asks no server."""
    path = Path(name)
    if path.is_dir():
        if (files := _split_files(path)) or brat.annotation_files(path) or tag_lists.file_pair(path):
            return files
    elif name == "-" or path.exists():
        return {}
    elif not _HUB_ID.fullmatch(name) or _FILE_SUFFIX.search(name) or (path.parent.name and path.parent.is_dir()):
        raise InputError("no such file or folder", name)
    return arrow.open_splits(name, dataset_config)


def _chosen_split(splits: Mapping[str, object], reading: Reading) -> object:
    """The one requested, under any of dev's names; by default the only one, or train."""
    requested = reading.split or (next(iter(splits)) if len(splits) == 1 else "train")
    for name in (requested, *(_DEV_NAMES if requested in _DEV_NAMES else ())):
        if name in splits:
            return splits[name]
    raise reading.error(f"has no split {requested!r}; --split takes one of {', '.join(splits)}")


def _reader(takes: str, sample: Any, reading: Reading) -> Callable[[Any, Reading], Iterable[Record]] | None:
    """That of --format, or else the first of those that take such a source to recognise it."""
    named = reading.options.format
    for name, (kind, recognises, read) in _FORMATS.items():
        if kind == takes and sample and (name == named if named in _FORMATS else recognises(sample, reading)):
            reading.format = name
            return read
    return None


def _is_table(source: Source, reading: Reading) -> bool:
    rows = likely_headers(source) if source.kind == "text" else [cells for _, cells in source.sample[:21]]
    has_header = any(map(entity_rows.names_entities, rows)) or any(map(pairs.names_pairs, rows[:1]))
    return has_header or reading.options.format in ("table", "tsv", "csv")


def _lines(items: Iterable[tuple[int, str | list[str]]]) -> Iterable[Line]:
    """A workbook's rows become lines with tabs."""
    return ((n, item if isinstance(item, str) else re.sub("[\r\n]", " ", "\t".join(item))) for n, item in items)


def read_records(corpus: object, reading: Reading) -> Iterable[Record]:
    """The records of a path, Hub id or data set, each with its `place`: its file and line."""
    if (name := reading.options.format) not in (None, *FORMAT_NAMES):
        raise InputError(f"--format must be one of {', '.join(FORMAT_NAMES)}, not {name!r}")
    takes = _FORMATS[name][0] if name in _FORMATS else None
    if isinstance(corpus, str | os.PathLike):
        corpus = find_splits(reading.path, reading.options.dataset_config) or reading.path
    if isinstance(corpus, dict):
        corpus = _chosen_split(corpus, reading)
    if isinstance(corpus, str):
        reading.path = corpus
        if read := _reader("path", Path(corpus), reading):
            return read(Path(corpus), reading)
        is_json = takes == "objects" or name == "pair-objects"
        source = open_source(reading, is_json=is_json, streamed=reading.keep is not None)
    elif hasattr(corpus, "with_format"):
        source = Source("parquet", *peek(arrow.dataset_objects(corpus)))
    else:
        raise TypeError(f"a corpus is a path, a Hub data set id or a datasets.Dataset, not a {type(corpus).__name__}")
    if source.kind in ("json", "parquet"):
        if read := _reader("objects", source.sample, reading):
            return read(source.items, reading)
    elif takes == "lines" or not _is_table(source, reading):
        sample = [line for line in _lines(source.sample) if line[1].strip()]
        if read := _reader("lines", sample, reading):
            return read(_lines(source.items), reading)
    table = read_table(source, _SCHEMA.requesting([*(reading.options.columns or ()), *(reading.keep or ())]), reading)
    if (read := _reader("table", table, reading)) is None:
        raise reading.error(f"cannot be read as --format {name}")
    return read(table, reading)
