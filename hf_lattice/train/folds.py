"""Predictions for a labelled corpus by cross-validation, so that no record is scored by a model that learned it."""

import logging
import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hf_lattice.corpora.corpus import Corpus, Records
from hf_lattice.evaluation.auditing import MIN_SCORE
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import json_line
from hf_lattice.runtime.locating import ModelFiles
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.tasks import get_task
from hf_lattice.tasks.match_labels import gold_labels
from hf_lattice.tasks.task import Prediction, text_key, texts_of
from hf_lattice.train.plan import Job, make_plan
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.run import run_plan

logger = logging.getLogger(__name__)

_LABEL_TYPES = {int: "binary", str: "class", float: "graded"}
# Shorter than a usual run, since there is one for each fold.
_TRAINING = {"num_train_epochs": 6, "min_auto_steps": 200, "max_auto_steps": 3000}


def cross_validate(
    corpus: Corpus, folds: int, start: str | None = None, epochs: float | None = None
) -> list[Prediction]:
    """For each record, its scored candidate spans, the probability of each class, or a grade. Repeats share a fold."""
    task, records = get_task(corpus.task), corpus.records
    task.labels_in(records)  # Refuses a corpus with nothing to learn.
    keys = [tuple(sorted(map(text_key, texts_of([record])))) for record in records]
    distinct = list(dict.fromkeys(keys))
    if not 2 <= folds <= len(distinct):
        raise InputError(f"must be from 2 to the number of different texts, {len(distinct)}; it is {folds}", "--folds")
    fold_of = {key: at % folds for at, key in enumerate(random.Random(0).sample(distinct, len(distinct)))}
    training = {"dev_share": 0, "save_strategy": "no"} | (_TRAINING if epochs is None else {"num_train_epochs": epochs})
    model = {"decoder": "span"} if task.name == "ner" else {}  # A CRF does not score what it did not choose.
    # A part of the corpus must be read as the whole was.
    options = {"label_type": _LABEL_TYPES[type(records[0]["label"])]} if "label" in records[0] else {}
    job = partial(Job, task.name, corpus_options=options, checkpoint=start, drop_old_labels=True)
    recipe, predictions = Recipe(model=model, training=training), dict[int, Prediction]()
    for fold in range(folds):
        logger.info("Fold %d of %d", fold + 1, folds)
        held = [index for index, key in enumerate(keys) if fold_of[key] == fold]
        rest = [record for record, key in zip(records, keys, strict=True) if fold_of[key] != fold]
        with TemporaryDirectory() as folder:
            file, output = Path(folder, "fold.jsonl"), Path(folder, "model")
            file.write_text("".join(map(json_line, rest)), "utf-8")
            run_plan(make_plan(job(output, [str(file)], overrides=recipe)), lambda _: None)
            predictions |= zip(held, _predict(output, rest, [records[index] for index in held]), strict=True)
    return [predictions[index] for index in range(len(records))]


def _predict(model: Path, trained_on: Records, records: Records) -> list[Prediction]:
    if "text" in records[0]:
        return list(Tagger(model).candidates([record["text"] for record in records], MIN_SCORE))
    config, predictions = ModelFiles(model).load_config(), Matcher(model).predictions(records)
    if config.kind == "regression":
        return [prediction.scores[0] for prediction in predictions]
    ids = dict(zip((record["label"] for record in trained_on), gold_labels(config, trained_on), strict=True))
    return [{label: prediction.scores[at] for label, at in ids.items()} for prediction in predictions]
