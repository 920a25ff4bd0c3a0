"""One pretraining run: cache the teacher's targets, fit the student, and save it as a base."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from hf_lattice.hub.card import license_of, render_base_card
from hf_lattice.hub.privacy import public_name
from hf_lattice.io.errors import InputError
from hf_lattice.io.texts import iter_texts
from hf_lattice.lexicon.encoder_vectors import cache_folder, cpu_has_bf16
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.devices import choose_device
from hf_lattice.runtime.locating import BASE, locate
from hf_lattice.train.checkpointing import OutputFolder, checksum, outside
from hf_lattice.train.pretraining.fitting import Settings, fit
from hf_lattice.train.pretraining.noise import EMOJI
from hf_lattice.train.pretraining.shards import cache_targets, read_shard, split_text
from hf_lattice.train.pretraining.student import Student
from hf_lattice.train.pretraining.teacher import Teacher
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.setup import ModelAndTokenizer, new_model
from hf_lattice.train.transfer import stored_lexicon, transfer

logger = logging.getLogger(__name__)

TEACHER = "google-bert/bert-base-chinese"
_SIZES = {"embedding_size": 192, "hidden_size": 256, "gat_heads": 2, "gat_output_size": 64}
_DROPOUT = {
    "character_dropout": 0.04,
    "word_dropout": 0.05,
    "embedding_dropout": 0.0,
    "word_vector_dropout": 0.0,
    "hidden_dropout": 0.0,
}
_LABEL = "ENTITY"  # A base is a CGN, which needs a label, though its head is never trained.
_MIN_COUNT = 3
_NEW_RATE, _ADAPTING_RATE = 3e-3, 1e-3


@dataclass(frozen=True)
class Pretraining:
    """What `hf-lattice pretrain` takes; its help describes each field."""

    texts: Sequence[str]
    output: Path
    teacher: str = TEACHER
    teacher_layers: Sequence[int] | None = None
    start: str | None = None
    lexicon: Path | None = None
    epochs: int = 3
    learning_rate: float | None = None
    batch_characters: int = 2048
    bf16: bool = True
    seed: int = 0
    device: str | None = None
    cache: Path | None = None
    format: str | None = None
    encoding: str | None = None
    overwrite: bool = False


def pretrain(job: Pretraining) -> dict[str, Any]:
    """Returns what the card reports. The same job resumes a run that was killed."""
    device = choose_device(job.device)
    sources = [(path, iter_texts(path, format=job.format, encoding=job.encoding)) for path in job.texts]
    with OutputFolder(job.output, job.overwrite) as folder:
        lexicon = Lexicon.load(job.lexicon) if job.lexicon else None
        old = load_checkpoint(job.start or BASE, "ner") if job.start or lexicon is None else None
        if old and old[0].config.encoder_config is not None:
            raise InputError("has a BERT-like encoder, and only the small one is pretrained here", job.start)
        counts: Counter[str] = Counter()

        def pieces() -> Iterator[str]:
            for path, lines in sources:
                before = counts.total()
                for piece in (piece for _, line in lines for piece in split_text(line)):
                    counts.update(piece)
                    yield piece
                if counts.total() == before:
                    raise InputError("holds no text", path)

        shards, layers = _targets(job, device, pieces())
        torch.manual_seed(job.seed)
        frequent = "".join(character for character, count in counts.items() if count >= _MIN_COUNT)
        model, tokenizer = _student(old, lexicon, frequent + EMOJI, adapting=bool(job.start))
        native = (
            torch.cuda.is_bf16_supported(False) if device.type == "cuda" else device.type == "cpu" and cpu_has_bf16()
        )
        rate = job.learning_rate or (_ADAPTING_RATE if job.start else _NEW_RATE)
        settings = Settings(job.epochs, rate, job.batch_characters, job.bf16 and native, job.seed)
        run = [asdict(settings), [path.parts[-2:] for path in shards], job.start, tokenizer.lexicon.fingerprint]
        folder.check(identity := checksum(run))
        folder.begin(identity)
        student = Student(model, read_shard(shards[0])[1].shape[1]).to(device)
        state_file = folder.stage("student") / "state.pt"
        losses = fit(student, tokenizer, shards, counts.total(), settings, state_file, trained_encoder=bool(job.start))
        report = {
            "name": public_name(job.output),
            "start": public_name(job.start),
            "license": license_of(job.start and locate(job.start)),
            "teacher": public_name(job.teacher),
            "layers": layers,
            "characters": counts.total(),
            "losses": losses,
            "settings": asdict(settings),
        }
        texts = {"README.md": render_base_card(report), "pretraining.json": json.dumps(report, indent=2) + "\n"}
        folder.finish(model.cpu(), tokenizer, texts)
    logger.info("Saved to %s. Train from it with `hf-lattice train ner --from %s`", job.output, job.output)
    return report


def _targets(job: Pretraining, device: torch.device, pieces: Iterator[str]) -> tuple[list[Path], tuple[int, int]]:
    cache = outside(job.cache or cache_folder() / "targets", job.output, job.start)
    logger.info("The teacher's output is cached in %s, at up to 0.5 GB for a million characters", cache)
    teacher = Teacher(job.teacher, device, job.teacher_layers)
    with tqdm(desc="Teacher", unit="char", unit_scale=True) as progress:
        return cache_targets(teacher, pieces, cache, progress.update), teacher.layers


def _student(
    old: ModelAndTokenizer | None, lexicon: Lexicon | None, characters: str, *, adapting: bool
) -> ModelAndTokenizer:
    if old and adapting:
        model, tokenizer = transfer("ner", old, Recipe(model=_DROPOUT), lexicon, [_LABEL], [characters], as_base=True)
    else:
        lexicon = stored_lexicon(old[0], old[1].lexicon) if old else lexicon
        assert lexicon is not None
        record = {"text": characters, "entities": [{"start": 0, "end": 1, "label": _LABEL}]}
        model, tokenizer = new_model("ner", Recipe(model=_SIZES | _DROPOUT), lexicon, [record])
    model.config.pretraining_only = True
    return model, tokenizer
