"""One training run, from corpora to a folder with the model, its card and its scores."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import set_seed

from hf_lattice.corpora.corpus import Corpus, Records
from hf_lattice.corpora.inspection import corpus_warnings
from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.building import build_lexicon
from hf_lattice.tasks import get_task
from hf_lattice.train.arguments import LatticeTrainingArguments, training_arguments
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.distillation import Distillation
from hf_lattice.train.faq import load_faq
from hf_lattice.train.faq_pairs import negatives
from hf_lattice.train.faq_tuning import tune_search
from hf_lattice.train.held_out import HeldOut
from hf_lattice.train.hub import open_repo
from hf_lattice.train.job import Job, asked_recipe, chosen_lexicon
from hf_lattice.train.provenance import describe_inputs, describe_training, run_identity
from hf_lattice.train.saving import save_run
from hf_lattice.train.setup import ModelAndTokenizer, new_model
from hf_lattice.train.splits import limit_splits, load_splits
from hf_lattice.train.start import Start, choose_start, with_defaults
from hf_lattice.train.trainer import LatticeTrainer
from hf_lattice.train.transfer import adapt

logger = logging.getLogger(__name__)

Metrics = dict[str, Any]


def run_job(job: Job, report: Callable[[Metrics], None] | None = None) -> Metrics:
    """Trains, writes the output folder, and returns what `metrics.json` holds.

    The first process gives that to `report` once the model is saved, and before it is pushed.
    """
    started = time.monotonic()
    with OutputFolder(Path(job.output), job.overwrite) as folder:
        run = _Run(job, folder)
        args, repo = run.args, None
        folder.check(run.identity)
        if args.process_index == 0:  # Now, so that a wrong token is found before the training.
            repo = open_repo(
                job.push_to_hub, token=args.hub_token, private=args.hub_private_repo, revision=args.hub_revision
            )
        trainer, on_dev = run.train()
        metrics = run.score(trainer, on_dev)
        metrics["run"] = run.inputs | describe_training(trainer.args, trainer.state, time.monotonic() - started)
        trainer.accelerator.wait_for_everyone()
        if args.process_index == 0:
            save_run(folder, trainer.pipe, metrics, repo.name if repo else None)
            logger.info("Saved the model to %s", folder.path)
            if report:
                report(metrics)
        trainer.accelerator.end_training()
        if repo:
            repo.push(folder.path)
    return metrics


class _Run:
    """Making one reads and checks every input and builds the model, so that a mistake costs no training."""

    def __init__(self, job: Job, folder: OutputFolder) -> None:
        self.task, self.folder, asked = get_task(job.task), folder, asked_recipe(job)
        start = choose_start(job, asked)
        self.job = job = replace(job, checkpoint=start.name if start else None)
        self.recipe, self.asked = with_defaults(job, asked, start), set(asked.training)
        self.has_bert = bool(start.model.config.encoder_config if start else self.recipe.encoder)
        self.args = args = self._arguments(self.recipe.training, self.asked)

        self.faq = load_faq(job, args.dev_share)
        whole = self.faq.splits if self.faq else load_splits(job, args.dev_share)
        self.splits = limit_splits(whole, {"train": args.train_limit, "dev": args.dev_limit})
        self.gold, self.dev = self.splits["train"].records, self.splits["dev"].records if "dev" in whole else []
        self.held_out = HeldOut(whole | {"train": self.splits["train"]})
        self.distillation = None
        if job.teacher:
            self.distillation = Distillation(job, self.recipe.distillation, self.gold, self.held_out)

        self.model, self.tokenizer = self._build(start)
        self._check(self.splits)
        self.negatives = self._negatives()
        self.inputs = describe_inputs(job, self.recipe, self.splits, self.model.config, self.tokenizer.lexicon)
        if self.negatives:
            self.inputs["added_negatives"] = len(self.negatives)
        if self.distillation:
            self.inputs["teacher"] = self.distillation.describe()
        self.identity = run_identity(self.inputs, self.recipe, self.model.config, job.checkpoint, args.world_size)

    def train(self) -> tuple[LatticeTrainer, list[Any]]:
        """The last stage's trainer, and its predictions for dev."""
        if self.distillation is None:
            return self._fit(self.args, [*self.gold, *self.negatives])
        mix = [*self.distillation.mix(self.model.config, self.args), *self.negatives]
        if not self.distillation.settings.gold_epochs:
            return self._fit(self.args, mix)
        trainer, on_dev = self._fit(self.args, mix, "mix")
        self.inputs["teacher"]["mix_steps"] = trainer.state.global_step
        if self.dev:
            name = self.task.main_metric(self.model.config)
            self.inputs["teacher"][f"mix_dev_{name}"] = self.task.score(self.model.config, self.dev, on_dev)[name]
        del trainer, mix
        logger.info("Finishing on the %d records of the corpus", len(self.gold))
        settings = self.distillation.finish_settings(self.recipe.training)
        args = self._arguments(settings, (self.asked & settings.keys()) | {"num_train_epochs"})
        return self._fit(args, [*self.gold, *self.negatives], is_first=False)

    def score(self, trainer: LatticeTrainer, on_dev: list[Any]) -> Metrics:
        """Chooses the thresholds on dev, and then scores dev and test."""
        task, config, metrics = self.task, self.model.config, {}
        if self.dev:
            if trainer.args.tune_threshold and not task.tune_threshold(config, self.dev, on_dev):
                logger.warning("tune_threshold has no effect: only a matcher with two labels has a threshold")
            metrics["dev"] = task.score(config, self.dev, on_dev)
            labels = task.match_labels(config, self.dev)
            if labels and (search := tune_search(trainer.pipe, self.faq, self.dev, labels[0])):
                metrics["search"] = search
        if "test" in self.splits:
            test = self.splits["test"].records
            metrics["test"] = task.score(config, test, task.predict(trainer.pipe, test))
        return metrics

    def _arguments(self, settings: dict[str, Any], asked: set[str]) -> LatticeTrainingArguments:
        return training_arguments(settings, str(self.folder.work), asked=asked, pretrained_encoder=self.has_bert)

    def _build(self, start: Start | None) -> ModelAndTokenizer:
        with self.args.main_process_first(desc="building the lexicon"):
            lexicon = chosen_lexicon(self.job, self.recipe)
        set_seed(self.args.seed)
        name, texts = self.task.name, self.distillation.texts() if self.distillation else ()
        if start is None:
            return new_model(name, self.recipe, build_lexicon() if lexicon is None else lexicon, self.gold, texts)
        return adapt(name, start.model, start.tokenizer, self.recipe, lexicon, self.gold, texts, start.is_base)

    def _negatives(self) -> list[dict[str, Any]]:
        shares = self.args.random_negatives, self.args.hard_negatives
        labels = self.task.match_labels(self.model.config, self.gold)
        by_default = self.asked.isdisjoint({"random_negatives", "hard_negatives"})
        if not any(shares) or (by_default and (labels is None or self.faq)):  # A FAQ's pairs have their own.
            return []
        if labels is None:
            raise InputError("--random-negatives and --hard-negatives need pairs with two labels, one of them a match")
        made = [row for row in negatives(self.gold, *labels, *shares) if self.held_out.allows(*self.task.texts([row]))]
        logger.info("Added %d pairs of unrelated texts", len(made))
        return made

    def _check(self, splits: Mapping[str, Corpus]) -> None:
        for warning in corpus_warnings(dict(splits), self.tokenizer.lexicon):
            logger.warning("%s", warning)
        for name, split in splits.items():
            try:
                self.task.missing_labels(self.model.config, split.records)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error

    def _fit(
        self, args: LatticeTrainingArguments, records: Records, stage: str = "", is_first: bool = True
    ) -> tuple[LatticeTrainer, list[Any]]:
        pretrained = self.job.checkpoint is not None
        trainer = LatticeTrainer(
            self.model, self.tokenizer, args, records, self.dev, self.folder, stage=stage, pretrained=pretrained
        )
        trainer.accelerator.wait_for_everyone()
        if is_first and args.should_save:  # Only now, since the trainer may refuse an argument.
            self.folder.begin(self.identity)
        trainer.accelerator.wait_for_everyone()
        return trainer, trainer.fit()
