"""What happens between steps: saving, stopping, averaging the weights and showing progress."""

import logging

import torch
from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from hf_lattice.train.arguments import LatticeTrainingArguments as Arguments

logger = logging.getLogger(__name__)

_RECENCY = 6  # Step t moves the average 6/t of the way, so that it weighs about the last sixth of the run so far.


def out_of_patience(args: Arguments, state: TrainerState) -> bool:
    """Read from the log, which checkpoints hold. Evaluations count once the score has left zero."""
    key = f"eval_{args.metric_for_best_model}"
    scores = list({entry["step"]: entry[key] for entry in state.log_history if key in entry and entry["step"]}.values())
    if not (args.patience and any(scores)):
        return False
    best = max(scores) if args.greater_is_better else min(scores)
    return len(scores) - 1 - scores.index(best) >= args.patience


class SaveAndStop(TrainerCallback):
    """Saves after every evaluation and never just before one, so that a resumed run misses none."""

    def on_step_end(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        if args.eval_strategy == "epoch" and (state.epoch == int(state.epoch) or control.should_training_stop):
            control.should_save = False

    def on_epoch_end(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        control.should_save |= args.eval_strategy == "epoch" and args.save_strategy == "steps"

    def on_evaluate(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        control.should_save = args.save_strategy != "no"
        if out_of_patience(args, state):
            logger.info("Stopping: no gain on dev in %d evaluations", args.patience)
            control.should_training_stop = True


class WeightAverage(TrainerCallback):
    """A running average, which is scored and kept in place of the last weights. With no weights, it does nothing."""

    def __init__(self, weights: dict[str, torch.Tensor]) -> None:
        self.weights = {name: weight for name, weight in weights.items() if weight.requires_grad}
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}

    @torch.no_grad()
    def on_step_end(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        if self.weights:
            share = min(1.0, _RECENCY / state.global_step)
            torch._foreach_lerp_(list(self.average.values()), list(self.weights.values()), share)

    def swap(self) -> None:
        """Puts the average into the model, and holds the model's weights until the next call."""
        for name, weight in self.weights.items():
            current = weight.detach().clone()
            weight.detach().copy_(self.average[name])
            self.average[name] = current


class Progress(TrainerCallback):
    """A bar and a line for each evaluation, on standard error; Trainer's own go to standard output."""

    def on_train_begin(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        hidden = args.disable_tqdm or not state.is_world_process_zero or None
        self.bar = tqdm(desc="Training", total=state.max_steps, initial=state.global_step, unit="step", disable=hidden)

    def on_step_end(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        self.bar.update()

    def on_log(self, args: object, state: TrainerState, control: object, logs: dict[str, float], **_: object) -> None:
        shown = [
            f"{name.replace('eval_', 'dev ')} {value:.4f}"
            for name, value in logs.items()
            if name == "loss" or name.startswith("eval_")
        ]
        if "loss" in logs and "num_input_tokens_seen" in logs:
            shown.append(f"tokens {logs['num_input_tokens_seen']}")
        if shown:
            self.bar.clear()
            logger.info("Epoch %.4g: %s", state.epoch or 0, ", ".join(shown))

    def on_train_end(self, args: Arguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        self.bar.close()
