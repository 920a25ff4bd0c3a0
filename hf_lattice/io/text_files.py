"""Files as streamed lines of text. chardet names the encoding, and `io.TextIOWrapper` decodes and splits."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
# chardet's names to Python's codecs: a byte order mark is kept for brat's offsets, and Windows saves Big5 as cp950.
_CODECS = {None: "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "cp950"}
# Stands where bytes would not decode, until the line is known. No text holds this run of unpaired surrogates.
_UNDECODED = "\udfff\udc00\udffe\udc01"


def _mark_undecoded(error: Any) -> tuple[str | bytes, int]:
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return _UNDECODED, error.end


codecs.register_error("hf_lattice.mark", _mark_undecoded)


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


def detect_encoding(sample: bytes) -> str:
    """The encoding of a text that starts with these bytes."""
    import chardet

    # chardet scores only 16 KB, so runs of ASCII are left out, by fours to keep UTF-16 and UTF-32 aligned.
    sample = re.sub(rb"(?<=[\t\n -~])(?:[\t\r\n -~]{4})++", b"", sample)
    name = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False)
    return _CODECS.get(name["encoding"], str(name["encoding"]))


def decode_lines(
    chunks: Iterable[bytes],
    path: FilePath,
    encoding: str | None = None,
    *,
    on_undecodable: Callable[[int], None] | None = None,
    verbatim: bool = False,
) -> Iterator[tuple[int, str]]:
    """`read_lines` for bytes that are already being read. `verbatim` keeps line ends and a byte order mark."""
    file = io.BufferedReader(_Stream(chunks), _CHUNK)
    if encoding is None and (encoding := detect_encoding(file.peek())) != "utf-8":
        logger.info("%s: reading as %s; --encoding overrides this", path, encoding)
    try:
        text = io.TextIOWrapper(file, encoding, "hf_lattice.mark", newline="")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS + 2), ""), 1):
            if len(bare := line.rstrip("\r\n")) > MAX_LINE_CHARS:
                raise InputError(f"the line is over the limit of {MAX_LINE_CHARS:,} characters", path, number)
            if _UNDECODED not in line:
                yield number, line if verbatim else bare.lstrip("\ufeff") if number == 1 else bare
            elif on_undecodable is None:
                raise InputError(f"holds bytes that are not {encoding}; fix the line or give --encoding", path, number)
            else:
                on_undecodable(number)
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try --encoding utf-8, gb18030 or utf-16", path) from error
    except UnicodeError as error:
        raise InputError(f"is not {encoding} ({error}); name its encoding with --encoding", path) from error


def read_lines(
    path: FilePath,
    encoding: str | None = None,
    *,
    max_bytes: int | None = MAX_BYTES,
    on_undecodable: Callable[[int], None] | None = None,
) -> Iterator[tuple[int, str]]:
    """Stream `(line number from 1, line without its end)` from what `read_chunks` reads. LF, CRLF and CR end a line.

    With `on_undecodable`, a line with bad bytes is skipped and its number passed there, instead of an error.
    """
    return decode_lines(read_chunks(path, max_bytes=max_bytes), path, encoding, on_undecodable=on_undecodable)


def read_text(path: FilePath, encoding: str | None = None, *, verbatim: bool = False) -> str:
    """One document, with its line ends as saved, and with `verbatim` its byte order mark. It has a line's limit."""
    text = io.StringIO()
    for _, line in decode_lines(read_chunks(path), path, encoding, verbatim=True):
        text.write(line)
        if text.tell() > MAX_LINE_CHARS:
            raise InputError(f"the document is over the limit of {MAX_LINE_CHARS:,} characters", path)
    return text.getvalue() if verbatim else text.getvalue().removeprefix("\ufeff")
