"""`hf-lattice index`: builds a search index, or changes one."""

import argparse
import logging
from pathlib import Path

from hf_lattice.cli import flags

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice index faq.xlsx --output my-index"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a text on each line, or a FAQ as xlsx, CSV, TSV or JSON Lines")
    add("--output", required=True, metavar="DIR", help="the index's folder")
    add("--add", action="store_true", help="add FILE's entries to the index that is there")
    add("--remove", **flags.SEVERAL, metavar="ID", help="remove these entries from that index")
    add("--overwrite", action="store_true", help="replace the index, or with --add entries of the same id or question")
    flags.add(parser, *flags.SEARCH, *flags.FAQ)


def run(args: argparse.Namespace) -> None:
    if args.file is None and (args.add or not args.remove):
        raise ValueError("name the file of texts or the FAQ to index")
    if args.file is not None and args.remove and not args.add:
        raise ValueError("--remove goes with a file only if --add is given too")
    from hf_lattice.corpora.faq import read_faq
    from hf_lattice.search import storage
    from hf_lattice.search.index import SearchIndex

    folder, models = Path(args.output), flags.given(args, flags.SEARCH)
    if args.add or args.remove:
        storage.index_file(folder)
        with storage.locked(folder):
            index = SearchIndex.load(folder, **models)
            if args.remove:
                index.remove(args.remove)
            if args.add:
                index.add(read_faq(args.file, **flags.given(args, flags.FAQ)), replace=args.overwrite)
            index.save(folder, overwrite=True)
    else:
        storage.check_target(folder, args.overwrite)
        index = SearchIndex.build(read_faq(args.file, **flags.given(args, flags.FAQ)), **models)
        index.save(folder, overwrite=args.overwrite)
    texts = sum(len(entry.texts) for entry in index.entries)
    logger.info("Saved %d entries with %d texts to %s", len(index), texts, folder)
