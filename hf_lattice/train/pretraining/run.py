"""One pretraining run: cache the teacher's targets, fit the student, and save it as a base."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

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
from hf_lattice.train.pretraining.fitting import Pretraining, fit
from hf_lattice.train.pretraining.noise import EMOJI
from hf_lattice.train.pretraining.shards import cache_targets, read_shard, split_text
from hf_lattice.train.pretraining.student import Student
from hf_lattice.train.pretraining.teacher import Teacher
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.setup import ModelAndTokenizer, new_model
from hf_lattice.train.transfer import stored_lexicon, transfer

logger = logging.getLogger(__name__)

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
_RECORDED = ("epochs", "learning_rate", "batch_characters", "bf16", "seed")
_NEW_RATE, _ADAPTING_RATE = 3e-3, 1e-3


def pretrain(job: Pretraining) -> None:
    """The same job resumes a run that was killed."""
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
        model, tokenizer = _student(job, old, lexicon, frequent + EMOJI)
        on_gpu = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        rate = job.learning_rate or (_ADAPTING_RATE if job.start else _NEW_RATE)
        job = replace(job, learning_rate=rate, bf16=job.bf16 and (on_gpu or (device.type == "cpu" and cpu_has_bf16())))
        settings = {name: getattr(job, name) for name in _RECORDED}
        identity = checksum([settings, [path.parts[-2:] for path in shards], job.start, tokenizer.lexicon.fingerprint])
        folder.check(identity)
        folder.begin(identity)
        student = Student(model, tokenizer, read_shard(shards[0])[1].shape[1]).to(device)
        losses = fit(student, shards, counts.total(), job, folder.stage("student") / "state.pt")
        report = {
            "name": public_name(job.output),
            "start": public_name(job.start),
            "license": license_of(job.start and locate(job.start)),
            "teacher": public_name(job.teacher),
            "layers": layers,
            "characters": counts.total(),
            "losses": losses,
            "settings": settings,
        }
        texts = {"README.md": render_base_card(report), "pretraining.json": json.dumps(report, indent=2) + "\n"}
        folder.finish(model.cpu(), tokenizer, texts)
    logger.info("Saved to %s. Train from it with `hf-lattice train ner --from %s`", job.output, job.output)


def _targets(job: Pretraining, device: torch.device, pieces: Iterator[str]) -> tuple[list[Path], tuple[int, int]]:
    cache = outside(job.cache or cache_folder() / "targets", job.output, job.start)
    logger.info("The teacher's output is cached in %s, at up to 0.5 GB for a million characters", cache)
    teacher = Teacher(job.teacher, device, job.teacher_layers)
    with tqdm(desc="Teacher", unit="char", unit_scale=True) as progress:
        return cache_targets(teacher, pieces, cache, progress.update), teacher.layers


def _student(job: Pretraining, old: ModelAndTokenizer | None, lexicon: Lexicon | None, text: str) -> ModelAndTokenizer:
    settings = _DROPOUT | {"pretraining_only": True}
    if old and job.start:
        return transfer("ner", old, Recipe(model=settings), lexicon, [_LABEL], [text], as_base=True)
    lexicon = stored_lexicon(old[0], old[1].lexicon) if old else lexicon
    assert lexicon is not None
    record = {"text": text, "entities": [{"start": 0, "end": 1, "label": _LABEL}]}
    return new_model("ner", Recipe(model=_SIZES | settings), lexicon, [record])
