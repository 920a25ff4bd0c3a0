"""What a row needs in the runs folder before it is trained."""

import random
from pathlib import Path
from typing import Any

from hf_lattice.corpora.corpus import read_corpus
from reproduce.results import hf_lattice, written
from reproduce.rows import CLUENER, ROWS, Row

_ADAPTING_TEXTS = 5000


def prepare(row: Row, seed: int, data: Path, runs: Path) -> None:
    if row.drawn:
        written(row.files(seed, data, runs)["train"], lambda: _draw(row, seed, data))
    for name in (flag.removeprefix("{runs}/") for flag in row.flags if flag.startswith("{runs}/")):
        _make(name, data, runs)


def _draw(row: Row, seed: int, data: Path) -> list[dict[str, Any]]:
    return random.Random(seed).sample(read_corpus(data / row.corpus.files["train"]).records, row.drawn or 0)


def _make(name: str, data: Path, runs: Path) -> None:
    if (runs / name).is_file() or (runs / name / "config.json").exists():
        return
    if name == "base.lexicon":
        from reproduce.base import lexicon_file

        lexicon_file(data, runs)
    elif name == "cluener-base":
        text = written(runs / "cluener-text.jsonl", lambda: _unlabelled_cluener(data))
        hf_lattice("pretrain", "--from", "base", "--text", text, "--output", runs / name)
    elif (checkpoint := name.removesuffix("-int8")) != name:
        _make(checkpoint, data, runs)
        hf_lattice("export", "--model", runs / checkpoint, "--output", runs / name, "--int8")
    else:
        row, _, seed = name.rpartition("-")
        hf_lattice(*ROWS[row].arguments(int(seed), data, runs / name))


def _unlabelled_cluener(data: Path) -> list[dict[str, str]]:
    """Texts of its train that are in no draw, so in no run's dev, and not in its test."""
    train, test = (read_corpus(data / CLUENER.files[split]).records for split in ("train", "test"))
    row = ROWS["few-adapted"]
    drawn = [record for seed in row.seeds for record in _draw(row, seed, data)]
    texts = sorted({record["text"] for record in train} - {record["text"] for record in [*test, *drawn]})
    return [{"text": text} for text in random.Random(0).sample(texts, _ADAPTING_TEXTS)]
