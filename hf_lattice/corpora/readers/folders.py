"""Which file of a folder holds which split, and whether a name is a path or a Hub id."""

import os
import re
from pathlib import Path

from hf_lattice.corpora.readers.brat import annotation_files
from hf_lattice.corpora.readers.two_files import file_pair
from hf_lattice.io.errors import InputError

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
    if not (name == "-" or os.path.exists(name) or hub_like):
        raise InputError("no such file or folder", name)
