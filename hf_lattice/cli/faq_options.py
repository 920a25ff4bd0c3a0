"""The flags of the commands that read a FAQ or open a search index."""

import argparse
from typing import Any

from hf_lattice.cli.prediction_options import add_device_argument


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="the folder or Hub id of a matcher or its ONNX export (default: starter-matcher)")
    add("--embedder", help="a sentence-transformers model, whose vectors take the place of the matcher's")
    add_device_argument(parser)


def add_faq_arguments(parser: argparse.ArgumentParser, *, columns: str) -> None:
    add = parser.add_argument_group("reading the file (detected from the content by default)").add_argument
    add(
        "--format",
        choices=("lines", "table", "tsv", "csv", "xlsx", "json", "jsonl", "parquet"),
        help="lines is a text on each line",
    )
    add("--encoding", help="such as utf-8, gb18030, utf-16 or big5")
    add("--columns", metavar="ROLE=NAME,...", help=f"headings, keys or numbers from 1, such as {columns}")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the table has a header")
    add("--separator", help="what separates the similar questions in one cell")
    add("--delimiter", help="one character, tab or space")
    add("--quoting", choices=("csv", "none"), help='whether " quotes a cell or is plain text')
    add("--sheet", help="the name or number of a workbook's sheet")


def faq_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `read_faq`."""
    names = ("format", "encoding", "columns", "header", "separator", "delimiter", "quoting", "sheet")
    return {name: getattr(args, name) for name in names}
