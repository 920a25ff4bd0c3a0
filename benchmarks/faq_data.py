"""The FAQs that search is measured on.

python -m benchmarks.faq_data FOLDER    writes MASSIVE's FAQ there as massive.csv, for `train match` and `index`
"""

import argparse
import csv
import json
import os
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.corpora.faq_groups import LabelledQueries, join_pairs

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
    return _draw(massive_requests(data, "train"))


def _draw(requests: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """Ten different requests of each intent. A rare intent has fewer."""
    intents, generator = defaultdict(list), random.Random(0)
    for text, intent in dict.fromkeys(requests):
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


def queries_from_pairs(matches: Iterable[tuple[str, str]]) -> LabelledQueries:
    """Of each group that the pairs connect, one text is indexed and up to two are asked."""
    generator = random.Random(0)
    drawn = [generator.sample(group, min(3, len(group))) for group in join_pairs(matches)]
    queries = [(text, entry) for entry, group in enumerate(drawn) for text in group[1:]]
    return LabelledQueries([group[:1] for group in drawn], queries)


def bq(data: Path, split: str) -> LabelledQueries:
    return queries_from_pairs(bq_matches(data, split))


def xsid(data: Path, split: str) -> LabelledQueries:
    """Ten requests of each intent of its validation set are the FAQ. The rest of that set are dev's queries."""

    def requests(name: str) -> list[tuple[str, str]]:
        content = (data / "xsid_zh" / f"zh.{name}.conll").read_text("utf-8")
        return re.findall(r"# text = (.+)\n# intent = (.+)", content)

    faq = _draw(requests("valid"))
    positions, indexed = {intent: at for at, intent in enumerate(faq)}, set(chain(*faq.values()))
    queries = requests("test") if split == "test" else [row for row in requests("valid") if row[0] not in indexed]
    return LabelledQueries(list(faq.values()), [(text, positions.get(intent, -1)) for text, intent in queries])


def questions(data: Path, count: int) -> list[str]:
    """Distinct questions, in turn from BQ's and LCQMC's training sets."""
    files = [(data / name / "train.tsv").read_text("utf-8").splitlines()[1:] for name in ("bq", "lcqmc")]
    texts = (text.strip() for lines in zip(*files, strict=False) for line in lines for text in line.split("\t")[:2])
    return list(dict.fromkeys(filter(None, texts)))[:count]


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
