"""Word vectors in word2vec's text and binary formats, and GloVe's, streamed into one half-precision table."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, takewhile

import numpy as np
from tqdm.auto import tqdm

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Line
from hf_lattice.io.table_output import SURROGATE
from hf_lattice.io.text_files import FilePath, decode_lines, open_bytes

logger = logging.getLogger(__name__)

MAX_ROWS = 30_000_000
MAX_SIZE = 16_384
MAX_TABLE_BYTES = 8 * 2**30
MAX_WORD_BYTES = 4096  # In a binary file, where nothing else bounds the search for a word's end.

_HEADER = r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*"
_NUMBER = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)
_SPARSE = re.compile(r"[0-9]+:[-+.0-9eE]+")

_Rows = Iterator[tuple[int, str, np.ndarray]]  # The line, the word, and its float32 vector.


def read_vectors(path: FilePath, encoding: str | None = None) -> tuple[list[str], np.ndarray]:
    """Reads a vector file, text or binary, gzipped or not.

    A row whose word is blank or cannot be decoded is skipped with a warning, and a header that miscounts the rows
    gets one too. Any other fault is an `InputError`.

    Returns:
        The words in file order, repeats included, and their vectors: float16 `[words, size]`, not normalised.
    """
    words, skipped = list[str](), 0
    data = bytearray()  # Grows in place, where joining arrays would hold the table twice.
    with open_bytes(path, max_bytes=None) as file, np.errstate(over="ignore", invalid="ignore"):
        stated, size, rows = _open(file, path, encoding)
        for line, word, values in tqdm(rows, "Reading vectors", stated, unit=" words", delay=2, disable=None):
            if not word or SURROGATE.search(word):
                cause, skipped = "cannot be decoded" if word else "is blank", skipped + 1
                if skipped > 10 + len(words) // 10:
                    raise InputError(f"this word {cause}, and too many are unreadable; check --encoding", path, line)
                logger.warning("%s:%d: skipped a row whose word %s", path, line, cause)
                continue
            if not (finite := np.isfinite(half := values.astype(np.float16))).all():
                cause = f"number {finite.argmin() + 1} is {values[finite.argmin()]:g}"
                raise InputError(f"{cause}; values must be finite and within ±65504, the range of float16", path, line)
            words.append(word)
            data += half.tobytes()
            if len(words) > MAX_ROWS or len(data) > MAX_TABLE_BYTES:
                cause = f"over the limit of {MAX_ROWS:,} rows or {MAX_TABLE_BYTES // 2:,} numbers"
                raise InputError(f"{cause}; keep only the first rows", path, line)
    if len(words) <= skipped:
        raise InputError("holds no vectors, or too many words are unreadable; check --encoding", path)
    if stated not in (0, len(words) + skipped):
        logger.warning("%s: the header announces %d rows, but the file holds %d", path, stated, len(words) + skipped)
    return words, np.frombuffer(data, np.float16).reshape(len(words), size)


def is_vector_file(path: FilePath, encoding: str | None = None) -> bool:
    """Whether a file starts like vectors rather than like a word list. `read_vectors` may still find faults in it."""
    with open_bytes(path, max_bytes=None) as file:
        if file.peek().startswith(b"PK\x03\x04"):  # A workbook.
            return False
        if _binary_header(file.peek()):
            return True
        rows = list(islice((line for _, line in decode_lines(file, path, encoding, "replace") if line.strip()), 20))
    header = re.fullmatch(_HEADER, rows[0]) if rows else None
    tails = [_last_numbers(row) for row in (rows[1:] if header else rows)]
    if header and {len(tail) for tail in tails} == {int(header[2])} and (len(tails[0]) > 1 or "." in "".join(tails[0])):
        return True
    # A word list has one count on a line, or a few whole numbers where a word ends in one.
    vectors = sum(len(tail) > 3 or (len(tail) > 1 and not tail[0].isdigit()) for tail in tails)
    return 2 * vectors > len(tails)


def _open(file: io.BufferedReader, path: FilePath, encoding: str | None) -> tuple[int, int, _Rows]:
    """The number of rows that a header states, or 0; the size of a vector; and the rows."""
    if binary := _binary_header(file.peek()):
        file.readline()
        line, stated, size = 1, int(binary[1]), int(binary[2])
        rows = _binary_rows(file, size, path, encoding or "utf-8")
    else:
        lines = (line for line in decode_lines(file, path, encoding, "surrogateescape") if line[1].strip(" \t"))
        line, first = next(lines, (1, "0 1"))
        header = re.fullmatch(_HEADER, first)
        stated, size = (int(header[1]), int(header[2])) if header else (0, len(_last_numbers(first)))
        if not header and size < 2 and not _SPARSE.search(first[-40:]):
            cause = f"expected a `count size` header, or a word and two or more numbers, but found {first[:40]!r}"
            raise InputError(cause, path, line)
        rows = _text_rows(lines if header else chain([(line, first)], lines), size, path)
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"a vector must have 1 to {MAX_SIZE:,} numbers, not {size:,}", path, line)
    return stated, size, rows


def _binary_header(start: bytes) -> re.Match[bytes] | None:
    """The `count size` line, if raw floats follow it."""
    header = re.match(_HEADER.encode() + rb"\r?\n", start)
    if not header:
        return None
    stated, size, body = int(header[1]), int(header[2]), start[header.end() :]
    first_row = body.lstrip(b"\r\n").partition(b"\n")[0].split()
    if len(first_row) > 2 and all(re.fullmatch(rb"[-+.,:0-9eE]+", field) for field in first_row[-2:]):
        return None
    # Floats soon spell a control character. A file too short for that must fit its header to the byte.
    if re.search(rb"[\x00-\x08\x0e-\x19]", body[:4096]):
        return header
    if 0 < stated * size < 1024 and re.fullmatch(rb"(?s)([^ \n]++ .{%d}\n?+){%d}" % (4 * size, stated), body):
        return None if re.fullmatch(rb"[ -~]*", b"".join(first_row[1:]) or b"\0") else header
    return None


def _binary_rows(file: io.BufferedReader, size: int, path: FilePath, encoding: str) -> _Rows:
    """Each row is a word, a space, little-endian float32s and perhaps a newline. Row n counts as line n + 1."""
    single_bytes = iter(lambda: file.read(1), b"")
    for line in count(2):
        word = b"".join(takewhile(lambda byte: byte != b" ", islice(single_bytes, MAX_WORD_BYTES))).removeprefix(b"\n")
        if not ((vector := file.read(4 * size)) or word.strip()):
            return
        if len(vector) < 4 * size or len(word) >= MAX_WORD_BYTES - 1 or b"\n" in word or b"\0" in word:
            raise InputError(f"the file is cut short, or its rows do not hold the header's {size} numbers", path, line)
        try:
            yield line, word.decode(encoding, "surrogateescape"), np.frombuffer(vector, "<f4")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{error}; try --encoding utf-8 or gb18030", path, line) from error


def _text_rows(lines: Iterable[Line], size: int, path: FilePath) -> _Rows:
    for line, text in lines:
        word, fields = _split(text)
        if text[0] in " \t" and len(fields) == size - 1 and _NUMBER.fullmatch(word):
            word, fields = "", [word, *fields]
        while len(fields) > size and not (re.match(r"[-+.]*[0-9]", fields[0]) or _NUMBER.fullmatch(fields[0])):
            word += f" {fields.pop(0)}"
        try:
            values = np.array(fields, np.float32)
        except ValueError:
            field = next((field for field in fields if not _NUMBER.fullmatch(field)), "")
            cause = "belongs to a sparse vector; only dense ones are read" if ":" in field else "is not a number"
            raise InputError(f"{field[:40]!r} {cause}", path, line) from None
        if len(fields) != size:
            raise InputError(f"expected {size} numbers after the word but found {len(fields)}", path, line)
        yield line, word, values


def _split(row: str) -> tuple[str, list[str]]:
    """A word, which may be or hold U+3000, and the fields after it, up to well past the longest vector allowed."""
    row = row.strip(" \t")
    word, _, rest = row.partition("\t" if "\t" in row else " ")
    return word.rstrip(" "), rest.split(maxsplit=2 * MAX_SIZE)


def _last_numbers(row: str) -> list[str]:
    """The run of numbers, dense or sparse, that ends a row and leaves a word before it, from the last."""
    return list(takewhile(lambda field: _NUMBER.fullmatch(field) or _SPARSE.fullmatch(field), _split(row)[1][::-1]))
