"""Word vectors in word2vec's text and binary formats, and GloVe's, streamed into one half-precision table."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm.auto import tqdm

from hf_lattice.io.binary_formats import binary_format, refuse_binary
from hf_lattice.io.errors import InputError
from hf_lattice.io.table_output import SURROGATE
from hf_lattice.io.text_files import bare_lines, decode_lines, detect_encoding, read_chunks

logger = logging.getLogger(__name__)

MAX_ROWS = 30_000_000
MAX_SIZE = 16_384
MAX_TABLE_BYTES = 8 * 2**30
MAX_WORD_BYTES = 4096  # In a binary file, where nothing else bounds the search for a word's end.
MAX_GZIP_RATIO = 100  # Real vectors compress about threefold.
_SMALL_FILE_BYTES = 64 * 2**20  # Up to here, no progress bar and no limit on the ratio.
_BATCH_BYTES = 2**20

_HEADER = r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*"
_NUMBER = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)
_SPARSE = re.compile(r"[0-9]+:[-+.0-9eE]+")
_FIELD = re.compile(r"[^ \t]+")  # Other white space, such as U+3000, belongs to words.


def read_vectors(path: str | PathLike[str], encoding: str | None = None) -> tuple[list[str], np.ndarray]:
    """Reads a vector file, text or binary, gzipped or not.

    A row whose word is blank or cannot be decoded is skipped with a warning, and a header that miscounts the rows
    gets one too. Any other fault is an `InputError`.

    Returns:
        The words in file order, repeats included, and their vectors: float16 `[words, size]`, not normalised.
    """
    chunks = _chunks_with_progress(path)
    start = next(chunks, b"")
    refuse_binary(start, path)
    table = _Table(path)
    if header := _binary_header(start):
        table.expect(int(header[1]), int(header[2]), line=1)
        _read_binary(chain([start[header.end() :]], chunks), table, encoding)
    else:
        _read_text(bare_lines(decode_lines(chain([start], chunks), path, encoding, "surrogateescape")), table)
    return table.finish()


def is_vector_file(path: str | PathLike[str], encoding: str | None = None) -> bool:
    """Whether a file starts like vectors rather than like a word list. `read_vectors` may still find faults in it."""
    start = next(read_chunks(path), b"")
    if binary_format(start, path):
        return False
    if _binary_header(start):
        return True
    lines = (line for _, line in bare_lines(decode_lines([start], path, encoding, "replace")) if line.strip())
    rows = list(islice(lines, 20))
    header = re.fullmatch(_HEADER, rows[0]) if rows else None
    tails = [_last_numbers(row) for row in (rows[1:] if header else rows)]
    if header and {len(tail) for tail in tails} == {int(header[2])} and (len(tails[0]) > 1 or "." in "".join(tails[0])):
        return True
    # A word list has one count on a line, or a few whole numbers where a word ends in one.
    vectors = sum(len(tail) > 3 or (len(tail) > 1 and not tail[-1].isdigit()) for tail in tails)
    return 2 * vectors > len(tails)


class _Table:
    """The rows read so far, and the checks that both formats share."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = path
        self.count: int | None = None
        self.size = 0
        self.skipped = 0
        self.words: list[str] = []
        self.data = bytearray()  # Grows in place, where joining arrays would hold the table twice.

    def expect(self, count: int | None, size: int, line: int) -> None:
        if not 1 <= size <= MAX_SIZE:
            raise InputError(f"a vector must have 1 to {MAX_SIZE:,} numbers, not {size:,}", self.path, line)
        self.count, self.size = count, size

    def skip(self, line: int, cause: str = "cannot be decoded") -> None:
        self.skipped += 1
        if self.skipped > 10 + len(self.words) // 10:
            raise InputError(f"this word {cause}, and too many rows are unreadable; check --encoding", self.path, line)
        logger.warning("%s:%d: skipped a row whose word %s", self.path, line, cause)

    def add_values(self, values: np.ndarray, lines: list[int]) -> None:
        """Appends float32 `[rows, size]`, which came from these lines."""
        with np.errstate(over="ignore", invalid="ignore"):
            half = values.astype(np.float16)
        if not np.isfinite(half).all():
            row, column = np.argwhere(~np.isfinite(half))[0]
            cause = f"number {column + 1} is {float(values[row, column]):g}; values must be finite and within ±65504"
            raise InputError(f"{cause}, the range of float16", self.path, lines[row])
        if len(self.words) > MAX_ROWS or len(self.data) + half.nbytes > MAX_TABLE_BYTES:
            cause = f"over the limit of {MAX_ROWS:,} rows or {MAX_TABLE_BYTES // 2:,} numbers; keep only the first rows"
            raise InputError(cause, self.path, lines[-1])
        self.data += half.tobytes()

    def finish(self) -> tuple[list[str], np.ndarray]:
        if not self.words:
            raise InputError("the file holds no readable vectors", self.path)
        rows = len(self.words) + self.skipped
        if self.count not in (None, rows):
            logger.warning("%s: the header announces %d rows, but the file holds %d", self.path, self.count, rows)
        return self.words, np.frombuffer(self.data, np.float16).reshape(len(self.words), self.size)


