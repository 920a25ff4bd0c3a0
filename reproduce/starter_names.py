"""The starter's first stage: models of people, organisations and places, which label its open text.

CGN on BERT learns from UNER and the everyday sentences, and labels two draws of open text. `starter-names` learns from
the first draw and then from both, each time mixed with the teacher's own corpus: a finish on that alone lowered dev F1.
`starter-news` goes on from it, with mainland news. A step is skipped if its result is in the runs folder.
"""

import json
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus
from reproduce.base import lexicon_file, text_sources
from reproduce.base_lexicon import TEACHER
from reproduce.base_text import first_characters
from reproduce.everyday.sentences import Everyday, Record, held_out
from reproduce.everyday.word_lists import open_lists
from reproduce.results import hf_lattice, written
from reproduce.rows import UNER, recipe_argument
from reproduce.starter_labelling import NAMES, names_alone, scored_spans, spacy_spans, voted
from reproduce.starter_public import aishell, uner
from reproduce.starter_variations import noisy, swapped

_TEACHER_LAYERS = 8  # The top four would cost half as much again.
_TEXTS_IN_A_PART = 2000
_SURE, _DOUBTFUL = 0.8, 0.95
# Thousands of characters. News and chat count for more than their share, since UNER is all Wikipedia.
GENERAL_TEXT = {
    "news_flores": 50,
    "news_ntrex": 90,
    "news_ntrex.hant": 90,
    "news_tico19": 100,
    "dialog_kdconv": 200,
    "dialog_crosswoz": 60,
    "query_massive": 30,
    "sentences_tatoeba.mixed": 50,
    "chat_moztw.hant": 40,
    "claims_cfever.hant": 70,
    "gov_laws": 60,
    "press_tainan": 200,
    "press_tw_president": 350,
    "press_tw_president.hant": 50,
    "wiki_2019": 150,
    "wiki_cmrc2018": 250,
    "wiki_commonvoice": 150,
    "wiki_drcd.hant": 50,
}
_RICH_IN_NAMES = {
    "wiki_2019": 400,
    "wiki_cmrc2018": 600,
    "wiki_commonvoice": 200,
    "wiki_drcd.hant": 200,
    "claims_cfever.hant": 100,
}
_DRAWS = (GENERAL_TEXT, _RICH_IN_NAMES)


def train(
    name: str, recipe: str, runs: Path, dev: Path, records: Callable[[], Iterable[Record]], *flags: str | Path
) -> Path:
    if not (runs / name / "config.json").exists():
        flags += ("--train", written(runs / f"{name}-train.jsonl", records), "--dev", dev, "--output", runs / name)
        hf_lattice("train", "ner", "--recipe", recipe_argument(recipe), "--seed", "1", *flags)
    return runs / name


def int8_tagger(model: Path) -> Tagger:
    if not (export := model.with_name(f"{model.name}-int8")).exists():
        hf_lattice("export", "--model", model, "--output", export, "--int8")
    return Tagger(export)


@cache
def spacy_model() -> Any:
    import spacy

    return spacy.load("zh_core_web_md", enable=["ner"])


def names_dev(data: Path) -> list[Record]:
    return [*map(dict, read_corpus(data / UNER.files["dev"]).records), *aishell(data, 0, dev=True)]


def build_names(data: Path, runs: Path, base: Path) -> Path:
    def mix(draws: int, seed: int) -> Iterable[Record]:
        records = [record for draw in range(draws) for record in _teacher_labelled(data, runs, draw)]
        records += [*_gold(data, 4, seed + 1), *_gold(data, 4, seed + 2)]
        return noisy([*records, *_swapped(records, data, 5000, seed + 3)], seed)

    if (runs / "starter-names" / "config.json").exists():
        return runs / "starter-names"
    mixed = train("starter-mixed", "starter-mixed", runs, _dev(data, runs), lambda: mix(1, seed=1), "--from", base)
    return train("starter-names", "starter-names", runs, _dev(data, runs), lambda: mix(2, seed=5), "--from", mixed)


def build_news(data: Path, runs: Path, names: Path) -> Path:
    def records() -> Iterable[Record]:
        return noisy([record for seed in (0, 1) for record in (*aishell(data, seed), *_gold(data, 1, seed))], seed=0)

    return train("starter-news", "starter-names", runs, _dev(data, runs), records, "--from", names)


def _dev(data: Path, runs: Path) -> Path:
    return written(runs / "starter-names-dev.jsonl", lambda: map(names_alone, [*names_dev(data), *held_out("dev")]))


def _gold(data: Path, copies: int, seed: int) -> list[Record]:
    return [*uner(data, seed), *map(names_alone, Everyday(open_lists(data), seed).records(copies))]


def _swapped(records: Sequence[Record], data: Path, count: int, seed: int) -> Iterator[Record]:
    return map(names_alone, swapped(records, Everyday(open_lists(data), seed), count))


@cache
def _teacher(data: Path, runs: Path) -> Tagger:
    def records() -> Iterable[Record]:
        own = _gold(data, copies=1, seed=0)
        return noisy([*own, *_swapped(own, data, 300, seed=1)], seed=0)

    encoder = runs / f"bert-base-chinese-{_TEACHER_LAYERS}-layers"
    if not (encoder / "config.json").exists():
        from transformers import AutoModel, AutoTokenizer

        AutoTokenizer.from_pretrained(TEACHER).save_pretrained(encoder)
        AutoModel.from_pretrained(TEACHER, num_hidden_layers=_TEACHER_LAYERS).save_pretrained(encoder)
    flags = ("--encoder", encoder, "--lexicon", lexicon_file(data, runs))
    return int8_tagger(train("starter-teacher", "starter-teacher", runs, _dev(data, runs), records, *flags))


def _teacher_labelled(data: Path, runs: Path, draw: int) -> list[Record]:
    """Processes that run this at once share the work."""

    def part(start: int, timeout: float) -> Path:
        file = runs / f"teacher-labelled-{draw}" / f"{start}.jsonl"
        with FileLock(file.with_suffix(".lock"), timeout):
            return written(file, lambda: _label(texts[start : start + _TEXTS_IN_A_PART], _teacher(data, runs)))

    texts = _unlabelled(text_sources(data, runs), draw)
    starts = range(0, len(texts), _TEXTS_IN_A_PART)
    for start in starts:
        with suppress(Timeout):
            part(start, 0)
    return [json.loads(line) for start in starts for line in part(start, -1).read_text("utf-8").splitlines()]


def _label(texts: Sequence[str], teacher: Tagger) -> Iterator[Record]:
    """spaCy has a vote on each text that leaves the teacher in doubt."""
    for text, found in zip(texts, map(scored_spans, teacher(texts)), strict=True):
        theirs = spacy_spans(spacy_model()(text)) if min(found.values(), default=1) < _DOUBTFUL else []
        yield voted(text, found, [[span for span in theirs if span[2] in NAMES]], _SURE)


def _unlabelled(sources: Mapping[str, list[str]], draw: int) -> list[str]:
    """That draw's texts, which no earlier draw has."""
    texts: list[str] = []
    for name, size in _DRAWS[draw].items():
        taken = 0
        for earlier in _DRAWS[:draw]:
            taken += len(list(first_characters(sources[name][taken:], 1000 * earlier.get(name, 0))))
        texts += first_characters(sources[name][taken:], 1000 * size)
    random.Random(0).shuffle(texts)
    return texts
