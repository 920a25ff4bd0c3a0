"""What kind of file a user gave, by its content: text, JSON, a workbook, Parquet, or one that is not read."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hf_lattice.io.arrow import parquet_objects
from hf_lattice.io.errors import InputError
from hf_lattice.io.json_values import json_values, looks_like_json
from hf_lattice.io.reading import Reading, peek
from hf_lattice.io.text_files import MAX_BYTES, FilePath, bare_lines, decode_lines, read_chunks
from hf_lattice.io.workbooks import workbook_rows

_AS_TEXT = "export it as text, for example with imewlconverter (深蓝词库转换)"
_UNPACK = "unpack it and name the file inside"
_SIGNATURES = {
    rb"\x40\x15\0\0[DE]CS|SGPU|mschxudp": f"an input method's dictionary, such as Sogou's .scel; {_AS_TEXT}",
    rb"\xba\x16\x4f\x2f": "a fastText model (.bin); give its .vec file instead",
    rb"\x80[\x02-\x05].{0,40}gensim": "a pickled gensim model; write its vectors with `save_word2vec_format`",
    rb"\x93NUMPY": "a NumPy array, which holds no words; write the words and vectors in word2vec's text format",
    rb"BZh\d1AY&SY": "compressed with bzip2 (.bz2); run bunzip2 on it first",
    rb"\xfd7zXZ": "compressed with xz; run unxz on it first",
    rb".{257}ustar(\x0000|  \0)": f"a tar archive (.tar or .tar.gz); {_UNPACK}",
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a": f"a zip, 7z or RAR archive; {_UNPACK}",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file; save it as xlsx, CSV or plain text",
    rb'.{4}\0{4}\{"': "a safetensors file, such as a built lexicon; `train --lexicon` takes one of those",
    rb"%PDF-": "a PDF file; copy its text into a plain file",
}


class Source(NamedTuple):
    """Numbered items: the lines of a "text", the rows of an "xlsx", or the values of a "json" or "parquet" file.

    `sample` has the first items, and `items` still yields them all.
    """

    kind: str
    sample: list[tuple[int, Any]]
    items: Iterator[tuple[int, Any]]


def refuse_binary(start: bytes, path: FilePath) -> None:
    for signature, description in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"is {description}", path)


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
    if is_json or format == "json" or (format is None and looks_like_json(sample)):
        return Source("json", *peek(json_values(lines, reading)))
    return Source("text", sample, lines)
