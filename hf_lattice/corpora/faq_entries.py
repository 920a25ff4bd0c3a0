"""An entry of a FAQ or of a search index, and its id."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

EntryId = str | int


class Entry(NamedTuple):
    """`texts` are the phrasings, with the standard question first. An index numbers the entries that have no id."""

    id: EntryId | None
    texts: tuple[str, ...]
    answer: str | None = None


def as_entries(items: Iterable[str | Mapping[str, object] | Entry]) -> list[Entry]:
    """Checks what a program passes: texts, entries, or objects with `text` and any of `id`, `similar` and `answer`."""
    if isinstance(items, str | Mapping | Entry):
        raise TypeError("expected a list of texts or entries; put a single one in a list")
    return [_entry(item, f"item {position}") for position, item in enumerate(items)]


def _entry(item: object, place: str) -> Entry:
    if isinstance(item, str):
        item = Entry(None, (item,))
    elif isinstance(item, Mapping):
        key = "text" if "text" in item else "question"
        if key not in item or item.keys() - {key, "id", "similar", "answer"}:
            raise ValueError(f"{place} has the keys {list(item)}; it takes text, and any of id, similar and answer")
        similar = item.get("similar") or ()
        item = Entry(
            item.get("id"), (item[key], *([similar] if isinstance(similar, str) else similar)), item.get("answer")
        )
    if not isinstance(item, Entry):
        raise TypeError(f"{place} must be a str or a dict, not {type(item).__name__}")
    id, texts, answer = item
    if not all(isinstance(text, str) for text in (*texts, "" if answer is None else answer)):
        raise TypeError(f"the texts and the answer of {place} must each be a str")
    if not texts or not all(text.strip() for text in texts):
        raise ValueError(f"{place} has an empty text")
    if not isinstance(id, str | Integral | None):
        raise TypeError(f"the id of {place} must be a str or an int, not {type(id).__name__}")
    return Entry(int(id) if isinstance(id, Integral) else id, tuple(dict.fromkeys(texts)), answer)


def numbered(entries: Sequence[Entry], present: Sequence[Entry] = (), next_id: int = 0) -> tuple[list[Entry], int]:
    """Gives each entry that lacks an id the next number that none of these or of `present` has. Also the next one."""
    taken: set[str] = set()
    for entry in entries:
        if entry.id is not None:
            if str(entry.id) in taken:
                raise ValueError(f"two entries have the id {entry.id!r}")
            taken.add(str(entry.id))
    taken.update(str(entry.id) for entry in present)
    result = []
    for entry in entries:
        if entry.id is None:
            while str(next_id) in taken:
                next_id += 1
            entry, next_id = entry._replace(id=next_id), next_id + 1
        result.append(entry)
    return result, next_id
