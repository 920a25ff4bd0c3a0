"""Does reading grow linearly? Times `read_corpus` on MSRA's training file, once and repeated ten times.

python benchmarks/reading.py DATA_FOLDER
"""

import argparse
import json
import os
import platform
import tempfile
import time
from pathlib import Path

from hf_lattice.corpora.corpus import read_corpus


def timed(path: Path) -> tuple[float, int]:
    start = time.perf_counter()
    sentences = len(read_corpus(path).records)
    return time.perf_counter() - start, sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=os.environ.get("HF_LATTICE_DATA"), help="default: HF_LATTICE_DATA")
    parser.add_argument("--file", default="msra/msra_train_bio", help="a column file inside the data folder")
    parser.add_argument("--copies", type=int, default=10)
    args = parser.parse_args()
    if not args.data:
        parser.error("name the data folder, or set HF_LATTICE_DATA")

    source = Path(args.data) / args.file
    once, sentences = sorted(timed(source) for _ in range(3))[1]
    with tempfile.TemporaryDirectory() as folder:
        repeated = Path(folder) / source.name
        repeated.write_bytes((source.read_bytes() + b"\n\n") * args.copies)
        many, all_sentences = timed(repeated)
    if all_sentences != sentences * args.copies:
        raise SystemExit(f"read {all_sentences} sentences from {args.copies} copies of {sentences}")
    result = {
        "file": args.file,
        "sentences": sentences,
        "copies": args.copies,
        "seconds_once": round(once, 2),
        "seconds_repeated": round(many, 2),
        "ratio": round(many / once, 2),
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}",
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
