"""What int8 costs a tagger: its F1 beside PyTorch's on labelled corpora, and how far batch-mates move a score."""

import argparse
import tempfile
from typing import Any

from hf_lattice import Tagger, load_pipeline
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.export.export import export_checkpoint
from hf_lattice.runtime.locating import ModelFiles

Entities = list[list[dict[str, Any]]]


def scores(found: Entities) -> dict[tuple[int, int, int, str], float]:
    return {
        (row, entity["start"], entity["end"], entity["label"]): entity.get("score", 1.0)
        for row, entities in enumerate(found)
        for entity in entities
    }


def f1(found: Entities, gold: Entities) -> float:
    ours, theirs = scores(found), scores(gold)
    return 200 * len(ours.keys() & theirs.keys()) / max(1, len(ours) + len(theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="dev files with some of the model's labels")
    parser.add_argument("--model", default="starter", help="a CGN checkpoint")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not (bundled := ModelFiles(args.model, "ner").is_compact):
            export_checkpoint(args.model, folder, int8=True)
        int8, exact = Tagger(args.model if bundled else folder), load_pipeline(args.model)
    for corpus in args.corpora:
        records = read_corpus(corpus).records
        texts, gold = [record["text"] for record in records], [record["entities"] for record in records]
        labels = sorted({entity["label"] for entities in gold for entity in entities})
        found, expected = int8(texts, labels=labels), list(exact.records(texts, labels=labels))
        print(f"{corpus}\n  F1 {f1(expected, gold):.2f} in PyTorch and {f1(found, gold):.2f} in int8")
        print(f"  F1 of one against the other: {f1(found, expected):.2f}, on {len(scores(expected))} entities")
        together, alone = scores(found[:300]), scores([int8(text, labels=labels) for text in texts[:300]])
        moved = max((abs(together[span] - alone[span]) for span in together.keys() & alone.keys()), default=0)
        changed = len(together.keys() ^ alone.keys())
        print(f"  The first 300 texts, one at a time: {changed} entities change, and no score by more than {moved:.0e}")


if __name__ == "__main__":
    main()
