"""Files as streamed lines of text. chardet names the encoding, and `io.TextIOWrapper` decodes and splits."""

import gzip
import io
import logging
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from os import PathLike
from typing import IO, Any

from hf_lattice.io.errors import InputError

logger = logging.getLogger(__name__)

FilePath = str | PathLike[str]

MAX_LINE_CHARS = 64 * 2**20
MAX_BYTES = 2**30

_CHUNK = 2**20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs")


class _Stream(io.RawIOBase):
    """Chunks of bytes as a file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.chunks, self.chunk = iter(chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self.chunk.readinto(buffer)) and (chunk := next(self.chunks, None)) is not None:
            self.chunk = io.BytesIO(chunk)
        return size


def _chunks(source: IO[bytes], path: FilePath, max_bytes: int | None) -> Iterator[bytes]:
    file = io.BufferedReader(_Stream(iter(lambda: source.read(_CHUNK), b"")), _CHUNK)
    unpacked: Any = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
    try:
        while chunk := unpacked.read(_CHUNK):
            if unpacked is not file and max_bytes is not None and unpacked.tell() > max_bytes:
                raise InputError(f"decompresses to over the limit of {max_bytes:,} bytes; gunzip it first", path)
            yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})", path) from error


def read_chunks(path: FilePath, *, max_bytes: int | None = MAX_BYTES) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for "-". Gzip is undone, and refused beyond `max_bytes`."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as file:
        if isinstance(file, io.BufferedReader) and file.seekable() and file.peek(2).startswith(b"\x1f\x8b"):
            # Decompressing is far quicker than parsing, so a file over the limit is refused before any of it is kept.
            deque(_chunks(file, path, max_bytes) if max_bytes and max_bytes <= MAX_BYTES else (), maxlen=0)
            file.seek(0)
        yield from _chunks(file, path, max_bytes)


def _encoding(sample: bytes, path: FilePath) -> str:
    """chardet's answer, unless it gives two that are about as likely, as it does for a few words."""
    import chardet

    best, *others = chardet.detect_all(
        sample, True, max_bytes=_CHUNK, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    if others and best["confidence"] < 2 * others[0]["confidence"] + 0.01:
        names = f"{best['encoding']} or {others[0]['encoding']}"
        raise InputError(f"could be {names}; give --encoding, or for --words --word-encoding", path)
    return best["encoding"] or "utf-8"


def decode_lines(
    chunks: Iterable[bytes], path: FilePath, encoding: str | None = None, errors: str = "surrogatepass"
) -> Iterator[tuple[int, str]]:
    """`(line number from 1, line with its end)`. LF, CRLF and CR end a line. `errors` is as for `open`."""
    file, number = io.BufferedReader(_Stream(chunks), _CHUNK), 0
    if encoding is None and not (encoding := _encoding(file.peek(), path)).startswith("utf-8"):
        logger.info("%s: reading as %s; --encoding overrides this", path, encoding)
    try:
        text = io.TextIOWrapper(file, encoding, errors, newline="")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise InputError(f"the line is over the limit of {MAX_LINE_CHARS:,} characters", path, number)
            yield number, line
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try --encoding utf-8, gb18030 or utf-16", path) from error
    except UnicodeError as error:
        number += 1 + (error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0)
        raise InputError(f"holds bytes that are not {encoding}; fix it or give --encoding", path, number) from error


def bare_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without their ends, the byte order marks of files that were joined, and the Ctrl-Z with which DOS ends one."""
    for number, line in lines:
        if line[0] == "\ufeff" and (number == 1 or line[1:2] not in ("\t", " ")):  # There it is a tagged token.
            line = line[1:]
        if (line := line.rstrip("\r\n")) != "\x1a":
            yield number, line


def read_lines(path: FilePath, encoding: str | None = None, errors: str = "surrogatepass") -> Iterator[tuple[int, str]]:
    """Streams `(line number from 1, line without its end)` from what `read_chunks` reads."""
    return bare_lines(decode_lines(read_chunks(path), path, encoding, errors))


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """One document, with its line ends as saved. It has a line's limit."""
    text = io.StringIO()
    for _, line in decode_lines(read_chunks(path), path, encoding):
        text.write(line)
        if text.tell() > MAX_LINE_CHARS:
            raise InputError(f"the document is over the limit of {MAX_LINE_CHARS:,} characters", path)
    return text.getvalue().removeprefix("\ufeff")
