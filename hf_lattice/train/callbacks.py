"""When a run saves and stops, and what it shows meanwhile."""

import logging
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback

logger = logging.getLogger(__name__)


def out_of_patience(args: Any, state: Any) -> bool:
    """Read from the log, which checkpoints hold. Evaluations count once the score has left zero."""
    scores = [entry[key] for entry in state.log_history if (key := f"eval_{args.metric_for_best_model}") in entry]
    return bool(args.patience and any(scores) and len(scores) - 1 - scores.index(max(scores)) >= args.patience)


class Schedule(TrainerCallback):
    """Saves after every evaluation and never just before one, so that a resumed run misses none."""

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.eval_strategy == "epoch" and (state.epoch == int(state.epoch) or control.should_training_stop):
            control.should_save = False

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_save = args.save_strategy != "no"
        if out_of_patience(args, state):
            logger.info("Stopping: no gain on dev in %d evaluations", args.patience)
            control.should_training_stop = True


class Progress(TrainerCallback):
    """A bar and a line for each evaluation, on standard error; Trainer's own go to standard output."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        hidden = not state.is_world_process_zero or None
        self.bar = tqdm(desc="Training", total=state.max_steps, initial=state.global_step, unit="step", disable=hidden)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        shown = {
            name.replace("eval_", "dev "): value
            for name, value in logs.items()
            if name == "loss" or name.startswith("eval_")
        }
        if shown:
            self.bar.clear()
            logger.info(
                "Epoch %.4g: %s", state.epoch, ", ".join(f"{name} {value:.4f}" for name, value in shown.items())
            )

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.close()
