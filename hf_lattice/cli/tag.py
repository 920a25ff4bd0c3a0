"""`hf-lattice tag`: the entities of each text, as JSON Lines or in another tool's format."""

import argparse
from collections.abc import Iterator

from hf_lattice.cli.prediction_options import (
    add_format_argument,
    add_prediction_arguments,
    add_table_arguments,
    model_options,
    table_options,
)
from hf_lattice.corpora.readers.reading import Record
from hf_lattice.corpora.writers.formats import warn_of_suffix
from hf_lattice.io.text_columns import Selection
from hf_lattice.io.texts import iter_records

EXAMPLE = """hf-lattice tag 鲁迅生于绍兴
  hf-lattice tag --input news.xlsx --column 正文 --keep 编号 日期 --to csv --output entities.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the texts, unless --input gives them")
    add("--input", metavar="FILE", help="plain lines, JSON, CSV, TSV, xlsx or Parquet; - is standard input")
    add_prediction_arguments(parser)
    add_format_argument(parser)
    add(
        "--patterns",
        action="append",
        metavar="FILE|SETS",
        help="also tag what regular expressions match: a file of labelled ones, or any of the built-in "
        "date,time,money,percent,phone,id,email,url, or all; may be repeated",
    )
    add("--entity-bias", type=float, default=0.0, metavar="X", help="above 0 finds more entities, below 0 fewer (0)")
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if bool(args.texts) == (args.input is not None):
        raise ValueError("give either texts or --input FILE (--input - reads standard input)")
    selection, options = Selection(args.column, args.keep, ("entities", "unknown")), table_options(args)
    if args.texts and (selection.is_given or options.keys() - {"encoding", "format"}):
        raise ValueError("--column, --keep and the other flags for tables need --input FILE")
    from hf_lattice.lexicon.pattern_files import load_patterns, pattern_files
    from hf_lattice.runtime.bulk import tag_records, write_predictions
    from hf_lattice.runtime.tagger import Tagger

    def load() -> Tagger:
        patterns = load_patterns(args.patterns, encoding=args.encoding) if args.patterns else None
        return Tagger(args.model, patterns=patterns, entity_bias=args.entity_bias, **model_options(args))

    def read() -> Iterator[Record]:
        if args.texts:
            return ({"text": text} for text in args.texts)
        return (record for _, record in iter_records(args.input, selection, **options))

    warn_of_suffix(args.output, args.to)
    sources = [args.input, args.words, args.model, *pattern_files(args.patterns)]
    write_predictions(
        load, tag_records, read, output=args.output, to=args.to, overwrite=args.overwrite, sources=sources
    )
