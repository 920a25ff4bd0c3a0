"""`hf-lattice match`: a label and a score for each pair."""

import argparse

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options
from hf_lattice.cli.prediction_options import (
    add_input_argument,
    add_keep_argument,
    add_match_label_argument,
    add_prediction_arguments,
    model_options,
)

EXAMPLE = "hf-lattice match --model my-model 怎么还款 如何还钱"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the two texts, unless --input gives pairs")
    add_input_argument(parser, "pairs in any readable format, labelled or not")
    add_keep_argument(parser)
    add("--split", help="of a data set that has several")
    add(
        "--symmetric",
        action=argparse.BooleanOptionalAction,
        help="give both orders of a pair the same score (default: as the model's config says)",
    )
    add("--threshold", type=float, metavar="P", help="the score from which the label is 1 (default: the model's)")
    add_match_label_argument(parser)
    add_prediction_arguments(parser)
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.texts) != (2 if args.input is None else 0):
        raise ValueError("give either two texts or --input FILE (--input - reads standard input)")
    if args.texts and args.keep:
        raise ValueError("--keep needs --input FILE")
    if args.threshold is not None and not 0 <= args.threshold <= 1:
        raise ValueError(f"--threshold is a probability from 0 to 1, not {args.threshold}")
    from hf_lattice.corpora.corpus import iter_pairs
    from hf_lattice.runtime.bulk import match_records, write_predictions
    from hf_lattice.runtime.matcher import Matcher

    given = [{"text_a": args.texts[0], "text_b": args.texts[1]}] if args.texts else []
    settings = {"symmetric": args.symmetric, "threshold": args.threshold, "match_label": args.match_label}
    options = {"split": args.split, "keep": args.keep, **corpus_options(args)}
    write_predictions(
        lambda: Matcher(args.model, **settings, **model_options(args)),
        match_records,
        lambda: given or (pair for path in args.input for pair in iter_pairs(path, **options)),
        output=args.output,
        overwrite=args.overwrite,
    )
