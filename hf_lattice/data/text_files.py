"""Bytes to lines of text, streamed: gzip, encodings, line ends, and the limits on all three."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from os import PathLike
from typing import Any

from charset_normalizer import from_bytes

from hf_lattice.data.errors import InputError

logger = logging.getLogger(__name__)

FilePath = str | PathLike[str]

MAX_LINE_CHARS = 64 * 2**20
MAX_BYTES = 2**30

_CHUNK = 2**18
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    "\ufeff".encode("gb18030"): "gb18030",
}
_LINE_END = re.compile(r"\r\n?")
# Stands where bytes would not decode, until the line is known. No text holds this run of unpaired surrogates.
_UNDECODED = "\udfff\udc00\udffe\udc01"


def _mark_undecoded(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return _UNDECODED, error.end


codecs.register_error("hf_lattice.mark", _mark_undecoded)


def _gunzip(file: io.BufferedReader, path: FilePath, max_bytes: int | None) -> Iterator[bytes]:
    try:
        with gzip.open(file) as unpacked:
            while chunk := unpacked.read(_CHUNK):
                if max_bytes is not None and unpacked.tell() > max_bytes:
                    raise InputError(f"decompresses to over the limit of {max_bytes:,} bytes; gunzip it first", path)
                yield chunk
    except EOFError as error:
        raise InputError("the gzip data is cut short", path) from error
    except (zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip data is damaged ({error})", path) from error


def read_chunks(path: FilePath, *, max_bytes: int | None = MAX_BYTES) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for "-". Gzip is undone, and refused beyond `max_bytes`."""
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
        if not hasattr(file, "peek"):
            file = io.BufferedReader(file)
            stack.callback(file.detach)
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield from iter(lambda: file.read(_CHUNK), b"")
            return
        if file.seekable() and max_bytes is not None and max_bytes <= MAX_BYTES:
            # Decompressing is far quicker than parsing, so a file over the limit is refused before any of it is kept.
            start = file.tell()
            deque(_gunzip(file, path, max_bytes), maxlen=0)
            file.seek(start)
        yield from _gunzip(file, path, max_bytes)


def detect_encoding(sample: bytes) -> str:
    """The encoding of a text that starts with these bytes. UTF-8 with a few damaged characters is still UTF-8."""
    for bom, name in _BOMS.items():
        if sample.startswith(bom):
            return name
    text = codecs.getincrementaldecoder("utf-8")("hf_lattice.mark").decode(sample, final=len(sample) < _CHUNK)
    damaged = text.count(_UNDECODED)
    if b"\0" in sample and (damaged or text.isascii()) and 40 * sample.count(0) > len(sample):
        candidates, whole = ["utf_16_le", "utf_16_be", "utf_8", "gb18030"], sample[: len(sample) // 2 * 2]
    # Other encodings often spell a two-byte UTF-8 character by chance, and seldom a longer one.
    elif not damaged or 2 * damaged <= len(re.findall("[\u2000-\ud7ff\ue000-\U0010ffff]", text)):
        return "utf-8"
    # Nearly any bytes are valid GB18030, but text in another encoding then falls among its private-use characters.
    elif not re.search("[\ue000-\uf8ff]", sample.decode("gb18030", "ignore")):
        return "gb18030"
    else:
        candidates, whole = ["gb18030", "cp950"], sample[: sample.rfind(b"\n") + 1] or sample
    guess = from_bytes(whole, cp_isolation=candidates, threshold=1.0, enable_fallback=False).best()
    return codecs.lookup(guess.encoding).name if guess else "gb18030"


def _decode(chunks: Iterable[bytes], path: FilePath, encoding: str | None) -> Iterator[str]:
    """Text with `_UNDECODED` for bad bytes. The encoding is chosen at the first chunk that is not plain ASCII."""
    rest = iter(chunks)
    if encoding is None:
        for chunk in rest:
            if chunk.isascii() and b"\0" not in chunk:
                yield chunk.decode("ascii")
                continue
            chunk += next(rest, b"")
            encoding, rest = detect_encoding(chunk), chain([chunk], rest)
            if encoding != "utf-8":
                logger.info("%s: reading as %s; --encoding overrides this", path, encoding)
            break
    try:
        b"x".decode(encoding or "utf-8", "ignore")
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")("hf_lattice.mark")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"unknown encoding {encoding!r}; try --encoding utf-8, gb18030 or utf-16", path) from error
    try:
        yield from map(decoder.decode, rest)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise InputError(f"is not {encoding} ({error}); name its encoding with --encoding", path) from error


def _undecodable(path: FilePath, line: int, encoding: str | None) -> InputError:
    expected = encoding or "the encoding of the rest of the file"
    return InputError(f"holds bytes that are not text in {expected}; mend the line or give --encoding", path, line)


def decode_lines(
    chunks: Iterable[bytes],
    path: FilePath,
    encoding: str | None = None,
    *,
    on_undecodable: Callable[[int], None] | None = None,
) -> Iterator[tuple[int, str]]:
    """`read_lines` for bytes that are already being read; `path` only names them in messages."""

    def split() -> Iterator[str]:
        pieces: list[str] = []
        held, count, after_cr = 0, 0, False
        for text in filter(None, _decode(chunks, path, encoding)):
            text, after_cr = text.removeprefix("\n") if after_cr else text, text.endswith("\r")
            lines = _LINE_END.sub("\n", text).split("\n")
            pieces.append(lines[0])
            held += len(lines[0])
            if held > MAX_LINE_CHARS:
                raise InputError(f"the line is over the limit of {MAX_LINE_CHARS:,} characters", path, count + 1)
            if len(lines) > 1:
                lines[0], pieces = "".join(pieces), [lines.pop()]
                held, count = len(pieces[0]), count + len(lines)
                yield from lines
        if last := "".join(pieces).removeprefix("\ufeff" if not count else ""):
            yield last

    for number, line in enumerate(split(), 1):
        if _UNDECODED not in line:
            yield number, line.lstrip("\ufeff") if number == 1 else line
        elif on_undecodable is None:
            raise _undecodable(path, number, encoding)
        else:
            on_undecodable(number)


def read_lines(
    path: FilePath,
    encoding: str | None = None,
    *,
    max_bytes: int | None = MAX_BYTES,
    on_undecodable: Callable[[int], None] | None = None,
) -> Iterator[tuple[int, str]]:
    """Stream `(line number from 1, line without its end)`. Only LF, CRLF and CR end a line.

    Args:
        path: a file, gzipped or not, or "-" for standard input.
        encoding: detected when None.
        max_bytes: the most that gzip may decompress to. Plain files have no limit.
        on_undecodable: if given, a line with bad bytes is skipped and its number passed here, instead of an error.
    """
    return decode_lines(read_chunks(path, max_bytes=max_bytes), path, encoding, on_undecodable=on_undecodable)


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """One document, with its line ends as saved. It has the length limit of a line."""
    pieces, size = [], 0
    for piece in _decode(read_chunks(path), path, encoding):
        pieces.append(piece)
        size += len(piece)
        if size > MAX_LINE_CHARS:
            raise InputError(f"the document is over the limit of {MAX_LINE_CHARS:,} characters", path)
    text = "".join(pieces)
    if _UNDECODED in text:
        raise _undecodable(path, _LINE_END.sub("\n", text).partition(_UNDECODED)[0].count("\n") + 1, encoding)
    return text.removeprefix("\ufeff")
