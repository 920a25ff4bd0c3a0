"""Trains starter-matcher and writes it into the package, with its scores. A finished stage is not run again."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch

from hf_lattice.export.bundling import bundle_matcher
from hf_lattice.io.output import atomic_folder
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import BUNDLED, CONFIG_FILE, STARTER_MATCHER
from reproduce.matcher import stages
from reproduce.matcher.calibration import calibrate, thresholds
from reproduce.matcher.examples import Examples
from reproduce.matcher.fitting import Student
from reproduce.matcher.groups import chatter, read_groups, texts_of
from reproduce.matcher.scores import scores
from reproduce.matcher.texts import Benchmarks, frequent_words, open_texts, teacher_vectors
from reproduce.results import write_json


def _stage(start: Path | None, folder: Path, train: Callable[[Student], None]) -> Path:
    if not (folder / CONFIG_FILE).exists():
        torch.manual_seed(0)
        student = stages.new_student() if start is None else Student(*load_checkpoint(start))  # type: ignore[arg-type]
        train(student)
        with atomic_folder(folder, last=CONFIG_FILE) as staging:
            student.model.save_pretrained(staging)
            student.tokenizer.save_pretrained(staging)
    return folder


def train_matcher(data: Path, runs: Path) -> Path:
    @cache
    def inputs() -> tuple[Benchmarks, list[str]]:
        kept_out = [*texts_of(read_groups("dev") | read_groups("test")), *chatter("dev"), *chatter("test")]
        benchmarks = Benchmarks(data, kept_out)
        return benchmarks, open_texts(data, benchmarks)

    def distil(student: Student) -> None:
        texts = [*inputs()[1], *frequent_words()]
        stages.distil(student, texts, stages.targets(texts, inputs()[1], runs), epochs=4)

    def teach(student: Student) -> tuple[Examples, stages.Retention]:
        vocab, (benchmarks, own) = student.tokenizer.get_vocab(), inputs()
        sounds = stages.sounds(vocab)
        sound_of = {token: sounds[index] for token, index in vocab.items()}
        examples = Examples(data, benchmarks, own, lambda texts: teacher_vectors(texts, runs), sound_of)
        texts = [*own, *frequent_words()[:20_000], *(group.question for _, group in examples.groups)]
        student.model.config.encoder_dropout = 0.1
        return examples, stages.Retention(student, texts, stages.targets(texts, own, runs))

    def contrast(student: Student) -> None:
        examples, retention = teach(student)
        student.fit(lambda: stages.vector_loss(student, examples, retention, groups=24, keep=3), 700, 2e-3, 2e-3)

    def match(student: Student, *, lenient: bool = False) -> None:
        examples, retention = teach(student)
        if lenient:
            examples.rng.seed(1)

        def loss() -> torch.Tensor:
            pairs = stages.pair_loss(student, examples, 64, lenient=lenient)
            if lenient:
                pairs = pairs + 2 * stages.sibling_loss(student, examples, 16)
            return 2 * pairs + 0.6 * stages.vector_loss(student, examples, retention, 12, keep=6 if lenient else 2.5)

        student.fit(loss, *((700, 1.5e-3, 8e-4) if lenient else (3000, 3e-3, 1.5e-3)))

    def soften(student: Student) -> None:
        match(student, lenient=True)

    folder = None
    for stage in (distil, contrast, match, soften, calibrate):
        folder = _stage(folder, runs / f"matcher-{stage.__name__}", stage)
    return runs / "matcher-calibrate"


def rebuild(data: Path, runs: Path) -> None:
    shipped = BUNDLED / STARTER_MATCHER
    bundle_matcher(train_matcher(data, runs), BUNDLED)
    write_json(shipped / CONFIG_FILE, json.loads((shipped / CONFIG_FILE).read_bytes()) | thresholds(shipped))
    write_json(shipped / "metrics.json", {"dev": scores(shipped, data, "dev"), "test": scores(shipped, data, "test")})
