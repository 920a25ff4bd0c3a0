import argparse
from functools import cache

from hf_lattice.cli import flags
from hf_lattice.io.reading import Record

EXAMPLE = "hf-lattice pick --model my-model --input raw.txt --count 200 --exclude train.jsonl test.jsonl --to doccano"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=int, required=True, metavar="N", help="how many texts to choose")
    several = "corpora whose texts are labelled already, the test set too"
    add("--exclude", **flags.SEVERAL, metavar="LABELLED", help=several)
    flags.add(parser, "--input", *flags.PREDICTION, "--to", *flags.TAGGER, *flags.TEXTS)


def run(args: argparse.Namespace) -> None:
    if args.input is None:
        raise ValueError("give the raw texts with --input FILE (--input - reads standard input)")
    if args.count < 1:
        raise ValueError(f"--count must be 1 or more, not {args.count}")
    from hf_lattice.evaluation.picking import pick_texts
    from hf_lattice.runtime.bulk import tag_records, write_predictions
    from hf_lattice.runtime.tagger import Tagger
    from hf_lattice.tasks.corpora import read_task_corpus

    load = cache(lambda: Tagger(args.model, **flags.model_options(args), **flags.tagger_options(args)))

    def read() -> list[Record]:
        labelled = [record["text"] for name in args.exclude for record in read_task_corpus("ner", name).records]
        return pick_texts(load(), flags.input_records(args, ("entities", "unknown")), args.count, labelled)

    write_predictions(load, tag_records, read, output=args.output, to=args.to, overwrite=args.overwrite)
