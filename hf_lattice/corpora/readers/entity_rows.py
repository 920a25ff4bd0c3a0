"""Entities in tables: a row for each, as `--to csv` writes them, or a sentence in one cell and its tags in another."""

import re
from collections.abc import Iterator

from hf_lattice.corpora.readers.entity_objects import parse_span
from hf_lattice.corpora.readers.offsets import Document, span_records
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.corpora.spans import parse_tag
from hf_lattice.io.reading import Reading, Record, cell_text, fold
from hf_lattice.io.table_output import unguarded
from hf_lattice.io.tables import Table

ENTITY_COLUMNS = ("start", "end", "label", "word", "score")


def names_entities(headings: list[str] | None) -> bool:
    return {"text", "start", "end", "label"} <= set(map(fold, headings or ()))


def read(table: Table, reading: Reading) -> list[Record]:
    """Neighbouring rows are one text while their other cells agree and no entity comes again."""
    if not names_entities(table.header):
        raise reading.error("needs the headings text, start, end and label")
    reading.format, names = "entity-rows", list(map(fold, table.header or ()))
    documents, last, seen = list[Document](), None, set[tuple[str, ...]]()
    for line, cells in table.rows():
        texts = [unguarded(cell) if table.kind == "text" else cell_text(cell) for cell in cells]
        row = dict(zip(names, texts, strict=False))
        others = [cell for name, cell in zip(names, texts, strict=False) if name not in ENTITY_COLUMNS]
        entity = row["start"], row["end"], row["label"]
        if others != last or entity in seen or not any(entity):
            documents.append(Document(line, row["text"], []))
            seen.clear()
        last = others if any(entity) else None
        if any(entity):
            seen.add(entity)
            span = parse_span([*entity, row.get("word") or None], line, reading)
            documents[-1].spans.append(span._replace(unit="code-point"))
    return span_records(documents, reading)


def _items(cell: str) -> list[str]:
    """PaddleNLP splits at U+0002."""
    return cell.split("\x02") if "\x02" in cell else re.findall("[^ \xa0]+", cell)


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


def parse_sentence(text: str, tag_list: str, line: int, reading: Reading) -> Sentence:
    tags = _items(tag_list)
    tokens = list(text) if len(text) == len(tags) else _items(text)
    if len(tokens) != len(tags):
        raise reading.error(f"has {len(tags)} tags for {len(text)} characters in {len(tokens)} tokens", line)
    return Sentence(line, [token or " " for token in tokens], tags)


def _sentences(table: Table, reading: Reading) -> Iterator[Sentence]:
    tags = tag_list_column(table.sample) or 0
    text = tags - 1 if tags else 1
    if reading.options.columns or table.width < 2:
        text, tags = (table.column(name, "--columns") for name in (reading.options.columns or "12")[:2])
    may_be_header = table.header is None and reading.options.header is None
    for line, cells in table.rows():
        tag_list = table.text(cells[tags], "list of tags", line)
        if not (may_be_header and line == table.line and not any(parse_tag(tag)[0] for tag in _items(tag_list))):
            yield parse_sentence(table.text(cells[text], "sentence", line), tag_list, line, reading)


def read_tag_lists(table: Table, reading: Reading) -> list[Record]:
    reading.format += " of tag lists"
    return tagged_records(_sentences(table, reading), reading)
