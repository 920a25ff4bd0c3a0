"""A table with a row for each entity, as `--to csv` writes it: `text`, `start`, `end`, `label` and perhaps `word`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from hf_lattice.corpora.readers.entity_objects import parse_span
from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.corpora.readers.reading import MAX_TITLE_LINES, Line, Reading, Record, Row, fold
from hf_lattice.io.delimited import delimited_rows

ENTITY_COLUMNS = ("start", "end", "label", "word", "score")
# What OWASP lists as starting a spreadsheet formula. Such a cell is written with an apostrophe in front, and so is one
# that is already guarded, so that taking one off always gives the text back.
FORMULA = re.compile(r"'*(\s*[-=+@－＝＋＠]|[\t\r\n])")


def _is_header(cells: Iterable[str]) -> bool:
    return {"text", "start", "end", "label"} <= set(map(fold, cells))


def recognises_lines(sample: Sequence[Line], reading: Reading) -> bool:
    return _is_header(sample[0][1][:10_000].split(","))


def recognises(sample: Sequence[Row], reading: Reading) -> bool:
    return any(_is_header(cells) for _, cells in sample[: MAX_TITLE_LINES + 1])


def read_lines(lines: Iterable[Line], reading: Reading) -> list[Record]:
    reading.options = replace(reading.options, delimiter=",", quoting=reading.options.quoting or "csv")
    return read(delimited_rows(lines, reading), reading)


def read(rows: Iterable[Row], reading: Reading) -> list[Record]:
    documents = [_document(text, spans) for text, spans in _texts(iter(rows), reading)]
    reading.format = "entity-rows"
    return span_records(documents, reading)


def _texts(rows: Iterator[Row], reading: Reading) -> list[tuple[str, list[Span]]]:
    """Neighbouring rows are one text while their other cells agree and no entity comes again."""
    for line, header in islice(rows, MAX_TITLE_LINES + 1):
        if _is_header(header):
            break
        if "".join(header).strip():
            reading.note("title", "lines above the table, skipped as a title", line)
    else:
        raise reading.error("needs the headings text, start, end and label")
    names, texts, last, seen = list(map(fold, header)), list[tuple[str, list[Span]]](), None, set[tuple[str, ...]]()
    for line, cells in rows:
        if not "".join(cells).strip():
            continue
        if any(cells[len(names) :]):
            raise reading.error(f"expected {len(names)} columns, found {len(cells)}; see --quoting", line)
        cells = [cell.removeprefix("'") if FORMULA.match(cell) else cell for cell in cells]
        row = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        others = [cell for name, cell in zip(names, cells, strict=False) if name not in ENTITY_COLUMNS]
        entity = row["start"], row["end"], row["label"]
        if others != last or entity in seen or not any(entity):
            texts.append((row["text"], []))
            seen.clear()
        last = others if any(entity) else None
        if any(entity):
            seen.add(entity)
            span = parse_span([*entity, row.get("word") or None], line, reading)
            texts[-1][1].append(span._replace(unit="code-point"))
    return texts


def _document(text: str, spans: list[Span]) -> Document:
    """Line ends in a cell are read as LF. The entities' words show if the offsets counted CRLF."""
    with_returns = text.replace("\n", "\r\n")
    for reading in (text, with_returns):
        if all(span.stated in (None, reading[span.start : span.end].replace("\r\n", "\n")) for span in spans):
            return Document(reading, spans)
    return Document(text, spans)
