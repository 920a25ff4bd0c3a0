"""Search's accuracy on two FAQs beside TF-IDF and MiniLM, how it treats off-topic queries, and `dedupe`.

python -m benchmarks.faq [--split dev] [--massive-model M] [--bq-model M] [--vectors minilm.npz] [--no-minilm]
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import comb
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.faq_data import CachedMiniLM, bq, bq_matches, bq_pairs, make_parser, massive, massive_requests
from hf_lattice import Matcher, SearchIndex
from hf_lattice.corpora.faq_entries import Entry
from hf_lattice.corpora.faq_groups import LabelledQueries, join_pairs
from hf_lattice.search.dedupe import THRESHOLD, group_texts
from hf_lattice.search.reranking import Reranker
from hf_lattice.search.shortlist import Shortlist
from hf_lattice.search.word_table import bundled_table
from hf_lattice.train.faq_tuning import choose_threshold

OFF_TOPIC_QUERIES = 500
UNRELATED_REQUESTS, UNRELATED_QUESTIONS = 100, 300


def best_results(faq: LabelledQueries, queries: Sequence[str], model: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The best entry and its score for each query, with no threshold."""
    index = SearchIndex.build([Entry(None, tuple(texts)) for texts in faq.entries], model=model)
    best = [found[0] if found else {"id": -1, "score": 0} for found in index.search(queries, top=1, threshold=0)]
    return np.array([result["id"] for result in best]), np.array([result["score"] for result in best])


def rivals(faq: LabelledQueries, minilm: CachedMiniLM | None) -> dict[str, np.ndarray]:
    """Each rival's best entry for each query. TF-IDF and MiniLM take the entry of the nearest phrasing."""
    texts, queries = [text for entry in faq.entries for text in entry], [text for text, _ in faq.queries]
    owners = np.arange(len(faq.entries)).repeat([len(entry) for entry in faq.entries])
    tfidf = TfidfVectorizer(analyzer="char", ngram_range=(1, 2)).fit(texts)
    best = {"TF-IDF": owners[(tfidf.transform(queries) @ tfidf.transform(texts).T).toarray().argmax(1)]}
    if minilm is not None:
        best["MiniLM"] = owners[(minilm(queries) @ minilm(texts).T).argmax(1)]
        shortlist = Shortlist(faq.entries, bundled_table(), minilm)
        best["ours, --embedder MiniLM"] = np.array(
            [shortlist.search(q, 1)[0].entry for q in shortlist.queries(queries)]
        )
    return best


def accuracy(name: str, faq: LabelledQueries, model: str | None, minilm: CachedMiniLM | None) -> dict:
    """Prints top-1, and returns the scores of the right answers without the model and with it."""
    queries, wanted = [text for text, _ in faq.queries], np.array([entry for _, entry in faq.queries])
    print(f"\n{name}: {len(faq.entries)} entries, {sum(map(len, faq.entries))} texts, {len(queries)} queries; top-1")
    best, right_scores = rivals(faq, minilm), {}
    for own in dict.fromkeys((None, model)):
        entries, scores = best_results(faq, queries, own)
        best["ours, trained" if own else "ours, no training"], right_scores[own] = entries, scores[entries == wanted]
    for rival, entries in best.items():
        print(f"  {rival:26}{100 * (entries == wanted).mean():5.1f}")
    return right_scores


def off_topic(data: Path, split: str, faq: LabelledQueries, right_scores: dict) -> None:
    requests = random.Random(0).sample([text for text, _ in massive_requests(data, split)], OFF_TOPIC_QUERIES)
    print(f"\n{len(requests)} of MASSIVE's requests, put to the BQ FAQ")
    for model, right in right_scores.items():
        if model is None:  # The rule that training uses, on dev.
            dev = bq(data, "dev")
            entries, scores = best_results(dev, [text for text, _ in dev.queries], None)
            threshold = choose_threshold(scores[entries == [entry for _, entry in dev.queries]]) or 0
        else:
            threshold = Reranker(model).threshold or 0
        refused = (best_results(faq, requests, model)[1] < threshold).mean()
        print(
            f"  {'trained' if model else 'no training':12} threshold {threshold:.2f}: {refused:.1%} turned away, "
            f"{(right >= threshold).mean():.1%} of BQ's right answers kept"
        )


