"""One training run, from a plan to a folder with the model, its card and its scores."""

import json
import logging
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

from transformers import set_seed

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.inspection import corpus_report
from hf_lattice.hub.card import render_card
from hf_lattice.hub.privacy import public_name
from hf_lattice.hub.pushing import Repo
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Record
from hf_lattice.lexicon.building import build_lexicon, load_lexicon
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.checkpoints import load_checkpoint, make_pipeline
from hf_lattice.tasks import get_task
from hf_lattice.tasks.match_labels import match_labels
from hf_lattice.tasks.match_mining import negatives
from hf_lattice.tasks.task import Report, Settings, texts_of
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.distillation import Distillation
from hf_lattice.train.faq import load_faq
from hf_lattice.train.faq_tuning import keep_the_better
from hf_lattice.train.plan import Plan
from hf_lattice.train.provenance import describe_inputs, describe_training, run_identity, sample
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.rehearsal import Rehearsal
from hf_lattice.train.setup import ModelAndTokenizer, new_model
from hf_lattice.train.splits import HeldOut, limit_splits, load_splits
from hf_lattice.train.trainer import LatticeTrainer
from hf_lattice.train.transfer import transfer

logger = logging.getLogger(__name__)


def run_plan(plan: Plan, report: Callable[[Report], None]) -> None:
    """The first process gives `report` what `metrics.json` holds, once the model is saved and before it is pushed."""
    with OutputFolder(Path(plan.job.output), plan.job.overwrite) as folder:
        run = _Run(plan, folder)
        args, repo = run.args, None
        folder.check(run.identity)
        if plan.job.push_to_hub and args.process_index == 0:  # Now, so that a wrong token is found early.
            repo = Repo(plan.job.push_to_hub, args.hub_token, args.hub_private_repo, args.hub_revision)
        trainer = run.train()
        metrics = run.score(trainer)
        metrics["run"] = run.inputs | describe_training(trainer.args, trainer.state, folder.seconds())
        trainer.accelerator.wait_for_everyone()
        if args.process_index == 0:
            metrics["run"]["sample"] = sample(trainer.pipe)
            card = render_card(metrics, repo.name if repo else str(public_name(folder.path)))
            scores = json.dumps(metrics, ensure_ascii=False, indent=2) + "\n"
            folder.finish(run.model, run.tokenizer, {"metrics.json": scores, "README.md": card})
            logger.info("Saved the model to %s", folder.path)
            report(metrics)
        trainer.accelerator.end_training()
        if repo:
            repo.push(folder.path)


