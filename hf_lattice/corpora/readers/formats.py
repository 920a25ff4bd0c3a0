"""The table of corpus formats. A new format is one row: what its reader takes, how it is recognised, the reader."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from hf_lattice.corpora.readers import (
    brat,
    columns,
    dialects,
    entity_objects,
    entity_rows,
    inline,
    label_studio,
    pairs,
    prompted,
    slash,
    two_files,
)
from hf_lattice.corpora.readers.folders import check_exists, split_files
from hf_lattice.corpora.readers.pair_labels import is_label
from hf_lattice.io import arrow
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading, ReadOptions, Record, peek, shown
from hf_lattice.io.schema import Schema
from hf_lattice.io.sources import Source, open_source
from hf_lattice.io.tables import likely_headers, read_table


class Format(NamedTuple):
    """A format `takes` a "path", a "table", or numbered "lines" or "objects", of which `recognises` gets the first."""

    name: str
    takes: str
    recognises: Callable[[Any, Reading], object]
    read: Callable[[Any, Reading], Iterable[Record]]


def _dialect(name: str, test: Callable[[Any], bool], convert: Callable[[Any, int, Reading], Any]) -> Format:
    def recognises(sample: list[tuple[int, Any]], reading: Reading) -> bool:
        return any(test(value) for _, value in sample) and entity_objects.recognises(sample, reading)

    return Format(name, "objects", recognises, dialects.reader(name, convert))


# The first to recognise a source reads it.
FORMATS = (
    Format("brat", "path", brat.recognises, brat.read),
    Format("two-files", "path", two_files.recognises, two_files.read),
    Format("label-studio", "objects", label_studio.recognises, label_studio.read),
    _dialect("cluener", dialects.is_cluener, dialects.cluener),
    _dialect("gliner", dialects.is_gliner, dialects.gliner),
    Format("prompted", "objects", prompted.recognises, prompted.read),
    _dialect("prodigy", dialects.is_prodigy, dialects.prodigy),
    _dialect("doccano", dialects.is_doccano, dialects.doccano),
    Format("spans", "objects", entity_objects.recognises, entity_objects.read),
    Format("columns", "lines", columns.recognises, columns.read),
    Format("slash", "lines", slash.recognises, slash.read),
    Format("inline", "lines", inline.recognises, inline.read),
    Format("entity-rows", "table", lambda table, _: entity_rows.names_entities(table.header), entity_rows.read),
    Format(
        "tag-lists", "table", lambda t, _: entity_rows.tag_list_column(t.sample) is not None, entity_rows.read_tag_lists
    ),
    Format("pair-table", "table", lambda *_: True, pairs.read),
    Format("pair-objects", "table", lambda *_: False, pairs.read),
)
_TABLES = ("table", "tsv", "csv")
FORMAT_NAMES = (*(format.name for format in FORMATS), "json", *_TABLES, "xlsx", "parquet")
_SCHEMA = Schema(
    {**pairs.ROLES, "offset": ["start|end"]},
    lambda cell: is_label(cell) or entity_rows.is_tag_list(cell),
    has_full_rows=True,
)


def _views(source: Any, reading: Reading, takes: str | None) -> Iterator[tuple[str, Any, Any]]:
    """`(what a format takes, its first items, all of it)` for each way to see a source, until a reader takes one."""
    if isinstance(source, str | os.PathLike):
        check_exists(reading.path)
        if files := split_files(Path(reading.path)):
            reading.path = str(files[arrow.choose_split(files, reading.split, reading.path)])
        yield "path", Path(reading.path), Path(reading.path)
        if reading.path == "-" or (os.path.exists(reading.path) and not os.path.isdir(reading.path)):
            is_json = takes == "objects" or reading.options.format == "pair-objects"
            source = open_source(reading, is_json=is_json, streamed=reading.keep is not None)
        else:
            source = arrow.open_splits(reading.path, reading.options.dataset_config)
    if isinstance(source, dict):
        source = source[arrow.choose_split(source, reading.split, reading.path)]
    if hasattr(source, "with_format"):
        source, reading.format = Source("parquet", *peek(arrow.dataset_objects(source))), "dataset"
    elif not isinstance(source, Source):
        raise TypeError(f"a corpus is a path, a Hub data set id or a datasets.Dataset, not a {type(source).__name__}")
    reading.format = reading.format or source.kind
    if source.kind in ("json", "parquet"):
        yield "objects", source.sample, source.items
    elif takes == "lines" or not (reading.options.format in _TABLES or _has_table_header(source)):
        yield "lines", *_lines(source)
    table = read_table(source, _SCHEMA.requesting([*(reading.options.columns or ()), *(reading.keep or ())]), reading)
    if source.kind == "text":
        reading.format = {"\t": "tsv", ",": "csv"}.get(reading.options.delimiter or "", "table")
    yield "table", table, table


def _has_table_header(source: Source) -> bool:
    rows = likely_headers(source) if source.kind == "text" else [cells for _, cells in source.sample[:21]]
    return any(entity_rows.names_entities(cells) for cells in rows) or any(map(pairs.names_pairs, rows[:1]))


def _lines(source: Source) -> tuple[Any, Any]:
    """Lazily, so that the source is still whole if no format takes them."""
    sample, lines = (
        dropwhile(
            lambda line: not line[1].strip(),
            items if source.kind == "text" else ((n, re.sub("[\r\n]", " ", "\t".join(cells))) for n, cells in items),
        )
        for items in (source.sample, source.items)
    )
    return list(sample), lines


def read_records(source: Any, reading: Reading) -> Iterable[Record]:
    """The records of a path, Hub id or data set, each with its `place`: its file and line.

    `reading` knows the task and format once the first has come.
    """
    name = reading.options.format
    if name not in (None, *FORMAT_NAMES):
        raise InputError(f"--format must be one of {', '.join(FORMAT_NAMES)}, not {name!r}")
    named = next((format for format in FORMATS if format.name == name), None)
    for view, sample, items in _views(source, reading, named.takes if named else None):
        for format in [named] if named else FORMATS:
            if format.takes == view and sample and (named or format.recognises(sample, reading)):
                return format.read(items, reading)
        if view == "objects" and not named and sample and not any(isinstance(v, dict | list) for _, v in sample):
            raise reading.unknown_format(f"values like {shown(sample[0][1])}", sample[0][0])
    raise reading.error(f"cannot be read as --format {name}")


def reads_path(path: Path) -> bool:
    """Whether a format reads this file or folder as a whole."""
    reading = Reading(str(path), ReadOptions())
    return any(format.takes == "path" and format.recognises(path, reading) for format in FORMATS)
