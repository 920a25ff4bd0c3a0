"""The starter's F1 on its own types, before and after it learns three medical ones from 300 sentences of CMeEE."""

import argparse
import gzip
import json
import os
import random
import tempfile
from pathlib import Path

from hf_lattice import Tagger, read_corpus
from hf_lattice.cli.main import main as hf_lattice
from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten
from hf_lattice.tasks.metrics import score_entities
from reproduce.everyday.sentences import held_out
from reproduce.results import written
from reproduce.rows import UNER

NEW_TYPES = ("dis", "dru", "sym")
NAMES = ["PER", "LOC", "ORG"]


def medical(data: Path) -> Records:
    """Read here, since a few of the published spans do not fit their text and `read_corpus` refuses the file."""
    rows = json.loads(gzip.decompress((data / "cmeee/train.json.gz").read_bytes()))
    records = []
    for row in random.Random(0).sample([row for row in rows if len(row["text"]) < 70], 800):
        spans = [
            {"start": span["start_idx"], "end": span["start_idx"] + len(span["entity"]), "label": span["type"]}
            for span in row["entities"]
            if span["type"] in NEW_TYPES and span["entity"].strip()
        ]
        records.append({"text": row["text"], "entities": flatten(spans)[0]})
    return records


def f1(tagger: Tagger, records: Records, types: list[str]) -> float:
    gold = [{**row, "entities": [span for span in row["entities"] if span["label"] in types]} for row in records]
    return float(100 * score_entities(gold, tagger([row["text"] for row in records], labels=types))["f1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA", "data"))
    parser.add_argument("--model", default="starter")
    args = parser.parse_args()
    records, before = medical(args.data), Tagger(args.model)
    with tempfile.TemporaryDirectory() as folder:
        train = written(Path(folder, "train.jsonl"), lambda: records[:300])
        test, output = written(Path(folder, "test.jsonl"), lambda: records[300:]), Path(folder, "model")
        if hf_lattice(
            ["train", "ner", f"--from={args.model}", f"--train={train}", f"--test={test}", f"--output={output}"]
        ):
            raise SystemExit(1)
        after, uner = Tagger(output), read_corpus(args.data / UNER.files["dev"]).records
        print(f"\nThe new types: {100 * json.loads((output / 'metrics.json').read_bytes())['test']['f1']:.1f}")
        for name, dev, types in (("UNER dev", uner, NAMES), ("Everyday dev", held_out("dev"), list(before.labels))):
            print(f"{name}: {f1(before, dev, types):.1f} before, {f1(after, dev, types):.1f} after")


if __name__ == "__main__":
    main()
