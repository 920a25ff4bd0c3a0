"""Adding entries to those of an index, so that adding them twice changes nothing."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from hf_lattice.corpora.faq_entries import Entry, EntryId, numbered
from hf_lattice.search.terms import normalise


def with_entries(
    present: Sequence[Entry], given: Sequence[Entry], next_id: int, replace: bool
) -> tuple[list[Entry], list[EntryId], int]:
    """The entries after the change, the given ones' ids, and the next number. A replaced entry keeps its place."""
    given = list(given)
    if present:
        _take_ids(present, given, lambda entry: entry[1:], lambda old, new: True)
        # Another spelling of a plain text is a text of its own, and no change to the first.
        _take_ids(present, given, lambda entry: normalise(entry.texts[0]), _is_faq)
    added, next_id = numbered(given, present, next_id)
    entries = {str(entry.id): entry for entry in present}
    for entry in added:
        old = entries.setdefault(str(entry.id), entry)
        if old[1:] != entry[1:]:
            if not replace:
                raise ValueError(
                    f"the index already has the id {old.id!r}, for {old.texts[0]!r:.60}, with other texts or another "
                    "answer; give --overwrite (replace=True) to replace it"
                )
            entries[str(entry.id)] = entry
    return list(entries.values()), [entry.id for entry in added if entry.id is not None], next_id


def _is_faq(*entries: Entry) -> bool:
    return any(entry.answer is not None or len(entry.texts) > 1 for entry in entries)


def _take_ids(
    present: Sequence[Entry], given: list[Entry], key: Callable[[Entry], Hashable], fits: Callable[[Entry, Entry], bool]
) -> None:
    """Gives each entry that has no id that of a present one with its key, which no other given entry stands for."""
    taken = {str(entry.id) for entry in given if entry.id is not None}
    free = defaultdict[Hashable, deque[Entry]](deque)
    for entry in present:
        if str(entry.id) not in taken:
            free[key(entry)].append(entry)
    for at, entry in enumerate(given):
        if entry.id is None and (same := free.get(key(entry))) and fits(same[0], entry):
            given[at] = entry._replace(id=same.popleft().id)
