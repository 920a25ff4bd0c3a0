"""Builds the base and the starter, and writes them into the package with their scores. `pages` writes their cards."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_lattice import Tagger
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.export.bundling import bundle
from hf_lattice.runtime.locating import BASE, BUNDLED, STARTER
from hf_lattice.tasks.metrics import score_entities
from reproduce.base import build_base
from reproduce.everyday.sentences import Everyday, Record, held_out
from reproduce.everyday.word_lists import open_lists, written_lists
from reproduce.results import ROOT, write_json
from reproduce.rows import MSRA, UNER, UNER_TRADITIONAL
from reproduce.starter import build_starter
from reproduce.starter_labelling import NAMES


def rebuild(data: Path, runs: Path) -> None:
    runs.mkdir(parents=True, exist_ok=True)
    base = build_base(data, runs)
    starter = build_starter(data, runs, base)
    bundle(base, starter, BUNDLED)
    shutil.copyfile(base / "pretraining.json", BUNDLED / BASE / "pretraining.json")
    metrics = json.loads((starter / "metrics.json").read_bytes())
    write_json(BUNDLED / STARTER / "metrics.json", metrics | {"shipped": scores(data)})
    (ROOT / "hf_lattice/train/rehearsal.txt").write_text(rehearsal_text(data), "utf-8")


def rehearsal_text(data: Path) -> str:
    """The text in which fine-tuning rehearses old types. It has no title of Wikipedia's, which are share-alike."""
    written = written_lists()
    lists = open_lists(data) | {
        "western_names": written["western_given_names"],
        "western_surnames": written["western_given_names"],
        "organisations": written["state_bodies"],
    }
    everyday = Everyday(lists, seed=99)
    lines = [" ".join(record["text"].split()) + "\n" for record in everyday.records(1)]
    everyday.rng.shuffle(lines)
    return "".join(lines)


def scores(data: Path) -> dict[str, Any]:
    """Of the files as they ship, run as `Tagger` runs them. The public corpora have three of the types."""
    files = {
        "uner_dev": UNER.files["dev"],
        "uner": UNER.files["test"],
        "uner_traditional": UNER_TRADITIONAL.files["test"],
        "msra": MSRA.files["test"],
        "msra_joined": str(MSRA.other_test),
    }

    def score(records: Sequence[Record], tagger: Tagger) -> dict[str, Any]:
        return score_entities(records, tagger([record["text"] for record in records]))

    names, everything = Tagger(BUNDLED / STARTER, labels=NAMES), Tagger(BUNDLED / STARTER)
    public = {name: score(read_corpus(data / file).records, names) for name, file in files.items()}
    return public | {f"everyday_{split}": score(held_out(split), everything) for split in ("dev", "test")}
