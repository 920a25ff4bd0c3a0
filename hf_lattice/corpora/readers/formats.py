"""The table of corpus formats. A new format is one row: what its reader takes, how it is recognised, the reader."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hf_lattice.corpora.readers import (
    brat,
    cluener,
    columns,
    doccano,
    entity_objects,
    entity_rows,
    gliner,
    inline,
    label_studio,
    pairs,
    prodigy,
    prompted,
    slash,
    tag_rows,
    two_files,
)
from hf_lattice.corpora.readers.reading import Reading, ReadOptions, Record, shown
from hf_lattice.corpora.readers.sources import CONTAINERS, views
from hf_lattice.io.errors import InputError


class Format(NamedTuple):
    """`recognises` gets the first items of the view that the format `takes` (see `views`), and `read` all of them."""

    name: str
    takes: str
    recognises: Callable[[Any, Reading], bool]
    read: Callable[[Any, Reading], Iterable[Record]]


# Of the formats that take the same view, the first to recognise it reads it.
FORMATS = (
    Format("brat", "path", brat.recognises, brat.read),
    Format("two-files", "path", two_files.recognises, two_files.read),
    Format("label-studio", "objects", label_studio.recognises, label_studio.read),
    Format("cluener", "objects", cluener.recognises, cluener.read),
    Format("gliner", "objects", gliner.recognises, gliner.read),
    Format("prompted", "objects", prompted.recognises, prompted.read),
    Format("prodigy", "objects", prodigy.recognises, prodigy.read),
    Format("doccano", "objects", doccano.recognises, doccano.read),
    Format("spans", "objects", entity_objects.recognises, entity_objects.read),
    Format("pair-objects", "objects", pairs.recognises_objects, pairs.read_objects),
    Format("entity-csv", "lines", entity_rows.recognises_lines, entity_rows.read_lines),
    Format("columns", "lines", columns.recognises, columns.read),
    Format("slash", "lines", slash.recognises, slash.read),
    Format("inline", "lines", inline.recognises, inline.read),
    Format("entity-rows", "rows", entity_rows.recognises, entity_rows.read),
    Format("tag-lists", "rows", tag_rows.recognises, tag_rows.read),
    Format("pair-table", "rows", lambda *_: True, pairs.read_rows),
)
FORMAT_NAMES = (*(format.name for format in FORMATS), *CONTAINERS)


def read_records(source: Any, reading: Reading) -> Iterable[Record]:
    """The records of a path, Hub id or data set. `reading` knows the task and format once the first has come."""
    name = reading.options.format
    if name not in (None, *FORMAT_NAMES):
        raise InputError(f"--format must be one of {', '.join(FORMAT_NAMES)}, not {name!r}")
    named = next((format for format in FORMATS if format.name == name), None)
    for view, sample, items in views(source, reading, named.takes if named else CONTAINERS.get(name or "")):
        if not sample:
            return []
        for format in [named] if named else FORMATS:
            if format.takes == view and (named or format.recognises(sample, reading)):
                return format.read(items, reading)
    if named:
        raise reading.error(f"cannot be read as --format {name}")
    raise reading.unknown_format(f"values like {shown(sample[0][1])}", sample[0][0])


def reads_path(path: Path) -> bool:
    """Whether a format reads this file or folder as a whole."""
    reading = Reading(str(path), ReadOptions())
    return any(format.takes == "path" and format.recognises(path, reading) for format in FORMATS)
