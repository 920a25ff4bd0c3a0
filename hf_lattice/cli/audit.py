import argparse
import logging

from hf_lattice.cli import flags

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice audit train.jsonl --output suspects.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="FILE", help="labelled entities or pairs, or a Hub data set; all count as one")
    add("--folds", type=int, default=4, metavar="N", help="how many models to train, each without one part (4)")
    add("--epochs", type=float, metavar="N", help="for each fold; by default, it follows the size of the corpus")
    add("--from", dest="checkpoint", metavar="START", help="as for train; it must not have learned this corpus")
    add("--output", metavar="FILE", help="where to write the JSON lines (default: standard output)")
    flags.add(parser, "--overwrite", "--split", *flags.CORPUS)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.corpora.corpus import read_corpus
    from hf_lattice.evaluation.auditing import find_suspects
    from hf_lattice.io.output import json_line, open_output
    from hf_lattice.tasks.corpora import join_corpora, read_task_corpus
    from hf_lattice.train.folds import cross_validate

    with open_output(args.output, overwrite=args.overwrite) as file:
        options = flags.corpus_options(args)
        parts = [first := read_corpus(args.corpus[0], **options)]
        parts += [read_task_corpus(first.task, name, **options) for name in args.corpus[1:]]
        for name, part in zip(args.corpus, parts, strict=True):
            part.warn(name)
        corpus = join_corpora(parts, args.corpus)
        suspects = find_suspects(corpus, cross_validate(corpus, args.folds, args.checkpoint, args.epochs))
        file.writelines(map(json_line, suspects))
    logger.info("Suspect labels in %d records: %d", len(corpus.records), len(suspects))
