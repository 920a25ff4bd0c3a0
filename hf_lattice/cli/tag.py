"""`hf-lattice tag`: the entities of each text, as JSON Lines or in another tool's format."""

import argparse

from hf_lattice.cli import flags

EXAMPLE = """hf-lattice tag 鲁迅生于绍兴
  hf-lattice tag --input news.xlsx --column 正文 --keep 编号 日期 --output entities.xlsx"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the texts, unless --input gives them")
    flags.add(parser, "--input", *flags.PREDICTION, "--to", *flags.TAGGER, *flags.TEXTS)


def run(args: argparse.Namespace) -> None:
    if bool(args.texts) == (args.input is not None):
        raise ValueError("give either texts or --input FILE (--input - reads standard input)")
    if args.texts and (args.column or args.keep or flags.given(args, flags.TABLE).keys() - {"encoding", "format"}):
        raise ValueError("--column, --keep and the other flags for tables need --input FILE")
    from hf_lattice.runtime.bulk import tag_records, write_predictions
    from hf_lattice.runtime.tagger import Tagger

    write_predictions(
        lambda: Tagger(args.model, **flags.model_options(args), **flags.tagger_options(args)),
        tag_records,
        lambda: [{"text": text} for text in args.texts] or flags.input_records(args, ("entities", "unknown")),
        output=args.output,
        to=args.to,
        overwrite=args.overwrite,
    )
