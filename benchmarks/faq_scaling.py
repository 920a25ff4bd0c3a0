"""How building an index and answering a query grow with the number of texts, in CPU seconds.

python -m benchmarks.faq_scaling --model MATCHER

The texts are the distinct questions of BQ's and then LCQMC's training sets, and the queries are from BQ's dev set.
"""

import statistics
import time
from collections.abc import Callable
from itertools import chain

from benchmarks.faq_data import bq, make_parser
from hf_lattice import Matcher, SearchIndex
from hf_lattice.corpora.corpus import read_corpus

BUILD_SIZES, QUERY_SIZES = (30_000, 300_000), (3_000, 100_000)


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--model", required=True, help="a matcher or its export")
    parser.add_argument("--queries", type=int, default=40)
    args = parser.parse_args()
    records = chain.from_iterable(read_corpus(args.data / name / "train.tsv").records for name in ("bq", "lcqmc"))
    texts = list(dict.fromkeys(record[key] for record in records for key in ("text_a", "text_b")))
    distinct, queries = len(texts), [text for text, _ in bq(args.data, "dev").queries[::20][: args.queries]]
    texts += [f"请问{text}" for text in texts[: max(0, max(BUILD_SIZES) - distinct)]]
    print(f"{distinct:,} distinct questions, and {len(texts) - distinct:,} of them again with a prefix")

    SearchIndex.build(texts[:10])
    for size in BUILD_SIZES:
        spread = [texts[at * max(BUILD_SIZES) // size] for at in range(size)]
        took = seconds(SearchIndex.build, spread)
        print(f"build {size:>7,} texts: {took:.1f} s, {1e6 * took / size:.0f} µs a text")

    for model in (None, args.model):
        indexes = [SearchIndex.build(texts[:size], model=model) for size in QUERY_SIZES]
        times = [[seconds(index.search, query) for index in indexes] for query in queries]
        small, large = map(statistics.median, zip(*times, strict=True))
        print(
            f"{'reranked query' if model else 'query, no model'}: {1000 * small:.1f} ms over {QUERY_SIZES[0]:,} texts, "
            f"{1000 * large:.1f} ms over {QUERY_SIZES[1]:,} ({large / small:.2f} times)"
        )
    matcher = Matcher(args.model)
    matcher.rank(queries[0], texts[:20])
    exhaustive = seconds(matcher.rank, queries[0], texts[: QUERY_SIZES[0]])
    print(f"rank over {QUERY_SIZES[0]:,}: {exhaustive:.1f} s, {exhaustive / large:.0f} times the larger reranked query")


if __name__ == "__main__":
    main()
