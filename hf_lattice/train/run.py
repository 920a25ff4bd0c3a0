"""One training run, from corpora to a folder with the model, its card and its scores."""

import hashlib
import inspect
import json
import logging
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from transformers import set_seed

from hf_lattice.data.checkpoints import load_checkpoint
from hf_lattice.data.errors import InputError
from hf_lattice.data.inspection import corpus_warnings
from hf_lattice.data.lexicon_building import build_lexicon, load_lexicon
from hf_lattice.data.pretrained import quiet_loading
from hf_lattice.models.lexicon import Lexicon
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.card import render_card
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.evaluation import gold_labels, predict, score
from hf_lattice.train.metrics import best_threshold
from hf_lattice.train.provenance import environment, public_name
from hf_lattice.train.recipe import Recipe, default_recipe, read_recipe, require_known
from hf_lattice.train.setup import check_settings, new_model
from hf_lattice.train.splits import checksum, read_splits, settle_splits
from hf_lattice.train.trainer import LatticeTrainer
from hf_lattice.train.transfer import adapt

logger = logging.getLogger(__name__)


@dataclass
class Job:
    """What `hf-lattice train` is asked. Corpora are anything that `read_corpus` takes."""

    task: str
    output: str | Path
    train: Any = None
    dev: Any = None
    test: Any = None
    dataset: str | None = None
    corpus_options: dict[str, Any] = field(default_factory=dict)
    recipe: str | None = None
    overrides: Recipe = field(default_factory=Recipe)
    lexicon: str | None = None
    checkpoint: str | None = None
    push_to_hub: str | None = None
    overwrite: bool = False
    command: str = ""


def run_job(job: Job) -> dict[str, Any]:
    """Trains, writes the output folder, and returns what `metrics.json` holds."""
    started = time.monotonic()
    folder = OutputFolder(Path(job.output), job.overwrite)
    start = load_checkpoint(job.checkpoint, job.task) if job.checkpoint else None
    recipe = _settle_recipe(job, start)
    args = training_arguments(recipe.training, str(folder.work))
    hub = HfApi(token=args.hub_token)
    splits = read_splits(job.task, vars(job), job.dataset, job.corpus_options)
    splits = settle_splits(splits, args.dev_share, {"train": args.train_limit, "dev": args.dev_limit})
    train, dev = splits["train"].records, splits["dev"].records

    with args.main_process_first(desc="building the lexicon"):
        lexicon = _lexicon(job, recipe)
    set_seed(args.seed)
    if start is None:
        model, tokenizer = new_model(job.task, recipe, build_lexicon() if lexicon is None else lexicon, train)
    else:
        model, tokenizer = adapt(job.task, *start, recipe, lexicon, train)
    del start, lexicon
    config = model.config
    for warning in corpus_warnings(splits, tokenizer.lexicon):
        logger.warning("%s", warning)
    _check_pairs(config, args, splits)

    data = {name: {"records": len(corpus.records), "checksum": checksum(corpus)} for name, corpus in splits.items()}
    settings = asdict(recipe)
    settings["training"].pop("hub_token", None)
    facts = [data["train"], data["dev"], settings, config.to_dict(), job.checkpoint, args.world_size]
    identity = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()
    folder.check(identity)
    if job.push_to_hub and args.process_index == 0:  # Now, so that a wrong token is found before the training.
        job.push_to_hub = hub.create_repo(job.push_to_hub, private=args.hub_private_repo, exist_ok=True).repo_id
    trainer = LatticeTrainer(model, tokenizer, args, train, dev, folder)
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        folder.begin(identity)
    trainer.accelerator.wait_for_everyone()

    on_dev = trainer.fit()
    if args.tune_threshold:
        config.threshold = best_threshold(gold_labels(config, dev), [verdict.scores[1] for verdict in on_dev])
    metrics = {"dev": score(config, dev, on_dev)}
    if "test" in splits:
        metrics["test"] = score(config, splits["test"].records, predict(trainer.pipe, splits["test"].records))
    metrics["run"] = {
        "task": job.task,
        "command": job.command,
        "recipe": public_name(job.recipe),
        "corpus": public_name(job.dataset or job.train),
        "encoder": public_name(recipe.encoder),
        "from": public_name(job.checkpoint),
        "lexicon": {"source": tokenizer.lexicon.source, "words": config.num_words, "vectors": config.num_word_vectors},
        "labels": config.entity_types if job.task == "ner" else list(config.label2id),
        "settings": settings | {"encoder": public_name(recipe.encoder)},
        "seed": args.seed,
        "data": data,
        "steps": trainer.state.global_step,
        "best_step": trainer.state.best_global_step,
        "seconds": round(time.monotonic() - started),
        **environment(args),
    }
    trainer.accelerator.wait_for_everyone()
    if args.process_index == 0:
        written: list[str] = []

        def write(staging: Path) -> None:
            with quiet_loading():
                model.save_pretrained(staging)
                tokenizer.save_pretrained(staging)
            (staging / "metrics.json").write_text(json.dumps(metrics, ensure_ascii=False, indent=2) + "\n", "utf-8")
            (staging / "README.md").write_text(
                render_card(metrics, job.push_to_hub or folder.path.resolve().name), "utf-8"
            )
            written.extend(file.name for file in staging.iterdir())

        folder.finish(write)
        logger.info("Saved the model to %s", folder.path)
        if job.push_to_hub:
            hub.upload_folder(repo_id=job.push_to_hub, folder_path=folder.path, allow_patterns=written)
            logger.info("Pushed it to %s", job.push_to_hub)
    trainer.accelerator.end_training()
    return metrics


def _settle_recipe(job: Job, start: Any) -> Recipe:
    """The flags over the recipe over the defaults. A checkpoint's own settings take the place of the defaults'."""
    recipe = job.overrides.over(read_recipe(job.recipe) if job.recipe else Recipe())
    if recipe.task not in (None, job.task):
        raise InputError(f"this recipe is for `train {recipe.task}`", job.recipe)
    if start is None:
        recipe = recipe.over(default_recipe(job.task, recipe.encoder is not None))
    elif job.overrides.encoder:
        raise InputError("--from keeps the checkpoint's encoder, so it cannot go with --encoder")
    else:
        defaults = default_recipe(job.task, start[0].config.encoder_config is not None)
        recipe = recipe.over(Recipe(task=job.task, training=defaults.training))
        recipe.encoder = None
    check_settings(job.task, recipe)
    require_known("lexicon", recipe.lexicon, list(inspect.signature(build_lexicon).parameters))
    return recipe


def _lexicon(job: Job, recipe: Recipe) -> Lexicon | None:
    if job.lexicon is not None:
        return load_lexicon(job.lexicon)
    return build_lexicon(**recipe.lexicon) if recipe.lexicon else None


def _check_pairs(config: Any, args: Any, splits: dict[str, Any]) -> None:
    """Refuses, before the training, what would otherwise fail after it."""
    kind = getattr(config, "kind", None)
    if args.tune_threshold and kind != "binary":
        logger.warning("tune_threshold has no effect: only a matcher with two labels has a threshold")
        args.tune_threshold = False
    for name in ("dev", "test"):
        if kind and name in splits:
            try:
                gold_labels(config, splits[name].records)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
