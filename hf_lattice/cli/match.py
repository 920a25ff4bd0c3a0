"""`hf-lattice match`: a label and a score for each pair."""

import argparse

from hf_lattice.cli import flags

EXAMPLE = "hf-lattice match --model my-model 怎么还款 如何还钱"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the two texts, unless --input gives pairs")
    add("--symmetric", action=argparse.BooleanOptionalAction, help="score both orders alike (default: the model's way)")
    add("--threshold", type=float, metavar="P", help="the score from which the label is 1 (default: the model's)")
    flags.add(parser, "--split", "--input", "--keep", "--match-label", *flags.PREDICTION, *flags.CORPUS)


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
    settings = flags.given(args, ("--symmetric", "--threshold", "--match-label"))
    options = {"keep": args.keep, **flags.corpus_options(args)}
    write_predictions(
        lambda: Matcher(args.model, **settings, **flags.model_options(args)),
        match_records,
        lambda: given or (pair for path in args.input for pair in iter_pairs(path, **options)),
        output=args.output,
        overwrite=args.overwrite,
    )
