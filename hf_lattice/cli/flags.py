"""The flags that several commands share, and the keywords that they become."""

import argparse
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields
from itertools import chain
from typing import Any

from hf_lattice.corpora.readers.formats import FORMAT_NAMES
from hf_lattice.corpora.writers import FORMATS, output_format
from hf_lattice.io.reading import CHOICES, ReadOptions, Record
from hf_lattice.io.texts import iter_records
from hf_lattice.lexicon.word_tags import TAG_KINDS

Keywords = dict[str, Any]

SEVERAL: Keywords = {"nargs": "+", "action": "extend", "default": []}
_FILES = {"action": "append", "metavar": "FILE"}
_EITHER = {"action": argparse.BooleanOptionalAction}
_SWITCH = {"action": "store_true", "default": None}
_FLAT = {"dest": "nested", "action": "store_false", "default": None}
_COLUMNS = "TOKEN,TAG or TEXT,ENTITIES or TEXT_A,TEXT_B,LABEL, or for a FAQ question=1,similar=2,answer=3,id=,intent="

# Each flag's help, and its other keywords for `add_argument`.
_GENERAL: dict[str, tuple[str, Keywords]] = {
    "--input": ("text, JSON, CSV, TSV, xlsx or Parquet; - is standard input; may be repeated", _FILES),
    "--keep": ("columns to copy into each result, or `all` (default: the ids)", SEVERAL | {"metavar": "NAME"}),
    "--split": ("of a source that has several", {}),
    "--unlabelled": ("read pairs without their labels", {"dest": "labelled", "action": "store_false"}),
    "--output": ("its name sets the format: .jsonl, .csv, .tsv, .xlsx, and .gz to compress", {"metavar": "FILE"}),
    "--overwrite": ("replace the output if it exists; never an input", {"action": "store_true"}),
    "--to": ("the output's format (default: by its name, or else jsonl)", {"choices": FORMATS}),
    "--model": ("the folder or Hub id of a checkpoint or an ONNX export (default: the bundled one)", {}),
    "--embedder": ("a sentence-transformers model, whose vectors take the place of the matcher's", {}),
    "--device": ("such as cpu, cuda or cuda:1 (default: a GPU if there is one)", {}),
    "--batch-size": ("the most texts or pairs in a batch, to save memory", {"type": int, "metavar": "N"}),
    "--words": ("words to add, each perhaps with an entity label; may be repeated", _FILES),
    "--patterns": (
        "also tag what regular expressions match: a file of labelled ones, or any of the built-in "
        "date,time,money,percent,phone,id,email,url,card,account,plate,passport, or all; may be repeated",
        {"action": "append", "metavar": "FILE|SETS"},
    ),
    "--entity-bias": ("above 0 finds more entities, below 0 fewer (0)", {"type": float, "metavar": "X"}),
    "--labels": ("find only these labels, also inside entities of others", {"action": "append", "metavar": "A,B"}),
    "--nested": ("also give the entities inside others", _SWITCH),
    "--flat": ("give only the outermost; the default is the model's", _FLAT),
    "--match-label": ("the label that means a match (default: the model's)", {"metavar": "NAME"}),
}
_READING: dict[str, tuple[str, Keywords]] = {
    "--format": (f"lines, json or table; for a corpus, any of {', '.join(FORMAT_NAMES)}", {}),
    "--encoding": ("such as utf-8, gb18030, utf-16 or big5", {}),
    "--sheet": ("the name or number of a workbook's sheet", {}),
    "--delimiter": ("one character, tab or space", {}),
    "--header": ("whether the table has a header", _EITHER),
    "--quoting": ('whether " quotes a cell or is plain text', {"choices": CHOICES["quoting"]}),
    "--column": ("the texts' column or JSON key: a heading, or a number from 1", {"metavar": "NAME"}),
    "--columns": (f"headings, keys or numbers from 1: {_COLUMNS}", {"metavar": "A,B,..."}),
    "--separator": ("what separates the similar questions in one cell of a FAQ", {}),
    "--scheme": ("the tag scheme: bio, bioes, bmes, bilou, iob1 or io", {}),
    "--tag-names": ("the names of tags that are saved as numbers", {"metavar": "O,B-PER,..."}),
    "--token-positions": ("whether tokens end in their position in a word, as in Weibo", _EITHER),
    "--split-sentences": ("whether to cut the sentences of a column file at sentence ends", _EITHER),
    "--span-ends": ("whether a span's end is its last character", {"choices": CHOICES["span_ends"]}),
    "--offset-unit": ("what offsets count", {"choices": CHOICES["offset_unit"]}),
    "--trust-offsets": ("read spans whose stated text differs, by offset", _SWITCH),
    "--label-type": ("what the labels of pairs are", {"choices": CHOICES["label_type"]}),
    "--dataset-config": ("the configuration of a Hub data set", {"metavar": "NAME"}),
    "--word-encoding": ("a word list's encoding, where --encoding is that of another file", {}),
    "--word-tags": ("whether a word list's tags are entity labels or parts of speech", {"choices": TAG_KINDS}),
    "--word-columns": ("word, frequency, label, pos or skip for each; `words` if all are", {"metavar": "A,B,..."}),
}

