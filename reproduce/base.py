"""Pretrains the base. Each step leaves its result in the runs folder, and is skipped if that is there."""

import json
from pathlib import Path

from reproduce.base_lexicon import TEACHER_LAYERS, base_lexicon
from reproduce.base_text import base_text, pieces_by_source
from reproduce.results import hf_lattice

_SETTINGS = ("--teacher-layers", *map(str, TEACHER_LAYERS), "--epochs", "2")  # What two hours of one core allow.


def text_sources(data: Path, runs: Path) -> dict[str, list[str]]:
    if not (file := runs / "text-sources.json").exists():
        file.write_text(json.dumps(pieces_by_source(data), ensure_ascii=False), "utf-8")
    return json.loads(file.read_bytes())


def lexicon_file(data: Path, runs: Path) -> Path:
    if not (file := runs / "base.lexicon").exists():
        base_lexicon(data).save(file)
    return file


def build_base(data: Path, runs: Path) -> Path:
    if not (text := runs / "base.txt").exists():
        text.write_text("".join(f"{piece}\n" for piece in base_text(text_sources(data, runs))), "utf-8")
    if not (runs / "base" / "config.json").exists():
        inputs = ("--text", text, "--format", "lines", "--lexicon", lexicon_file(data, runs))
        hf_lattice("pretrain", *inputs, *_SETTINGS, "--cache", runs / "targets", "--output", runs / "base")
    return runs / "base"
