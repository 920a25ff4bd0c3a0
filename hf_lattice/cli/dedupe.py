"""`hf-lattice dedupe`: groups of texts that mean the same, as JSON lines."""

import argparse
import logging

from hf_lattice.cli.faq_options import add_faq_arguments, add_model_arguments, faq_options
from hf_lattice.cli.prediction_options import add_output_arguments

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice dedupe questions.txt --threshold 0.7"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a text on each line, or a table or JSON Lines with a column of texts")
    add("--threshold", type=float, help="the least score of a text with its group's first, up to 1 (default: 0.6)")
    add("--all", action="store_true", help="also print each text that has no duplicate, as a group of one")
    add_model_arguments(parser)
    add_output_arguments(parser)
    add_faq_arguments(parser, columns="id=1,question=3")


def run(args: argparse.Namespace) -> None:
    if args.threshold is not None and not 0 < args.threshold <= 1:
        raise ValueError(f"--threshold must be above 0 and at most 1, not {args.threshold}")
    from hf_lattice.corpora.faq import read_faq
    from hf_lattice.io.output import json_line, open_output
    from hf_lattice.search.dedupe import THRESHOLD, group_texts
    from hf_lattice.search.embedder import Embedder
    from hf_lattice.search.reranking import Reranker

    with open_output(args.output, overwrite=args.overwrite, sources=[args.file, args.model]) as output:
        entries = read_faq(args.file, grouped=False, **faq_options(args))
        members = [{"id": entry.id, "text": text} for entry in entries for text in entry.texts]
        groups = group_texts(
            [text for entry in entries for text in entry.texts],
            matcher=None if args.model is None else Reranker(args.model, device=args.device),
            embed=None if args.embedder is None else Embedder(args.embedder, args.device),
            threshold=args.threshold or THRESHOLD,
        )
        for group in groups:
            if args.all or len(group) > 1:
                output.write(json_line({"size": len(group), "texts": [members[position] for position in group]}))
    logger.info("%d texts, of which %d are distinct", len(members), len(groups))
