"""F1 after labelling the texts that `pick` chooses, against random texts with as many characters.

Each draw trains on 100 random sentences, adds 200 picked from 3,000 others, and trains again from the base.
"""

import argparse
import hashlib
import os
import random
import statistics
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

from hf_lattice import Tagger, read_corpus
from hf_lattice.corpora.corpus import Records
from hf_lattice.evaluation.picking import pick_texts
from hf_lattice.io.output import json_line
from hf_lattice.tasks.metrics import score_entities
from hf_lattice.train.plan import Job, make_plan
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.run import run_plan

START, ADDED, POOL = 100, 200, 3000
TRAINING = {
    "dev_share": 0,
    "per_device_train_batch_size": 16,
    "save_strategy": "no",
    "disable_tqdm": True,
}


def splits(data: Path, name: str) -> dict[str, Records]:
    """CLUENER's test labels are not public, so its dev set is the test, and 1,000 sentences of train are dev."""
    if name == "resume":
        return {own: read_corpus(data / name / f"{own}.char.bmes").records for own in ("train", "dev", "test")}
    train, test = (read_corpus(data / name / f"{own}.json").records for own in ("train", "dev"))
    random.Random(0).shuffle(train)
    return {"train": train[1000:], "dev": train[:1000], "test": test}


def trained(records: Records, steps: int, seed: int, work: Path) -> Tagger:
    lines = "".join(json_line({"text": record["text"], "entities": record["entities"]}) for record in records)
    folder = work / hashlib.sha256(f"{steps} {seed} {lines}".encode()).hexdigest()[:12]
    if not (folder / "config.json").exists():
        (file := folder.with_suffix(".jsonl")).write_text(lines, "utf-8")
        recipe = Recipe(training=TRAINING | {"max_steps": steps, "seed": seed})
        run_plan(make_plan(Job("ner", folder, [str(file)], overrides=recipe)), lambda _: None)
    return Tagger(folder)


def draw(train: Records, seed: int, work: Path) -> dict[str, Records]:
    sentences = random.Random(seed).sample(list(train), START + POOL)
    start, pool = sentences[:START], sentences[START:]
    picked = pick_texts(trained(start, 120, seed, work), map(dict, pool), ADDED, [own["text"] for own in start])
    lengths = list(accumulate(len(record["text"]) for record in pool))
    as_long = pool[: 1 + bisect_left(lengths, sum(len(record["text"]) for record in picked))]
    return {"random": start + as_long, "picked": start + picked}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA"), help="default: HF_LATTICE_DATA")
    parser.add_argument("--work", type=Path, required=True, help="keeps the models, so that a second run reuses them")
    parser.add_argument("--corpora", nargs="+", default=["cluener", "resume"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.corpora:
        corpus, scores = splits(args.data, name), dict[str, list[float]]()
        for seed in args.seeds:
            for arm, records in draw(corpus["train"], seed, args.work).items():
                found = trained(records, 250, seed, args.work)([record["text"] for record in corpus[args.split]])
                scores.setdefault(arm, []).append(f1 := 100 * score_entities(corpus[args.split], found)["f1"])
                size = f"{len(records)} sentences, {sum(len(record['text']) for record in records)} characters"
                print(f"{name}, draw {seed}, {arm}: {size}, F1 {f1:.2f}", flush=True)
        print(f"{name}, mean:", ", ".join(f"{arm} {statistics.mean(own):.2f}" for arm, own in scores.items()))


if __name__ == "__main__":
    main()
