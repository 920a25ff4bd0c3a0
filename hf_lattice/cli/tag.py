"""`hf-lattice tag`: the entities of each text, as JSON Lines or in another tool's format."""

import argparse
from collections.abc import Iterator

from hf_lattice.cli import flags
from hf_lattice.corpora.writers import output_format
from hf_lattice.io.reading import Record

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

    def load() -> Tagger:
        return Tagger(args.model, **flags.model_options(args), **flags.tagger_options(args))

    def read() -> Iterator[Record]:
        if args.texts:
            return ({"text": text} for text in args.texts)
        return flags.input_records(args, ("entities", "unknown"), ids=output_format(args.output, args.to) != "conll")

    write_predictions(load, tag_records, read, output=args.output, to=args.to, overwrite=args.overwrite)
