"""The training settings: this package's, those of `TrainingArguments` that work here, and why the rest do not.

A field in neither list, as a newer transformers may bring, keeps its default and cannot be set. `--help` is made from
this module, so it imports nothing heavy.
"""

import math
from collections import ChainMap
from contextlib import suppress
from dataclasses import dataclass, field, fields
from inspect import get_annotations
from types import UnionType
from typing import Any, Union, get_args, get_origin

from hf_lattice.io.errors import InputError
from hf_lattice.tasks.task import Settings
from hf_lattice.train.recipe import require_known


def _flag(default: object, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class Options:
    encoder_learning_rate: float | None = _flag(None, "for the encoder or the pretrained layers, if not the others'")
    frozen_layers: int = _flag(0, "freeze a BERT-like encoder's embeddings and this many of its lower layers")
    adversarial: float = _flag(0.0, "FGM's epsilon, relative to the embeddings' norm; each step takes two passes")
    average_weights: bool = _flag(False, "score and keep an average of the weights over the last sixth of the run")
    cuda_graphs: bool = _flag(False, "on one GPU, record a step for each shape of batch and replay it")
    epoch_decay: float | None = _flag(None, "multiply the rates by this after each epoch, in place of a schedule")
    min_auto_steps: int | None = _flag(None, "add epochs until the run has this many steps; --epochs turns it off")
    max_auto_steps: int | None = _flag(None, "drop epochs, but for one, until the run has at most this many steps")
    min_epoch_steps: int | None = _flag(None, "halve the default batch size, down to 4, until an epoch has this many")
    max_epoch_steps: int | None = _flag(None, "double the default batch size, once, if an epoch has more steps")
    patience: int = _flag(0, "stop after this many evaluations with no gain; 0 never stops")
    dev_share: float = _flag(0.1, "the share of train held out when no dev set is given; 0 holds out none")
    min_dev_records: int = _flag(100, "a smaller dev set neither chooses the checkpoint nor stops the run")
    tune_threshold: bool = _flag(False, "choose the model's threshold on dev, and save it")
    swap_pairs: bool = _flag(False, "swap the texts of half the pairs, anew in each epoch")
    random_negatives: float = _flag(0.0, "add this share of pairs of unrelated texts, drawn at random")
    hard_negatives: float = _flag(0.0, "add this share of pairs of unrelated texts that look alike")
    train_limit: int | None = _flag(None, "use a fixed random draw of this many training records")
    dev_limit: int | None = _flag(None, "use a fixed random draw of this many dev records")


@dataclass(frozen=True)
class DistillationSettings:
    made_records: int | None = _flag(None, "how many to make for the teacher (8 for each of the corpus's, to 50,000)")
    min_confidence: float = _flag(0.0, "the teacher's entities that score lower are left unknown (0)")
    gold_copies: int = _flag(2, "how often the corpus is added to the teacher's records (2; for match 0)")
    gold_epochs: float = _flag(2.0, "the finish on the corpus alone; 0 leaves it out (2; for match 1)")
    gold_rate_factor: float = _flag(0.25, "the finish's learning rates, as a share of those before (0.25)")


_SUPPORTED = """
    per_device_train_batch_size num_train_epochs max_steps gradient_accumulation_steps
    learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps
    optim optim_args weight_decay adam_beta1 adam_beta2 adam_epsilon max_grad_norm
    label_smoothing_factor neftune_noise_alpha
    bf16 fp16 tf32 use_cpu torch_empty_cache_steps full_determinism seed data_seed
    activation_checkpointing activation_checkpointing_kwargs gradient_checkpointing gradient_checkpointing_kwargs
    logging_strategy logging_steps logging_first_step logging_nan_inf_filter include_num_input_tokens_seen
    log_level log_level_replica log_on_each_node disable_tqdm
    report_to run_name project trackio_space_id trackio_bucket_id trackio_static_space_id
    eval_strategy eval_steps eval_delay eval_on_start per_device_eval_batch_size
    save_strategy save_steps save_total_limit load_best_model_at_end metric_for_best_model greater_is_better
    hub_token hub_private_repo hub_revision
    train_sampling_strategy dataloader_drop_last dataloader_num_workers dataloader_pin_memory
    dataloader_persistent_workers dataloader_prefetch_factor dataloader_multiprocessing_context
    ddp_find_unused_parameters ddp_bucket_cap_mb ddp_broadcast_buffers ddp_backend ddp_timeout local_rank
"""
_REFUSED = {
    "output_dir": "use --output",
    "push_to_hub hub_model_id": "use --push-to-hub REPO",
    "hub_strategy hub_always_push": "the model is pushed once, at the end",
    "resume_from_checkpoint": "give the same command again to resume, or use --from to start from a model",
    "do_train do_eval do_predict": "a run trains, scores dev, and scores --test if that is given",
    "save_only_model ignore_data_skip restore_callback_states_from_checkpoint dataloader_in_order": (
        "a resumed run must take the steps of an unbroken one"
    ),
    "enable_jit_checkpoint": "checkpoints are written between steps; use --save-steps to have them more often",
    "save_on_each_node": "all machines must share the output folder",
    "auto_find_batch_size": "the schedule and the order of the batches depend on the batch size, so set that yourself",
    "bf16_full_eval fp16_full_eval": "the final scores are measured in full precision, as `evaluate` measures them",
    "prediction_loss_only eval_do_concat_batches eval_use_gather_object eval_accumulation_steps include_for_metrics "
    "batch_eval_metrics": "dev is scored on whole records through the pipeline, not by Trainer's evaluation loop",
    "remove_unused_columns label_names length_column_name": "batches are encoded from records, which have no columns",
    "average_tokens_across_devices": "the loss is a mean over examples, not over tokens",
    "torch_compile torch_compile_backend torch_compile_mode": (
        "the tensors' sizes depend on each batch's lattice; on a GPU, see --cuda-graphs"
    ),
    "use_liger_kernel liger_kernel_config use_cache": "it is made for generative language models",
    "optim_target_modules": "it is for GaLore and APOLLO, which are not among the optimisers",
    "fsdp fsdp_config deepspeed parallelism_config": "each process scores and saves a whole model; use torchrun (DDP)",
    "accelerator_config": "it could change how batches are split, on which the schedule and resuming depend",
    "ddp_static_graph": "the operations of a step depend on its batch",
    "debug skip_memory_metrics": "Trainer's debugging and memory reports are not shown",
}
SUPPORTED = frozenset(_SUPPORTED.split())
REFUSED = {name: reason for names, reason in _REFUSED.items() for name in names.split()}
CHOICES = {
    "optim": ("adamw_torch_fused", "adamw_torch", "adafactor", "adagrad", "rmsprop", "sgd"),
    "train_sampling_strategy": ("group_by_length", "random", "sequential"),
}
# A refused field may still be set to what a run does anyway: its default, or else this.
_IN_EFFECT = {"do_train": True, "do_eval": True, "remove_unused_columns": False, "hub_strategy": "end"}
_POSITIVE = """
    per_device_train_batch_size per_device_eval_batch_size gradient_accumulation_steps num_train_epochs epoch_decay
    min_auto_steps max_auto_steps min_epoch_steps max_epoch_steps save_total_limit epochs batch_characters
"""
_SHARES = ("dev_share", "label_smoothing_factor", "adam_beta1", "adam_beta2", "min_confidence")
_MAY_BE_NEGATIVE = ("max_steps", "local_rank", "entity_bias")


def checked_fields(section: str, settings: Settings, cls: type) -> dict[str, Any]:
    """The settings as fields of a dataclass. Raises for an unknown name, a wrong type or a value out of range."""
    hints = ChainMap(*map(get_annotations, cls.__mro__))  # HfArgumentParser rewrites the types that `fields` gives.
    require_known(section, settings, [item.name for item in fields(cls) if item.init])
    return {name: _checked_value(name, value, hints[name]) for name, value in settings.items()}


def checked_settings(settings: Settings, arguments: type[Options]) -> dict[str, Any]:
    """The training settings that take effect, from flags and recipes alike. Raises for any that would not work."""
    usable = SUPPORTED | {item.name for item in fields(Options)}
    unusable = {item.name: item.default for item in fields(arguments) if item.init and item.name not in usable}
    for name, value in settings.items():
        if name in unusable and value != _IN_EFFECT.get(name, unusable[name]):
            reason = REFUSED.get(name, "hf-lattice has not been tested with this field of transformers")
            raise InputError(f"{name} cannot be set: {reason}")
    checked = checked_fields("training", {name: settings[name] for name in settings if name not in unusable}, arguments)
    _check_together(checked)
    return checked


def _checked_value(name: str, value: Any, hint: object) -> object:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    types = {get_origin(option) or option for option in options}
    if value is False and name.endswith("_strategy"):  # YAML reads `no` as false.
        value = "no"
    if types & {bool, int, float} and str not in types:
        with suppress(ValueError):
            value = float(value) if isinstance(value, str) else value  # And 3e-3 as text.
        if isinstance(value, float) and value.is_integer() and int in types:
            value = int(value)
        if type(value) not in types | ({int} if float in types else set()):
            wanted = "true or false" if bool in types else "a whole number" if int in types else "a number"
            raise InputError(f"{name} takes {wanted}, not {value!r}")
        if type(value) in (int, float):
            _check_range(name, value)
    if types == {str} and not isinstance(value, str):
        raise InputError(f"{name} takes text, not {value!r}")
    if name in CHOICES and value not in CHOICES[name]:
        raise InputError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")
    return value


def _check_range(name: str, value: float) -> None:
    if name in _MAY_BE_NEGATIVE and value < 0:
        return
    if name in (*_POSITIVE.split(), "max_steps") and not 0 < value < math.inf:
        raise InputError(f"{name} must be above 0, not {value}")
    if name in _SHARES and not 0 <= value < 1:
        raise InputError(f"{name} must be at least 0 and below 1, not {value}")
    if not value >= 0:
        raise InputError(f"{name} must be at least 0, not {value}")


def _check_together(settings: Settings) -> None:
    """Refuses a setting that another would leave without effect."""
    optimizer = settings.get("optim", "adamw_torch")
    for name in settings:
        if name.startswith("adam_") and not optimizer.startswith("adamw"):
            raise InputError(f"{name} has no effect with the optimiser {optimizer}")
    if settings.get("epoch_decay") and settings.get("lr_scheduler_type", "constant") != "constant":
        raise InputError("epoch_decay is a schedule of its own, so it cannot go with lr_scheduler_type")
    scheduler = settings.get("lr_scheduler_type", "linear")
    if settings.get("lr_scheduler_kwargs") and scheduler in ("linear", "constant", "constant_with_warmup"):
        raise InputError("lr_scheduler_kwargs has no effect with a linear or constant schedule; see lr_scheduler_type")
