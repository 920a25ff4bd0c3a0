"""The `run` part of `metrics.json`: what a result was measured on, with nothing private in it."""

import hashlib
import json
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import yaml
from huggingface_hub import metadata_load
from transformers import TrainerState
from transformers.utils import cached_file

from hf_lattice import __version__
from hf_lattice.corpora.corpus import Corpus
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.runtime.locating import locate
from hf_lattice.tasks import get_task
from hf_lattice.train.arguments import LatticeTrainingArguments
from hf_lattice.train.card import inherited_license
from hf_lattice.train.job import Job
from hf_lattice.train.privacy import public_name, public_run
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.schedule import examples_per_step
from hf_lattice.train.splits import checksum


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def describe_inputs(
    job: Job, recipe: Recipe, splits: Mapping[str, Corpus], config: LatticeConfig, lexicon: Lexicon
) -> dict[str, Any]:
    encoder = public_name(recipe.encoder)
    data: dict[str, dict[str, Any]] = {
        name: {"records": len(own.records), "checksum": checksum(own)} for name, own in splits.items()
    }
    for name, facts in data.items():
        source = getattr(job, name)
        facts["source"] = public_name(job.dataset if source is None else source)
    if "dev" in data and job.dev is None and job.dataset is None:
        data["dev"]["held_out"] = True
    start = job.checkpoint or recipe.encoder
    run = {
        "task": job.task,
        "command": job.command,
        "recipe": public_name(job.recipe),
        "corpus": data["train"]["source"],
        "encoder": encoder,
        "from": public_name(job.checkpoint),
        "from_bundled": job.checkpoint is not None and locate(job.checkpoint) != str(job.checkpoint),
        "license": license_of(str(start)) if start else {},
        "lexicon": {"source": lexicon.source, "words": config.num_words, "vectors": config.num_word_vectors},
        "labels": get_task(job.task).labels(config),
        "settings": asdict(recipe) | {"encoder": encoder},
        "data": data,
    }
    return public_run(run)


def run_identity(
    inputs: Mapping[str, Any], recipe: Recipe, config: LatticeConfig, start: str | None, processes: int
) -> str:
    """Equal for two runs when one may resume from the other's checkpoints. The test set and the Hub play no part."""
    data = {name: facts["checksum"] for name, facts in inputs["data"].items() if name != "test"}
    training = {name: value for name, value in recipe.training.items() if not name.startswith(("hub_", "local_rank"))}
    facts = [data, inputs.get("teacher"), asdict(recipe) | {"training": training}, config.to_dict(), start, processes]
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def describe_training(args: LatticeTrainingArguments, state: TrainerState, seconds: float) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("torch", "transformers", "accelerate")}
    device = processor() if args.device.type == "cpu" else args.device.type
    if args.device.type == "cuda":
        device = torch.cuda.get_device_name(args.device)
    return {
        "seed": args.seed,
        "steps": state.global_step,
        "epochs": round(state.epoch or 0, 2),
        "batch_size": examples_per_step(args),
        "best_step": state.best_global_step,
        "chosen_by": args.metric_for_best_model if args.keep_best else None,
        "precision": "fp32" if args.mixed_precision == "no" else args.mixed_precision,
        "seconds": round(seconds),
        "versions": {"hf-lattice": __version__, "python": platform.python_version(), **libraries},
        "hardware": {"device": device, "threads": torch.get_num_threads(), "processes": args.world_size},
    }


def license_of(start: str) -> dict[str, Any]:
    """The licence fields of a model's card, or else those that it inherited itself. Empty if it names none."""
    if locate(start) != start:  # A bundled model.
        return inherited_license({"from": start})
    with suppress(OSError, ValueError, yaml.YAMLError):
        metadata = metadata_load(cached_file(start, "README.md")) or {}
        if metadata.get("license"):
            return {key: metadata[key] for key in ("license", "license_name", "license_link") if key in metadata}
    with suppress(OSError, ValueError, KeyError):
        return inherited_license(json.loads(Path(start, "metrics.json").read_bytes())["run"])
    return {}
