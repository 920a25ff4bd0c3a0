"""Whether an occurrence of a labelled word is a mention of it: 华为 is none in 刘德华为, nor is 美的 in 完美的."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .text_added_words import LabelledSpan
from .text_lexicon import FIRST_WORD_ID, Lexicon

_SURE = 0.9
_PERSON = re.compile(r"(per|person|name|nr|人名|姓名)\b", re.IGNORECASE)
_CONTEXT = 4
# Log frequencies, on the scale of jieba's dictionary, for what a lexicon has none of.
_TOTAL, _LABELLED, _CHARACTER, _PARTICLE = map(math.log, (6e7, 3e3, 5e3, 1e5))
_PARTICLES = frozenset("的了和与及或在是于对从到为向把被给跟等也都就将有以")


def mentions(
    text: str, words: Sequence[LabelledSpan], entities: Sequence[Mapping[str, Any]], lexicon: Lexicon
) -> list[LabelledSpan]:
    """The `words` that cut through no name among the model's own `entities`, and through no word of the lexicon."""
    kept = []
    for start, end, label in words:
        near = [entity for entity in entities if entity["start"] < end and start < entity["end"]]
        if any(_cuts_name(start, end, label, entity) for entity in near):
            continue
        # Where the model ends an entity too, the lexicon is not asked.
        first = start if any(entity["start"] == start for entity in near) else max(0, start - _CONTEXT)
        last = end if any(entity["end"] == end for entity in near) else end + _CONTEXT
        if not _cuts_word(text[first:last], start - first, end - first, lexicon):
            kept.append((start, end, label))
    return kept


def _cuts_name(start: int, end: int, label: str, entity: Mapping[str, Any]) -> bool:
    """A word may be part of a longer name, as a brand is of its company's, but only a person's of a person's."""
    before, after = entity["start"] < start, end < entity["end"]
    if entity["score"] < _SURE or not (before or after):
        return False
    if entity["start"] <= start and end <= entity["end"]:
        return bool(_PERSON.match(entity["label"]) and not _PERSON.match(label))
    return True


def _cuts_word(text: str, start: int, end: int, lexicon: Lexicon) -> bool:
    """Whether the likeliest way to split the text into words has one that crosses an edge of `[start, end)`."""
    scores = {(at, at + 1): _PARTICLE if character in _PARTICLES else _CHARACTER for at, character in enumerate(text)}
    starts, lengths, words, _ = lexicon.match(lexicon.folded_codes(text))
    for at, length, frequency in zip(starts, lengths, lexicon.frequencies[words - FIRST_WORD_ID], strict=True):
        if not (at <= start and end <= at + length) or length == end - start:
            scores[at, at + length] = math.log(max(1, frequency))
    scores[start, end] = max(_LABELLED, scores.get((start, end), 0))
    best = {0: (0.0, False)}
    for (first, last), score in sorted(scores.items()):
        total, cuts = best[first]
        path = total + score - _TOTAL, cuts or first < start < last or first < end < last
        best[last] = max(path, best.get(last, path), key=lambda way: (way[0], not way[1]))
    return best[len(text)][1]
