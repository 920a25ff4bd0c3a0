"""A generated vector file the size of the paper's: building its lexicon, adding words, and loading a checkpoint."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from datasets.fingerprint import Hasher

from hf_lattice import Lexicon, NerPreprocessor
from hf_lattice.models.text_encoder import SPECIAL_TOKENS, TextEncoder
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.setup import new_model

LOAD = """
import sys, time, hf_lattice.models.modeling_cgn
from hf_lattice.runtime.loading import load_pipeline
start = time.perf_counter()
load_pipeline(sys.argv[1], device="cpu")("希尔顿离开北京机场了")
print(f"  loading its checkpoint and tagging a sentence, beyond imports: {time.perf_counter() - start:.1f} s")
"""


def write_vectors(path: Path, rows: int, size: int) -> None:
    """Distinct random words of 2 to 5 characters. Formatting is slow, so 10,000 rows of numbers are used in turn."""
    random = np.random.default_rng(0)
    numbers = [" ".join(f"{value:.6f}" for value in row) for row in random.normal(size=(10_000, size)).tolist()]
    letters = "".join(map(chr, random.integers(0x4E00, 0x4E00 + 5000, 10 * rows).tolist()))
    words = list(dict.fromkeys(letters[at : at + 2 + at % 4] for at in range(0, len(letters), 5)))[:rows]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {size}\n")
        file.writelines(f"{word} {numbers[row % len(numbers)]}\n" for row, word in enumerate(words))


def time_added_words(lexicon: Lexicon, count: int = 500_000, labels: int = 200) -> None:
    """One call for each label, and then the first text, which builds the index."""
    letters = "".join(map(chr, np.random.default_rng(1).integers(0x4E00, 0x4E00 + 5000, 4 * count).tolist()))
    words = [letters[at : at + 4] for at in range(0, len(letters), 4)]
    encoder = TextEncoder(lexicon, {token: index for index, token in enumerate(SPECIAL_TOKENS.values())})
    start = time.process_time()
    for label in range(labels):
        encoder.add_words(words[label::labels], f"LABEL{label}")
    assert encoder.snapshot().entities(words[0]) == [(0, 4, "LABEL0")]
    print(f"  adding {count:,} words in {labels} labels: {time.process_time() - start:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_300_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        vectors, built, checkpoint = Path(name, "vectors.txt"), Path(name, "lexicon"), Path(name, "model")
        write_vectors(vectors, args.rows, 300)
        start = time.perf_counter()
        # A child's peak memory starts from its parent's size, so the figure is an upper bound.
        subprocess.run(
            [sys.executable, "-m", "hf_lattice", "lexicon", "build", "--vectors", vectors, "--output", built],
            check=True,
        )
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
        seconds, size = time.perf_counter() - start, vectors.stat().st_size / 1e9
        print(f"  {size:.1f} GB of text to a lexicon: {seconds:.0f} s, peak {peak:.2f} GB")

        records = [{"text": "北京", "entities": [{"start": 0, "end": 2, "label": "LOC"}]}]
        model, tokenizer = new_model("ner", Recipe(), Lexicon.load(built), records)
        start = time.perf_counter()
        Hasher.hash(NerPreprocessor(tokenizer, model.config.label2id))
        print(f"  the preprocessor's fingerprint: {time.perf_counter() - start:.2f} s", flush=True)
        time_added_words(tokenizer.lexicon)
        model.save_pretrained(checkpoint)
        tokenizer.save_pretrained(checkpoint)
        subprocess.run([sys.executable, "-c", LOAD, checkpoint], check=True)


if __name__ == "__main__":
    main()
