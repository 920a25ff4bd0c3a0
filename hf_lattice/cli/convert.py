"""`hf-lattice convert`: any readable corpus as JSON lines."""

import argparse
import json
import logging

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice convert train.conll > train.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a file, a folder, a Hub data set, or - for standard input")
    parser.add_argument("--split", help="of a source that has several (default: train)")
    parser.add_argument("--unlabelled", dest="labelled", action="store_false", help="read pairs without their labels")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.data.corpus import read_corpus

    corpus = read_corpus(args.file, split=args.split, **corpus_options(args))
    for problem in corpus.problems:
        logger.warning("%s: %s", args.file, problem)
    for record in corpus.records:
        line = json.dumps(record, ensure_ascii=False)
        # Some readers of JSON Lines would break a line at these.
        print(line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029"))
