"""Search's accuracy on three FAQs beside TF-IDF, its default threshold on a small and a large FAQ, and `dedupe`.

python -m benchmarks.faq [top1] [threshold] [dedupe] [--split dev] [--limit N] [--model M] [--minilm]
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.faq_data import MINILM, bq, bq_pairs, make_parser, massive, questions, xsid
from hf_lattice import SearchIndex
from hf_lattice.corpora.faq_entries import Entry
from hf_lattice.search.dedupe import group_texts
from hf_lattice.search.embedder import Embedder
from hf_lattice.search.scoring import Scorer
from reproduce.matcher.groups import chatter, read_groups

SMALL, LARGE = 20, 20_000
Item = TypeVar("Item")


def sample(items: Sequence[Item], limit: int | None) -> Sequence[Item]:
    return items if limit is None or limit >= len(items) else random.Random(0).sample(items, limit)


def top1(args: argparse.Namespace) -> None:
    """With no threshold. TF-IDF and MiniLM answer with the entry of the nearest phrasing."""
    for name, read in (("MASSIVE", massive), ("BQ", bq), ("xSID", xsid)):
        entries, labelled = read(args.data, args.split)
        queries, wanted = zip(*sample(labelled, args.limit), strict=True)
        texts = [text for entry in entries for text in entry]
        owners = np.arange(len(entries)).repeat([len(entry) for entry in entries])
        tfidf = TfidfVectorizer(analyzer="char", ngram_range=(1, 2)).fit(texts)
        best = {"TF-IDF": owners[(tfidf.transform(queries) @ tfidf.transform(texts).T).toarray().argmax(1)]}
        if args.minilm:
            minilm = Embedder(MINILM)
            best["MiniLM"] = owners[(minilm(queries) @ minilm(texts).T).argmax(1)]
        for embedder in (None, MINILM)[: 1 + args.minilm]:
            index = SearchIndex.build([Entry(None, tuple(own)) for own in entries], model=args.model, embedder=embedder)
            found = index.search(queries, top=1, threshold=0)
            best["search --embedder" if embedder else "search"] = np.array([own[0]["id"] for own in found])
        print(f"{name}: {len(entries)} entries, {len(texts)} texts, {len(queries)} queries; top-1")
        for rival, answers in best.items():
            print(f"  {rival:20}{100 * (answers == wanted).mean():5.1f}", flush=True)


def threshold(args: argparse.Namespace) -> None:
    """Each line of business gives FAQs of 20 questions. The large FAQ has them all, among BQ's and LCQMC's."""
    businesses = [own[: args.limit or 100] for own in read_groups(args.split).values()]
    faqs = [own[end - SMALL : end] for own in businesses for end in range(SMALL, len(own) + 1, SMALL)]
    own = [group.question for faq in faqs for group in faq]
    large = SearchIndex.build(own + questions(args.data, LARGE - len(own)), model=args.model)
    print(f"Answered at the default threshold, {large.threshold}, in %; a rewording counts if its own entry is first")
    for size in (SMALL, LARGE):
        answered: dict[str, list[bool]] = {}
        for number, faq in enumerate(faqs):
            index = large if size == LARGE else SearchIndex.build([group.question for group in faq], model=args.model)
            kinds = {kind: [getattr(group, kind) for group in faq] for kind in ("close", "colloquial")}
            kinds["near misses"] = [text for group in faq for text in group[4:6]]
            kinds["chatter"] = chatter(args.split)[number :: len(faqs)]
            for kind, queries in kinds.items():
                found = [[result["text"] for result in results] for results in index.search(queries, top=1)]
                is_right = (texts == [group.question] for texts, group in zip(found, faq, strict=True))
                answered.setdefault(kind, []).extend(is_right if kind in ("close", "colloquial") else map(bool, found))
        shares = (f"{kind} {100 * np.mean(own):.1f} of {len(own)}" for kind, own in answered.items())
        print(f"  {size:>6,} entries: {', '.join(shares)}", flush=True)


def dedupe(args: argparse.Namespace) -> None:
    """The share of pairs that end in one group, when all the texts are in one file."""
    groups = sample([group for own in read_groups(args.split).values() for group in own], args.limit)
    places = {"close rewordings": 1, "colloquial rewordings": 2, "near misses": 4}
    written = [(group.question, group[at], kind) for group in groups for kind, at in places.items()]
    labelled = sample(bq_pairs(args.data, args.split), 2 * (args.limit or 1000))
    scorer = Scorer(args.model)
    for least in args.dedupe_thresholds or [scorer.dedupe_threshold]:
        print(f"Joined by dedupe at {least}, in %")
        for pairs in (written, [(a, b, "BQ matches" if label else "BQ non-matches") for a, b, label in labelled]):
            texts = list(dict.fromkeys(text for pair in pairs for text in pair[:2]))
            found = group_texts(texts, scorer, least)
            group_of = {texts[at]: number for number, group in enumerate(found) for at, _ in group}
            joined = Counter(kind for a, b, kind in pairs if group_of[a] == group_of[b])
            for kind, count in sorted(Counter(kind for *_, kind in pairs).items()):
                print(f"  {kind:24}{100 * joined[kind] / count:5.1f} of {count}", flush=True)


def main() -> None:
    parts, parser = {part.__name__: part for part in (top1, threshold, dedupe)}, make_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--limit", type=int, help="a sample of so many queries or groups")
    parser.add_argument("--model", help="default: starter-matcher")
    parser.add_argument("--minilm", action="store_true", help="also MiniLM, alone and as the embedder")
    parser.add_argument("--dedupe-thresholds", type=float, nargs="+")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
