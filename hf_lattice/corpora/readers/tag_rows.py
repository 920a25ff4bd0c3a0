"""Tables with a whole sentence in one cell and its tags in another, split by spaces or by PaddleNLP's U+0002."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hf_lattice.corpora.readers.reading import Reading, Record, Row, chosen_columns, peek, shown, title_length
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.corpora.spans import parse_tag


def _items(cell: str) -> list[str]:
    return cell.split("\x02") if "\x02" in cell else re.findall("[^ \xa0]+", cell)


def is_tag_list(cell: str) -> bool:
    tags = _items(cell[:2000])[:20]
    return len(tags) > 1 and all(parse_tag(tag)[0] and tag not in ("0", "?", "？") for tag in tags)


def tag_list_column(rows: Sequence[list[str]]) -> int | None:
    filled = [cells for cells in rows[:200] if "".join(cells).strip()]
    filled = filled[title_length(filled) :]
    for index in range(3):
        # A column file's row for the token "," has nothing before that comma.
        count = sum(is_tag_list(cells[index]) for cells in filled if len(cells) > max(index, 1) and cells[0])
        if count and 4 * count >= len(filled):
            return index
    return None


def recognises(sample: Sequence[Row], reading: Reading) -> bool:
    return tag_list_column([cells for _, cells in sample]) is not None


def parse_sentence(text: str, tag_list: str, line: int, reading: Reading) -> Sentence:
    tags = _items(tag_list)
    tokens = list(text) if len(text) == len(tags) else _items(text)
    if len(tokens) != len(tags):
        raise reading.error(f"has {len(tags)} tags for {len(text)} characters in {len(tokens)} tokens", line)
    return Sentence(line, [token or " " for token in tokens], tags)


def _sentences(rows: Iterable[Row], reading: Reading) -> Iterator[Sentence]:
    sample, rows = peek(row for row in rows if "".join(row[1]).strip())
    titles = title_length([cells for _, cells in sample])
    for line, _ in islice(rows, titles):
        reading.note("title", "lines above the table, skipped as a title", line)
    line, first = sample[titles]
    tag_column = tag_list_column([cells for _, cells in sample]) or 0
    headed = reading.options.header
    if headed is None:
        headed = len(first) > tag_column and not any(parse_tag(tag)[0] for tag in _items(first[tag_column]))
    text_column = tag_column - 1 if tag_column else 1
    if reading.options.columns:
        text_column, tag_column = chosen_columns(first if headed else None, len(first), reading, line)[:2]
    if headed:
        next(rows)
    for line, cells in rows:
        if len(cells) != len(first) or len(cells) <= max(text_column, tag_column):
            raise reading.error(f"expected a text and its tags in {len(first)} columns, found {shown(cells)}", line)
        yield parse_sentence(cells[text_column], cells[tag_column], line, reading)


def read(rows: Iterable[Row], reading: Reading) -> list[Record]:
    reading.format += " of tag lists"
    return tagged_records(_sentences(rows, reading), reading)
