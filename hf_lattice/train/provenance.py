"""The `run` part of `metrics.json`: what a result was measured on, with nothing private in it."""

import json
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import torch
from transformers import Pipeline, TrainerState

from hf_lattice import __version__
from hf_lattice.corpora.corpus import Corpus
from hf_lattice.hub.card import license_of
from hf_lattice.hub.privacy import public_name, public_run
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.runtime import locating
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import Report
from hf_lattice.train.arguments import LatticeTrainingArguments
from hf_lattice.train.checkpointing import checksum
from hf_lattice.train.plan import Plan


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def describe_inputs(plan: Plan, splits: Mapping[str, Corpus], config: LatticeConfig, lexicon: Lexicon) -> Report:
    job, start, encoder, data = plan.job, plan.start, public_name(plan.recipe.encoder), {}
    for name, split in splits.items():
        source = public_name(getattr(job, name) or job.dataset)
        # The checksum is of the records, so that it does not depend on the file's format or encoding.
        data[name] = {"records": len(split.records), "checksum": checksum(split.records), "source": source}
    if "dev" in data and job.dev is None and job.dataset is None:
        data["dev"]["held_out"] = True
    run = {
        "task": job.task,
        "command": job.command,
        "recipe": public_name(job.recipe),
        "corpus": data["train"]["source"],
        "encoder": encoder,
        "from": start and public_name(start.name),
        "from_bundled": start is not None and Path(start.location).parent == locating.BUNDLED,
        "license": license_of(start.location if start else plan.recipe.encoder),
        "lexicon": {"source": lexicon.source, "words": config.num_words, "vectors": config.num_word_vectors},
        "labels": get_task(job.task).labels(config),
        "settings": plan.recipe.to_dict() | {"encoder": encoder},
        "data": data,
    }
    return public_run(run)


def run_identity(plan: Plan, inputs: Report, config: LatticeConfig, processes: int) -> str:
    """Equal for two runs when one may resume from the other's checkpoints. The test set and the Hub play no part."""
    data = {name: facts["checksum"] for name, facts in inputs["data"].items() if name != "test"}
    training = {key: value for key, value in plan.recipe.training.items() if not key.startswith(("hub_", "local_rank"))}
    return checksum(
        [data, inputs.get("teacher"), plan.recipe.to_dict() | {"training": training}, config.to_dict(), processes]
    )


def sample(pipe: Pipeline) -> Report:
    """The task's sample input and the pipeline's output for it, with scores rounded for a card."""
    given = get_task(pipe.model.config.model_type).sample
    output = json.loads(json.dumps(pipe(given), default=float), parse_float=lambda text: round(float(text), 4))
    return {"input": given, "output": output}


def describe_training(args: LatticeTrainingArguments, state: TrainerState, seconds: float) -> Report:
    libraries = {name: version(name) for name in ("torch", "transformers", "accelerate")}
    device = processor() if args.device.type == "cpu" else args.device.type
    if args.device.type == "cuda":
        device = torch.cuda.get_device_name(args.device)
    return {
        "seed": args.seed,
        "steps": state.global_step,
        "epochs": round(state.epoch or 0, 2),
        "batch_size": args.step_size,
        "best_step": state.best_global_step,
        "chosen_by": args.metric_for_best_model if args.keep_best else None,
        "precision": "fp32" if args.mixed_precision == "no" else args.mixed_precision,
        "seconds": round(seconds),
        "versions": {"hf-lattice": __version__, "python": platform.python_version(), **libraries},
        "hardware": {"device": device, "threads": torch.get_num_threads(), "processes": args.world_size},
    }
