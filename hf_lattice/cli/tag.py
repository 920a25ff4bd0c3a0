"""`hf-lattice tag`: the entities of each text, as JSON Lines or in another tool's format."""

import argparse
from collections.abc import Iterator

from hf_lattice.cli.prediction_options import (
    add_format_argument,
    add_input_argument,
    add_prediction_arguments,
    add_table_arguments,
    add_tagger_arguments,
    input_records,
    model_options,
    table_options,
    tagger_options,
)
from hf_lattice.corpora.writers import output_format
from hf_lattice.io.reading import Record

EXAMPLE = """hf-lattice tag 鲁迅生于绍兴
  hf-lattice tag --input news.xlsx --column 正文 --keep 编号 日期 --output entities.xlsx"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the texts, unless --input gives them")
    add_input_argument(parser)
    add_prediction_arguments(parser)
    add_format_argument(parser)
    add_tagger_arguments(parser)
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if bool(args.texts) == (args.input is not None):
        raise ValueError("give either texts or --input FILE (--input - reads standard input)")
    if args.texts and (args.column or args.keep or table_options(args).keys() - {"encoding", "format"}):
        raise ValueError("--column, --keep and the other flags for tables need --input FILE")
    from hf_lattice.runtime.bulk import tag_records, write_predictions
    from hf_lattice.runtime.tagger import Tagger

    def load() -> Tagger:
        return Tagger(args.model, **model_options(args), **tagger_options(args))

    def read() -> Iterator[Record]:
        if args.texts:
            return ({"text": text} for text in args.texts)
        return input_records(args, ("entities", "unknown"), ids=output_format(args.output, args.to) != "conll")

    write_predictions(load, tag_records, read, output=args.output, to=args.to, overwrite=args.overwrite)
