"""`hf-lattice search`: the entries of an index that best match each query, as JSON lines."""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice

from hf_lattice.cli import flags
from hf_lattice.corpora.writers import output_format, write_records
from hf_lattice.io.output import open_output
from hf_lattice.io.reading import Record
from hf_lattice.io.table_output import TABLE_FORMATS

EXAMPLE = "hf-lattice search --index my-index 怎么还款 --top 3"

_BATCH = 256
_COLUMNS = {f"result_{key}": key for key in ("id", "text", "score", "matched", "answer")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("queries", nargs="*", metavar="QUERY", help="with none, they are read from --input or standard input")
    add("--index", required=True, metavar="DIR", help="a folder that `index` wrote")
    add("--top", type=int, default=5, metavar="N", help="the most results for a query (default: 5)")
    add("--threshold", type=float, help="leave out lower scores; 0 lists the nearest (default: the model's)")
    flags.add(parser, "--input", *flags.SEARCH, *flags.OUTPUT, *flags.TEXTS)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.search.index import SearchIndex, check_limits

    check_limits(args.top, args.threshold)
    is_table = output_format(args.output) in TABLE_FORMATS
    with open_output(args.output, overwrite=args.overwrite) as output:
        records = _queries(args)
        index = SearchIndex.load(args.index, **flags.given(args, flags.SEARCH))

        def answered() -> Iterator[Record]:
            while batch := list(islice(records, _BATCH)):
                queries = [record.pop("text") for record in batch]
                found = index.search(queries, args.top, threshold=args.threshold)
                for kept, query, results in zip(batch, queries, found, strict=True):
                    if is_table:  # A row for each result, and one for a query with none.
                        rows = ({name: hit.get(key) for name, key in _COLUMNS.items()} for hit in results or [{}])
                        yield from ({**kept, "query": query, **row} for row in rows)
                    else:
                        yield {**kept, "query": query, "results": results}

        write_records(answered(), output, path=args.output)


def _queries(args: argparse.Namespace) -> Iterator[Record]:
    if args.queries:
        if args.input is not None or args.column or args.keep or flags.given(args, flags.TABLE):
            raise ValueError("give either queries, or --input and the flags that say how to read it")
        return ({"text": query} for query in args.queries)
    if args.input is None and sys.stdin.isatty():
        raise ValueError("give a query, or a file of them with --input")
    return flags.input_records(args, ("query", "results", *_COLUMNS))