def _chunks_with_progress(path: str | PathLike[str]) -> Iterator[bytes]:
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        total = None if file.read(2) == b"\x1f\x8b" else size
    options = {"disable": size < _SMALL_FILE_BYTES, "mininterval": 0.2 if sys.stderr.isatty() else 30}
    with tqdm(desc="Reading vectors", total=total, unit="B", unit_scale=True, **options) as bar:
        for chunk in read_chunks(path, max_bytes=max(_SMALL_FILE_BYTES, MAX_GZIP_RATIO * size)):
            bar.update(len(chunk))
            yield chunk


def _binary_header(start: bytes) -> re.Match[bytes] | None:
    """The `count size` line, if raw floats follow it."""
    header = re.match(_HEADER.encode() + rb"\r?\n", start)
    if not header:
        return None
    count, size, body = int(header[1]), int(header[2]), start[header.end() :]
    first_row = body.lstrip(b"\r\n").partition(b"\n")[0].split()
    if len(first_row) > 2 and all(re.fullmatch(rb"[-+.,:0-9eE]+", field) for field in first_row[-2:]):
        return None
    # Floats soon spell a control character. A file too short for that must fit its header to the byte.
    if re.search(rb"[\x00-\x08\x0e-\x19]", body[:4096]):
        return header
    if 0 < count * size < 1024 and re.fullmatch(rb"(?s)([^ \n]++ .{%d}\n?+){%d}" % (4 * size, count), body):
        return None if re.fullmatch(rb"[ -~]*", b"".join(first_row[1:]) or b"\0") else header
    return None


def _read_binary(chunks: Iterable[bytes], table: _Table, encoding: str | None) -> None:
    """Each row is a word, a space, little-endian float32s and perhaps a newline. Row n counts as line n + 1."""
    row_pattern = re.compile(rb"(?s)\n?+([^ ]{0,%d}+) (.{%d})" % (MAX_WORD_BYTES, 4 * table.size))
    rest, line = b"", 1
    for chunk in chunks:
        rest += chunk
        rows, end = [], 0
        while row := row_pattern.match(rest, end):
            rows.append(row.groups())
            end = row.end()
        rest = rest[end:]
        if encoding is None and not (sample := b"\n".join(word for word, _ in rows)).isascii():
            encoding = detect_encoding(sample.replace(b"\0", b""), table.path)
        floats, lines = [], []
        for raw_word, raw_floats in rows:
            line += 1
            if b"\n" in raw_word or b"\0" in raw_word:
                raise InputError(f"the binary rows do not hold the header's {table.size} numbers", table.path, line)
            try:
                word = raw_word.decode(encoding or "ascii")
            except LookupError:
                raise InputError(f"unknown encoding {encoding!r}; try utf-8 or gb18030", table.path) from None
            except UnicodeError:
                table.skip(line)
                continue
            if not word:
                table.skip(line, "is blank")
                continue
            table.words.append(word)
            floats.append(raw_floats)
            lines.append(line)
        if lines:
            table.add_values(np.frombuffer(b"".join(floats), "<f4").reshape(len(lines), table.size), lines)
        if len(rest) > MAX_WORD_BYTES + 4 * table.size + 2:
            raise InputError(f"the word is over the limit of {MAX_WORD_BYTES:,} bytes", table.path, line + 1)
    if rest.strip():
        raise InputError("the binary file is cut short in this row, or its header is wrong", table.path, line + 1)


