"""The stages of training: a sentence vector, the same question or not, and the matching layers."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from hf_lattice import from_base
from reproduce.matcher.examples import Examples
from reproduce.matcher.fitting import Student, contrastive_loss, distillation_loss
from reproduce.matcher.texts import teacher_vectors

_SIZE = 192
_READINGS = {"还": "huan", "调": "tiao", "长": "chang", "率": "lv"}  # As in the words that people mistype.


def sounds(vocab: dict[str, int]) -> list[int]:
    """For each token, the first with the same pinyin, or 0. Tones, and the g of -eng and -ing, do not count."""
    from pypinyin import lazy_pinyin

    firsts: dict[str, int] = {}
    table = [0] * len(vocab)
    for token, index in sorted(vocab.items(), key=lambda item: item[1]):
        if len(token) == 1 and (syllables := lazy_pinyin(token, errors="ignore")):
            syllable = _READINGS.get(token, syllables[0])
            table[index] = firsts.setdefault(syllable.replace("eng", "en").replace("ing", "in"), index)
    return table


def new_student() -> Student:
    dropouts = dict.fromkeys(("dropout", "encoder_dropout", "word_dropout"), 0.0)
    tokens = len(from_base("match")[1])
    student = Student(
        *from_base("match", hidden_size=96, sentence_size=_SIZE, num_sounds=tokens, use_cls=False, **dropouts)
    )
    student.model.get_buffer("sound_overlap.sounds")[:] = torch.tensor(sounds(student.tokenizer.get_vocab()))
    return student


def targets(texts: Sequence[str], basis_texts: Sequence[str], runs: Path) -> torch.Tensor:
    """The teacher's vectors on the principal axes of `basis_texts`, centred and of unit length."""
    sample = teacher_vectors(basis_texts, runs)
    mean = sample.mean(0)
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -_SIZE:]
    axes *= np.sign(axes.sum(0))
    reduced = (teacher_vectors(texts, runs) - mean) @ axes.astype(np.float32)
    return torch.nn.functional.normalize(torch.from_numpy(reduced), dim=1)


def distil(student: Student, texts: Sequence[str], wanted: torch.Tensor, epochs: int) -> None:
    rng, batches = random.Random(0), []
    for _ in range(epochs):
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]) + rng.random())
        epoch = [order[start : start + 128] for start in range(0, len(order) - 127, 128)]
        batches += rng.sample(epoch, len(epoch))

    def loss() -> torch.Tensor:
        batch = batches.pop()
        return distillation_loss(student.embed([texts[at] for at in batch]), wanted[batch])

    student.fit(loss, len(batches), 3e-3, 3e-3)


class Retention:
    """The distillation loss on a draw of texts, which keeps the later stages from forgetting."""

    def __init__(self, student: Student, texts: Sequence[str], wanted: torch.Tensor) -> None:
        self.student, self.texts, self.wanted, self.rng = student, texts, wanted, random.Random(0)
        self.order = sorted(range(len(texts)), key=lambda at: len(texts[at]))

    def __call__(self, count: int) -> torch.Tensor:
        start = self.rng.randrange(len(self.order) - 5000)
        batch = self.rng.sample(self.order[start : start + 5000], count)
        return distillation_loss(self.student.embed([self.texts[at] for at in batch]), self.wanted[batch])


def vector_loss(student: Student, examples: Examples, retention: Retention, groups: int, keep: float) -> torch.Tensor:
    texts, classes = examples.group_classes(groups)
    loss = contrastive_loss(student.embed(texts, 72), classes, every=True) + keep * retention(3 * groups)
    if examples.rng.random() < 0.25:
        texts, classes = examples.intent_classes(2 * groups)
        loss = loss + 0.5 * contrastive_loss(student.embed(texts, 72), classes, every=False)
    return loss


def sibling_loss(student: Student, examples: Examples, count: int) -> torch.Tensor:
    """Intents teach that the city or the room is a detail. This keeps such texts far enough apart not to match."""
    vectors = student.embed([text for _ in range(count) for text in examples.siblings()])
    return ((vectors[::2] * vectors[1::2]).sum(1) - 0.75).relu().mean()


def pair_loss(student: Student, examples: Examples, count: int, *, lenient: bool) -> torch.Tensor:
    """The matching layers learn without the cosine, which has seen these groups and would be trusted too far."""
    pairs = [examples.pair(lenient=lenient) for _ in range(count)]
    labels = torch.tensor([label for *_, label in pairs])
    return torch.nn.functional.binary_cross_entropy_with_logits(student.logits(pairs), labels)