OUTPUT = ("--output", "--overwrite")
WORD_LIST = ("--word-encoding", "--word-tags", "--word-columns")
RUNNING = ("--words", *WORD_LIST, "--device", "--batch-size")
PREDICTION = ("--model", *RUNNING, *OUTPUT)
TAGGER = ("--patterns", "--entity-bias", "--labels", "--nested", "--flat")
SEARCH = ("--model", "--embedder", "--device")
TABLE = ("--format", "--encoding", "--sheet", "--delimiter", "--header", "--quoting")
TEXTS = (*TABLE, "--column", "--keep")
FAQ = (*TABLE, "--columns", "--separator")
CORPUS = tuple(f"--{option.name.replace('_', '-')}" for option in fields(ReadOptions) if option.name != "labelled")


def add(parser: argparse.ArgumentParser, *names: str) -> None:
    reading = parser.add_argument_group("reading files (detected from the content by default)")
    for name in names:
        help, keywords = _READING.get(name) or _GENERAL[name]
        (reading if name in _READING else parser).add_argument(name, help=help, **keywords)


def given(args: argparse.Namespace, names: Iterable[str]) -> Keywords:
    """Those of some flags that were given, as keywords."""
    keys = (name.removeprefix("--").replace("-", "_") for name in names)
    return {key: value for key in keys if (value := getattr(args, key, None)) is not None}


def corpus_options(args: argparse.Namespace) -> Keywords:
    """Keywords for `read_corpus` and `iter_pairs`."""
    return given(args, (*CORPUS, "--split", "labelled"))


def word_options(args: argparse.Namespace) -> Keywords:
    """Keywords for `read_words`."""
    if args.words is None and (args.word_tags or args.word_columns):
        raise ValueError("--word-tags and --word-columns say how to read --words FILE, which was not given")
    has_data = given(args, ("input", "corpus", "candidates"))
    encoding = args.word_encoding or (None if has_data else args.encoding)
    return {"encoding": encoding, "columns": args.word_columns, "tags": args.word_tags}


def model_options(args: argparse.Namespace) -> Keywords:
    """The flags of `RUNNING` as keywords for `Tagger` and `Matcher`. This reads --words."""
    from hf_lattice.runtime.word_files import read_words

    options, running = word_options(args), {"device": args.device, "batch_size": args.batch_size}
    return running | ({"words": read_words(args.words, **options)} if args.words else {})


def tagger_options(args: argparse.Namespace) -> Keywords:
    """The flags of `TAGGER` that were given, as keywords for `Tagger`. This reads --patterns."""
    from hf_lattice.lexicon.pattern_files import load_patterns

    options = given(args, TAGGER)
    if args.labels:
        options["labels"] = [label.strip() for label in ",".join(args.labels).split(",")]
    if args.patterns:
        options["patterns"] = load_patterns(args.patterns, encoding=args.encoding)
    return options


def input_records(args: argparse.Namespace, reserved: Collection[str]) -> Iterator[Record]:
    """`{**kept columns, "text"}` from each --input in turn. `reserved` are the names that the results use."""
    keep = args.keep or (None if output_format(args.output, vars(args).get("to")) == "conll" else ())  # () keeps ids.
    files = [iter_records(path, args.column, keep, reserved, **given(args, TABLE)) for path in args.input or ["-"]]
    return (record for _, record in chain(*files))
