"""`hf-lattice rank`: candidates by how well they match a query, as JSON Lines."""

import argparse
from functools import partial

from hf_lattice.cli import flags
from hf_lattice.io.texts import iter_candidates

EXAMPLE = """hf-lattice rank 怎么还款 --candidates questions.txt --top 3

rank runs the model on every candidate. For more than a few hundred candidates, or for
many queries against the same ones, build an index once with `hf-lattice index` and use
`hf-lattice search`, which runs the model only on a shortlist."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", metavar="QUERY", help="the text to match")
    add("--candidates", required=True, metavar="FILE", help="plain lines, JSON or a table; - is standard input")
    add("--top", type=int, metavar="N", help="print only the best N")
    flags.add(parser, "--match-label", *flags.PREDICTION, *flags.TEXTS)


def run(args: argparse.Namespace) -> None:
    if not args.query.strip():
        raise ValueError("the query is empty")
    if args.top is not None and args.top < 1:
        raise ValueError(f"--top must be 1 or more, not {args.top}")
    from hf_lattice.models.infer_pairs import best_first
    from hf_lattice.runtime.bulk import score_candidates, write_predictions
    from hf_lattice.runtime.matcher import Matcher

    options = flags.given(args, flags.TEXTS)
    write_predictions(
        lambda: Matcher(args.model, match_label=args.match_label, **flags.model_options(args)),
        partial(score_candidates, query=args.query),
        lambda: iter_candidates(args.candidates, **options),
        arrange=partial(best_first, top=args.top),
        output=args.output,
        overwrite=args.overwrite,
    )
