"""Variations of labelled records: other names, the other script, and the white space and emoji that people type."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from hf_lattice.train.pretraining.noise import add_noise
from reproduce.everyday.sentences import Everyday, Record, parse

_COMPANY = re.compile("(公司|集团|集團|银行|銀行)$")
_OTHER_SLOTS = {"TITLE": "{title}", "DATE": "<{date}/{past}/{period}>", "TIME": "{time}", "MONEY": "{money}"}
_CLAUSE = re.compile("[一-鿿]{3,14}")
_SPLICES = (
    "<{han}/{han}/{wordy}/{foreign}/{latin}/{per}>AFTER",
    "BEFORE<，/，/ />{per}<AFTER/AFTER/。/>",
    "BEFORE<的/和/给/是/让/对/把>{per}AFTER",
    "<BEFORE，/BEFORE/>{title}{per}AFTER",
    "<BEFORE，/BEFORE/><{co}/{org}><AFTER/，AFTER>",
    "<BEFORE，/BEFORE在/BEFORE/>{addr}<AFTER/，AFTER>",
    "<BEFORE，/BEFORE的/BEFORE/>{prod}<AFTER/，AFTER>",
    "<BEFORE，/BEFORE/><{day}/{past}/{day}{time}/{money}><AFTER/，AFTER>",
)
_TRADITIONAL_SHARE = 0.12


def swapped(records: Sequence[Record], everyday: Everyday, count: int) -> Iterator[Record]:
    """Some of the flat records, with made-up names for their people and for some of their other entities."""
    rng = everyday.rng
    usable = [
        record
        for record in records
        if not record.get("unknown")
        and not re.search(r"[\[\]]", record["text"])
        and any(entity["label"] in ("PER", "ORG") for entity in record["entities"])
    ]
    for record in rng.sample(usable, min(count, len(usable))):
        text, marked, reached = record["text"], "", 0
        for entity in sorted(record["entities"], key=lambda entity: entity["start"]):
            word, label = text[entity["start"] : entity["end"]], entity["label"]
            marked += text[reached : entity["start"]]
            if label == "PER" and len(word) > 1:
                marked += everyday.fill("{per}")
            elif label == "ORG" and (_COMPANY.search(word) or rng.random() < 0.4):
                marked += everyday.fill("<{brand}/{co}/{named}>")
            elif label == "LOC" and len(word) > 1 and rng.random() < 0.4:
                marked += everyday.fill("{loc}")
            elif label in _OTHER_SLOTS and rng.random() < 0.5:
                marked += everyday.fill(_OTHER_SLOTS[label])
            else:
                marked += f"[{word}|{label}]"
            reached = entity["end"]
        yield record | parse(marked + text[reached:])


def spliced(records: Sequence[Record], everyday: Everyday, count: int) -> Iterator[Record]:
    """Entities between real clauses that hold none, so that they are learned with no cue and beside any word."""
    plain = [own["text"] for own in records if not own["entities"] and not own["unknown"]]
    clauses = [clause for text in plain for clause in re.split("[，。？！；]", text) if _CLAUSE.fullmatch(clause)]
    for _ in range(count):
        before, after = everyday.rng.sample(clauses, 2)
        yield parse(everyday.fill(everyday.rng.choice(_SPLICES).replace("BEFORE", before).replace("AFTER", after)))


def in_both_scripts(records: Iterable[Record], seed: int) -> Iterator[Record]:
    import opencc

    rng, convert = random.Random(seed), opencc.OpenCC("s2tw").convert
    for record in records:
        text = convert(record["text"]) if rng.random() < _TRADITIONAL_SHARE else ""
        yield record | {"text": text} if len(text) == len(record["text"]) else record


def noisy(records: Iterable[Record], seed: int) -> Iterator[Record]:
    """With the white space and emoji of pretraining, except where they would fall inside an entity."""
    rng = random.Random(seed)
    for record in records:
        text, sources = add_noise(record["text"], rng)
        position = {old: new for new, old in enumerate(sources.tolist())}
        keys = [key for key in ("entities", "unknown") if key in record]
        if all(_is_whole(span, position) for key in keys for span in record[key]):
            record = record | {key: [_moved(span, position) for span in record[key]] for key in keys} | {"text": text}
        yield record


def _is_whole(span: Record, position: dict[int, int]) -> bool:
    start, end = span["start"], span["end"]
    return start in position and all(position.get(old) == position[start] + old - start for old in range(start, end))


def _moved(span: Record, position: dict[int, int]) -> Record:
    return span | {"start": position[span["start"]], "end": position[span["end"] - 1] + 1}
