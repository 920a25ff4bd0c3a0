"""Files as streamed lines of text. chardet names the encoding, and `io.TextIOWrapper` decodes and splits."""

import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from hf_lattice.io.errors import InputError

logger = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]

MAX_LINE_CHARS = 64 * 2**20
MAX_BYTES = 2**30

_CHUNK = 2**20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs")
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


@contextmanager
def open_bytes(path: FilePath, max_bytes: int | None = MAX_BYTES) -> Iterator[io.BufferedReader]:
    """A file, or standard input for "-", whose `peek` shows the first MiB. Gzip is undone, up to `max_bytes`."""
    if path != "-" and (os.path.isdir(path) or not os.path.exists(path)):
        raise InputError("is a folder, and a file is needed" if os.path.isdir(path) else "no such file", path)
    # Buffered twice, since a pipe alone would give `peek` only what has come so far.
    with io.BufferedReader(cast(Any, sys.stdin.buffer if path == "-" else open(path, "rb")), _CHUNK) as file:
        if not file.peek().startswith(b"\x1f\x8b"):
            yield file
            return
        try:
            with gzip.open(io.BytesIO(file.read()) if max_bytes else file) as unpacked:
                if max_bytes and unpacked.seek(max_bytes + 1) > max_bytes:  # Seeking keeps nothing in memory.
                    raise InputError(f"decompresses to over the limit of {max_bytes:,} bytes; gunzip it first", path)
                unpacked.seek(0)
                yield io.BufferedReader(unpacked, _CHUNK)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the gzip data is damaged or cut short ({error})", path) from error


def _encoding(start: bytes, path: FilePath) -> str:
    import chardet

    found = chardet.detect(
        start, max_bytes=_CHUNK, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    if (encoding := found["encoding"]) is None:
        raise InputError("is binary; if it is text, give --encoding", path)
    if not encoding.startswith("utf-8"):
        logger.info("%s: reading as %s; --encoding overrides this", path, encoding)
    return encoding


def decode_lines(
    file: io.BufferedReader, path: FilePath, encoding: str | None, errors: str = "surrogatepass", *, bare: bool = True
) -> Iterator[tuple[int, str]]:
    """`(line number from 1, line)`. LF, CRLF and CR end a line. `errors` is as for `open`.

    `bare` lines lack their ends, the byte order marks of files that were joined, and DOS's closing Ctrl-Z.
    """
    for signature, description in _SIGNATURES.items():
        if re.match(signature, file.peek(), re.DOTALL):
            raise InputError(f"is {description}", path)
    encoding, number = encoding or _encoding(file.peek(), path), 0
    try:
        text = io.TextIOWrapper(file, encoding, errors, newline="")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise InputError(f"the line is over the limit of {MAX_LINE_CHARS:,} characters", path, number)
            if line[0] == "\ufeff" and (number == 1 or (bare and line[1:2] not in ("\t", " "))):  # Else a token.
                line = line[1:]
            if not bare or (line := line.rstrip("\r\n")) != "\x1a":
                yield number, line
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try --encoding utf-8, gb18030 or utf-16", path) from error
    except UnicodeError as error:
        number += 1 + (error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0)
        raise InputError(f"holds bytes that are not {encoding}; fix it or give --encoding", path, number) from error


def read_lines(path: FilePath, encoding: str | None = None, errors: str = "surrogatepass") -> Iterator[tuple[int, str]]:
    """Streams `(line number from 1, line without its end)`."""
    with open_bytes(path) as file:
        yield from decode_lines(file, path, encoding, errors)


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """One document, with its line ends as saved."""
    with open_bytes(path) as file:
        return "".join(line for _, line in decode_lines(file, path, encoding, bare=False))
