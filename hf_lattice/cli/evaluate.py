import argparse
import json
import logging

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options
from hf_lattice.cli.score_table import score_table

EXAMPLE = "hf-lattice evaluate --model my-model test.conll"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="FILE", help="a labelled corpus or a Hub data set")
    add("--model", required=True, help="a checkpoint's folder or Hub id")
    add("--split", help="of a data set that has several")
    add("--words", metavar="FILE", help="words to add first, one on a line, each perhaps with an entity label")
    add("--json", action="store_true", help="print the scores as JSON")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.data.checkpoints import TASKS
    from hf_lattice.tools.loading import load_pipeline
    from hf_lattice.train.evaluation import predict, score
    from hf_lattice.train.splits import read_task_corpus

    logger = logging.getLogger(__name__)
    pipe = load_pipeline(args.model, words=args.words)
    config = pipe.model.config
    corpus = read_task_corpus(TASKS[config.model_type], args.corpus, split=args.split, **corpus_options(args))
    for problem in corpus.problems:
        logger.warning("%s: %s", args.corpus, problem)
    if corpus.task == "ner":
        known = {*config.entity_types, *pipe.tokenizer.added_words.values()}
        labels = {entity["label"] for record in corpus.records for entity in record["entities"]}
    else:
        known = set(config.label2id)
        labels = {str(record["label"]) for record in corpus.records if config.kind == "classes"}
    if unknown := sorted(labels - known):
        logger.warning("The model lacks these labels, which count as missed: %s", ", ".join(unknown))
    predictions = predict(pipe, corpus.records)
    scores = score(config, corpus.records, predictions)
    print(json.dumps(scores, ensure_ascii=False) if args.json else score_table(scores))
