"""Trainer's arguments with this package's own, and the defaults that follow from the device."""

import argparse
import logging
import os
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.encoder_vectors import cpu_has_bf16
from hf_lattice.runtime.devices import default_accelerator
from hf_lattice.tasks.task import Settings
from hf_lattice.train.flags import Options, checked_settings

logger = logging.getLogger(__name__)


@dataclass
class LatticeTrainingArguments(Options, TrainingArguments):
    """Each stage of a run has its own, which `schedule` fits to its data and Trainer then owns."""

    named: frozenset[str] = field(default=frozenset(), init=False)
    """The fields that the plan sets."""
    keep_best: bool = field(default=True, init=False)
    """Stands for `load_best_model_at_end`, since Trainer's own loading knows nothing of averaged weights."""

    @property
    def n_gpu(self) -> int:
        """At most one for each process, which keeps Trainer from using `DataParallel`."""
        return min(1, int(super().n_gpu))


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
    # Trainer would fill these in as for a loss. `schedule` does, from the task.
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
