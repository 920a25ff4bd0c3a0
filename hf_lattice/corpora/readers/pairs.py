"""Rows of a table, or objects, to sentence pairs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from hf_lattice.corpora.readers.entity_objects import folded
from hf_lattice.corpora.readers.pair_labels import pair_labels
from hf_lattice.corpora.readers.pair_layout import pair_layout
from hf_lattice.corpora.readers.reading import (
    MAX_COLUMNS,
    Reading,
    Record,
    Row,
    cell_text,
    filled_width,
    fold,
    peek,
    shown,
)


def _object_rows(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Row]:
    """Objects as a header and rows. Fields that hold lists or objects are no part of a pair."""
    sample, values = peek(values)
    objects = [value for _, value in sample if isinstance(value, dict)]
    keys = {fold(k): k for value in objects for k, item in value.items() if not isinstance(item, list | dict)}
    yield sample[0][0], list(keys.values())
    for line, value in values:
        cells = ["" if isinstance(item, list | dict) else cell_text(item) for item in map(folded(value).get, keys)]
        if not isinstance(value, dict) or (not "".join(cells).strip() and any(value.values())):
            raise reading.error(f"expected an object with two texts, found {shown(value)}", line)
        yield line, cells


def _list_rows(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Row]:
    for line, value in values:
        if not isinstance(value, list) or any(isinstance(item, list | dict) for item in value):
            raise reading.error(f"expected [text, text, label] or an object, found {shown(value)}", line)
        yield line, [cell_text(item) for item in value]


def _pairs(rows: Iterable[Row], reading: Reading, keyed: bool) -> Iterator[tuple[int, Record, str]]:
    """`(line, pair, the label's heading)`, with the label still as written."""
    sample, rows = peek(row for row in rows if "".join(row[1]).strip(" \t\u3000\xa0\ufeff\x1a\n"))
    if not sample:
        return
    for line, cells in sample:
        if filled_width(cells) > MAX_COLUMNS:
            raise reading.error(f"the row is over the limit of {MAX_COLUMNS:,} columns", line)
    layout = pair_layout(sample, reading, keyed=keyed)
    for line, _ in sample[: layout.first_row - (layout.header is not None)]:
        reading.note("title", "lines above the table, skipped as a title", line)
    places = {"text_a": layout.text_a, "text_b": layout.text_b}
    places.update({} if layout.label is None else {"label": layout.label})
    heading = layout.header[layout.label] if layout.header and layout.label is not None else ""
    needed = max(places.values()) + 1
    for line, cells in islice(rows, layout.first_row, None):
        if layout.header and not keyed and [cells[0].lstrip("\ufeff"), *cells[1:]] == layout.header:
            reading.note("repeated_header", "repeats of the header, skipped", line)
            continue
        if len(cells) < needed or (len(cells) > layout.width and filled_width(cells) > layout.width):
            cause = "a column is missing" if len(cells) < needed else "a text may hold the delimiter"
            found = f"expected {layout.width} columns, found {len(cells)} in {shown(cells)}"
            raise reading.error(f"{found}: {cause}; see --delimiter and --quoting", line)
        pair = {name: cells[place] for name, place in places.items()}
        for name, cell in pair.items():
            if not cell.strip():
                raise reading.error(f"{name} is empty or missing", line)
        yield line, pair, heading


def _agreed(pairs: list[tuple[int, Record, str]], reading: Reading) -> list[tuple[int, Record, str]]:
    """NLI corpora write "-" where the annotators did not agree. Beside "+" it is a class."""
    if any(pair["label"].strip() == "+" for _, pair, _ in pairs):
        return pairs
    for line, pair, _ in pairs:
        if pair["label"].strip() == "-":
            reading.note("no_label", "pairs labelled -, which means no agreed label, left out", line)
    return [item for item in pairs if item[1]["label"].strip() != "-"]


def read_rows(rows: Iterable[Row], reading: Reading, *, keyed: bool = False) -> Iterator[Record]:
    """Pairs in order. They stream when unlabelled; the type of the labels is judged on all of them."""
    reading.task = "match"
    pairs = _pairs(rows, reading, keyed)
    if not reading.options.labelled:
        yield from (pair for _, pair, _ in pairs)
    elif found := _agreed(list(pairs), reading):
        labels = pair_labels([(line, pair["label"].strip()) for line, pair, _ in found], found[0][2], reading)
        for (_, pair, _), label in zip(found, labels, strict=True):
            pair["label"] = label
            yield pair


def recognises_objects(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    rows = (list(value.values()) if isinstance(value, dict) else value for _, value in sample)
    return any(isinstance(row, list) and sum(isinstance(item, str) for item in row) > 1 for row in rows)


def read_objects(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Record]:
    [(_, first)], values = peek(values, 1)
    keyed = isinstance(first, dict)
    return read_rows((_object_rows if keyed else _list_rows)(values, reading), reading, keyed=keyed)
