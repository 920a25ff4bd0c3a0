"""The collections that the Python classes take: lists, iterators and a table's columns, but never a whole table."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

TextPair = Sequence[str] | Mapping[str, str]


def checked_texts(texts: Iterable[str]) -> Iterator[str]:
    """A wrong collection is refused at once, and an item that is no text when its turn comes, with its row."""
    rows = _rows(texts, "texts", 'table["text"]')
    return (item if isinstance(item, str) else _text(item, row, label) for row, label, item in rows)


def checked_pairs(pairs: Iterable[TextPair]) -> Iterator[tuple[str, str]]:
    rows = _rows(pairs, "pairs", 'list(zip(table["a"], table["b"]))')
    return (_pair(item, row, label) for row, label, item in rows)


def _rows(items: Any, name: str, example: str) -> Iterator[tuple[int, object, Any]]:
    """Each item with its position, and its label in a pandas index or else its position again."""
    kind = type(items)
    if hasattr(kind, "columns") or hasattr(kind, "column_names"):  # Iterating would give headings, columns or dicts.
        if name == "texts" or hasattr(kind, "columns"):
            raise TypeError(f"{name} cannot be a whole {kind.__name__}; name what to read, as in {example}")
    elif isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list, a table's column or an iterator, not {kind.__name__}")
    if hasattr(kind, "iloc"):
        return ((row, label, item) for row, (label, item) in enumerate(items.items()))
    return ((row, row, item) for row, item in enumerate(items.to_pylist() if hasattr(kind, "to_pylist") else items))


def _text(item: object, row: int, label: object) -> str:
    if isinstance(item, str):
        return item
    where = f"row {row}" if isinstance(label, int) and label == row else f"row {row} (index {label})"
    found = "NaN" if isinstance(item, float) and math.isnan(item) else type(item).__name__
    advice = "; drop or fill the missing values first" if found in ("NaN", "NoneType", "NAType") else ""
    raise TypeError(f"{where}: a text must be a str, not {found}{advice}")


def _pair(item: object, row: int, label: object) -> tuple[str, str]:
    if isinstance(item, Mapping):
        for first, second in (("text_a", "text_b"), ("text", "text_pair")):
            if first in item and second in item:
                return _text(item[first], row, label), _text(item[second], row, label)
    elif not isinstance(item, str) and isinstance(item, Collection) and len(item) == 2:
        first, second = item
        return _text(first, row, label), _text(second, row, label)
    raise ValueError(f'row {row}: a pair is a tuple of two texts or {{"text_a": ..., "text_b": ...}}, not {item!r:.60}')
