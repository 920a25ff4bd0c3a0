"""Writing a finished run: the model, its tokenizer, its scores and its card."""

import json
from pathlib import Path
from typing import Any

from transformers import Pipeline

from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.tasks import get_task
from hf_lattice.train.card import render_card
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.privacy import public_name


def sample(pipe: Pipeline) -> dict[str, Any]:
    """The task's sample input and the pipeline's output for it, with scores rounded for a card."""
    given = get_task(pipe.model.config.model_type).sample
    output = json.loads(json.dumps(pipe(given), default=float), parse_float=lambda text: round(float(text), 4))
    return {"input": given, "output": output}


def save_run(folder: OutputFolder, pipe: Pipeline, metrics: dict[str, Any], name: str | None = None) -> None:
    """Adds the card's sample to `metrics`. The card calls the model `name`, or else as its folder is called."""
    metrics["run"]["sample"] = sample(pipe)

    def write(staging: Path) -> None:
        with quiet_loading():
            pipe.model.save_pretrained(staging)
            pipe.tokenizer.save_pretrained(staging)
        (staging / "metrics.json").write_text(json.dumps(metrics, ensure_ascii=False, indent=2) + "\n", "utf-8")
        (staging / "README.md").write_text(render_card(metrics, name or str(public_name(folder.path))), "utf-8")

    folder.finish(write)
