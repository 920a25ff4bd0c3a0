"""`hf-lattice dedupe`: groups of texts that mean the same, as JSON lines."""

import argparse
import logging

from hf_lattice.cli import flags
from hf_lattice.corpora.writers import output_format, write_records
from hf_lattice.io.output import open_output
from hf_lattice.io.table_output import TABLE_FORMATS

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice dedupe questions.txt --output groups.xlsx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a text on each line, or a table or JSON Lines with a column of texts")
    add("--threshold", type=float, help="the least score with a group's first text, up to 1 (default: the model's)")
    add("--all", action="store_true", help="also print each text that has no duplicate, as a group of one")
    flags.add(parser, *flags.SEARCH, *flags.OUTPUT, *flags.FAQ)


def run(args: argparse.Namespace) -> None:
    if args.threshold is not None and not 0 < args.threshold <= 1:
        raise ValueError(f"--threshold must be above 0 and at most 1, not {args.threshold}")
    from hf_lattice.corpora.faq import read_faq
    from hf_lattice.search.dedupe import group_texts
    from hf_lattice.search.scoring import Scorer

    is_table = output_format(args.output) in TABLE_FORMATS
    with open_output(args.output, overwrite=args.overwrite) as output:
        entries = read_faq(args.file, grouped=False, **flags.given(args, flags.FAQ))
        ids, texts = zip(*((entry.id, text) for entry in entries for text in entry.texts), strict=True)
        groups = group_texts(texts, Scorer(args.model, args.embedder, args.device), args.threshold)
        shown = (group for group in groups if args.all or len(group) > 1)
        members = ([{"id": ids[at], "text": texts[at], "score": score} for at, score in group] for group in shown)
        if is_table:
            records = ({"group": number, **member} for number, group in enumerate(members, 1) for member in group)
        else:
            records = ({"size": len(group), "texts": group} for group in members)
        write_records(records, output, path=args.output)
    logger.info("%d texts, of which %d are distinct", len(texts), len(groups))
