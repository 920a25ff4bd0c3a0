"""The order of the examples, which depends only on the seed and the epoch."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Dataset, Sampler

from hf_lattice.tasks.preprocessors import Example

_STEPS_PER_POOL = 32


class Examples(Dataset[Example]):
    """Index `-1 - i` is example `i` with its two texts swapped."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Example:
        example = self.examples[index if index >= 0 else -1 - index]
        return example if index >= 0 else example._replace(texts=example.texts[::-1])


class EpochSampler(Sampler[int]):
    """`group_by_length` shuffles, sorts each pool by length, and shuffles the steps.

    Args:
        strategy: That, "random" or "sequential".
        step_size: The examples of all processes in one step.
    """

    def __init__(self, examples: Sequence[Example], *, strategy: str, step_size: int, seed: int, swap: bool) -> None:
        self.lengths = np.array([example.tokens for example in examples])
        self.strategy, self.step_size, self.seed, self.swap, self.epoch = strategy, step_size, seed, swap, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.arange(len(self)) if self.strategy == "sequential" else random.permutation(len(self))
        if self.strategy == "group_by_length":
            order, rest = np.split(order, [len(self) - len(self) % self.step_size])
            pools = np.arange(len(order)) // (self.step_size * _STEPS_PER_POOL)
            steps = order[np.lexsort((self.lengths[order], pools))].reshape(-1, self.step_size)
            order = np.concatenate([random.permutation(steps).ravel(), rest])
        return iter(np.where(self.swap & (random.random(len(order)) < 0.5), -1 - order, order).tolist())
