"""A Trainer epoch on Weibo at batch 10, beside a bare padded BiLSTM's forward and backward on the same batches."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from benchmarks.harness import chunks, clock, make_parser, parse, race, weibo
from hf_lattice.lexicon.building import build_lexicon, load_lexicon
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.recipe import Recipe, default_recipe, read_recipe
from hf_lattice.train.setup import new_model
from hf_lattice.train.trainer import LatticeTrainer
from reproduce.rows import recipe_argument

BATCH = 10


class Stopwatch(TrainerCallback):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        self.start = clock()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        self.seconds.append(clock() - self.start)


def timed_epochs(trainer: LatticeTrainer) -> list[float]:
    """From each epoch's start to its end: encoding the batches, forward, backward, clipping and the optimiser."""
    trainer.add_callback(watch := Stopwatch())
    trainer.train()
    trainer.remove_callback(watch)
    return watch.seconds


def last_epoch(trainer: LatticeTrainer) -> float:
    return timed_epochs(trainer)[-1]


def bare_trainer(
    recipe: Recipe, lexicon: Lexicon, records: list[Any], batch: int, device: str, folder: str
) -> LatticeTrainer:
    """It neither evaluates nor saves. On a GPU it runs three epochs, since the first ones record their steps."""
    settings = {
        "num_train_epochs": 1 if device == "cpu" else 3,
        "per_device_train_batch_size": batch,
        "use_cpu": device == "cpu",
        "cuda_graphs": device != "cpu",
        "adversarial": 0,  # That would make each step two.
        **dict.fromkeys(("min_auto_steps", "max_auto_steps", "min_epoch_steps", "max_epoch_steps")),
        "eval_strategy": "no",
        "save_strategy": "no",
    }
    args = training_arguments({**recipe.training, **settings}, folder)
    model, tokenizer = new_model(str(recipe.task), recipe, lexicon, records)
    return LatticeTrainer(model, tokenizer, args, records, [], OutputFolder(Path(folder), True))


def epoch_trainer(name: str, lexicon: str | None, records: list[Any], device: str, folder: str) -> LatticeTrainer:
    recipe = read_recipe(recipe_argument(name)).over(default_recipe("ner", "small"))
    words = load_lexicon(lexicon) if lexicon else build_lexicon(**recipe.lexicon)
    return bare_trainer(recipe, words, records, BATCH, device, folder)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--lexicon", help="a built lexicon, in place of the recipes' own")
    args = parse(parser)
    records = weibo(args.data, "train")
    with tempfile.TemporaryDirectory() as folder:
        names = ("weibo-paper", "weibo-scratch")
        trainers = [epoch_trainer(name, args.lexicon, records, args.device, folder) for name in names]
        examples = trainers[0].train_dataset.examples
        lengths = [len(examples[index].texts[0]) for index in trainers[0]._get_train_sampler()]
        lstm = torch.nn.LSTM(256, 150, bidirectional=True).to(args.device)
        batches = [torch.randn(max(own), len(own), 256, device=args.device) for own in chunks(lengths, BATCH)]

        def floor() -> None:
            for batch in batches:
                lstm(batch.detach().requires_grad_())[0].sum().backward()

        theirs, *ours = race(args.rounds, floor, *(partial(last_epoch, trainer) for trainer in trainers))
    print(f"  bare BiLSTM: {theirs:.2f} s, {sum(lengths) / theirs:,.0f} characters/s")
    for name, seconds in zip(names, ours, strict=True):
        print(f"  {name}: {seconds:.2f} s, {sum(lengths) / seconds:,.0f} characters/s, {seconds / theirs:.2f} times")


if __name__ == "__main__":
    main()
