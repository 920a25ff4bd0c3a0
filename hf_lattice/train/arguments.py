"""Trainer's arguments with this package's, and the defaults that follow from the device and the data."""

import argparse
import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool
from transformers.trainer_utils import IntervalStrategy, SaveStrategy

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.encoder_vectors import cpu_has_bf16
from hf_lattice.runtime.devices import default_accelerator
from hf_lattice.tasks.task import Settings
from hf_lattice.train.flags import Options, checked_settings

logger = logging.getLogger(__name__)

_MIN_BATCH_SIZE = 4
_MIN_EVALUATIONS = 5
_LOWER_IS_BETTER = ("loss", "mse")
_ADAPTIVE_SCHEDULERS = ("reduce_lr_on_plateau", "greedy")


@dataclass
class LatticeTrainingArguments(Options, TrainingArguments):
    """Each stage of a run has a copy, which the `resolve_*` methods fit to its data."""

    named: frozenset[str] = field(default=frozenset(), init=False)
    """The fields that the plan sets."""
    keep_best: bool = field(default=True, init=False)
    """Stands for `load_best_model_at_end`, since Trainer's own loading knows nothing of averaged weights."""

    @property
    def n_gpu(self) -> int:
        """At most one for each process, which keeps Trainer from using `DataParallel`."""
        return min(1, int(super().n_gpu))

    @property
    def step_size(self) -> int:
        """The examples of all processes in one step."""
        return int(self.train_batch_size * self.gradient_accumulation_steps * self.world_size)

    def steps_per_epoch(self, examples: int) -> int:
        batches = examples / (self.train_batch_size * self.world_size)
        whole = math.floor(batches) if self.dataloader_drop_last else math.ceil(batches)
        return math.ceil(whole / self.gradient_accumulation_steps)

    def resolve_steps(self, examples: int) -> None:
        """Fits the batch size, the epochs and the evaluations to the corpus.

        Warm-up and weight averaging are shares of the run, so they follow by themselves.
        """
        self._resolve_batch_size(examples)
        epoch = self.steps_per_epoch(examples)
        if not epoch:
            raise InputError(f"dataloader_drop_last would drop all {examples} examples, which do not fill one batch")
        if self.max_steps > 0 or not (self.min_auto_steps or self.max_auto_steps):
            return
        planned = self.num_train_epochs
        epochs = max(planned, math.ceil((self.min_auto_steps or 0) / epoch))
        if self.max_auto_steps:
            epochs = min(epochs, max(1, self.max_auto_steps // epoch))
        self.num_train_epochs: float = epochs
        logger.info("Training for up to %g epochs of %d steps, in batches of %d", epochs, epoch, self.step_size)
        if epochs > planned:  # More epochs bring no more evaluations, which would also use up the patience sooner.
            self._set_interval(epoch * round(epochs / planned))
        elif epochs < min(planned, _MIN_EVALUATIONS):
            self._set_interval(math.ceil(epochs * epoch / _MIN_EVALUATIONS))

    def _resolve_batch_size(self, examples: int) -> None:
        if self.max_epoch_steps and self.steps_per_epoch(examples) > self.max_epoch_steps:
            self.per_device_train_batch_size *= 2
            return
        while self.steps_per_epoch(examples) < (self.min_epoch_steps or 0):
            if self.per_device_train_batch_size < 2 * _MIN_BATCH_SIZE:
                return
            self.per_device_train_batch_size //= 2

    def _set_interval(self, steps: int) -> None:
        """Of evaluations, checkpoints and log lines, where no setting names one."""
        for kind, strategy in (("eval", IntervalStrategy), ("save", SaveStrategy), ("logging", IntervalStrategy)):
            if getattr(self, f"{kind}_strategy") == "epoch" and not {f"{kind}_strategy", "eval_delay"} & self.named:
                setattr(self, f"{kind}_strategy", strategy.STEPS)
                setattr(self, f"{kind}_steps", steps)

    def resolve_metric(self, metrics: Sequence[str]) -> None:
        """Names the score to follow, the loss or one of `metrics`, by default the first, and its direction."""
        metric: str = (self.metric_for_best_model or metrics[0]).removeprefix("eval_")
        self.metric_for_best_model: str | None = metric
        if metric not in (*metrics, "loss"):
            raise InputError(f"metric_for_best_model must be one of {', '.join(metrics)}, loss; not {metric!r}")
        if self.greater_is_better is None:
            self.greater_is_better: bool | None = metric not in _LOWER_IS_BETTER
        if self.lr_scheduler_type in _ADAPTIVE_SCHEDULERS:
            mode = "max" if self.greater_is_better else "min"
            self.lr_scheduler_kwargs: Settings = {"mode": mode, **(self.lr_scheduler_kwargs or {})}

    def resolve_selection(self, dev_records: int) -> None:
        """Decides whether dev chooses the checkpoint and stops the run, and says why if it cannot."""
        if not dev_records:
            if self.lr_scheduler_type in _ADAPTIVE_SCHEDULERS:
                raise InputError(f"lr_scheduler_type {self.lr_scheduler_type.value} needs a dev set")
            if "metric_for_best_model" in self.named:
                raise InputError("metric_for_best_model needs a dev set")
            logger.info("There is no dev set: the run takes all its steps, keeps its last weights and tunes nothing")
            self.eval_strategy, self.eval_on_start, self.tune_threshold = IntervalStrategy.NO, False, False
        if self.eval_strategy == "no":
            self.keep_best = False
        elif dev_records < self.min_dev_records:
            logger.info(
                "The %d dev records are scored, but are too few to choose the checkpoint or to stop the run "
                "(--min-dev-records is %d): the last weights are kept",
                dev_records,
                self.min_dev_records,
            )
            self.keep_best, self.patience = False, 0
        elif self.keep_best and self.save_strategy == "no":
            logger.info("No checkpoint is saved, so the last weights are kept and not the best")
            self.keep_best = False


def parse_training_flags(flags: list[str]) -> dict[str, object]:
    """Only the fields that the flags name. A boolean flag with no value is true."""
    parser = HfArgumentParser(
        LatticeTrainingArguments, prog="hf-lattice train", usage=argparse.SUPPRESS, allow_abbrev=False
    )
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.type is string_to_bool:
            action.nargs, action.const = "?", True
    return vars(parser.parse_args(flags))


def training_arguments(named: Settings, output_dir: str, has_bert: bool = False) -> LatticeTrainingArguments:
    """A GPU is used when there is one, and Apple's MPS only if `use_cpu` is false."""
    named = checked_settings(named, LatticeTrainingArguments)
    has_mps = named.get("use_cpu") is False and torch.backends.mps.is_available()
    has_accelerator = torch.cuda.is_available() or default_accelerator() or has_mps
    on_cpu = named.get("use_cpu") or parse_flag_from_env("ACCELERATE_USE_CPU") or not has_accelerator
    on_cuda = not on_cpu and torch.cuda.is_available()
    defaults: dict[str, Any] = _precision(named, on_cpu, on_cuda, has_bert) | {
        "train_sampling_strategy": "group_by_length",
        "ddp_find_unused_parameters": False,
        "ddp_broadcast_buffers": False,
        "dataloader_pin_memory": on_cuda,
        "logging_nan_inf_filter": False,
        "disable_tqdm": False,
    }
    for kind in ("eval", "save", "logging"):
        defaults[f"{kind}_strategy"] = "steps" if f"{kind}_steps" in named else "epoch"
    settings = defaults | named | {"use_cpu": on_cpu, "remove_unused_columns": False, "load_best_model_at_end": False}
    settings["accelerator_config"] = {"non_blocking": on_cuda and settings["dataloader_pin_memory"]}
    args = LatticeTrainingArguments(output_dir=output_dir, **settings)
    args.named, args.keep_best = frozenset(named), named.get("load_best_model_at_end", True)
    # Trainer would fill these in as for a loss. `resolve_metric` does, from the task.
    args.metric_for_best_model = named.get("metric_for_best_model")
    args.greater_is_better = named.get("greater_is_better")
    if on_cuda and args.world_size == 1 and (count := torch.cuda.device_count()) > 1:
        launch = f"torchrun --nproc-per-node {count} -m hf_lattice train ..."
        logger.warning("%d GPUs are visible, and one is used. For all: %s", count, launch)
    return args


def _precision(settings: Settings, on_cpu: bool, on_cuda: bool, has_bert: bool) -> dict[str, bool]:
    """The default precision, if the settings and the launcher name none. On a CPU, only BERT gains from bf16."""
    if on_cpu and settings.get("fp16"):
        raise InputError("fp16 needs a GPU; on a CPU, use --bf16")
    native_on_gpu = on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    if on_cuda and settings.get("bf16") and not native_on_gpu:
        logger.warning("This GPU only emulates bf16, which is slow; --fp16 suits it")
    # `accelerate launch --mixed_precision` sets that variable, to "no" when it is not given.
    if {"bf16", "fp16"} & settings.keys() or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no":
        return {}
    if on_cuda:
        return {"bf16" if native_on_gpu else "fp16": True}
    if on_cpu and has_bert and cpu_has_bf16():
        logger.info("This CPU has native bf16, so the training uses it; --bf16 false turns that off")
        return {"bf16": True}
    return {}
