"""brat's standoff format: each NAME.txt has its entities in NAME.ann."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hf_lattice.corpora.readers.inline import style_of
from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.io.reading import Line, Reading, Record, peek, shown
from hf_lattice.io.text_files import read_lines, read_text

_ENTITY = re.compile(r"T\S*\s+(\S+) +(\d{1,12} +\d{1,12}(?:;\d{1,12} +\d{1,12})*)(?:[\t ](.*))?", re.S)
_ANNOTATION = re.compile(r"T\S*\t|[TREAMN#]\d+\s|\*\t")


def _sibling(path: Path, suffix: str) -> Path | None:
    return next((file for file in map(path.with_suffix, (suffix, suffix.upper())) if file.is_file()), None)


def annotation_files(path: Path) -> list[Path]:
    """The .ann files that a folder, an .ann file or a .txt file stands for, with 2 before 10."""
    if not path.is_dir():
        found = _sibling(path, ".ann") if path.suffix.lower() in (".txt", ".ann") else None
        return [found] if found else []
    files = [file for file in path.rglob("*") if file.suffix.lower() == ".ann"]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file)))


def recognises(path: Path, reading: Reading) -> bool:
    """YEDDA's files end in .ann too, and hold a text with marks inline."""
    if not (files := annotation_files(path)):
        return False
    lines = peek(read_lines(files[0], reading.options.encoding, errors="replace"), 100)[0]
    return any(_ENTITY.fullmatch(line) for _, line in lines) or style_of(lines) is None


def _spans(annotations: Path, reading: Reading) -> Iterator[Span]:
    """The text of an entity that runs over a line break goes on in the next lines."""
    lines: list[Line] = []
    for number, line in read_lines(annotations, reading.options.encoding):
        if lines and line.strip() and not _ANNOTATION.match(line):
            lines[-1] = lines[-1][0], f"{lines[-1][1]}\n{line}"
        elif line.strip():
            lines.append((number, line))
    for number, line in (item for item in lines if item[1][0] not in "REAMN#*"):
        if (match := _ENTITY.fullmatch(line)) is None:
            raise reading.error(f"expected 'T1<tab>LABEL START END<tab>text', found {shown(line)}", number)
        fragments, stated = [list(map(int, fragment.split())) for fragment in match[2].split(";")], match[3] or ""
        if len(fragments) > 1:
            reading.note("discontinuous", "discontinuous entities, read as one entity for each fragment")
        for start, end in fragments:  # brat states the fragments' texts joined by a space.
            word, stated = (stated[: end - start], stated[end - start + 1 :]) if len(fragments) > 1 else (stated, "")
            yield Span(number, start, end, match[1], word or None)


def _versions(source: Path, spans: list[Span], encoding: str | None) -> list[Document]:
    """brat counts a byte order mark and CR, but either may have been added after labelling. The stated texts tell."""
    text, has_mark = read_text(source, encoding), source.read_bytes().startswith(codecs.BOM_UTF8)
    shifted = [span._replace(start=max(span.start - 1, 0), end=span.end - 1) for span in spans]
    texts = dict.fromkeys([text, text.replace("\r\n", "\n")])
    counted = [shifted, spans] if has_mark else [spans]
    return [Document(1, version, listed, "code-point") for listed in counted for version in texts]


def read(path: Path, reading: Reading) -> list[Record]:
    records, files = [], annotation_files(path)
    if not files:
        raise reading.error("brat needs .ann files beside the .txt files, and there are none")
    for annotations in files:
        here = replace(reading, path=str(annotations))
        source = _sibling(annotations, ".txt")
        if source is None:
            raise here.error(f"its text, {annotations.with_suffix('.txt').name}, is missing")
        versions = _versions(source, list(_spans(annotations, here)), reading.options.encoding)
        records += span_records([min(versions, key=lambda version: version.mismatches(here.options))], here)
    for file in path.rglob("*.txt") if path.is_dir() else ():
        if _sibling(file, ".ann") is None:
            reading.note("unannotated", ".txt files with no .ann file, left out")
    return records
