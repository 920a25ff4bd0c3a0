import argparse
import logging

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice audit train.jsonl --output suspects.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="FILE", help="a labelled corpus of entities or of pairs, or a Hub data set")
    add("--split", help="of a data set that has several")
    add("--folds", type=int, default=4, metavar="N", help="how many models to train, each without one part (4)")
    add("--epochs", type=float, metavar="N", help="for each fold; by default, it follows the size of the corpus")
    add("--from", dest="checkpoint", metavar="START", help="as for train; it must not have learned this corpus")
    add("--output", metavar="FILE", help="where to write the JSON lines (default: standard output)")
    add("--overwrite", action="store_true", help="replace the output file if it exists; never an input")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.corpora.corpus import read_corpus
    from hf_lattice.evaluation.auditing import find_suspects
    from hf_lattice.io.output import json_line, open_output
    from hf_lattice.train.folds import cross_validate

    with open_output(args.output, overwrite=args.overwrite) as file:
        corpus = read_corpus(args.corpus, split=args.split, **corpus_options(args))
        for problem in corpus.problems:
            logger.warning("%s: %s", args.corpus, problem)
        suspects = find_suspects(corpus, cross_validate(corpus, args.folds, args.checkpoint, args.epochs))
        file.writelines(map(json_line, suspects))
    logger.info("Suspect labels in %d records: %d", len(corpus.records), len(suspects))
