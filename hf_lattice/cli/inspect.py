"""`hf-lattice inspect`: a corpus's format, counts, lengths, lexicon coverage and problems."""

import argparse
import json
from pathlib import Path

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options

EXAMPLE = "hf-lattice inspect train.conll dev.conll --lexicon words.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="files, folders or Hub data sets, training data first")
    parser.add_argument("--split", help="of a source that has several (default: all)")
    parser.add_argument("--lexicon", help="a word list, vector file, built lexicon or checkpoint (default: jieba's)")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--unlabelled", dest="labelled", action="store_false", help="read pairs without their labels")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.data.corpus import hub_splits, read_corpus
    from hf_lattice.data.inspection import corpus_report, format_report
    from hf_lattice.data.lexicon_building import load_lexicon

    splits = {}
    for file in args.files:
        single = args.split or file == "-" or (Path(file).exists() and not Path(file).is_dir())
        names = [args.split] if single else hub_splits(file, dataset_config=args.dataset_config)
        for name in names:
            splits[file if len(names) == 1 else f"{file}/{name}"] = read_corpus(
                file, split=name, **corpus_options(args)
            )
    report = corpus_report(splits, load_lexicon(args.lexicon))
    print(json.dumps(report, ensure_ascii=False, indent=2) if args.json else format_report(report))
