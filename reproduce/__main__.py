"""Trains the rows that have no result yet, and writes the results page, its plots and the model cards anew."""

import argparse
import os
import shlex
from importlib import import_module
from pathlib import Path

from reproduce.results import Results
from reproduce.rows import ROWS, TABLES

_BUILDERS = {"bundled": "reproduce.bundled", "starter-matcher": "reproduce.matcher.build"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m reproduce", description=__doc__)
    add = parser.add_argument
    models = "`bundled` to rebuild the base and the starter, or `starter-matcher`"
    names = f"tables ({', '.join(TABLES)}), rows ({', '.join(ROWS)}), {models}"
    add("names", nargs="*", metavar="NAME", help=names)
    add("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA", "data"), help="the folder of corpora")
    add("--runs", type=Path, default="runs", help="the folder for the trained models")
    add("--seeds", type=int, nargs="+", help="only these of each row's seeds")
    add("--again", action="store_true", help="also run the rows that have a result, and replace it and its model")
    add("--dry-run", action="store_true", help="print the training commands, and do nothing")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in [*TABLES, *ROWS, *_BUILDERS]]:
        parser.error(f"{unknown[0]} is neither a table nor a row; --help lists them")

    for name, module in _BUILDERS.items():
        if name in args.names and not args.dry_run:
            import_module(module).rebuild(args.data, args.runs)
    results = Results()
    rows = {row.name: row for name in args.names if name not in _BUILDERS for row in TABLES.get(name) or [ROWS[name]]}
    for row in rows.values():
        for seed in (seed for seed in row.seeds if seed in (args.seeds or row.seeds)):
            output = args.runs / f"{row.name}-{seed}"
            if args.dry_run:
                print(shlex.join(["hf-lattice", *row.arguments(seed, args.data, output)]))
            elif results.file(row, seed).exists() and not args.again:
                print(f"{row.name}, seed {seed}: has a result; --again measures it anew")
            elif missing := [file for file in row.corpus.files.values() if not (args.data / file).exists()]:
                print(f"{row.name}, seed {seed}: not run, since {args.data / missing[0]} is missing")
            else:
                from reproduce.inputs import prepare

                prepare(row, seed, args.data, args.runs)
                results.measure(row, seed, args.data, output, again=args.again)
    if not args.dry_run:
        from reproduce.pages import write_pages

        write_pages(results)


if __name__ == "__main__":
    main()
