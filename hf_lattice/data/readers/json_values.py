"""JSON Lines, a JSON array, or indented objects one after another, as a stream of `(line, value)`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from hf_lattice.data.readers.reading import Line, Reading, fold, peek, shown

MAX_DEPTH = 100

_OPENING = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{\["]|\]\s*$|$))""")
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_SPACE_OR_COMMA = re.compile(r"[\s\ufeff\x1a,]*")
_WRAPPERS = {"data", "records", "rows", "items", "examples", "samples", "sentences", "documents", "pairs", "results"}
_SPLITS = {"train", "dev", "valid", "validation", "test"}


def looks_like_json(sample: Sequence[Line]) -> bool:
    """True too when a stray line comes first, so that the message is about that line."""
    return bool(_OPENING.match(sample[0][1])) or any(re.match(r'\[?\{"|[\[{]$', line) for _, line in sample[1:3])


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise ValueError(f"the key {shown(key)} occurs twice in one object, with different values")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unique_keys)


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not holders:
            return False
        level = list(chain.from_iterable(holders))
    return True


def decode_value(text: str, at: int, line: int, reading: Reading) -> tuple[Any, int]:
    """The value that starts at `text[at]`, which is on `line`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, at)
        deep = text.count("[", at, end) + text.count("{", at, end) > MAX_DEPTH and _too_deep(value)
    except RecursionError:
        deep = True
    except json.JSONDecodeError as error:
        place = line + text.count("\n", at, min(error.pos, len(text.rstrip())))
        within = f", in the value that starts on line {line}" if place > line else ""
        raise reading.error(f"not valid JSON: {error.msg} (column {error.colno}){within}", place) from error
    except ValueError as error:
        raise reading.error(f"not valid JSON: {error}", line) from error
    if deep:
        raise reading.error(f"JSON is nested deeper than the limit of {MAX_DEPTH} levels", line)
    return value, end


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _values(text: str, line: int, reading: Reading) -> Iterator[tuple[int, Any]]:
    """The values in a text, with an outer array of records opened so that each has its own line number."""
    at = counted = 0
    in_array = False
    while (at := _skip(_SPACE_OR_COMMA, text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if in_array and text[at] == "]":
            in_array, at = False, at + 1
        elif not in_array and text[at] == "[" and text.startswith(("{", "[", "]"), _skip(_SPACE, text, at + 1)):
            in_array, at = True, at + 1
        else:
            value, at = decode_value(text, at, line, reading)
            yield line, value
    if in_array:
        raise reading.error("not valid JSON: the file ends inside an array", line)


def _stream(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[int, Any]]:
    """Line by line while each holds whole values; from the first that does not, the rest as one text."""
    rest, one_a_line = iter(lines), False
    for number, line in rest:
        whole = line.rstrip().endswith(("}", "]")) and sum(map(line.count, "[{")) == sum(map(line.count, "]}"))
        if whole or (one_a_line and line.strip() not in ("{", "[")):
            yield from _values(line, number, reading)
        else:
            try:
                yield from list(_values(line, number, reading))
            except ValueError:
                yield from _values("\n".join([line, *(text for _, text in rest)]), number, reading)
        one_a_line = True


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


def json_values(lines: Iterable[Line], reading: Reading) -> Iterator[tuple[int, Any]]:
    head, values = peek(_stream(lines, reading), 2)
    if len(head) == 1 and isinstance(head[0][1], dict):
        return ((head[0][0], record) for record in _unwrapped(head[0][1], reading))
    return values
