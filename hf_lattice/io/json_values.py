"""JSON Lines, a JSON array, or indented objects one after another, as a stream of `(line, value)`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from typing import Any

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Line, Reading, fold, peek, shown

# Narrower than JSON itself, since a line of chat may well start with [哈哈] or {.
_OPENING = re.compile(r"""\s*(?:(?:\[\s*)*\{\s*["']|(?:\[\s*)+"|\[{9}|(?:\[\s*[\[\]{]?|\{)\s*$)""")
_VALUE_START = re.compile(r"[^\s\ufeff\x1a,]")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[{\[\]]")
_WRAPPERS = {"data", "records", "rows", "items", "examples", "samples", "sentences", "documents", "pairs", "results"}
_SPLITS = {"train", "dev", "valid", "validation", "test"}


def looks_like_json(sample: Sequence[Line]) -> bool:
    """True too when a stray line comes first, so that the message is about that line."""
    return any(map(_OPENING.match, islice((line for _, line in sample if line.strip()), 3)))


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise ValueError(f"the key {shown(key)} occurs twice in one object, with different values")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unique_keys)


def _values(text: str, line: int, reading: Reading, advice: str = "") -> Iterator[tuple[int, Any]]:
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
            raise reading.error(f"not valid JSON: {error.msg} (column {error.colno}){within}{advice}", place) from error
        except ValueError as error:
            raise reading.error(f"not valid JSON: {error}", line) from error
        except RecursionError as error:
            raise reading.error("JSON is nested deeper than Python can read", line) from error
        yield line, value
    if in_array:
        raise reading.error("not valid JSON: the file ends inside an array", line)


def _stream(lines: Iterable[Line], reading: Reading, advice: str) -> Iterator[tuple[int, Any]]:
    """Line by line while each holds whole values; from the first that does not, the rest as one text."""
    rest = dropwhile(lambda line: not line[1].strip(), lines)
    for count, (number, line) in enumerate(rest):
        try:
            values: Iterable[tuple[int, Any]] = list(_values(line, number, reading))
        except InputError:
            following = [] if count and line.strip() not in ("{", "[") else [text for _, text in rest]
            values = _values("\n".join([line, *following]), number, reading, "" if count else advice)
        yield from values


def _unwrapped(value: dict[str, Any], reading: Reading) -> list[Any]:
    """The records of a file that is one object: under a key such as "data", by id, or as pandas' columns."""
    lists = {fold(key): item for key, item in value.items() if isinstance(item, list) and item}
    if splits := sorted(_SPLITS & set(lists)):
        split = reading.split or (splits[0] if len(splits) == 1 else None)
        if split not in splits:
            raise reading.error(f"holds the splits {', '.join(splits)}; choose one with --split")
        return lists[split]
    wrapped = [item for key, item in lists.items() if key in _WRAPPERS and isinstance(item[0], dict | list)]
    if len(wrapped) == 1:
        return [value["columns"], *wrapped[0]] if isinstance(value.get("columns"), list) else wrapped[0]
    inner = list(value.values())
    if not inner or not all(isinstance(item, dict) for item in inner):
        return [value]
    if all(item.keys() == inner[0].keys() for item in inner) and all(map(str.isdecimal, inner[0])):
        return [{key: column[index] for key, column in value.items()} for index in inner[0]]
    return inner


def json_values(lines: Iterable[Line], reading: Reading, advice: str = "") -> Iterator[tuple[int, Any]]:
    """`advice` ends the message if the first value is not valid."""
    head, values = peek(_stream(lines, reading, advice), 2)
    if len(head) == 1 and isinstance(head[0][1], dict):
        return ((head[0][0], record) for record in _unwrapped(head[0][1], reading))
    return values
