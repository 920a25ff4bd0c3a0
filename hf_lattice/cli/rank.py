"""`hf-lattice rank`: candidates by how well they match a query, as JSON Lines."""

import argparse
from functools import partial

from hf_lattice.cli.prediction_options import (
    add_match_label_argument,
    add_prediction_arguments,
    add_table_arguments,
    model_options,
    table_options,
)
from hf_lattice.io.texts import Selection, iter_candidates

EXAMPLE = """hf-lattice rank 怎么还款 --candidates questions.txt --top 3

rank runs the model on every candidate. For more than a few hundred candidates, or for
many queries against the same ones, build an index once with `hf-lattice index` and use
`hf-lattice search`, which runs the model only on a shortlist."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", metavar="QUERY", help="the text to match")
    add("--candidates", required=True, metavar="FILE", help="plain lines, JSON or a table; - is standard input")
    add("--top", type=int, metavar="N", help="print only the best N")
    add_match_label_argument(parser)
    add_prediction_arguments(parser)
    add_table_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if not args.query.strip():
        raise ValueError("the query is empty")
    if args.top is not None and args.top < 1:
        raise ValueError(f"--top must be 1 or more, not {args.top}")
    from hf_lattice.models.infer_pairs import best_first
    from hf_lattice.runtime.bulk import score_candidates, write_predictions
    from hf_lattice.runtime.matcher import Matcher

    selection = Selection(args.column, args.keep, ("line", "score", "truncated"))
    write_predictions(
        lambda: Matcher(args.model, match_label=args.match_label, **model_options(args)),
        partial(score_candidates, query=args.query),
        lambda: iter_candidates(args.candidates, selection, **table_options(args)),
        arrange=partial(best_first, top=args.top),
        output=args.output,
        overwrite=args.overwrite,
    )
