"""Entities in a table with a row for each, as `--to csv` writes them."""

from hf_lattice.corpora.readers.entity_objects import parse_span
from hf_lattice.corpora.readers.offsets import Document, span_records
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
    names = list(map(fold, table.header or ()))
    documents, last, seen = list[Document](), None, set[tuple[str, ...]]()
    for line, cells in table.rows():
        texts = [unguarded(cell) if table.kind == "text" else cell_text(cell) for cell in cells]
        row = dict(zip(names, texts, strict=False))
        others = [cell for name, cell in zip(names, texts, strict=False) if name not in ENTITY_COLUMNS]
        entity = row["start"], row["end"], row["label"]
        if others != last or entity in seen or not any(entity):
            documents.append(Document(line, row["text"], [], "code-point"))
            seen.clear()
        last = others if any(entity) else None
        if any(entity):
            seen.add(entity)
            documents[-1].spans.append(parse_span([*entity, row.get("word") or None], line, reading))
    return span_records(documents, reading)