def _read_text(lines: Iterable[tuple[int, str]], table: _Table) -> None:
    """Splits off each word in Python, and leaves the numbers to Arrow, a batch at a time."""
    numbers: list[str] = []
    places: list[int] = []
    held = 0
    for place, line in lines:
        row = line.strip(" \t")
        if not row:
            continue
        if not table.size:
            if header := re.fullmatch(_HEADER, row):
                table.expect(int(header[1]), int(header[2]), place)
                continue
            if (size := len(_last_numbers(row))) < 2 and not _SPARSE.search(row[-40:]):
                cause = f"expected a `count size` header, or a word and two or more numbers, but found {row[:40]!r}"
                raise InputError(cause, table.path, place)
            table.expect(None, size, place)
        word, _, rest = row.partition("\t" if "\t" in row else " ")
        rest = rest.lstrip(" \t")
        if line[0] in " \t" and _NUMBER.fullmatch(_fields(word)[0]) and len(_fields(row)) == table.size:
            table.skip(place, "is blank")
            continue
        if SURROGATE.search(word):
            table.skip(place)
            continue
        table.words.append(word.rstrip(" "))
        numbers.append(rest)
        places.append(place)
        held += len(row)
        if held > _BATCH_BYTES:
            _add_batch(numbers, places, table)
            numbers, places, held = [], [], 0
    if numbers:
        _add_batch(numbers, places, table)


def _add_batch(numbers: list[str], lines: list[int], table: _Table) -> None:
    """Parses the numbers of the table's last words."""
    try:
        fields = pc.ascii_split_whitespace(pa.array(numbers, pa.string()))
        odd_rows = np.flatnonzero(pc.list_value_length(fields).to_numpy() != table.size).tolist()
        for index in odd_rows:
            numbers[index] = _extend_word(index - len(numbers), numbers[index], table, lines[index])
        if odd_rows:
            fields = pc.ascii_split_whitespace(pa.array(numbers, pa.string()))
        values = fields.flatten().cast(pa.float32()).to_numpy().reshape(len(lines), table.size)
    except (pa.ArrowInvalid, UnicodeError) as error:
        for text, line in zip(numbers, lines, strict=True):
            _check_numbers(_fields(text), table, line)
        raise InputError(
            f"a number on this or a following line is unreadable ({error})", table.path, lines[0]
        ) from None
    table.add_values(values, lines)


def _extend_word(index: int, text: str, table: _Table, line: int) -> str:
    """For a row of the wrong width: gives a word that holds spaces its other parts, and returns the numbers."""
    fields = _fields(text)
    extra = len(fields) - table.size
    if extra > 0 and not any(re.match(r"[-+.]*[0-9]", field) or _NUMBER.fullmatch(field) for field in fields[:extra]):
        table.words[index] = " ".join([table.words[index], *fields[:extra]])
        fields = fields[extra:]
    _check_numbers(fields, table, line)
    return " ".join(fields)


def _check_numbers(fields: list[str], table: _Table, line: int) -> None:
    for field in fields:
        if _SPARSE.fullmatch(field):
            raise InputError(f"{field[:40]!r} belongs to a sparse vector; only dense ones are read", table.path, line)
        if not _NUMBER.fullmatch(field):
            raise InputError(f"{field[:40]!r} is not a number", table.path, line)
    if len(fields) != table.size:
        raise InputError(f"expected {table.size} numbers after the word but found {len(fields)}", table.path, line)


def _fields(text: str) -> list[str]:
    """Stops well past the longest vector allowed, so that a huge line is refused cheaply."""
    return [field[0] for field in islice(_FIELD.finditer(text), 2 * MAX_SIZE)]


def _last_numbers(row: str) -> list[str]:
    """The run of numbers, dense or sparse, that ends a row and leaves a word before it."""
    fields = _fields(row.partition("\t")[2]) if "\t" in row.strip(" \t") else _fields(row)[1:]
    start = len(fields)
    while start and (_NUMBER.fullmatch(fields[start - 1]) or _SPARSE.fullmatch(fields[start - 1])):
        start -= 1
    return fields[start:]
