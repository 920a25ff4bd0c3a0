"""Trains the starter from the base, on open data alone.

CGN on BERT learns from UNER and the everyday sentences, and labels two draws of open text. The starter learns from the
first draw and then from both, each time mixed with the teacher's own corpus: a finish on that alone lowered dev F1.
A step is skipped if its result is in the runs folder.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus
from reproduce import starter_corpus as corpus
from reproduce.base import lexicon_file, text_sources
from reproduce.base_lexicon import TEACHER
from reproduce.results import hf_lattice, written
from reproduce.rows import UNER, recipe_argument
from reproduce.starter_corpus import Record

_TEACHER_LAYERS = 8  # The top four would cost half as much again.
_TEXTS_IN_A_PART = 2000


def _train(recipe: str, data: Path, runs: Path, *flags: str | Path) -> Path:
    def dev() -> list[Record]:
        return [*map(dict, read_corpus(data / UNER.files["dev"]).records), *corpus.everyday_dev(data)]

    if not (runs / recipe / "metrics.json").exists():
        flags += ("--dev", written(runs / "uner-and-everyday-dev.jsonl", dev), "--output", runs / recipe)
        hf_lattice("train", "ner", "--recipe", recipe_argument(recipe), "--seed", "1", *flags)
    return runs / recipe


def train_teacher(data: Path, runs: Path) -> Path:
    """Its int8 export."""

    def records() -> Iterable[Record]:
        own = corpus.gold(data, copies=3, seed=0)
        return corpus.noisy([*own, *corpus.swapped(own, data, 300, seed=1)], seed=0)

    encoder, export = runs / f"bert-base-chinese-{_TEACHER_LAYERS}-layers", runs / "starter-teacher-int8"
    if not (encoder / "config.json").exists():
        from transformers import AutoModel, AutoTokenizer

        AutoTokenizer.from_pretrained(TEACHER).save_pretrained(encoder)
        AutoModel.from_pretrained(TEACHER, num_hidden_layers=_TEACHER_LAYERS).save_pretrained(encoder)
    flags = ("--encoder", encoder, "--lexicon", lexicon_file(data, runs))
    teacher = _train("starter-teacher", data, runs, *flags, "--train", written(runs / "teacher-train.jsonl", records))
    if not export.exists():
        hf_lattice("export", "--model", teacher, "--output", export, "--int8")
    return export


def teacher_labelled(data: Path, runs: Path, draw: int) -> list[Record]:
    """Processes that run this at once share the work."""

    @cache
    def models() -> tuple[Tagger, object]:
        import spacy

        return Tagger(train_teacher(data, runs)), spacy.load("zh_core_web_md", enable=["ner"])

    def part(start: int, timeout: float) -> Path:
        file = runs / f"teacher-labelled-{draw}" / f"{start}.jsonl"
        with FileLock(file.with_suffix(".lock"), timeout):
            return written(file, lambda: corpus.label(texts[start : start + _TEXTS_IN_A_PART], *models()))

    texts = corpus.unlabelled(text_sources(data, runs), draw)
    starts = range(0, len(texts), _TEXTS_IN_A_PART)
    for start in starts:
        with suppress(Timeout):
            part(start, 0)
    return [json.loads(line) for start in starts for line in part(start, -1).read_text("utf-8").splitlines()]


def build_starter(data: Path, runs: Path, base: Path) -> Path:
    def mix(draws: int, seed: int) -> Iterable[Record]:
        records = [record for draw in range(draws) for record in teacher_labelled(data, runs, draw)]
        records += [*corpus.gold(data, 12, seed + 1), *corpus.gold(data, 12, seed + 2)]
        return corpus.noisy([*records, *corpus.swapped(records, data, 5000, seed + 3)], seed)

    first = written(runs / "starter-mix.jsonl", lambda: mix(1, seed=1))
    mixed = _train("starter-mixed", data, runs, "--from", base, "--train", first)
    second = written(runs / "starter-full-mix.jsonl", lambda: mix(2, seed=5))
    return _train("starter", data, runs, "--from", mixed, "--train", second)
