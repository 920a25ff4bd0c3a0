"""Texts in one file and their tags in another, line for line, as in sentences.txt and tags.txt."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from hf_lattice.corpora.readers.entity_rows import is_tag_list, parse_sentence
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.io.reading import Reading, Record
from hf_lattice.io.text_files import read_lines

_TEXTS = re.compile(r"(?<![a-z])(sentences?|texts?|words?|tokens?|chars?|source|src|inputs?|in)(?![a-z])|文本|句子")
_TAGS = re.compile(r"(?<![a-z])(tags?|labels?|target|tgt|outputs?|out)(?![a-z])|标签|标注")


def _holds_tags(file: Path) -> bool:
    """Unlike a list of the label set, which has the same names."""
    lines = islice(read_lines(file, errors="replace"), 20)
    return any(is_tag_list(line.replace("\t", " ")) for _, line in lines)


def file_pair(path: Path) -> tuple[Path, Path] | None:
    """The text file and the tag file that a folder holds, or that a file is one of."""
    named = _TEXTS.search(path.name.lower()) or _TAGS.search(path.name.lower())
    if not (path.is_dir() or (named and path.is_file())):
        return None
    files = [file for file in sorted((path if path.is_dir() else path.parent).iterdir()) if file.is_file()]
    texts = [file for file in files if _TEXTS.search(file.name.lower())]
    tags = [file for file in files if _TAGS.search(file.name.lower()) and file not in texts]
    pairs = [(a, b) for a in texts for b in tags if _TEXTS.sub("", a.name.lower()) == _TAGS.sub("", b.name.lower())]
    if path.is_dir() and len(texts) == len(tags) == 1:
        pairs = [(texts[0], tags[0])]
    elif path.is_dir() and [file.suffix for file in files] == [".txt", ".txt"] and sum(map(_holds_tags, files)) == 1:
        pairs = [(files[0], files[1]), (files[1], files[0])]
    pairs = [pair for pair in pairs if (path.is_dir() or path in pair) and _holds_tags(pair[1])]
    return pairs[0] if len(pairs) == 1 else None


def recognises(path: Path, reading: Reading) -> bool:
    return reading.options.labelled and file_pair(path) is not None


def _sentences(texts: Path, tags: Path, reading: Reading) -> Iterator[Sentence]:
    files = (read_lines(file, reading.options.encoding) for file in (texts, tags))
    for number, ((_, text), (_, tag_list)) in enumerate(zip_longest(*files, fillvalue=(0, "")), 1):
        if bool(text.strip()) != bool(tag_list.strip()):
            raise reading.error(f"the line is empty or missing in only one of {texts.name} and {tags.name}", number)
        if text.strip():
            yield parse_sentence(text, tag_list.replace("\t", " "), number, reading)


def read(path: Path, reading: Reading) -> list[Record]:
    if (pair := file_pair(path)) is None:
        raise reading.error("expected a file of texts beside a file of tags, such as sentences.txt and tags.txt")
    reading.format, reading.path = "two-files", str(pair[1])
    return tagged_records(_sentences(*pair, reading), reading)
