"""The losses of the stages, and the loop that they share."""

import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from hf_lattice.models.modeling_gmn import GMNModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer

_SCALE = 20.0
Pair = tuple[str, str, float]


class Student:
    def __init__(self, model: GMNModel, tokenizer: LatticeTokenizer) -> None:
        self.model, self.tokenizer = model, tokenizer

    def _fields(self, rows: Sequence[Sequence[str]]) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(field) for name, field in self.tokenizer.encode_rows(rows).items()}

    def embed(self, texts: Sequence[str], batch_size: int = 128) -> torch.Tensor:
        """Texts of like length run together."""
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = np.array_split(order, -(-len(texts) // batch_size))
        vectors = [self.model.embed(**self._fields([[texts[at]] for at in batch])) for batch in batches]
        return torch.cat(vectors)[order.argsort()]

    def logits(self, pairs: Sequence[Pair], batch_size: int = 32) -> torch.Tensor:
        order = np.argsort([len(a) + len(b) for a, b, _ in pairs], kind="stable")
        rows = [sorted(pair[:2], key=lambda text: (len(text), text)) for pair in pairs]
        batches = np.array_split(order, -(-len(pairs) // batch_size))
        logits = [self.model(**self._fields([rows[at] for at in batch])).logits[:, 1] for batch in batches]
        return torch.cat(logits)[order.argsort()]

    def fit(self, loss: Callable[[], torch.Tensor], steps: int, rate: float, encoder_rate: float) -> None:
        """`loss` draws a batch. The rate falls linearly, after a warm-up. The cosine's weight is fitted afterwards."""
        model, in_encoder = self.model, ("embeddings", "encoder", "words", "compose", "word_input", "sentence_pooling")
        groups: dict[float, list[torch.Tensor]] = {}
        for name, weight in model.named_parameters():
            if not name.startswith(("cosine_score", "conflict_score")):
                groups.setdefault(encoder_rate if name.split(".")[0] in in_encoder else rate, []).append(weight)
        optimizer = torch.optim.AdamW([{"params": own, "lr": lr} for lr, own in groups.items()], fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min(20 * (at + 1), steps - at) / steps)
        model.train()
        started, total = time.process_time(), 0.0
        for step in range(1, steps + 1):
            value = loss()
            value.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimizer.step()
            schedule.step()
            model.zero_grad()
            total += value.item()
            if step % 200 == 0:
                print(
                    f"step {step} of {steps}: loss {total / 200:.4f}, {time.process_time() - started:.0f} s", flush=True
                )
                total = 0.0
        model.eval()


def distillation_loss(vectors: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """One minus the cosine, and the divergence of each text's similarities to the others in its batch."""
    itself = torch.eye(len(vectors), dtype=torch.bool)
    own, wanted = ((_SCALE * part @ part.T).masked_fill(itself, -100).log_softmax(1) for part in (vectors, targets))
    divergence = functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
    return 1 - (vectors * targets).sum(1).mean() + 0.2 * divergence


def contrastive_loss(vectors: torch.Tensor, classes: Sequence[int], *, every: bool) -> torch.Tensor:
    """Each text is to be nearer to `every` text of its class, or else to some, than to those of other classes."""
    labels, itself = torch.tensor(classes), torch.eye(len(vectors), dtype=torch.bool)
    same, scores = labels[:, None] == labels, _SCALE * vectors @ vectors.T
    others, positives = scores.masked_fill(same, -100).logsumexp(1, keepdim=True), same & ~itself
    if every:
        return functional.softplus(others - scores)[positives].mean()
    return functional.softplus(others[:, 0] - scores.masked_fill(~positives, -100).logsumexp(1))[
        positives.any(1)
    ].mean()
