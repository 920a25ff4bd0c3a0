"""JSON Lines, a JSON array, or indented objects one after another, as a stream of `(line, value)`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Line, Reading, Record, fold, peek, shown

# Narrower than JSON itself, since a line of chat may well start with [哈哈] or {.
_OPENING = re.compile(r"""\s*(?:(?:\[\s*)*\{\s*["']|(?:\[\s*)+"|\[{9}|(?:\[\s*[\[\]{]?|\{)\s*$)""")
_VALUE_START = re.compile(r"[^\s\ufeff\x1a,]")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[{\[\]]")
_WRAPPERS = {"data", "records", "rows", "items", "examples", "samples", "sentences", "documents", "pairs", "results"}


def looks_like_json(sample: Sequence[Line]) -> bool:
    """True too when a stray line comes first, so that the message is about that line."""
    return any(map(_OPENING.match, islice((line for _, line in sample if line.strip()), 3)))


def _unique_keys(pairs: list[tuple[str, object]]) -> Record:
    found: Record = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise ValueError(f"the key {shown(key)} occurs twice in one object, with different values")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unique_keys)


def _values(text: str, line: int, reading: Reading) -> Iterator[tuple[int, object]]:
    """The values in a text, with an outer array of records opened so that each has its own line number."""
    at, end, in_array = 0, 0, False
    while start := _VALUE_START.search(text, end):
        line, at = line + text.count("\n", at, start.start()), start.start()
        if text[at] == "]" if in_array else _ARRAY_OF_RECORDS.match(text, at):
            in_array, end = not in_array, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            place = line + text.count("\n", at, min(error.pos, len(text.rstrip())))
            within = f", in the value that starts on line {line}" if place > line else ""
            advice = "; --format lines reads plain text" if line == 1 and not in_array else ""
            raise reading.error(f"not valid JSON: {error.msg} (column {error.colno}){within}{advice}", place) from error
        except ValueError as error:
            raise reading.error(f"not valid JSON: {error}", line) from error
        except RecursionError as error:
            raise reading.error("JSON is nested deeper than Python can read", line) from error
        yield line, value
    if in_array:
        raise reading.error("not valid JSON: the file ends inside an array", line)


def _stream(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[int, object]]:
    """Line by line while each holds whole values; from the first that does not, the rest as one text."""
    rest = dropwhile(lambda line: not line[1].strip(), lines)
    for count, (number, line) in enumerate(rest):
        try:
            values: Iterable[tuple[int, object]] = list(_values(line, number, reading))
        except InputError:
            following = [] if count and line.strip() not in ("{", "[") else [text for _, text in rest]
            values = _values("\n".join([line, *following]), number, reading)
        yield from values


def json_values(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[int, object]]:
    """A file that is one object may hold its records under a key such as "data"."""
    head, values = peek(_stream(lines, reading), 2)
    fields = head[0][1] if len(head) == 1 and isinstance(head[0][1], dict) else {}
    lists = [item for key, item in fields.items() if fold(key) in _WRAPPERS and isinstance(item, list) and item]
    if len(lists) == 1 and isinstance(lists[0][0], dict | list):
        return ((head[0][0], record) for record in lists[0])
    return values
