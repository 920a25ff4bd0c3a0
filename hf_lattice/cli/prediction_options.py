"""The flags that the commands which run a model share."""

import argparse
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from hf_lattice.corpora.writers import FORMATS as OUTPUT_FORMATS
from hf_lattice.io.reading import CHOICES, Record
from hf_lattice.io.texts import FORMATS, Selection, iter_records
from hf_lattice.lexicon.word_tags import TAG_KINDS


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu, cuda or cuda:1 (default: a GPU if there is one)")


def add_running_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_argument(parser)
    parser.add_argument(
        "--batch-size", type=int, metavar="N", help="the most texts or pairs in a batch, to save memory"
    )


def add_word_list_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a word list (detected from the content by default)").add_argument
    add("--word-encoding", help="its encoding, where --encoding is that of another file")
    add("--word-tags", choices=TAG_KINDS, help="whether its tags are entity labels or parts of speech")
    add(
        "--word-columns",
        metavar="A,B,...",
        help="word, frequency, label, pos or skip for each column, such as label,word; `words` if every cell is a word",
    )


def add_word_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--words",
        action="append",
        metavar="FILE",
        help="words to add, each perhaps with an entity label; may be repeated",
    )
    add_word_list_arguments(parser)


def word_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags as keywords for `read_words` and `add_word_file`."""
    if args.words is None and (args.word_tags or args.word_columns):
        raise ValueError("--word-tags and --word-columns say how to read --words FILE, which was not given")
    has_data = any(getattr(args, name, None) for name in ("input", "corpus", "candidates", "file"))
    encoding = args.word_encoding or (None if has_data else getattr(args, "encoding", None))
    return {"encoding": encoding, "columns": args.word_columns, "tags": args.word_tags}


def add_prediction_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="the folder or Hub id of a checkpoint or an ONNX export (default: the bundled starter)")
    add_word_arguments(parser)
    add_running_arguments(parser)
    add_output_arguments(parser)


def model_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags of `add_prediction_arguments` as keywords for `Tagger` and `Matcher`. This reads --words."""
    options, running = word_options(args), {"device": args.device, "batch_size": args.batch_size}
    if args.words is None:
        return running
    from hf_lattice.runtime.word_files import read_words

    return running | {"words": read_words(args.words, **options)}


def add_tagger_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--patterns",
        action="append",
        metavar="FILE|SETS",
        help="also tag what regular expressions match: a file of labelled ones, or any of the built-in "
        "date,time,money,percent,phone,id,email,url,card,account,plate,passport, or all; may be repeated",
    )
    add("--entity-bias", type=float, default=0.0, metavar="X", help="above 0 finds more entities, below 0 fewer (0)")
    add("--labels", action="append", metavar="A,B", help="find only these labels, also inside entities of others")
    shape = parser.add_mutually_exclusive_group().add_argument
    shape("--nested", action="store_true", help="also give the entities inside others")
    shape("--flat", action="store_true", help="give only the outermost; the default is the model's own")


def tagger_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags of `add_tagger_arguments` that were given, as keywords for `Tagger`. This reads --patterns."""
    from hf_lattice.lexicon.pattern_files import load_patterns

    options: dict[str, Any] = {"entity_bias": args.entity_bias} if args.entity_bias else {}
    options |= {"labels": [own.strip() for own in ",".join(args.labels).split(",")]} if args.labels else {}
    options |= {"nested": not args.flat} if args.nested or args.flat else {}
    return options | ({"patterns": load_patterns(args.patterns, encoding=args.encoding)} if args.patterns else {})


def add_match_label_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--match-label", metavar="NAME", help="the label that means a match (default: the model's)")


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", metavar="FILE", help="its name sets the format: .jsonl, .csv, .tsv, .xlsx, and .gz to compress")
    add("--overwrite", action="store_true", help="replace the output file if it exists; never an input")


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to", choices=OUTPUT_FORMATS, help="the output's format (default: by its name, or else jsonl)"
    )


def add_text_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("reading the file (detected from the content by default)")
    group.add_argument(
        "--format",
        type=lambda name: {"jsonl": "json", "csv": "table", "tsv": "table"}.get(name, name),
        choices=FORMATS,
        help='a text on each line, JSON with a "text" key, or CSV or TSV with a "text" column',
    )
    group.add_argument("--encoding", help="such as utf-8, gb18030, utf-16 or big5")
    return group


def add_input_argument(
    parser: argparse.ArgumentParser, holds: str = "plain lines, JSON, CSV, TSV, xlsx or Parquet"
) -> None:
    parser.add_argument(
        "--input", action="append", metavar="FILE", help=f"{holds}; - is standard input; may be repeated"
    )


def add_keep_argument(parser: argparse.ArgumentParser) -> None:
    help = "columns to copy into each result, or `all` (default: the id column)"
    parser.add_argument("--keep", nargs="+", action="extend", default=[], metavar="NAME", help=help)


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """`add_layout_arguments`, and the flags that pick columns."""
    group = add_layout_arguments(parser)
    group.add_argument("--column", metavar="NAME", help="the texts' column or JSON key: a heading, or a number from 1")
    add_keep_argument(parser)


def add_layout_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """`add_text_arguments`, and the flags that say how a table is laid out."""
    group = add_text_arguments(parser)
    add = group.add_argument
    add("--sheet", help="the name or number of a workbook's sheet")
    add("--delimiter", help="one character, tab or space")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the table has a header")
    add("--quoting", choices=CHOICES["quoting"], help='whether " quotes a cell or is plain text')
    return group


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords for `iter_records`."""
    names = ("format", "encoding", "sheet", "delimiter", "header", "quoting")
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def input_records(args: argparse.Namespace, reserved: Collection[str], *, ids: bool = True) -> Iterator[Record]:
    """`{**kept columns, "text"}` from each --input in turn. `reserved` are the names that the results use."""
    selection = Selection(args.column, args.keep or (() if ids else None), reserved)
    files = [iter_records(path, selection, **table_options(args)) for path in args.input or ["-"]]
    return (record for _, record in chain(*files))
