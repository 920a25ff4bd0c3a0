"""The small encoder under a linear head, fitted to the teacher's targets by mean squared error."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hf_lattice.models.modeling_cgn import CGNModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.train.pretraining.noise import add_noise
from hf_lattice.train.pretraining.shards import read_shard

Batch = dict[str, torch.Tensor]


class Student(nn.Module):
    """The head has a free vector for each character, so that the encoder is spent on context and not on copying."""

    def __init__(self, model: CGNModel, tokenizer: LatticeTokenizer, target_size: int) -> None:
        super().__init__()
        config = model.config
        self.model, self.tokenizer = model, tokenizer
        self.head = nn.Linear(config.hidden_size + len(config.graphs) * config.gat_output_size, target_size)
        self.free = nn.Embedding.from_pretrained(torch.zeros(config.vocab_size, target_size), freeze=False)

    def forward(self, batch: Batch) -> torch.Tensor:
        """The loss, as a share of the targets' variance."""
        states, ids, targets = self._scored(batch)
        return functional.mse_loss(self.head(states).float() + self.free(ids), targets)

    @torch.no_grad()
    def fit_head(self, batches: Sequence[Batch]) -> None:
        """Ridge regression, so that a new head's errors do not wash out what a trained encoder knows."""
        states, ids, targets = map(torch.cat, zip(*map(self._scored, batches), strict=True))
        counts = torch.bincount(ids, minlength=len(self.free.weight))[:, None] + 1

        def by_character(values: torch.Tensor) -> torch.Tensor:
            return values.new_zeros(len(counts), values.shape[1]).index_add_(0, ids, values) / counts

        inputs = states - by_character(states)[ids]
        weight = torch.linalg.solve(inputs.T @ inputs + torch.eye(inputs.shape[1]).to(inputs), inputs.T @ targets)
        self.head.weight.copy_(weight.T)
        self.head.bias.copy_((targets - states @ weight).mean(0))
        self.free.weight.copy_(by_character(targets - self.head(states)))

    def _scored(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """States, token ids and targets of the characters that have a target."""
        inputs = {name: value for name, value in batch.items() if name not in ("targets", "positions")}
        states = self.model.node_states(**inputs).flatten(0, 1).index_select(0, batch["positions"])
        return states, batch["input_ids"].flatten()[batch["positions"]], batch["targets"].float()

    def batches(self, shards: Sequence[Path], max_characters: int, rng: random.Random) -> Iterator[tuple[Batch, int]]:
        """Shuffled batches of pieces of like length, with noise, each with its length before the noise."""
        rows = []
        for pieces, values in map(read_shard, shards):
            ends = np.cumsum([len(piece) for piece in pieces])
            for piece, end in zip(pieces, ends, strict=True):
                rows.append((*add_noise(piece, rng), values[end - len(piece) : end]))
        rows.sort(key=lambda row: len(row[0]) + 4 * rng.random())
        groups: list[list[tuple[str, np.ndarray, np.ndarray]]] = []
        size = max_characters
        for row in rows:
            if size + len(row[0]) > max_characters:
                groups.append([])
                size = 0
            groups[-1].append(row)
            size += len(row[0])
        rng.shuffle(groups)
        for group in groups:
            fields = self.tokenizer.encode_rows([[text] for text, _, _ in group])
            fields.pop("forced_tags", None)
            width = fields["input_ids"].shape[1]
            kept = [np.flatnonzero(sources >= 0) for _, sources, _ in group]
            positions = np.concatenate([line * width + 1 + at for line, at in enumerate(kept)])
            targets = np.concatenate(
                [values[sources[at]] for (_, sources, values), at in zip(group, kept, strict=True)]
            )
            covered = targets[:, :4].any(1)
            if covered.any():
                fields |= {"positions": positions[covered], "targets": targets[covered]}
                batch = {name: torch.from_numpy(field).to(self.model.device) for name, field in fields.items()}
                yield batch, sum(len(row[2]) for row in group)
