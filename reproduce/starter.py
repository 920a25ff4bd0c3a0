"""Trains the starter, on open data alone.

It goes on from the encoder of `starter_names`, with a span decoder. Each round of its corpus has the everyday
sentences, filled anew, the public corpora, and a third of the open text. A step whose result is in the runs folder is
skipped.
"""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reproduce import starter_public as public
from reproduce.base import text_sources
from reproduce.base_text import HeldOut, first_characters
from reproduce.everyday.sentences import Everyday, Record, held_out
from reproduce.everyday.word_lists import open_lists
from reproduce.results import written
from reproduce.starter_labelling import (
    NAMES,
    completed,
    scored_spans,
    spacy_spans,
    voted,
    with_places_apart,
    without_addresses,
)
from reproduce.starter_names import GENERAL_TEXT, build_names, build_news, int8_tagger, names_dev, spacy_model, train
from reproduce.starter_variations import in_both_scripts, noisy, spliced, swapped

_OPEN_TEXT = GENERAL_TEXT | {
    "reviews_asap": 100,
    "dialog_crosswoz": 80,
    "gov_laws": 80,
    "science_csl": 30,
    "recipes_howtocook": 20,
    "wiki_cmrc2018": 350,
    "wiki_2019": 250,
}
_LIKE_UNER = ("wiki", "claims")
_WITHOUT_PRODUCTS = ("news_tico19", "gov_laws", "science_csl", "recipes", "press_tw_president")
_SURE = 0.9
_PARTS = 3
_COPIES, _SWAPPED, _SPLICED, _FROM_VOTING_CORPORA = 18, 3000, 6000, 1500


def build_starter(data: Path, runs: Path, base: Path) -> Path:
    names = build_names(data, runs, base)
    news = build_news(data, runs, names)

    def rounds(*seeds: int) -> Iterator[Record]:
        text = _read(written(runs / "starter-open-text.jsonl", lambda: _open_text(data, runs, names, news)))
        corpora = _read(written(runs / "starter-voting-corpora.jsonl", lambda: _voting_corpora(data, names)))
        return (record for seed in seeds for record in _round(data, text, corpora, seed))

    def dev() -> list[Record]:
        return [*(record | {"labelled_types": NAMES} for record in names_dev(data)), *held_out("dev")]

    dev_file = written(runs / "starter-dev.jsonl", dev)
    draft = train("starter-draft", "starter", runs, dev_file, lambda: rounds(0), "--from", news)
    return train("starter", "starter", runs, dev_file, lambda: rounds(1, 2, 3), "--from", draft)


def _round(data: Path, text: Sequence[Record], corpora: Sequence[Record], seed: int) -> Iterator[Record]:
    everyday = Everyday(open_lists(data), seed)
    gold = [*public.uner(data, seed), *public.uner(data, seed + 1), *public.aishell(data, seed)]
    real = [*text[seed % _PARTS :: _PARTS], *map(completed, gold)]
    made = [*everyday.records(_COPIES), *public.crosswoz(data)]
    made += [*swapped(real, everyday, _SWAPPED), *spliced(real, everyday, _SPLICED)]
    real += random.Random(seed).sample(corpora, _FROM_VOTING_CORPORA)
    return noisy([*real, *in_both_scripts(made, seed)], seed)


def _open_text(data: Path, runs: Path, names: Path, news: Path) -> Iterator[Record]:
    """Both models and spaCy vote. The model whose own corpus is more like the text comes first."""
    sources, taggers = text_sources(data, runs), (int8_tagger(names), int8_tagger(news))
    for source, size in _OPEN_TEXT.items():
        texts = list(first_characters(sources[source], 1000 * size))
        like_uner = source.startswith(_LIKE_UNER)
        first, second = (map(scored_spans, own(texts)) for own in (taggers if like_uner else taggers[::-1]))
        opinions = zip(texts, first, second, map(spacy_spans, spacy_model().pipe(texts)), strict=True)
        for record in without_addresses(voted(text, own, others, _SURE) for text, own, *others in opinions):
            named = record if like_uner else with_places_apart(record)
            yield completed(named, has_products=not source.startswith(_WITHOUT_PRODUCTS))


def _voting_corpora(data: Path, names: Path) -> Iterable[Record]:
    """MASSIVE and MultiCoNER, whose labels count as a vote beside the model's."""
    labels = {own["text"]: scored_spans(own["entities"]) for own in (*public.massive(data), *public.multiconer(data))}
    texts = HeldOut(data).without(labels)
    found = zip(texts, map(scored_spans, int8_tagger(names)(texts)), strict=True)
    return map(completed, without_addresses(voted(text, own, [labels[text]], _SURE) for text, own in found))


def _read(file: Path) -> list[Record]:
    return list(map(json.loads, file.read_text("utf-8").splitlines()))
