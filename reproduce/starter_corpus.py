"""What the starter and its teacher learn from: gold sentences, a teacher's labels, and variations of both."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.train.pretraining.noise import add_noise
from reproduce.base_text import first_characters
from reproduce.rows import UNER, UNER_TRADITIONAL
from reproduce.starter_sentences import Everyday

Record = dict[str, Any]

# Thousands of characters. News and chat count for more than their share, since UNER is all Wikipedia.
_GENERAL = {
    "news_flores": 50,
    "news_ntrex": 90,
    "news_ntrex.hant": 90,
    "news_tico19": 100,
    "dialog_kdconv": 200,
    "dialog_crosswoz": 60,
    "query_massive": 30,
    "sentences_tatoeba.mixed": 50,
    "chat_moztw.hant": 40,
    "claims_cfever.hant": 70,
    "gov_laws": 60,
    "press_tainan": 200,
    "press_tw_president": 350,
    "press_tw_president.hant": 50,
    "wiki_2019": 150,
    "wiki_cmrc2018": 250,
    "wiki_commonvoice": 150,
    "wiki_drcd.hant": 50,
}
_RICH_IN_NAMES = {
    "wiki_2019": 400,
    "wiki_cmrc2018": 600,
    "wiki_commonvoice": 200,
    "wiki_drcd.hant": 200,
    "claims_cfever.hant": 100,
}
DRAWS = (_GENERAL, _RICH_IN_NAMES)
_SURE, _DOUBTFUL = 0.8, 0.95
_SPACY_LABELS = {"PERSON": "PER", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC", "ORG": "ORG"}
_COMPANY = re.compile("(公司|集团|集團|银行|銀行)$")


def gold(data: Path, copies: int, seed: int) -> list[Record]:
    """UNER's train, half in each script, and that many copies of the everyday sentences."""
    scripts = [read_corpus(data / corpus.files["train"]).records for corpus in (UNER, UNER_TRADITIONAL)]
    uner = [dict(both[(index + seed) % 2]) for index, both in enumerate(zip(*scripts, strict=True))]
    return [*uner, *Everyday(data, dev=False, seed=seed).records(copies)]


def everyday_dev(data: Path) -> list[Record]:
    return Everyday(data, dev=True).records(6)


def unlabelled(sources: Mapping[str, list[str]], draw: int) -> list[str]:
    """That draw's texts, which no earlier draw has."""
    texts: list[str] = []
    for name, size in DRAWS[draw].items():
        taken = 0
        for earlier in DRAWS[:draw]:
            taken += len(list(first_characters(sources[name][taken:], 1000 * earlier.get(name, 0))))
        texts += first_characters(sources[name][taken:], 1000 * size)
    random.Random(0).shuffle(texts)
    return texts


def label(texts: Sequence[str], teacher: Tagger, spacy_model: Any) -> list[Record]:
    """The teacher's entities, with spaCy's opinion on each text that leaves it in doubt.

    There, an unsure entity is kept only if spaCy finds it too. Any other, and any that spaCy alone finds, is unknown.
    """
    found = teacher(texts)
    doubts = [index for index, entities in enumerate(found) if any(entity["score"] < _DOUBTFUL for entity in entities)]
    opinions = dict(zip(doubts, spacy_model.pipe(texts[index] for index in doubts), strict=True))
    records = []
    for index, (text, entities) in enumerate(zip(texts, found, strict=True)):
        spans = opinions[index].ents if index in opinions else ()
        theirs = {(span.start_char, span.end_char, _SPACY_LABELS.get(span.label_)) for span in spans}
        ours = {(entity["start"], entity["end"], entity["label"]): entity["score"] for entity in entities}
        kept = [span for span, score in ours.items() if score >= _SURE or span in theirs]
        unknown = np.zeros(len(text), bool)
        for start, end, name in [*ours, *theirs]:
            unknown[start:end] |= name is not None
        for start, end, _ in kept:
            unknown[start:end] = False
        edges = np.flatnonzero(np.diff(unknown, prepend=False, append=False)).reshape(-1, 2).tolist()
        records.append(
            {
                "text": text,
                "entities": [{"start": start, "end": end, "label": name} for start, end, name in kept],
                "unknown": [{"start": start, "end": end} for start, end in edges],
            }
        )
    return records


def swapped(records: Sequence[Record], data: Path, count: int, seed: int) -> Iterator[Record]:
    """Some of the records, with made-up Chinese names for people, and brands or full names for organisations."""
    names = Everyday(data, dev=False, seed=seed)
    rng = names.rng
    usable = [
        record
        for record in records
        if not record.get("unknown") and any(entity["label"] != "LOC" for entity in record["entities"])
    ]
    for record in rng.sample(usable, min(count, len(usable))):
        old, text, entities, reached = record["text"], "", [], 0
        for entity in sorted(record["entities"], key=lambda entity: entity["start"]):
            word = old[entity["start"] : entity["end"]]
            if entity["label"] == "PER" and len(word) > 1:
                word = names.person()
            elif entity["label"] == "ORG" and (_COMPANY.search(word) or rng.random() < 0.4):
                word = rng.choice((names.brand, names.brand, names.company))()
            elif entity["label"] == "LOC" and rng.random() < 0.4:
                word = names.place()
            text += old[reached : entity["start"]]
            entities.append({"start": len(text), "end": len(text) + len(word), "label": entity["label"]})
            text, reached = text + word, entity["end"]
        yield {"text": text + old[reached:], "entities": entities}


def noisy(records: Iterable[Record], seed: int) -> Iterator[Record]:
    """With the white space and emoji of pretraining, except where they would fall inside an entity."""
    rng = random.Random(seed)
    for record in records:
        text, sources = add_noise(record["text"], rng)
        position = {old: new for new, old in enumerate(sources.tolist())}
        keys = [key for key in ("entities", "unknown") if key in record]
        if all(_is_whole(span, position) for key in keys for span in record[key]):
            record = {key: [_moved(span, position) for span in record[key]] for key in keys} | {"text": text}
        yield record


def _is_whole(span: Record, position: dict[int, int]) -> bool:
    start, end = span["start"], span["end"]
    return start in position and all(position.get(old) == position[start] + old - start for old in range(start, end))


def _moved(span: Record, position: dict[int, int]) -> Record:
    return span | {"start": position[span["start"]], "end": position[span["end"] - 1] + 1}
