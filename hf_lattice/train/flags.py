"""Which fields of `TrainingArguments` work here, and why the others are refused.

A field in neither list, as a newer transformers may bring, keeps its default and cannot be set.
"""

import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from transformers import TrainingArguments

from hf_lattice.io.errors import InputError
from hf_lattice.train.recipe import require_known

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
    min_auto_steps max_auto_steps min_epoch_steps max_epoch_steps save_total_limit
"""
_SHARES = ("dev_share", "label_smoothing_factor", "adam_beta1", "adam_beta2")
_UNSET_IF_NEGATIVE = ("max_steps", "local_rank")


def checked_settings(settings: Mapping[str, Any], arguments: type[TrainingArguments]) -> dict[str, Any]:
    """The settings as fields of `arguments`, from flags and recipes alike. Raises for any that would not work."""
    known = {item.name: item for item in fields(arguments) if item.init}
    require_known("training", settings, list(known))
    stock, hints = {item.name for item in fields(TrainingArguments)}, get_type_hints(arguments)
    checked = {}
    for name, value in settings.items():
        if name in SUPPORTED or name not in stock:
            checked[name] = _checked_value(name, value, hints[name])
        elif value != _IN_EFFECT.get(name, _default(known[name])):
            reason = REFUSED.get(name, "hf-lattice has not been tested with this field of transformers")
            raise InputError(f"{name} cannot be set: {reason}")
    _check_together(checked)
    return checked


def _default(item: Field[Any]) -> Any:
    return item.default if item.default_factory is MISSING else item.default_factory()


def _checked_value(name: str, value: Any, hint: Any) -> Any:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    types = {get_origin(option) or option for option in options}
    if value is False and name.endswith("_strategy"):  # YAML reads `no` as false.
        value = "no"
    if isinstance(value, float) and value.is_integer() and int in types:
        value = int(value)
    if types & {bool, int, float} and str not in types:
        if type(value) not in types | ({int} if float in types else set()):
            wanted = "true or false" if bool in types else "a whole number" if int in types else "a number"
            raise InputError(f"{name} takes {wanted}, not {value!r}")
        if type(value) in (int, float):
            _check_range(name, value)
    if name in CHOICES and value not in CHOICES[name]:
        raise InputError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")
    return value


def _check_range(name: str, value: float) -> None:
    if name in _UNSET_IF_NEGATIVE and value < 0:
        return
    if name in (*_POSITIVE.split(), "max_steps") and not 0 < value < math.inf:
        raise InputError(f"{name} must be above 0, not {value}")
    if name in _SHARES and not 0 <= value < 1:
        raise InputError(f"{name} must be at least 0 and below 1, not {value}")
    if not value >= 0:
        raise InputError(f"{name} must be at least 0, not {value}")


def _check_together(settings: Mapping[str, Any]) -> None:
    """Refuses a setting that another would leave without effect."""
    optimizer = settings.get("optim", "adamw_torch")
    for name in settings:
        if name.startswith("adam_") and not optimizer.startswith("adamw"):
            raise InputError(f"{name} has no effect with the optimiser {optimizer}")
    if settings.get("epoch_decay") and settings.get("lr_scheduler_type", "constant") != "constant":
        raise InputError("epoch_decay is a schedule of its own, so it cannot go with lr_scheduler_type")
    if settings.get("lr_scheduler_kwargs") and settings.get("lr_scheduler_type", "linear") in (
        "linear",
        "constant",
        "constant_with_warmup",
    ):
        raise InputError("lr_scheduler_kwargs has no effect with a linear or constant schedule; see lr_scheduler_type")
