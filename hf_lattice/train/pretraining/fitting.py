"""The student's training loop. It holds a few shards in memory at a time, and saves its state after each few."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from tqdm import tqdm

from hf_lattice.io.output import atomic_path
from hf_lattice.train.pretraining.student import Student

logger = logging.getLogger(__name__)

_SHARDS_AT_ONCE = 4
_WARMUP = 0.02
_EMBEDDING_RATE = 3.0  # A row of a table gets a gradient far less often than a layer does.


@dataclass(frozen=True)
class Pretraining:
    """What `hf-lattice pretrain` takes; its help describes each field. A rate of 0 stands for the default."""

    texts: Sequence[str]
    output: Path
    teacher: str = "google-bert/bert-base-chinese"
    teacher_layers: Sequence[int] | None = None
    start: str | None = None
    lexicon: Path | None = None
    epochs: int = 3
    learning_rate: float = 0.0
    batch_characters: int = 2048
    bf16: bool = True
    seed: int = 0
    device: str | None = None
    cache: Path | None = None
    format: str | None = None
    encoding: str | None = None
    overwrite: bool = False


def fit(student: Student, shards: Sequence[Path], characters: int, job: Pretraining, state_file: Path) -> list[float]:
    """Goes on from `state_file` if it exists, to the very weights of an unbroken run. Returns each epoch's loss."""
    device = student.model.device
    optimizer, total = _optimizer(student), job.epochs * characters
    weights = dict(student.named_parameters())
    done, seen, sums = 0, 0, torch.zeros(job.epochs, 2, device=device)
    if state_file.exists():
        state = torch.load(state_file, map_location=device, weights_only=True)
        student.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        done, seen, sums = state["done"], state["seen"], state["sums"]
        logger.info("Resuming at %.0f%% of the training", 100 * seen / total)
    elif job.start:
        sample = student.batches(shards[:1], job.batch_characters, random.Random(job.seed))
        student.eval().fit_head([batch for batch, _ in sample])
    student.train()
    with tqdm(desc="Student", total=total, initial=seen, unit="char", unit_scale=True, mininterval=2) as progress:
        for index, (epoch, group) in islice(enumerate(_plan(shards, job)), done, None):
            rng = random.Random(f"{job.seed} {index}")
            torch.manual_seed(rng.getrandbits(32))
            for batch, size in student.batches(group, job.batch_characters, rng):
                rate = job.learning_rate * min((seen + size) / total / _WARMUP, 1 - seen / total)
                for parameters in optimizer.param_groups:
                    parameters["lr"] = rate * parameters["scale"]
                with torch.autocast(device.type, torch.bfloat16, enabled=job.bf16):
                    loss = student(batch)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                sums[epoch, 0] += loss.detach() * size
                sums[epoch, 1] += size
                seen += size
                progress.update(size)
            progress.set_postfix(epoch=epoch + 1, loss=f"{sums[epoch, 0] / sums[epoch, 1]:.4f}")
            state = {"weights": weights, "optimizer": optimizer.state_dict(), "sums": sums}
            with atomic_path(state_file) as partial:
                torch.save(state | {"done": index + 1, "seen": seen}, partial)
    return (sums[:, 0] / sums[:, 1]).tolist()


def _plan(shards: Sequence[Path], job: Pretraining) -> list[tuple[int, list[Path]]]:
    rng, plan = random.Random(job.seed), []
    for epoch in range(job.epochs):
        order = rng.sample(shards, len(shards))
        plan += [(epoch, order[start : start + _SHARDS_AT_ONCE]) for start in range(0, len(order), _SHARDS_AT_ONCE)]
    return plan


def _optimizer(student: Student) -> torch.optim.Optimizer:
    tables = {id(student.free.weight), id(student.model.get_input_embeddings().weight)}
    groups = [
        {"params": [weight for weight in student.parameters() if (id(weight) in tables) == is_table], "scale": scale}
        for is_table, scale in ((False, 1.0), (True, _EMBEDDING_RATE))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
