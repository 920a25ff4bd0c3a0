"""From a source to the reader that fits its content."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

from hf_lattice.data.errors import InputError
from hf_lattice.data.readers import arrow
from hf_lattice.data.readers.brat import annotation_files, read_brat
from hf_lattice.data.readers.columns import looks_like_columns, read_columns
from hf_lattice.data.readers.delimited import delimited_rows
from hf_lattice.data.readers.entity_objects import holds_entities, read_entity_objects
from hf_lattice.data.readers.json_values import json_values, looks_like_json
from hf_lattice.data.readers.pair_layout import names_pairs
from hf_lattice.data.readers.pairs import object_pairs, table_pairs
from hf_lattice.data.readers.reading import Line, Reading, Record, Row, peek
from hf_lattice.data.readers.slash import looks_like_slash, read_slash
from hf_lattice.data.readers.tag_rows import read_tag_rows, tag_list_column
from hf_lattice.data.readers.workbooks import workbook_rows
from hf_lattice.data.text_files import decode_lines, read_chunks

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file; save it as xlsx or CSV",
    b"%PDF-": "a PDF file",
    b"\xfd7zXZ": "an xz archive; unpack it first",
    b"BZh91AY": "a bzip2 archive; unpack it first",
    b"7z\xbc\xaf": "a 7z archive; unpack it first",
    b"Rar!\x1a": "a RAR archive; unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd archive; unpack it first",
}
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
    for file in sorted(folder.iterdir()):
        match = _SPLIT_NAME.search(file.name.lower())
        if match is None or file.name.startswith(".") or file.suffix == ".parquet":
            continue
        if file.is_dir() and not annotation_files(file):
            continue
        if file.suffix in (".ann", ".txt") and annotation_files(file):
            return {}
        if files.setdefault(match[1], file) != file:
            raise InputError(f"both {files[match[1]].name} and {file.name} could be {match[1]}; name a file", folder)
    return files


def _from_objects(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterable[Record]:
    sample, values = peek(values)
    first = sample[0][1] if sample else None
    columns = reading.options.columns or ()
    if len(columns) == 3 or (isinstance(first, dict) and names_pairs(list(first))):
        return object_pairs(values, reading)
    if any(holds_entities(value) for _, value in sample) or (len(columns) == 2 and reading.options.labelled):
        return read_entity_objects(values, reading)
    return object_pairs(values, reading)


def _from_table(rows: Iterable[Row], reading: Reading) -> Iterable[Record]:
    sample, rows = peek(rows)
    return table_pairs(rows, reading) if tag_list_column(sample) is None else read_tag_rows(rows, reading)


def _text_format(sample: list[Line], reading: Reading) -> str:
    start = "".join(line[:1000] for _, line in sample[:50])
    if start.count("\0") * 10 > len(start):
        raise reading.error("is full of NUL bytes, so it is binary or its --encoding is another")
    if looks_like_columns(sample, reading) and not (looks_like_json(sample) and _opens_a_value(sample)):
        return "columns"
    if looks_like_json(sample):
        return "json"
    return "slash" if looks_like_slash(sample) else "table"


def _opens_a_value(sample: list[Line]) -> bool:
    """A column file may start with the token `[` or `{`, but not with one of these."""
    return bool(re.match(r'\s*[\[{]\s*($|[\[{]|".*"\s*[:,\]])', sample[0][1][:2000]))


def _from_file(reading: Reading) -> Iterable[Record]:
    head, chunks = peek(read_chunks(reading.path), 1)
    start, kind = b"".join(head), reading.options.format
    for signature, name in _UNREADABLE.items():
        if start.startswith(signature):
            raise reading.error(f"is {name}")
    kind = kind or next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), None)
    reading.format = kind or ""
    if kind == "parquet":
        return _from_objects(arrow.parquet_objects(b"".join(chunks), reading), reading)
    if kind == "xlsx":
        rows = workbook_rows(b"".join(chunks), reading)
        as_lines = [(number, "\t".join(cells)) for number, cells in rows]
        if looks_like_columns(peek(as_lines)[0], reading):
            return read_columns(as_lines, reading)
        return _from_table(rows, reading)

    lines: Iterator[Line] = decode_lines(chunks, reading.path, reading.options.encoding)
    sample, lines = peek(dropwhile(lambda line: not line[1].strip(), lines))
    if not sample:
        return []
    reading.format = kind = kind or _text_format(sample, reading)
    if kind == "columns":
        return read_columns(lines, reading)
    if kind == "slash":
        return read_slash(lines, reading)
    if kind == "json":
        return _from_objects(json_values(lines, reading), reading)
    return _from_table(delimited_rows(lines, reading), reading)


def check_exists(name: str) -> None:
    """Refuse a name that is neither here nor shaped like a Hub id, so that a mistyped path asks no server."""
    folder = Path(name).parent
    hub_like = _HUB_ID.fullmatch(name) and not _FILE_SUFFIX.search(name) and not (folder.name and folder.is_dir())
    if not (os.path.exists(name) or hub_like):
        raise InputError("no such file or folder", name)


def read_records(source: Any, reading: Reading) -> Iterable[Record]:
    """The records of a path, Hub id or data set. `reading` knows the task and format once the first has come."""
    if isinstance(source, str | os.PathLike):
        path = Path(reading.path)
        if reading.path == "-":
            return _from_file(reading)
        check_exists(reading.path)
        if files := split_files(path):
            path = files[arrow.choose_split(files, reading.split, reading.path)]
            reading.path = str(path)
        if reading.options.format == "brat" or (not reading.options.format and annotation_files(path)):
            return read_brat(path, reading)
        if path.exists() and not path.is_dir():
            return _from_file(reading)
        source = arrow.open_splits(reading.path, reading.options.dataset_config)
    if isinstance(source, dict):
        source = source[arrow.choose_split(source, reading.split, reading.path)]
    if not hasattr(source, "with_format"):
        raise TypeError(f"a corpus is a path, a Hub data set id or a datasets.Dataset, not a {type(source).__name__}")
    reading.format = "dataset"
    return _from_objects(arrow.dataset_objects(source), reading)
