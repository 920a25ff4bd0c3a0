"""How many real mentions of labelled words are found, and how many chance occurrences are passed over.

Every entity of a dev set becomes a labelled word. An occurrence is real where the corpus has that entity.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus

CORPORA = ("uner_zh_gsdsimp/zh_gsdsimp-ud-dev.iob2", "weibo/weiboNER_2nd_conll.dev", "resume/dev.char.bmes")


def measure(file: Path, model: str) -> None:
    records = read_corpus(file).records
    words = {record["text"][own["start"] : own["end"]] for record in records for own in record["entities"]}
    tagger = Tagger(model, words={word: "LISTED" for word in words if len(word.strip()) > 1}, threads=1)
    listed, seen, found = tagger.encoder.snapshot(), Counter[bool](), Counter[bool]()
    for record, entities in zip(records, tagger([record["text"] for record in records]), strict=True):
        gold, given = (
            {(own["start"], own["end"], own["label"]) for own in side} for side in (record["entities"], entities)
        )
        for span in listed.entities(record["text"]):
            is_real = any(span[:2] == own[:2] for own in gold)
            seen[is_real] += 1
            found[is_real] += span in given
    print(
        f"{file.parent.name}: {found[True]:,} of {seen[True]:,} real mentions are found; "
        f"{seen[False] - found[False]:,} of {seen[False]:,} other occurrences are passed over"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="starter")
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA", "data"))
    args = parser.parse_args()
    for name in CORPORA:
        measure(args.data / name, args.model)
