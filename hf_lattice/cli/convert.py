"""`hf-lattice convert`: any readable corpus as JSON Lines or in another tool's format."""

import argparse

from hf_lattice.cli import flags
from hf_lattice.corpora.writers import write_records
from hf_lattice.io.output import open_output

EXAMPLE = """hf-lattice convert train.conll > train.jsonl
  hf-lattice convert train.conll --to label-studio --output tasks.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a file, a folder, a Hub data set, or - for standard input")
    flags.add(parser, "--unlabelled", "--split", "--to", *flags.OUTPUT, *flags.CORPUS)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.corpora.corpus import read_corpus

    with open_output(args.output, overwrite=args.overwrite) as file:
        corpus = read_corpus(args.file, **flags.corpus_options(args))
        corpus.warn(args.file)
        write_records(corpus.records, file, args.to, path=args.output)
