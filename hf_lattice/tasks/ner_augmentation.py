"""New sentences for a teacher to label, made by mention replacement (Dai and Adel, 2020)."""

import random
from collections import defaultdict
from collections.abc import Iterator

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten


def swap_mentions(records: Records, count: int) -> Iterator[str]:
    """`count` of the records' texts, in each of which every mention is replaced by a random one with its label."""
    generator, mentions = random.Random(0), defaultdict(list)
    sentences = [(record["text"], flatten(record["entities"])[0]) for record in records if record["entities"]]
    for text, entities in sentences:
        for entity in entities:
            mentions[entity["label"]].append(text[entity["start"] : entity["end"]])
    generator.shuffle(sentences)
    for index in range(count):
        text, entities = sentences[index % len(sentences)]
        for entity in sorted(entities, key=lambda entity: -entity["start"]):
            text = text[: entity["start"]] + generator.choice(mentions[entity["label"]]) + text[entity["end"] :]
        yield text
