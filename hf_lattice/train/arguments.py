"""Trainer's arguments, with the few that this package adds."""

import argparse
import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.encoder_vectors import cpu_has_bf16
from hf_lattice.train.flags import checked_settings

logger = logging.getLogger(__name__)

# Asking for any of the first switches off the defaults that would change it.
_OVERRULES: dict[tuple[str, ...], dict[str, Any]] = {
    ("num_train_epochs", "max_steps"): {"min_auto_steps": None, "max_auto_steps": None},
    ("per_device_train_batch_size", "gradient_accumulation_steps"): {"min_epoch_steps": None, "max_epoch_steps": None},
    ("patience", "metric_for_best_model", "load_best_model_at_end"): {"min_dev_records": 0},
}


def _flag(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class LatticeTrainingArguments(TrainingArguments):
    encoder_learning_rate: float | None = _flag(None, "For the encoder or the pretrained layers, if not learning_rate.")
    frozen_layers: int = _flag(0, "Freeze this many of the encoder's lower layers.")
    adversarial: float = _flag(0.0, "FGM's epsilon, relative to the embeddings' norm.")
    average_weights: bool = _flag(False, "Score and keep a running average of the weights.")
    cuda_graphs: bool = _flag(False, "On one GPU, record the steps and replay them.")
    epoch_decay: float | None = _flag(None, "Multiply the rates by this after each epoch.")
    min_auto_steps: int | None = _flag(None, "Add epochs until the run has this many steps.")
    max_auto_steps: int | None = _flag(None, "Drop epochs, but for one, until the run has at most this many steps.")
    min_epoch_steps: int | None = _flag(None, "Halve the batch size, down to 4, until an epoch has this many steps.")
    max_epoch_steps: int | None = _flag(None, "Double the batch size, once, if an epoch has more steps than this.")
    patience: int = _flag(0, "Stop after this many evaluations with no gain; 0 never stops.")
    dev_share: float = _flag(0.1, "The share of train held out when no dev set is given; 0 holds out none.")
    min_dev_records: int = _flag(100, "A smaller dev set neither chooses the checkpoint nor stops the run.")
    tune_threshold: bool = _flag(False, "Choose the threshold of a match on dev.")
    swap_pairs: bool = _flag(False, "Swap the texts of half the pairs, anew in each epoch.")
    random_negatives: float = _flag(0.0, "Add this share of pairs of unrelated texts, drawn at random.")
    hard_negatives: float = _flag(0.0, "Add this share of pairs of unrelated texts that look alike.")
    train_limit: int | None = _flag(None, "Use only this many training records, drawn at random.")
    dev_limit: int | None = _flag(None, "Use only this many dev records, drawn at random.")

    asked: frozenset[str] = field(default=frozenset(), init=False)
    """The fields that flags or a named recipe set."""
    keep_best: bool = field(default=True, init=False)
    """Stands for `load_best_model_at_end`, since Trainer's own loading knows nothing of averaged weights."""

    @property
    def n_gpu(self) -> int:
        """At most one for each process, which keeps Trainer from using `DataParallel`."""
        return min(1, int(super().n_gpu))


def parse_training_flags(flags: list[str]) -> dict[str, Any]:
    """Only the fields that the flags name. A boolean flag with no value is true."""
    parser = HfArgumentParser(
        LatticeTrainingArguments, prog="hf-lattice train", usage=argparse.SUPPRESS, allow_abbrev=False
    )
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.type is string_to_bool:
            action.nargs, action.const = "?", True
    return vars(parser.parse_args(flags))


def training_arguments(
    settings: dict[str, Any], output_dir: str, *, asked: Collection[str] | None = None, pretrained_encoder: bool = False
) -> LatticeTrainingArguments:
    """A GPU is used when there is one, in mixed precision unless the settings name a precision.

    Args:
        asked: The settings that are not the task's defaults; by default all of them.
        pretrained_encoder: Whether the model has a BERT-like encoder, which gains from bf16 on a CPU too.
    """
    settings = checked_settings(settings, LatticeTrainingArguments)
    asked = frozenset(settings if asked is None else asked)
    has_accelerator = torch.cuda.is_available() or torch.accelerator.is_available()
    on_cpu = settings.get("use_cpu") or parse_flag_from_env("ACCELERATE_USE_CPU") or not has_accelerator
    on_cuda = not on_cpu and torch.cuda.is_available()
    defaults: dict[str, Any] = _precision(settings, on_cpu, on_cuda, pretrained_encoder) | {
        "train_sampling_strategy": "group_by_length",
        "ddp_find_unused_parameters": False,
        "ddp_broadcast_buffers": False,
        "dataloader_pin_memory": on_cuda,
        "logging_nan_inf_filter": False,
        "disable_tqdm": False,
    }
    for kind in ("eval", "save", "logging"):
        defaults[f"{kind}_strategy"] = "steps" if f"{kind}_steps" in settings else "epoch"
    for names, overruled in _OVERRULES.items():
        if any(settings.get(name) for name in asked.intersection(names)):
            settings |= {name: value for name, value in overruled.items() if name not in asked}
    if "learning_rate" in asked and "encoder_learning_rate" in settings.keys() - asked and not pretrained_encoder:
        settings["encoder_learning_rate"] = min(settings["encoder_learning_rate"], settings["learning_rate"])
    settings = defaults | settings
    own: dict[str, Any] = {
        "use_cpu": on_cpu,
        "remove_unused_columns": False,
        "load_best_model_at_end": False,
        "accelerator_config": {"non_blocking": on_cuda and settings["dataloader_pin_memory"]},
    }
    args = LatticeTrainingArguments(output_dir=output_dir, **(settings | own))
    args.asked, args.keep_best = asked, settings.get("load_best_model_at_end", True)
    # Trainer would fill these in as for a loss. `schedule` does, from the task.
    args.metric_for_best_model = settings.get("metric_for_best_model")
    args.greater_is_better = settings.get("greater_is_better")
    if on_cuda and args.world_size == 1 and (count := torch.cuda.device_count()) > 1:
        logger.warning(
            "%d GPUs are visible, and one is used. For all: torchrun --nproc-per-node %d -m hf_lattice train ...",
            count,
            count,
        )
    return args


def _precision(settings: dict[str, Any], on_cpu: bool, on_cuda: bool, pretrained_encoder: bool) -> dict[str, Any]:
    """The default precision, if the settings and the launcher name none."""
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
    if on_cpu and pretrained_encoder and cpu_has_bf16():
        logger.info("This CPU has native bf16, so the training uses it; --bf16 false turns that off")
        return {"bf16": True}
    return {}
