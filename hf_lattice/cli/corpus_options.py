"""Options for ambiguous corpus files, shared by every command that reads one."""

import argparse
from dataclasses import fields
from typing import Any

from hf_lattice.corpora.readers.formats import FORMAT_NAMES
from hf_lattice.io.reading import CHOICES, ReadOptions


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a corpus (all detected from the content by default)").add_argument
    either = argparse.BooleanOptionalAction
    add("--format", help=f"one of {', '.join(FORMAT_NAMES)}")
    add("--encoding", help="such as utf-8, gb18030, utf-16 or big5")
    add("--columns", metavar="A,B[,C]", help="TOKEN,TAG or TEXT_A,TEXT_B,LABEL, as headings, keys or numbers from 1")
    add("--delimiter", help="one character, tab or space")
    add("--header", action=either, help="whether the table has a header")
    add("--quoting", choices=CHOICES["quoting"], help='whether " quotes a cell or is plain text')
    add("--sheet", help="the name or number of a workbook's sheet")
    add("--scheme", help="the tag scheme: bio, bioes, bmes, bilou, iob1 or io")
    add("--tag-names", metavar="O,B-PER,...", help="the names of tags that are saved as numbers")
    add("--token-positions", action=either, help="whether tokens end in their position in a word, as in Weibo")
    add("--span-ends", choices=CHOICES["span_ends"], help="whether a span's end is its last character")
    add("--offset-unit", choices=CHOICES["offset_unit"], help="what offsets count")
    add("--trust-offsets", action="store_true", default=None, help="read spans whose stated text differs, by offset")
    add("--split-sentences", action=either, help="whether to cut the sentences of a column file at sentence ends")
    add("--label-type", choices=CHOICES["label_type"], help="what the labels of pairs are")
    add("--dataset-config", metavar="NAME", help="the configuration of a Hub data set")


def corpus_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords for `read_corpus`, `load_corpus` and `iter_pairs`."""
    given = {option.name: getattr(args, option.name, None) for option in fields(ReadOptions)}
    return {name: value for name, value in given.items() if value is not None}
