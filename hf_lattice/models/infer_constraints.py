"""What the model reads of a text, and which tags the CRF may give there.

Corpora seldom hold white space, emoji or invisible characters, so a model takes them for the rare characters of a
name. Those that mean nothing are left out of its input, those that separate words are shown as punctuation, and the
rest are kept from the edges of entities.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .infer_tags import END, INSIDE, NOT_AN_EDGE, OUTSIDE, forced_tags
from .text_added_words import LabelledSpan

SEPARATORS = _FOR_SPACE, _FOR_LINE_BREAK, _FOR_EMOJI = "、", "。", "，"

_INVISIBLE = r"\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef"
# Without the two stars, which are also part of titles.
_EMOJI = r"\u20e3\u231a\u231b\u23e9-\u23fa\u2600-\u2604\u2607-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
_KEYCAP_OR_SIGN = r"[#*0-9\xa9\xae\u203c-\u2bff\u3030\u303d\u3297\u3299][\ufe0f\u20e3]"
_UNUSUAL = re.compile(rf"[\s{_INVISIBLE}{_EMOJI}]")
_RUNS = re.compile(rf"([\s{_INVISIBLE}]+)|(?:(?:{_KEYCAP_OR_SIGN}|[{_EMOJI}])[\u200d\ufe0f\U000e0020-\U000e007f]*)+")
_LINE_BREAK = re.compile(r"[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_WIDE = r"[\u2e80-\U0010ffff]"
_BETWEEN_WIDE = re.compile(rf"(?<={_WIDE})[\s{_INVISIBLE}]++(?={_WIDE})")
_CLAUSE_END = re.compile(rf"(?<=[。！？；：，、…])|(?<=[。！？…][”’」』])|(?<=[!?;:,])(?=\s*+{_WIDE})")
_RARE = 0.005


class Reading(NamedTuple):
    """`text` is the model's input. The arrays run along it, and are None if nothing is left out or constrained."""

    text: str
    offsets: np.ndarray | None = None
    forced: np.ndarray | None = None

    def forced_in(self, start: int, end: int) -> np.ndarray | None:
        """A window's `forced_tags`. The part of a fixed span that the window cuts is O, since no sequence holds it."""
        if self.forced is None or end - start == len(self.text):
            return self.forced
        forced = self.forced[start:end]
        roles = np.where(forced > OUTSIDE, (forced - 2) % 4, END + 1)
        cut_before = np.logical_and.accumulate((roles == INSIDE) | (roles == END))
        cut_after = np.logical_and.accumulate(roles[::-1] <= INSIDE)[::-1]
        return np.where(cut_before | cut_after, OUTSIDE, forced)


def read(
    text: str, fixed: Sequence[LabelledSpan], entity_types: Sequence[str], white_space: str, punctuate: bool
) -> Reading:
    """
    Args:
        fixed: The spans of labelled words and patterns, which come before every other rule.
        white_space: What an entity may hold inside it, as `CGNConfig.white_space_in_entities`.
        punctuate: Whether the model knows the `SEPARATORS`.
    """
    unusual = _UNUSUAL.search(text)
    if not (fixed or unusual):
        return Reading(text)
    shown, forced = list(text), np.zeros(len(text), dtype=np.int64)
    for run in _RUNS.finditer(text) if unusual else ():
        (start, end), blank, separator = run.span(), run[1], _FOR_EMOJI
        if blank:
            is_break = bool(_LINE_BREAK.search(blank))
            barred = (
                "\n" not in white_space if is_break else " " not in white_space and _BETWEEN_WIDE.match(text, start)
            )
            shown[start:end] = [char if char.isspace() else "" for char in blank.replace("\r\n", "\0\n")]
            if start == 0 or end == len(text) or not any(shown[start:end]):
                shown[start:end] = [""] * len(blank)
                continue
            if _CLAUSE_END.match(text, start):
                shown[start:end] = [""] * len(blank)
                if is_break and barred:
                    forced[start - 1] = OUTSIDE
                continue
            if not barred:
                forced[start:end] = NOT_AN_EDGE
                continue
            separator = _FOR_LINE_BREAK if is_break else _FOR_SPACE
        forced[start:end] = OUTSIDE
        if punctuate:
            shown[start:end] = [separator, *[""] * (end - start - 1)]
    if fixed:
        given = forced_tags(fixed, len(text), entity_types)
        forced = np.where(given > 0, given, forced)
        for start, end, _ in fixed:
            shown[start:end] = text[start:end]
    if len(joined := "".join(shown)) == len(text):
        return Reading(joined, None, forced)
    (offsets,) = np.fromiter(map(bool, shown), bool, len(shown)).nonzero()
    return Reading(joined, offsets, forced[offsets])


def white_space_in(words: Iterable[str]) -> str:
    """The `white_space_in_entities` of a corpus whose entities are these. What very few hold is taken for a slip."""
    counts: Counter[str] = Counter()
    for word in map(str.strip, words):
        counts[""] += 1
        counts["\n"] += bool(_LINE_BREAK.search(word))
        counts[" "] += any(run.isspace() and not _LINE_BREAK.search(run) for run in _BETWEEN_WIDE.findall(word))
    return "".join(kind for kind in " \n" if counts[kind] > _RARE * counts[""])
