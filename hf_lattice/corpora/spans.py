"""Tag sequences to entity spans, and overlapping spans to flat ones. Spans are `[start, end)` in code points."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

Entity = dict[str, Any]

UNKNOWN = "?"
UNTYPED = "ENTITY"

_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_PREFIXED = re.compile(r"([BIMELSU])(?:[-_](\S.*))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(\S.*)[-_]([BIMELSU])")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str]:
    """`(role, label)`. The role is O, B, I (also M), E (also L), S (also U), ?, or "" for a bare label like PER."""
    tag = tag.strip()
    if tag in ("O", "o", "0"):
        return "O", ""
    if tag in (UNKNOWN, "？", "-100"):
        return UNKNOWN, ""
    if match := _PREFIXED.fullmatch(tag):
        return _ROLES[match[1].upper()], match[2] or UNTYPED
    if match := _SUFFIXED.fullmatch(tag):
        return _ROLES[match[2].upper()], match[1]
    return "", tag


def detect_scheme(sentences: Iterable[Sequence[str]]) -> str:
    """The scheme that most of the evidence supports, so that a few faulty tags do not change how the rest read."""
    seen: Counter[str] = Counter()
    for tags in sentences:
        last_role, last_label = "O", ""
        for role, label in map(parse_tag, tags):
            if label:
                joined = label == last_label and last_role not in ("E", "S")
                seen[role] += 1
                seen["B after another label"] += role == "B" and not joined
                seen["B continued"] += role in ("I", "E") and joined and last_role == "B"
                seen["I opening"] += role in ("I", "E", "") and not joined and last_role != UNKNOWN
            last_role, last_label = role, label
    if seen["I opening"] > 10 * (seen["B after another label"] + seen["S"]):
        return "iob1" if seen["B"] else "io"
    if 2 * seen["E"] > seen["B continued"]:
        return "bioes" if seen["S"] else "bmes-no-s"
    return "bio"


def decode_tags(tags: Sequence[str], scheme: str) -> list[tuple[int, int, str | None]]:
    """`(start, end, label)` for each run of tags. A run that the scheme does not allow has the label None.

    A run of `?` has that label, and so has one whose missing start or end may lie under a neighbouring `?`.
    """
    parsed = [*map(parse_tag, tags), ("O", "")]
    runs, end = list[tuple[int, int, str | None]](), 0
    for start, (role, label) in enumerate(parsed):
        if role == "O" or start < end or not (role or label):
            continue
        end, inside = start + 1, (("I", label), ("E", label), ("", label)) if label else ()
        while parsed[end - 1][0] not in ("E", "S") and parsed[end] in inside:
            end += 1
        opened = role in ("B", "S", "") or scheme in ("io", "iob1")
        is_lone = scheme == "bmes-no-s" and end - start == 1 and parsed[end][0] != UNKNOWN
        closed = parsed[end - 1][0] in ("E", "S") or scheme in ("bio", "io", "iob1") or is_lone
        if label and opened and closed:
            runs.append((start, end, label))
        elif not label or ((opened or parsed[start - 1][0] == UNKNOWN) and (closed or parsed[end][0] == UNKNOWN)):
            runs.append((runs.pop()[0] if runs and runs[-1][1:] == (start, UNKNOWN) else start, end, UNKNOWN))
        else:
            runs.append((start, end, None))
    return runs


def tags_to_entities(tags: Sequence[str], lengths: Sequence[int]) -> list[Entity]:
    """The entities of one sentence whose tokens have these lengths. One sentence cannot tell IO from faulty BIO."""
    if len(lengths) != len(tags):
        raise ValueError(f"got {len(tags)} tags and {len(lengths)} lengths; give one length for each tag")
    scheme, offsets = detect_scheme([tags]), [0, *accumulate(lengths)]
    runs = decode_tags(tags, "bio" if scheme in ("io", "iob1") else scheme)
    return [{"start": offsets[i], "end": offsets[j], "label": y} for i, j, y in runs if y not in (None, UNKNOWN)]


def flatten(entities: Iterable[Entity]) -> tuple[list[Entity], list[Entity]]:
    """`(kept, left_out)`, each sorted by start. Where entities overlap the longest wins, then the earliest."""
    kept: list[Entity] = []
    left_out: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (entity["start"] - entity["end"], entity["start"])):
        place = bisect_right(kept, entity["start"], key=lambda other: other["end"])
        if place < len(kept) and kept[place]["start"] < entity["end"]:
            left_out.append(entity)
        else:
            kept.insert(place, entity)
    return kept, sorted(left_out, key=lambda entity: (entity["start"], entity["end"]))
