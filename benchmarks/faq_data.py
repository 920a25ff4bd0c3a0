"""The two FAQs that search is measured on, and MiniLM's vectors of their texts.

python -m benchmarks.faq_data FOLDER    writes MASSIVE's FAQ there as massive.csv, for `train match` and `index`
"""

import argparse
import csv
import json
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.corpora.faq_groups import LabelledQueries, queries_from_pairs
from hf_lattice.search.embedder import Embedder

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PHRASINGS = 10
_FILES = {
    "massive": {"train": "train.jsonl", "dev": "validation.jsonl", "test": "test.jsonl"},
    "bq": {"train": "train.tsv", "dev": "dev.tsv", "test": "test.csv"},
}


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser, data = argparse.ArgumentParser(description=description), os.environ.get("HF_LATTICE_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="default: HF_LATTICE_DATA")
    return parser


def massive_requests(data: Path, split: str) -> list[tuple[str, str]]:
    """`(text, intent)` for each request."""
    with (data / "massive_zh" / _FILES["massive"][split]).open(encoding="utf-8") as file:
        return [(row["text"], row["label_text"]) for row in map(json.loads, file)]


def massive_faq(data: Path) -> dict[str, list[str]]:
    """Ten different requests of each intent, drawn from the training split. A rare intent has fewer."""
    intents, generator = defaultdict(list), random.Random(0)
    for text, intent in dict.fromkeys(massive_requests(data, "train")):
        intents[intent].append(text)
    return {intent: generator.sample(texts, min(PHRASINGS, len(texts))) for intent, texts in sorted(intents.items())}


def massive(data: Path, split: str) -> LabelledQueries:
    faq = massive_faq(data)
    positions = {intent: position for position, intent in enumerate(faq)}
    queries = [(text, positions[intent]) for text, intent in massive_requests(data, split)]
    return LabelledQueries(list(faq.values()), queries)


@cache
def bq_pairs(data: Path, split: str) -> list[tuple[str, str, int]]:
    records = read_corpus(data / "bq" / _FILES["bq"][split]).records
    return [(record["text_a"].strip(), record["text_b"].strip(), record["label"]) for record in records]


def bq_matches(data: Path, split: str) -> list[tuple[str, str]]:
    return [(a, b) for a, b, label in bq_pairs(data, split) if label == 1]


def bq(data: Path, split: str) -> LabelledQueries:
    return queries_from_pairs(bq_matches(data, split))


class CachedMiniLM:
    """MiniLM's unit vectors. With a file, each text is encoded only once over all runs."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._known = file, {}
        if file is not None and file.exists():
            with np.load(file) as saved:
                self._known = dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))

    @cached_property
    def _embed(self) -> Embedder:
        return Embedder(MINILM)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._embed(new), strict=True))
            if self._file is not None:
                with self._file.open("wb") as file:
                    np.savez(file, texts=list(self._known), vectors=list(self._known.values()))
        return np.stack([self._known[text] for text in texts])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with (args.folder / "massive.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(intent, text) for intent, texts in massive_faq(args.data).items() for text in texts]
        csv.writer(file).writerows([("intent", "text"), *rows])


if __name__ == "__main__":
    main()
