"""Bytes to lines of text, streamed: gzip, encodings, line ends, and the limits on all three."""

import codecs
import logging
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from os import PathLike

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


def _gunzip(chunks: Iterable[bytes], path: FilePath, max_bytes: int | None) -> Iterator[bytes]:
    member, size, started = zlib.decompressobj(wbits=31), 0, False
    try:
        for pending in chunks:
            while pending := pending if started else pending.lstrip(b"\0"):
                chunk, started = member.decompress(pending, _CHUNK), not member.eof
                size += len(chunk)
                if max_bytes is not None and size > max_bytes:
                    raise InputError(f"decompresses to over the limit of {max_bytes:,} bytes; gunzip it first", path)
                yield chunk
                pending = member.unused_data if member.eof else member.unconsumed_tail
                member = zlib.decompressobj(wbits=31) if member.eof else member
    except zlib.error as error:
        raise InputError(f"the gzip data is damaged ({error})", path) from error
    if started:
        raise InputError("the gzip data is cut short", path)


def read_chunks(path: FilePath, *, max_bytes: int | None = MAX_BYTES) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for "-". Gzip is undone, and refused beyond `max_bytes`."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
        first = file.read(_CHUNK)
        if not first.startswith(b"\x1f\x8b"):
            yield from chain([first], iter(lambda: file.read(_CHUNK), b""))
            return
        if file.seekable() and max_bytes is not None and max_bytes <= MAX_BYTES:
            # Decompressing is far quicker than parsing, so a file over the limit is refused before any of it is kept.
            resume = file.tell()
            deque(_gunzip(chain([first], iter(lambda: file.read(_CHUNK), b"")), path, max_bytes), maxlen=0)
            file.seek(resume)
        yield from _gunzip(chain([first], iter(lambda: file.read(_CHUNK), b"")), path, max_bytes)


def _unmarked_utf16(sample: bytes) -> str | None:
    """UTF-16 without a BOM shows in its tabs, line ends and ASCII, each of which has a zero byte on the same side."""
    ascii_counts = {
        name: len(re.findall("[\t\n\r -~]", sample.decode(name, "ignore"))) for name in ("utf-16-le", "utf-16-be")
    }
    breaks = {name: len(re.findall("[\t\n\r]", sample.decode(name, "ignore"))) for name in ascii_counts}
    name = max(breaks, key=lambda name: (breaks[name], ascii_counts[name]))
    # A stray zero byte in another encoding leaves nearly all its line ends without one.
    enough = 3 * breaks[name] >= sum(map(sample.count, b"\t\n\r")) or 20 * ascii_counts[name] > len(sample) > 60
    return name if ascii_counts[name] > 1 and enough else None


def detect_encoding(sample: bytes) -> str:
    """The encoding of a text that starts with these bytes. UTF-8 with a few damaged characters is still UTF-8."""
    for bom, name in _BOMS.items():
        if sample.startswith(bom):
            return name
    text = codecs.getincrementaldecoder("utf-8")("hf_lattice.mark").decode(sample, final=len(sample) < _CHUNK)
    damaged = text.count(_UNDECODED)
    if b"\0" in sample and (damaged or text.isascii()) and (utf16 := _unmarked_utf16(sample)):
        return utf16
    # Other encodings often spell a two-byte UTF-8 character by chance, and seldom a longer one.
    if not damaged or 2 * damaged <= len(re.findall("[\u2000-\ud7ff\ue000-\U0010ffff]", text)):
        return "utf-8"
    # Nearly any bytes are valid GB18030, but text in another encoding then falls among its private-use characters.
    if not re.search("[\ue000-\uf8ff]", sample.decode("gb18030", "ignore")):
        return "gb18030"
    from charset_normalizer import from_bytes

    whole_lines = sample[: sample.rfind(b"\n") + 1] or sample
    guess = from_bytes(whole_lines, cp_isolation=["gb18030", "cp950"], threshold=1.0, enable_fallback=False).best()
    return guess.encoding if guess else "gb18030"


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
