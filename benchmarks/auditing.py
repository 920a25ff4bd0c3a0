"""How many of `audit`'s first suspects are real, when 5% of the labels of 1,000 sentences are corrupted.

As many suspects are counted as there are corruptions. The corpus's own mistakes count against it.
"""

import argparse
import json
import os
import random
import time
from collections import Counter
from pathlib import Path

from benchmarks.picking import splits
from hf_lattice.corpora.corpus import Corpus, Records
from hf_lattice.corpora.spans import flatten
from hf_lattice.evaluation.auditing import find_suspects
from hf_lattice.train.folds import cross_validate

KINDS = ("dropped", "retyped", "moved")


def corrupt(sentences: Records, rng: random.Random) -> tuple[Corpus, dict[tuple[int, int, int], str]]:
    """The corpus, and the kind of each corruption by the line and the right span."""
    records = [{"text": own["text"], "entities": list(map(dict, flatten(own["entities"])[0]))} for own in sentences]
    entities = [(line, record, own) for line, record in enumerate(records, 1) for own in record["entities"]]
    labels, corruptions = sorted({entity["label"] for *_, entity in entities}), dict[tuple[int, int, int], str]()
    for line, record, entity in rng.sample(entities, len(entities)):
        if len(corruptions) == round(0.05 * len(entities)):
            break
        kind, place = KINDS[len(corruptions) % 3], (line, entity["start"], entity["end"])
        if kind == "dropped":
            record["entities"].remove(entity)
        elif kind == "retyped":
            entity["label"] = rng.choice([label for label in labels if label != entity["label"]])
        else:
            side = rng.choice(["start", "end"])
            moved = entity | {side: entity[side] + rng.choice([-1, 1])}
            others = [own for own in record["entities"] if own is not entity]
            if not 0 <= moved["start"] < moved["end"] <= len(record["text"]) or flatten([moved, *others])[1]:
                continue
            entity |= moved
        corruptions[place] = kind
    return Corpus("ner", "jsonl", records, places=[("", line + 1) for line in range(len(records))]), corruptions


def caught(suspects: Records, corruptions: dict[tuple[int, int, int], str]) -> Counter[str]:
    """Each corruption counts once, if a suspect is its label or, for a dropped one, suggests a span on it."""
    marked = [(own["line"], own["label"] or own["suggestion"], own["label"] is None) for own in suspects]
    return Counter(
        kind
        for (line, start, end), kind in corruptions.items()
        if any(
            at == line and own["start"] < end and start < own["end"] and new == (kind == "dropped")
            for at, own, new in marked
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA"), help="default: HF_LATTICE_DATA")
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps the predictions, so that a second run reuses them"
    )
    parser.add_argument("--corpora", nargs="+", default=["cluener", "resume"])
    parser.add_argument("--part", type=int, default=1, help="which 1,000 sentences; the ranking was tuned on part 0")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.corpora:
        train = list(splits(args.data, name)["train"])
        random.Random(0).shuffle(train)
        corpus, corruptions = corrupt(train[1000 * args.part :][:1000], random.Random(args.part))
        if not (saved := args.work / f"{name}-{args.part}.json").exists():
            start = time.process_time()
            saved.write_text(json.dumps(cross_validate(corpus, 4)))
            print(f"{name}: {time.process_time() - start:.0f} seconds of CPU time")
        suspects = find_suspects(corpus, json.loads(saved.read_text()))
        first, listed = (caught(own, corruptions) for own in (suspects[: len(corruptions)], suspects))
        print(f"{name}: {first.total()} of the first {len(corruptions)} suspects are real, {dict(first)}")
        print(f"{name}: all {len(suspects)} suspects hold {listed.total()} of the corruptions", flush=True)


if __name__ == "__main__":
    main()
