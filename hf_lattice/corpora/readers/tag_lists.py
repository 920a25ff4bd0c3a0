"""A sentence and its list of tags: in two cells of a row, or line for line in two files."""

import re
from itertools import islice, zip_longest
from pathlib import Path

from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.corpora.spans import parse_tag
from hf_lattice.io.reading import Reading, Record
from hf_lattice.io.tables import Table
from hf_lattice.io.text_files import read_lines

_TEXTS = re.compile(r"(?<![a-z])(sentences?|texts?|words?|tokens?|chars?|source|src|inputs?|in)(?![a-z])|文本|句子")
_TAGS = re.compile(r"(?<![a-z])(tags?|labels?|target|tgt|outputs?|out)(?![a-z])|标签|标注")


def _items(cell: str) -> list[str]:
    """PaddleNLP splits at U+0002."""
    return cell.split("\x02") if "\x02" in cell else re.findall("[^ \t\xa0]+", cell)


def is_tag_list(cell: str) -> bool:
    tags = _items(cell[:2000])[:20]
    return len(tags) > 1 and all(parse_tag(tag)[0] and tag not in ("0", "?", "？") for tag in tags)


def tag_list_column(rows: list[list[str]]) -> int | None:
    rows = [cells for cells in rows[:200] if len(cells) > 1]
    for index in range(3):
        # A column file's row for the token "," has nothing before that comma.
        count = sum(is_tag_list(str(cells[index])) for cells in rows if len(cells) > index and cells[0])
        if count and 4 * count >= len(rows):
            return index
    return None


def tagged_sentence(text: str | list[str], tags: str | list[str], line: int, reading: Reading) -> Sentence:
    """A text that is not yet cut into tokens has a tag for each character, or else for each of its items."""
    tags = _items(tags) if isinstance(tags, str) else tags
    tokens = _items(text) if isinstance(text, str) and len(text) != len(tags) else list(text)
    if len(tokens) != len(tags):
        raise reading.error(f"has {len(tags)} tags for {len(''.join(text))} characters in {len(tokens)} tokens", line)
    return Sentence(line, [token or " " for token in tokens], tags)


def read(table: Table, reading: Reading) -> list[Record]:
    tags = tag_list_column(table.sample) or 0
    names = reading.options.columns or (tags or 2, tags + 1)
    places = [table.column(name, "--columns") for name in names[:2]]
    rows = [(line, [table.text(cells[at], "text or tags", line) for at in places]) for line, cells in table.rows()]
    if rows and table.header is None and not any(parse_tag(tag)[0] for tag in _items(rows[0][1][1])):
        reading.note("title", "lines above the table, skipped as a title", rows.pop(0)[0])
    return tagged_records([tagged_sentence(text, listed, line, reading) for line, (text, listed) in rows], reading)


def _holds_tags(file: Path) -> bool:
    """Unlike a list of the label set, which has the same names."""
    lines = islice(read_lines(file, errors="replace"), 20)
    return any(is_tag_list(line) for _, line in lines)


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
    pairs = [pair for pair in pairs if (path.is_dir() or path in pair) and _holds_tags(pair[1])]
    return pairs[0] if len(pairs) == 1 else None


def recognises_files(path: Path, reading: Reading) -> bool:
    return reading.options.labelled and file_pair(path) is not None


def read_files(path: Path, reading: Reading) -> list[Record]:
    if (pair := file_pair(path)) is None:
        raise reading.error("expected a file of texts beside a file of tags, such as sentences.txt and tags.txt")
    reading.path, sentences = str(pair[1]), []
    files = (read_lines(file, reading.options.encoding) for file in pair)
    for number, ((_, text), (_, tag_list)) in enumerate(zip_longest(*files, fillvalue=(0, "")), 1):
        if bool(text.strip()) != bool(tag_list.strip()):
            raise reading.error(f"the line is empty or missing in only one of {pair[0].name} and this file", number)
        if text.strip():
            sentences.append(tagged_sentence(text, tag_list, number, reading))
    return tagged_records(sentences, reading)
