"""A query's time over 100,000 texts, the memory of indexing long ones, and `dedupe`'s time on templated ones.

python -m benchmarks.faq_scaling [query] [memory] [dedupe] [--baseline CHECKOUT]

Times are CPU time on one thread. Each measurement has a process of its own, and `--baseline` repeats it with the
package of another checkout, such as an earlier release's. The texts are BQ's and LCQMC's training questions.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.faq_data import bq, make_parser, questions

TEXTS, QUERIES = 100_000, 100
PASSAGES, QUESTIONS_IN_A_PASSAGE = 1_000, 150

_START = """
import json, statistics, sys, time
from hf_lattice import SearchIndex
from hf_lattice.search.dedupe import group_texts
texts, queries = json.load(sys.stdin)
SearchIndex.build(["怎么还款"]).search("如何还钱")

def seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start

def peak():
    return 1024 * int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""
_PROGRAMS = {
    "query": """
index, took = seconds(SearchIndex.build, texts)
median = statistics.median(seconds(index.search, query)[1] for query in queries)
print(f"{len(texts):,} texts are indexed in {took:.1f} s, and a query takes {1000 * median:.1f} ms")
""",
    "memory": """
size, before = sum(len(text.encode()) for text in texts), peak()
SearchIndex.build(texts)
print(f"indexing {size / 1e6:.1f} MB raises the peak by {(peak() - before) / size:.1f} times that")
""",
    "dedupe": """
small, large = (seconds(group_texts, texts[:count])[1] for count in (len(texts) // 4, len(texts)))
print(f"{len(texts) // 4:,} texts take {small:.1f} s, and {len(texts):,} take {large:.1f} s: {large / small:.1f} times")
""",
}


def inputs(part: str, data: Path) -> tuple[list[str], list[str]]:
    if part == "dedupe":
        return [f"您的订单{10_000_000 + 7919 * number}已发货，请注意查收" for number in range(20_000)], []
    if part == "memory":
        own = questions(data, PASSAGES * QUESTIONS_IN_A_PASSAGE)
        return ["。".join(own[start::PASSAGES]) for start in range(PASSAGES)], []
    return questions(data, TEXTS), [text for text, _ in bq(data, "dev").queries[::10][:QUERIES]]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PROGRAMS)} (default: all)")
    parser.add_argument("--baseline", type=Path, help="a folder that holds another hf_lattice")
    args = parser.parse_args()
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ORT_DISABLE_TELEMETRY"), "1")
    for part in args.parts or _PROGRAMS:
        given = json.dumps(inputs(part, args.data)).encode()
        for name, folder in (("ours", Path(__file__).parents[1]), ("baseline", args.baseline)):
            if folder is not None:
                print(f"{part}, {name}: ", end="", flush=True)
                command = [sys.executable, "-c", _START + _PROGRAMS[part]]
                subprocess.run(command, input=given, cwd=folder, env=environment, check=True)


if __name__ == "__main__":
    main()
