"""Choosing the texts most worth labelling: those that cover, for their length, the most of what a model is unsure of.

A span of probability p has the doubt min(p, 1 - p), which its character bigrams share. A bigram's worth is the root of
its doubt in all the texts, so that neither an oddity nor boilerplate takes over. It decays with each chosen or labelled
text that has it. A text's total is scaled by its share of new bigrams, so a near copy comes last. No choice raises
another text's priority, so the greedy choice can be lazy.
"""

import heapq
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from tqdm.auto import tqdm

from hf_lattice.io.reading import Record
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.tasks.task import text_key

logger = logging.getLogger(__name__)

_CHUNK = 5000  # The texts that are held at once, beside the best so far.
_MAX_BIGRAMS = 500_000
_MIN_SCORE = 0.05
_DECAY = 0.5
_NOVELTY = 0.005  # The worth of a bigram that the model has no doubt about, so that a sure model still gets variety.
_OVERHEAD = 10  # What a text costs to label beyond its length, in characters.


def pick_texts(tagger: Tagger, records: Iterable[Record], count: int, labelled: Iterable[str] = ()) -> list[Record]:
    """Up to `count` of the `{"text"}` records, the best first. None is blank, a repeat, or one of `labelled`."""
    excluded, seen = {""}, Counter[str]()
    for text in labelled:
        excluded.add(text_key(text))
        seen.update(set(_bigrams(text)))
    fresh = (record for record in records if text_key(record["text"]) not in excluded)
    stream = iter(tqdm(fresh, "Reading", unit=" texts", delay=2, leave=False, disable=None))
    best, doubts = list[Record](), Counter[str]()
    while chunk := list(islice(stream, max(_CHUNK, count))):
        doubts, texts = Counter(dict(doubts.most_common(_MAX_BIGRAMS))), [record["text"] for record in chunk]
        for bigrams, spans in zip(map(_bigrams, texts), tagger.candidates(texts, _MIN_SCORE), strict=True):
            for span in spans:
                inside = bigrams[span["start"] : span["end"]]
                doubts.update(dict.fromkeys(inside, min(span["score"], 1 - span["score"]) / len(inside)))
        best = _choose(best + chunk, count, doubts, seen.copy())
    if len(best) < count:
        logger.warning("Only %d texts are left once blank, repeated and excluded ones are set aside", len(best))
    return best


def _bigrams(text: str) -> list[str]:
    """One for each character. Texts that differ only in their numbers have the same."""
    plain = re.sub(r"\d", "0", text) + "\n"
    return [plain[at : at + 2] for at in range(len(text))]


def _choose(records: Sequence[Record], count: int, doubts: Mapping[str, float], seen: Counter[str]) -> list[Record]:
    def priority(index: int) -> tuple[float, int]:
        bigrams = dict.fromkeys(_bigrams(text := records[index]["text"]))
        total = sum((doubts[bigram] ** 0.5 + _NOVELTY) * _DECAY ** seen[bigram] for bigram in bigrams)
        new = sum(bigram not in seen for bigram in bigrams) / len(bigrams)
        return -total * new / (len(text) + _OVERHEAD), index

    queue, chosen = sorted(map(priority, range(len(records)))), dict[str, Record]()
    while queue and len(chosen) < count:
        index = heapq.heappop(queue)[1]
        if queue and (current := priority(index)) > queue[0]:
            heapq.heappush(queue, current)
        elif (key := text_key(records[index]["text"])) not in chosen:
            chosen[key] = records[index]
            seen.update(set(_bigrams(records[index]["text"])))
    return list(chosen.values())
