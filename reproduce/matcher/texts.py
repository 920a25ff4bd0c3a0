"""Short open texts and frequent words, and the teacher's sentence vector for any text."""

import gzip
import json
import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from reproduce.base_text import HeldOut, script_table

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# No share-alike source is here, since neighbours among these texts become pairs.
_SOURCES = {
    "sentences_tatoeba.mixed": 23_000,
    "query_massive": 12_000,
    "dialog_kdconv": 10_000,
    "chat_moztw.hant": 9000,
    "wiki_commonvoice": 8000,
    "science_csl": 5000,
    "dialog_crosswoz": 4000,
    "reviews_asap": 4000,
    "recipes_howtocook": 3000,
    "gov_laws": 2000,
}
_WORDS = 40_000
_CLAUSE_END = re.compile(r"(?<=[。！？!?；;])|[，,]\s*")
_SHORTEST, _LONGEST = 4, 28


class Benchmarks(HeldOut):
    """Also the text that only the matcher is scored on."""

    def __init__(self, data: Path, also: Iterable[str]) -> None:
        super().__init__(data)
        lines = "\n".join(file.read_text("utf-8") for file in (data / "xsid_zh").glob("*.conll"))
        texts = [*re.findall(r"^# text = (.+)$", lines, re.MULTILINE), *also]
        self._runs |= {run for text in texts for run in self._runs_of(text)}


def json_lines(file: Path) -> list[dict]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def open_texts(data: Path, held_out: HeldOut) -> list[str]:
    """In simplified script. A line that is too long gives its clauses."""
    simplified, texts = str.maketrans(script_table()), []
    for name, count in _SOURCES.items():
        lines = gzip.decompress((data / f"text/{name}.txt.gz").read_bytes()).decode().translate(simplified).split("\n")
        pieces = (piece for line in lines for piece in ([line] if len(line) <= _LONGEST else _CLAUSE_END.split(line)))
        short = list(dict.fromkeys(own for piece in pieces if _SHORTEST <= len(own := piece.strip()) <= _LONGEST))
        random.Random(0).shuffle(short)
        texts += held_out.without(short[: 2 * count])[:count]
    return list(dict.fromkeys(texts))


def frequent_words() -> list[str]:
    import jieba

    with jieba.get_dict_file() as file:
        rows = [line.decode().split() for line in file]
    return [word for word, *_ in sorted(rows, key=lambda row: -int(row[1]))[:_WORDS]]


def teacher_vectors(texts: Sequence[str], runs: Path) -> np.ndarray:
    """Unit vectors. Each text is embedded once, and kept in the runs folder."""
    folder, known = runs / "teacher-vectors", dict[str, np.ndarray]()
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.glob("*.npz"):
        with np.load(file) as part:
            known.update(zip(part["texts"].tolist(), part["vectors"], strict=True))
    if new := sorted({*texts} - known.keys(), key=lambda text: (len(text), text)):
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(TEACHER, device="cpu")
        for start in range(0, len(new), 10_000):
            batch = new[start : start + 10_000]
            vectors = model.encode(batch, batch_size=128, normalize_embeddings=True).astype(np.float16)
            np.savez(folder / f"{len(known)}.npz", texts=batch, vectors=vectors)
            known.update(zip(batch, vectors, strict=True))
    return np.stack([known[text] for text in texts], dtype=np.float32)