def unrelated(data: Path, split: str, faq: LabelledQueries, model: str) -> None:
    """How often the matcher alone, with no shortlist, calls an off-topic request a match."""
    generator, matcher = random.Random(0), Matcher(model)
    requests = generator.sample([text for text, _ in massive_requests(data, split)], UNRELATED_REQUESTS)
    questions = generator.sample([texts[0] for texts in faq.entries], UNRELATED_QUESTIONS)
    results = matcher.pair_similarities([(request, question) for request in requests for question in questions])
    matches = np.reshape([result["score"] >= matcher.settings.threshold for result in results], (len(requests), -1))
    print(
        f"  the matcher alone: {matches.any(1).sum()} of {len(requests)} requests match one of {len(questions)} "
        f"questions; {matches.mean():.2%} of those pairs"
    )


def dedupe(name: str, labels: Mapping[str, object], model: str | None, threshold: float) -> dict[str, int]:
    """Prints the precision and recall of pairs of texts that share a label, and returns each text's group."""
    texts = list(labels)
    found = group_texts(texts, matcher=Reranker(model) if model else None, threshold=threshold)
    right = sum(_pairs(Counter(labels[texts[at]] for at in group).values()) for group in found)
    precision, recall = right / max(1, _pairs(map(len, found))), right / _pairs(Counter(labels.values()).values())
    print(
        f"  {name:8}{len(texts)} texts, {'trained' if model else 'no training'}: precision {precision:.1%}, "
        f"recall {recall:.1%}, largest group {max(map(len, found))}"
    )
    return {texts[at]: number for number, group in enumerate(found) for at in group}


def _pairs(sizes: Iterable[int]) -> int:
    return sum(comb(size, 2) for size in sizes)


def dedupe_both(args: argparse.Namespace, threshold: float) -> None:
    """BQ's groups lack many true duplicates, so its precision is also taken on the pairs that have a label."""
    print(f"\ndedupe at {threshold}; pairwise scores")
    for model in dict.fromkeys((None, args.massive_model)):
        dedupe("MASSIVE", dict(massive_requests(args.data, args.split)), model, threshold)
    groups = join_pairs(bq_matches(args.data, args.split))
    for model in dict.fromkeys((None, args.bq_model)):
        found = dedupe("BQ", {text: at for at, group in enumerate(groups) for text in group}, model, threshold)
        joined = [label for a, b, label in bq_pairs(args.data, args.split) if found.get(a, a) == found.get(b, b)]
        print(
            f"          of the {len(joined)} labelled pairs that it joins, {np.mean(joined):.1%} are labelled a match"
        )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--massive-model", help="a matcher trained on the file that benchmarks.faq_data writes")
    parser.add_argument("--bq-model", help="a matcher trained on BQ's pairs")
    parser.add_argument("--vectors", type=Path, help="a file in which MiniLM's vectors are cached")
    parser.add_argument("--no-minilm", action="store_true")
    parser.add_argument("--dedupe-thresholds", type=float, nargs="*", default=[THRESHOLD])
    args = parser.parse_args()
    minilm, bank = None if args.no_minilm else CachedMiniLM(args.vectors), bq(args.data, args.split)
    accuracy("MASSIVE", massive(args.data, args.split), args.massive_model, minilm)
    off_topic(args.data, args.split, bank, accuracy("BQ", bank, args.bq_model, minilm))
    if args.bq_model:
        unrelated(args.data, args.split, bank, args.bq_model)
    for threshold in args.dedupe_thresholds:
        dedupe_both(args, threshold)


if __name__ == "__main__":
    main()
