"""The public corpora that the starter learns from, with their own labels under its names."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from hf_lattice.corpora.corpus import read_corpus
from reproduce.everyday.sentences import Record, parse
from reproduce.rows import UNER, UNER_TRADITIONAL

_AISHELL_MARKUP = str.maketrans({"(": "[", "<": "[", "]": "|PER]", ")": "|LOC]", ">": "|ORG]"})
_AISHELL_DEV = 1500
_MASSIVE_SLOT = re.compile(r"\[(\w+) : ([^]]+?)(的?)\]")
_MASSIVE_LABELS = {"person": "PER", "artist_name": "PER", "place_name": "LOC", "business_name": "ORG"}
_MULTICONER_LABELS = {
    "PER": "Artist Athlete Cleric OtherPER Politician Scientist SportsManager",
    "LOC": "Facility HumanSettlement OtherLOC Station",
    "ORG": "AerospaceManufacturer CarManufacturer MusicalGRP ORG PrivateCorp PublicCorp SportsGRP",
    "PRODUCT": "OtherPROD Software Vehicle",
}
_WHOLE_ADDRESS = re.compile(r"\w+\d号\w*")


def _lines(file: Path) -> list[str]:
    return gzip.decompress(file.read_bytes()).decode().splitlines()


def uner(data: Path, seed: int) -> list[Record]:
    """Its train, half in each script."""
    scripts = [read_corpus(data / corpus.files["train"]).records for corpus in (UNER, UNER_TRADITIONAL)]
    return [dict(both[(index + seed) % 2]) for index, both in enumerate(zip(*scripts, strict=True))]


def aishell(data: Path, seed: int, *, dev: bool = False) -> Iterator[Record]:
    """News, read aloud. Its clauses have no punctuation, so a few at a time are joined by commas."""
    lines = [line for name in ("dev", "test") for line in _lines(data / f"aishell_ner/{name}.txt.gz")]
    clauses = list(dict.fromkeys(line.split(maxsplit=1)[1] for line in lines))
    clauses = clauses[-_AISHELL_DEV:] if dev else clauses[:-_AISHELL_DEV]
    rng = random.Random(seed)
    rng.shuffle(clauses)
    while clauses:
        marked = "，".join(clauses.pop() for _ in range(min(len(clauses), rng.randint(1, 4))))
        marked = re.sub(r"\](某+)", r"\1]", marked)  # It leaves the 某 of 陈某 out of the name.
        yield parse(marked.translate(_AISHELL_MARKUP) + rng.choice(("。", "。", "。", "")))


def massive(data: Path) -> Iterator[Record]:
    """The requests of its train that have a slot. A slot may hold a common noun, such as 机场, so it is only a vote."""

    def marked(slot: re.Match[str]) -> str:
        return f"[{slot[2]}|{_MASSIVE_LABELS[slot[1]]}]{slot[3]}" if slot[1] in _MASSIVE_LABELS else slot[2] + slot[3]

    for locale in ("zh-CN", "zh-TW"):
        for line in _lines(data / f"massive_slots/{locale}.train.jsonl.gz"):
            if re.search(r"\[(date|time|person|artist_name) ", request := json.loads(line)["annot_utt"]):
                yield parse(_MASSIVE_SLOT.sub(marked, re.sub(r" (?=\[)|(?<=\]) ", "", request)))


def multiconer(data: Path) -> Iterator[Record]:
    """Its train. It was labelled automatically, so its labels too are only a vote."""
    labels = {fine: label for label, names in _MULTICONER_LABELS.items() for fine in names.split()}
    for block in "\n".join(_lines(data / "multiconer2_zh/zh-train.conll.gz")).split("# id ")[1:]:
        record: Record = {"text": "", "entities": []}
        for token, *_, tag in map(str.split, filter(str.strip, block.splitlines()[1:])):
            start = len(record["text"])
            record["text"] += token
            if tag[2:] in labels and tag[0] == "B":
                record["entities"].append({"start": start, "label": labels[tag[2:]]})
            if tag[2:] in labels:
                record["entities"][-1]["end"] = len(record["text"])
        yield record


def crosswoz(data: Path) -> Iterator[Record]:
    """One utterance for each street address that its acts give. The places in them are not labelled."""
    records = {}
    for turn in (
        json.loads(line) for name in ("val", "test") for line in _lines(data / f"crosswoz_acts/{name}.jsonl.gz")
    ):
        values = [value for _, _, slot, value in turn["acts"] if slot == "地址" and value]
        if len(values) == 1 and _WHOLE_ADDRESS.fullmatch(values[0]) and (start := turn["text"].find(values[0])) >= 0:
            entity = {"start": start, "end": start + len(values[0]), "label": "ADDRESS"}
            records[values[0]] = {"text": turn["text"], "entities": [entity], "labelled_types": ["ADDRESS"]}
    yield from records.values()
