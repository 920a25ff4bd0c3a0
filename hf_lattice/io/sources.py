"""What kind of file a user gave, by its content: text, JSON, a workbook or Parquet."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from hf_lattice.io.arrow import parquet_objects
from hf_lattice.io.binary_formats import refuse_binary
from hf_lattice.io.json_values import json_values, looks_like_json
from hf_lattice.io.reading import Reading, peek
from hf_lattice.io.text_files import MAX_BYTES, bare_lines, decode_lines, read_chunks
from hf_lattice.io.workbooks import workbook_rows


class Source(NamedTuple):
    """Numbered items: the lines of a "text", the rows of an "xlsx", or the values of a "json" or "parquet" file.

    `sample` has the first items, and `items` still yields them all.
    """

    kind: str
    sample: list[tuple[int, Any]]
    items: Iterator[tuple[int, Any]]


def open_source(reading: Reading, *, is_json: bool = False, streamed: bool = False) -> Source:
    """Opens a file, or standard input for "-". One that is `streamed` may unpack to any size."""
    path, format = reading.path, reading.options.format
    if path != "-" and (os.path.isdir(path) or not os.path.exists(path)):
        raise reading.error("is a folder, and a file is needed" if os.path.isdir(path) else "no such file")
    max_bytes = None if streamed else MAX_BYTES
    head, chunks = peek(read_chunks(path, max_bytes=max_bytes), 1)
    start = b"".join(head)
    if start.startswith(b"PK\x03\x04") or format == "xlsx":
        return Source("xlsx", *peek(workbook_rows(b"".join(chunks), reading)))
    if start.startswith(b"PAR1\x15") or format == "parquet":
        return Source("parquet", *peek(parquet_objects(chunks, reading, max_bytes)))
    refuse_binary(start, path)
    sample, lines = peek(bare_lines(decode_lines(chunks, path, reading.options.encoding)))
    if (text := "".join(line[:1000] for _, line in sample[:50])).count("\0") * 5 > len(text) > 3:
        raise reading.error("is full of NUL bytes, so it is binary or its --encoding is another", 1)
    if is_json or format == "json":
        return Source("json", *peek(json_values(lines, reading)))
    if format is None and looks_like_json(sample):
        return Source("json", *peek(json_values(lines, reading, "; --format lines reads plain text")))
    return Source("text", sample, lines)
