"""Bytes to lines of text, streamed: gzip, encodings, line ends, and the limits on all three."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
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


def read_chunks(path: FilePath, *, max_bytes: int | None = MAX_BYTES) -> Iterator[bytes]:
    """The bytes of a file, or of standard input for "-". Gzip is undone, and refused beyond `max_bytes`."""
    with ExitStack() as stack:
        source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
        stream = source if isinstance(source, io.BufferedReader) else io.BytesIO(source.read())
        zipped = not isinstance(stream, io.BytesIO) and stream.peek(2)[:2] == b"\x1f\x8b"
        if not zipped:
            yield from iter(lambda: stream.read(_CHUNK), b"")
            return
        unzipped, size = stack.enter_context(gzip.GzipFile(fileobj=stream)), 0
        try:
            while chunk := unzipped.read(_CHUNK):
                size += len(chunk)
                if max_bytes is not None and size > max_bytes:
                    raise InputError(f"decompresses to over the limit of {max_bytes:,} bytes; gunzip it first", path)
                yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the gzip data is damaged or cut short ({error})", path) from error


def detect_encoding(sample: bytes) -> str:
    """The encoding of a text that starts with these bytes. UTF-8 with a few damaged characters is still UTF-8."""
    for bom, name in _BOMS.items():
        if sample.startswith(bom):
            return name
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    ends = sample.count(b"\n") + sample.count(b"\r")
    if max(even, odd) * 8 > ends and max(even, odd) * 1000 > len(sample):
        return "utf-16-le" if odd > even else "utf-16-be"
    text = codecs.getincrementaldecoder("utf-8")("hf_lattice.mark").decode(sample, final=len(sample) < _CHUNK)
    damaged = text.count(_UNDECODED)
    # Other encodings often spell a two-byte UTF-8 character by chance, and seldom a longer one.
    if not damaged or 2 * damaged <= len(re.findall("[\u2000-\ud7ff\ue000-\U0010ffff]", text)):
        return "utf-8"
    from charset_normalizer import from_bytes

    whole_lines = sample[: sample.rfind(b"\n") + 1] or sample
    guesses = from_bytes(whole_lines, cp_isolation=["gb18030", "cp950"], threshold=1.0, enable_fallback=False)
    chaos = {guess.encoding: guess.chaos for guess in guesses}
    return "cp950" if chaos.get("cp950", 1) + 0.1 < chaos.get("gb18030", 0) else "gb18030"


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
