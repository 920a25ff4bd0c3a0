"""A file, folder or data set as the lines, table rows or objects that readers take."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

from hf_lattice.corpora.readers.brat import annotation_files
from hf_lattice.corpora.readers.pair_headers import names_pairs
from hf_lattice.corpora.readers.reading import Reading, peek
from hf_lattice.corpora.readers.two_files import file_pair
from hf_lattice.io import arrow
from hf_lattice.io.binary_formats import refuse_binary
from hf_lattice.io.delimited import delimited_rows
from hf_lattice.io.errors import InputError
from hf_lattice.io.json_values import json_values, looks_like_json
from hf_lattice.io.text_files import decode_lines, read_chunks
from hf_lattice.io.workbooks import workbook_rows

# Values of --format that name only the kind of file, and the view that each asks for.
CONTAINERS = {"json": "objects", "table": "rows", "tsv": "rows", "csv": "rows", "xlsx": None, "parquet": "objects"}

_View = tuple[str, Any, Any]
_HUB_ID = re.compile(r"[\w-]+|\w[\w.-]*/[\w.-]+", re.ASCII)
_FILE_SUFFIX = re.compile(r"\.(txt|[tc]sv|jsonl?|xlsx|parquet|gz|ann|conllu?|bio|bmes|iob2|train|dev|test)$", re.I)
_SPLIT_NAME = re.compile(r"(?<![a-z])(train|dev|validation|valid|val|test)(?![a-z])")


def split_files(folder: Path) -> dict[str, Path]:
    """The splits of a plain folder such as {train,dev,test}.tsv. Empty for a folder that `datasets` should load."""
    if not folder.is_dir():
        return {}
    card = folder / "README.md"
    if (card.is_file() and re.search(rb"(?m)^configs:", card.read_bytes())) or any(folder.glob("**/*.arrow")):
        return {}
    files: dict[str, Path] = {}
    content = [file for file in sorted(folder.iterdir()) if not file.name.startswith(".") and file != card]
    if len(content) == 1 and content[0].is_file() and not _SPLIT_NAME.search(content[0].name.lower()):
        return {"train": content[0]}
    for file in content:
        match = _SPLIT_NAME.search(file.name.lower())
        if match is None or file.suffix == ".parquet":
            continue
        pair = file_pair(file)
        if (file.is_dir() and not (pair or annotation_files(file))) or (pair and file == pair[1]):
            continue
        if file.suffix in (".ann", ".txt") and annotation_files(file):
            return {}
        if files.setdefault(match[1], file) != file:
            raise InputError(f"both {files[match[1]].name} and {file.name} could be {match[1]}; name a file", folder)
    return files


def check_exists(name: str) -> None:
    """Refuse a name that is neither here nor shaped like a Hub id, so that a mistyped path asks no server."""
    folder = Path(name).parent
    hub_like = _HUB_ID.fullmatch(name) and not _FILE_SUFFIX.search(name) and not (folder.name and folder.is_dir())
    if not (os.path.exists(name) or hub_like):
        raise InputError("no such file or folder", name)


def file_views(reading: Reading, wanted: str | None, is_header: Callable[[list[str]], bool]) -> Iterator[_View]:
    """The `views` of one file, or of standard input. Readers of texts, word lists and FAQs open their tables here too.

    Args:
        wanted: the view that the user's --format asks for.
        is_header: whether some cells are headings that the caller knows, which settles the delimiter.
    """
    head, chunks = peek(read_chunks(reading.path), 1)
    start = b"".join(head)
    if start.startswith(b"PAR1\x15") or reading.options.format == "parquet":
        reading.format = "parquet"
        yield "objects", *peek(arrow.parquet_objects(b"".join(chunks), reading))
    elif start.startswith(b"PK\x03\x04") or reading.options.format == "xlsx":
        reading.format, rows = "xlsx", workbook_rows(b"".join(chunks), reading)
        yield "lines", *peek((number, re.sub("[\r\n]", " ", "\t".join(cells))) for number, cells in rows)
        yield "rows", *peek(rows)
    else:
        refuse_binary(start, reading.path)
        lines = decode_lines(chunks, reading.path, reading.options.encoding)
        sample, lines = peek(dropwhile(lambda line: not line[1].strip(), lines))
        if (text := "".join(line[:1000] for _, line in sample[:50])).count("\0") * 10 > len(text):
            raise reading.error("is full of NUL bytes, so it is binary or its --encoding is another")
        if wanted == "objects" or (wanted is None and sample and looks_like_json(sample)):
            reading.format = "json"
            yield "objects", *peek(json_values(lines, reading))
            return
        if wanted != "rows":
            yield "lines", sample, lines
        yield "rows", *peek(delimited_rows(lines, reading, is_header))


def views(source: Any, reading: Reading, wanted: str | None) -> Iterator[_View]:
    """`(view, first items, all items)` for each way to see a source, until a reader takes one.

    The views are "path", a file or folder itself, and then "lines", "rows" or "objects", whose items are numbered.
    """
    if isinstance(source, str | os.PathLike):
        if reading.path != "-":
            check_exists(reading.path)
        if files := split_files(Path(reading.path)):
            reading.path = str(files[arrow.choose_split(files, reading.split, reading.path)])
        path = Path(reading.path)
        yield "path", path, path
        if reading.path == "-" or (path.exists() and not path.is_dir()):
            yield from file_views(reading, wanted, names_pairs)
            return
        source = arrow.open_splits(reading.path, reading.options.dataset_config)
    if isinstance(source, dict):
        source = source[arrow.choose_split(source, reading.split, reading.path)]
    if not hasattr(source, "with_format"):
        raise TypeError(f"a corpus is a path, a Hub data set id or a datasets.Dataset, not a {type(source).__name__}")
    reading.format = "dataset"
    yield "objects", *peek(arrow.dataset_objects(source))
