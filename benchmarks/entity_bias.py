"""Precision, recall and F1 on a dev file, for each `entity_bias`."""

import argparse

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.tasks.metrics import scorable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a labelled dev file; labels that the model lacks are left out")
    parser.add_argument("--model", help="default: the starter")
    parser.add_argument("--biases", type=float, nargs="+", default=[-2, 0, 1, 2, 3, 4])
    args = parser.parse_args()
    tagger, records = Tagger(args.model), read_corpus(args.corpus).records
    gold = {
        (index, own["start"], own["end"], own["label"])
        for index, record in enumerate(records)
        for own in record["entities"]
        if own["label"] in tagger.labels
    }
    if not gold:
        parser.error(f"{args.corpus} has no entity with one of the model's labels: {', '.join(tagger.labels)}")
    print(f"{len(records):,} texts, {len(gold):,} entities\n")
    print("| `entity_bias` | Precision | Recall | F1 |\n|---|---|---|---|")
    for bias in args.biases:
        results = tagger([record["text"] for record in records], entity_bias=bias)
        found = {
            (index, own["start"], own["end"], own["label"])
            for index, (record, entities) in enumerate(zip(records, results, strict=True))
            for own in scorable(record, entities)
        }
        right = 100 * len(found & gold)
        scores = (right / max(1, len(found)), right / len(gold), 2 * right / (len(found) + len(gold)))
        print(f"| {bias:g} |", *(f"{score:.1f} |" for score in scores), flush=True)


if __name__ == "__main__":
    main()
