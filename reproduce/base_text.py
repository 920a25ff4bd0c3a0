"""The base's raw text: a shuffled sample of the open sources, less all that any benchmark is scored on."""

import gzip
import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.models.text_folding import fold_words
from hf_lattice.train.pretraining.shards import split_text

_CHARACTERS = 10_000_000
# Official prose is two thirds of the text on offer, so only this many characters are drawn from these files.
_LIMITS = {
    "gov_laws": 700_000,
    "press_tainan": 1_400_000,
    "press_tw_president": 1_700_000,
    "press_tw_president.hant": 400_000,
}
_HELD_OUT = (
    "uner_zh_gsd*/*-dev.iob2",
    "uner_zh_gsd*/*-test.iob2",
    "weibo/weiboNER_2nd_conll.*",
    "msra/msra_*_bio",
    "resume/*.bmes",
    "cluener/*.json",
    "bq/dev.tsv",
    "bq/test.csv",
    "lcqmc/dev.tsv",
    "lcqmc/test.tsv",
)
_RUN = 15
_NOT_LETTERS = re.compile(r"[\W_0]+")


def script_table() -> dict[str, str]:
    """OpenCC's simplified form of each traditional character. 乾 stays, since names such as 乾隆 keep it."""
    import opencc

    convert = opencc.OpenCC("t2s").convert
    characters = map(chr, [*range(0x3400, 0xA000), *range(0x20000, 0x2FA20)])
    table = {old: new for old in characters if len(new := convert(old)) == 1 and new != old and old != "乾"}
    return {old: table.get(new, new) for old, new in table.items() if table.get(new) != old}


class HeldOut:
    """Finds a text that equals a benchmark's, or shares a run of 15 letters with one, in either script."""

    def __init__(self, data: Path) -> None:
        self._table = str.maketrans(script_table())
        texts = [
            record[key]
            for pattern in _HELD_OUT
            for path in sorted(data.glob(pattern))
            for record in read_corpus(path).records
            for key in ("text", "text_a", "text_b")
            if key in record
        ]
        for split in ("validation", "test"):
            lines = (data / f"massive_zh/{split}.jsonl").read_text("utf-8").splitlines()
            texts += [json.loads(line)["text"] for line in lines]
        self._runs = {run for text in texts for run in self._runs_of(text)}

    def _runs_of(self, text: str) -> Iterator[str]:
        letters = _NOT_LETTERS.sub("", fold_words(text).translate(self._table))
        return (letters[start : start + _RUN] for start in range(max(1, len(letters) - _RUN + 1)))

    def without(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if self._runs.isdisjoint(self._runs_of(text))]


def pieces_by_source(data: Path) -> dict[str, list[str]]:
    """Each file's distinct pieces, shuffled."""
    held_out, sources = HeldOut(data), {}
    for path in sorted((data / "text").glob("*.txt.gz")):
        lines = gzip.decompress(path.read_bytes()).decode().split("\n")
        pieces = held_out.without(dict.fromkeys(piece for line in lines for piece in split_text(line)))
        random.Random(0).shuffle(pieces)
        sources[path.name.removesuffix(".txt.gz")] = pieces
    return sources


def first_characters(pieces: Iterable[str], limit: float) -> Iterator[str]:
    for piece in pieces:
        if limit <= 0:
            return
        limit -= len(piece)
        yield piece


def base_text(sources: dict[str, list[str]]) -> list[str]:
    drawn = (first_characters(pieces, _LIMITS.get(name, float("inf"))) for name, pieces in sources.items())
    pieces = list(dict.fromkeys(piece for part in drawn for piece in part))
    random.Random(0).shuffle(pieces)
    return list(first_characters(pieces, _CHARACTERS))
