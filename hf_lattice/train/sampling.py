"""The order of the examples, which depends only on the seed and the epoch."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Dataset

from hf_lattice.tasks.preprocessors import Example
from hf_lattice.train.arguments import LatticeTrainingArguments

_STEPS_PER_POOL = 32


class Examples(Dataset[Example]):
    """A data set that is also its sampler. Index `-1 - i` is example `i` with its two texts swapped."""

    def __init__(self, examples: Sequence[Example], args: LatticeTrainingArguments) -> None:
        self.examples, self.args, self.epoch = examples, args, 0
        self.lengths = np.array([example.tokens for example in examples])

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Example:
        example = self.examples[index if index >= 0 else -1 - index]
        return example if index >= 0 else example._replace(texts=example.texts[::-1])

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        """`group_by_length` shuffles, sorts each pool by length, and shuffles the steps."""
        args, strategy = self.args, self.args.train_sampling_strategy
        random = np.random.default_rng([args.seed if args.data_seed is None else args.data_seed, self.epoch])
        order = np.arange(len(self)) if strategy == "sequential" else random.permutation(len(self))
        if strategy == "group_by_length":
            order, rest = np.split(order, [len(self) - len(self) % args.step_size])
            pools = np.arange(len(order)) // (args.step_size * _STEPS_PER_POOL)
            steps = order[np.lexsort((self.lengths[order], pools))].reshape(-1, args.step_size)
            order = np.concatenate([random.permutation(steps).ravel(), rest])
        return iter(np.where(args.swap_pairs & (random.random(len(order)) < 0.5), -1 - order, order).tolist())