class _Run:
    """Making one reads and checks every input and builds the model, so that a mistake costs no training."""

    def __init__(self, plan: Plan, folder: OutputFolder) -> None:
        self.plan, self.folder, self.task, start = plan, folder, get_task(plan.job.task), plan.start
        self.args = args = training_arguments(plan.recipe.training, str(folder.work), has_bert=plan.has_bert)
        if not plan.job.push_to_hub and (args.hub_private_repo is not None or args.hub_revision):
            raise InputError("--public, --hub-private-repo and --hub-revision need --push-to-hub REPO")

        self.faq = load_faq(plan.job, args.dev_share)
        whole = self.faq.splits if self.faq else load_splits(plan.job, args.dev_share)
        self.splits = limit_splits(whole, {"train": args.train_limit, "dev": args.dev_limit})
        self.gold: Records = self.splits["train"].records
        self.held_out = HeldOut(whole | {"train": self.splits["train"]})
        self.distillation = Distillation(plan, self.gold, self.held_out) if plan.job.teacher else None

        old = load_checkpoint(start.location, None if start.is_base else self.task.name) if start else None
        self.rehearsal = self._rehearsal(*old) if old else None
        self.model, self.tokenizer = self._build(old)
        self._check()
        self.untrained = None
        if self.faq and start and not start.is_base:
            self.untrained = {name: weight.detach().clone() for name, weight in self.model.named_parameters()}
        self.negatives = self._negatives()
        self.inputs = describe_inputs(plan, self.splits, self.model.config, self.tokenizer.lexicon)
        scored = self.rehearsal.scored if self.rehearsal else list
        self.dev, self.test = (scored(self.splits[name].records) if name in whole else [] for name in ("dev", "test"))
        if self.rehearsal:
            self.inputs["rehearsal"] = {"labels": self.rehearsal.kept, "sentences": len(self.rehearsal.general)}
        if self.negatives:
            self.inputs["added_negatives"] = len(self.negatives)
        if self.distillation:
            self.inputs["teacher"] = self.distillation.describe()
        self.identity = run_identity(plan, self.inputs, self.model.config, args.world_size)

    def train(self) -> LatticeTrainer:
        """The last stage's trainer."""
        settings = self.plan.recipe.training
        if self.distillation is None:
            return self._fit(settings, self.gold)
        mix = self.distillation.mix(self.model.config, self.args)
        mix = [*self.rehearsal.mark(mix), *self.rehearsal.general] if self.rehearsal else mix
        if not self.plan.distillation.gold_epochs:
            return self._fit(settings, mix)
        trainer = self._fit(settings, mix, "mix")
        self.inputs["teacher"]["mix_steps"] = trainer.state.global_step
        if self.dev:
            name = self.task.metrics(self.model.config)[0]
            self.inputs["teacher"][f"mix_dev_{name}"] = trainer.score(self.dev)[name]
        del trainer, mix
        logger.info("Finishing on the %d records of the corpus", len(self.gold))
        return self._fit(self.plan.finish, self.gold)

    def score(self, trainer: LatticeTrainer) -> Report:
        """Chooses the thresholds on dev, and then scores dev and test."""
        config, metrics = self.model.config, {}
        if match_labels(config, self.gold) and config.search_threshold is None:
            config.search_threshold = 0.5
        if self.faq and "dev" in self.faq.queries:
            metrics["search"] = keep_the_better(self.model, self.tokenizer, self.faq.queries, self.untrained)
            if self.plan.start and metrics["search"]["weights"] == "untrained":
                config.threshold = self.plan.start.config.threshold
        if trainer.args.tune_threshold:
            self.task.tune_threshold(config, self.dev, partial(trainer.predict_records, self.dev))
        splits = {"dev": self.dev, "test": self.test}
        return metrics | {name: trainer.score(records) for name, records in splits.items() if records}

    def _lexicon(self) -> Lexicon | None:
        """None if neither the flags nor the recipe name one."""
        job, recipe = self.plan.job, self.plan.recipe
        if job.lexicon is not None:
            return load_lexicon(job.lexicon)
        device = {"use_cpu": self.args.use_cpu, "encoder_bf16": recipe.training.get("bf16") is not False}
        return build_lexicon(**{**device, **recipe.lexicon}) if recipe.lexicon else None

    def _rehearsal(self, model: LatticePreTrainedModel, tokenizer: LatticeTokenizer) -> Rehearsal | None:
        if self.task.name != "ner" or self.plan.job.drop_old_labels or (self.plan.start and self.plan.start.is_base):
            return None
        if set(self.task.labels(model.config)) <= set(self.task.labels_in(self.gold)):
            return None
        rehearsal = Rehearsal(make_pipeline(model, tokenizer, self.args.device), self.gold, self.held_out.allows)
        self.gold = [*rehearsal.mark(self.gold), *rehearsal.general]
        return rehearsal

    def _build(self, old: ModelAndTokenizer | None) -> ModelAndTokenizer:
        name, recipe, start = self.task.name, self.plan.recipe, self.plan.start
        with self.args.main_process_first(desc="building the lexicon"):
            lexicon = self._lexicon()
        set_seed(self.args.seed)
        texts = texts_of(self.distillation.inputs if self.distillation else [])
        if not (old and start):
            return new_model(name, recipe, build_lexicon() if lexicon is None else lexicon, self.gold, texts)
        kept, settings = (self.rehearsal.kept, self.rehearsal.settings) if self.rehearsal else ([], {})
        recipe = recipe.over(Recipe(model=self.task.corpus_settings(self.gold) | settings))
        labels, texts = sorted({*self.task.labels_in(self.gold), *kept}), chain(texts_of(self.gold), texts)
        return transfer(name, old, recipe, lexicon, labels, texts, as_base=start.is_base)

    def _negatives(self) -> list[Record]:
        shares = self.args.random_negatives, self.args.hard_negatives
        labels = match_labels(self.model.config, self.gold)
        by_default = self.plan.requested.isdisjoint({"random_negatives", "hard_negatives"})
        if not any(shares) or (by_default and (labels is None or self.faq)):  # A FAQ's pairs have some already.
            return []
        if labels is None:
            raise InputError("--random-negatives and --hard-negatives need pairs with two labels, one of them a match")
        made = [row for row in negatives(self.gold, *labels, *shares) if self.held_out.allows(*texts_of([row]))]
        logger.info("Added %d pairs of unrelated texts", len(made))
        return made

    def _check(self) -> None:
        for warning in corpus_report(self.splits, self.tokenizer.lexicon)["warnings"]:
            logger.warning("%s", warning)
        for name, split in self.splits.items():
            try:
                self.task.missing_labels(self.model.config, split.records)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error

    def _fit(self, settings: Settings, records: Records, stage: str = "") -> LatticeTrainer:
        args = training_arguments(settings, str(self.folder.work), has_bert=self.plan.has_bert)
        records, pretrained = [*records, *self.negatives], self.plan.start is not None
        trainer = LatticeTrainer(
            self.model, self.tokenizer, args, records, self.dev, self.folder, stage=stage, pretrained=pretrained
        )
        trainer.accelerator.wait_for_everyone()
        if args.should_save:  # Only now, since the trainer may refuse an argument.
            self.folder.begin(self.identity)
        trainer.accelerator.wait_for_everyone()
        trainer.fit()
        return trainer
