"""`hf-lattice convert`: any readable corpus as JSON Lines or in another tool's format."""

import argparse
import logging

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options
from hf_lattice.cli.prediction_options import add_format_argument, add_output_arguments
from hf_lattice.corpora.writers import write_records
from hf_lattice.io.output import open_output

logger = logging.getLogger(__name__)

EXAMPLE = """hf-lattice convert train.conll > train.jsonl
  hf-lattice convert train.conll --to label-studio --output tasks.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a file, a folder, a Hub data set, or - for standard input")
    parser.add_argument("--split", help="of a source that has several (default: train)")
    parser.add_argument("--unlabelled", dest="labelled", action="store_false", help="read pairs without their labels")
    add_format_argument(parser)
    add_output_arguments(parser)
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.corpora.corpus import read_corpus

    with open_output(args.output, overwrite=args.overwrite) as file:
        corpus = read_corpus(args.file, split=args.split, **corpus_options(args))
        for problem in corpus.problems:
            logger.warning("%s: %s", args.file, problem)
        write_records(corpus.records, file, args.to, path=args.output)
