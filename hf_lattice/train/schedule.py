"""The arguments that follow from the data: how long a run is, when it evaluates, and what chooses its checkpoint."""

import logging
import math
from collections.abc import Sequence

from transformers.trainer_utils import IntervalStrategy, SaveStrategy

from hf_lattice.io.errors import InputError
from hf_lattice.train.arguments import LatticeTrainingArguments

logger = logging.getLogger(__name__)

_MIN_BATCH_SIZE = 4
_MIN_EVALUATIONS = 5
_LOWER_IS_BETTER = ("loss", "mse")
_ADAPTIVE_SCHEDULERS = ("reduce_lr_on_plateau", "greedy")


def examples_per_step(args: LatticeTrainingArguments) -> int:
    return int(args.train_batch_size * args.gradient_accumulation_steps * args.world_size)


def steps_per_epoch(args: LatticeTrainingArguments, examples: int) -> int:
    batches = examples / (args.train_batch_size * args.world_size)
    whole = math.floor(batches) if args.dataloader_drop_last else math.ceil(batches)
    return math.ceil(whole / args.gradient_accumulation_steps)


def resolve_steps(args: LatticeTrainingArguments, examples: int) -> None:
    """Fits the batch size, the epochs and the evaluations to the corpus.

    Warm-up and weight averaging are shares of the run, so they follow by themselves.
    """
    _resolve_batch_size(args, examples)
    epoch = steps_per_epoch(args, examples)
    if not epoch:
        raise InputError(f"dataloader_drop_last would drop all {examples} examples, which do not fill one batch")
    if args.max_steps > 0 or not (args.min_auto_steps or args.max_auto_steps):
        return
    planned = args.num_train_epochs
    epochs = max(planned, math.ceil((args.min_auto_steps or 0) / epoch))
    if args.max_auto_steps:
        epochs = min(epochs, max(1, args.max_auto_steps // epoch))
    args.num_train_epochs = epochs
    logger.info("Training for up to %g epochs of %d steps, in batches of %d", epochs, epoch, examples_per_step(args))
    if epochs > planned:  # More epochs bring no more evaluations, which would also use up the patience sooner.
        _set_interval(args, epoch * round(epochs / planned))
    elif epochs < min(planned, _MIN_EVALUATIONS):
        _set_interval(args, math.ceil(epochs * epoch / _MIN_EVALUATIONS))


def _resolve_batch_size(args: LatticeTrainingArguments, examples: int) -> None:
    if args.max_epoch_steps and steps_per_epoch(args, examples) > args.max_epoch_steps:
        args.per_device_train_batch_size *= 2
        return
    while steps_per_epoch(args, examples) < (args.min_epoch_steps or 0):
        if args.per_device_train_batch_size < 2 * _MIN_BATCH_SIZE:
            return
        args.per_device_train_batch_size //= 2


def _set_interval(args: LatticeTrainingArguments, steps: int) -> None:
    """Of evaluations, checkpoints and log lines, where no setting names one."""
    for kind, strategy in (("eval", IntervalStrategy), ("save", SaveStrategy), ("logging", IntervalStrategy)):
        if getattr(args, f"{kind}_strategy") == "epoch" and not {f"{kind}_strategy", "eval_delay"} & args.named:
            setattr(args, f"{kind}_strategy", strategy.STEPS)
            setattr(args, f"{kind}_steps", steps)


def resolve_metric(args: LatticeTrainingArguments, main: str, metrics: Sequence[str]) -> None:
    """Names the score to follow, one of `metrics` or the loss, and its direction."""
    metric = args.metric_for_best_model = (args.metric_for_best_model or main).removeprefix("eval_")
    if metric not in (*metrics, "loss"):
        raise InputError(f"metric_for_best_model must be one of {', '.join(metrics)}, loss; not {metric!r}")
    if args.greater_is_better is None:
        args.greater_is_better = metric not in _LOWER_IS_BETTER
    if args.lr_scheduler_type in _ADAPTIVE_SCHEDULERS:
        mode = "max" if args.greater_is_better else "min"
        args.lr_scheduler_kwargs = {"mode": mode, **(args.lr_scheduler_kwargs or {})}


def resolve_selection(args: LatticeTrainingArguments, dev_records: int) -> None:
    """Decides whether dev chooses the checkpoint and stops the run, and says why if it cannot."""
    if not dev_records:
        if args.lr_scheduler_type in _ADAPTIVE_SCHEDULERS:
            raise InputError(f"lr_scheduler_type {args.lr_scheduler_type.value} needs a dev set")
        if "metric_for_best_model" in args.named:
            raise InputError("metric_for_best_model needs a dev set")
        logger.info("There is no dev set: the run takes all its steps, keeps its last weights and tunes nothing")
        args.eval_strategy, args.eval_on_start, args.tune_threshold = IntervalStrategy.NO, False, False
    if args.eval_strategy == "no":
        args.keep_best = False
    elif dev_records < args.min_dev_records:
        logger.info(
            "The %d dev records are scored, but are too few to choose the checkpoint or to stop the run "
            "(--min-dev-records is %d): the last weights are kept",
            dev_records,
            args.min_dev_records,
        )
        args.keep_best, args.patience = False, 0
    elif args.keep_best and args.save_strategy == "no":
        logger.info("No checkpoint is saved, so the last weights are kept and not the best")
        args.keep_best = False
