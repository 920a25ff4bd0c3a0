"""Tag sequences to entity spans, and overlapping spans to flat ones. Spans are `[start, end)` in code points."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from hf_lattice.io.reading import CHOICES

Entity = dict[str, Any]

UNKNOWN = "?"
UNTYPED = "ENTITY"
SCHEMES = CHOICES["scheme"]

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


class Decoded(NamedTuple):
    """What a tag sequence says, in token positions."""

    entities: list[tuple[int, int, str]]
    illegal: list[int]  # where each run starts that is no entity
    unknown: list[tuple[int, int]]


def decode_tags(tags: Sequence[str], scheme: str) -> Decoded:
    """Cut the tags into runs of one label, and keep each run that the scheme allows.

    A run whose missing start or end may lie under a neighbouring `?` is unknown, not illegal.
    """
    if scheme not in SCHEMES:
        raise ValueError(f"the scheme must be one of {', '.join(SCHEMES)}, not {scheme!r}")
    parsed = [*map(parse_tag, tags), ("O", "")]
    found, end = Decoded([], [], []), 0
    for start, (role, label) in enumerate(parsed):
        if role == "O" or start < end or not (role or label):
            continue
        end = start + 1
        while (
            label and parsed[end - 1][0] not in ("E", "S") and parsed[end] in (("I", label), ("E", label), ("", label))
        ):
            end += 1
        opened = role in ("B", "S", "") or scheme in ("io", "iob1")
        closed = (
            parsed[end - 1][0] in ("E", "S")
            or scheme in ("bio", "io", "iob1")
            or (scheme == "bmes-no-s" and end - start == 1 and parsed[end][0] != UNKNOWN)
        )
        if label and opened and closed:
            found.entities.append((start, end, label))
        elif not label or ((opened or parsed[start - 1][0] == UNKNOWN) and (closed or parsed[end][0] == UNKNOWN)):
            adjacent = found.unknown and found.unknown[-1][1] == start
            found.unknown.append((found.unknown.pop()[0] if adjacent else start, end))
        else:
            found.illegal.append(start)
    return found


def tags_to_entities(
    tags: Sequence[str], lengths: Sequence[int] | None = None, *, scheme: str | None = None
) -> list[Entity]:
    """The entities of one sentence, read strictly: an I- run with no B- opens nothing.

    Args:
        tags: one for each token, in BIO, BMES, BIOES or BILOU.
        lengths: characters in each token; one each by default.
        scheme: one of `SCHEMES`. IO and IOB1 must be named, as one sentence cannot tell them from faulty BIO.
    """
    if lengths is not None and len(lengths) != len(tags):
        raise ValueError(f"got {len(tags)} tags and {len(lengths)} lengths; give one length for each tag")
    if scheme is None:
        scheme = detect_scheme([tags])
        scheme = "bio" if scheme in ("io", "iob1") else scheme
    offsets = range(len(tags) + 1) if lengths is None else [0, *accumulate(lengths)]
    spans = decode_tags(tags, scheme).entities
    return [{"start": offsets[start], "end": offsets[end], "label": label} for start, end, label in spans]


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
