"""`hf-lattice mask`: texts, a document or a table's columns, written back with placeholders for personal details."""

import argparse
from functools import partial
from pathlib import Path

from hf_lattice.cli import flags
from hf_lattice.io.output import check_output, open_output

EXAMPLE = """hf-lattice mask 张三的电话是13800138000
  hf-lattice mask --input tickets.xlsx --column 姓名 --column 内容 --key key.json --output masked.xlsx
  hf-lattice mask --restore --key key.json --input reply.txt"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="the texts, unless --input gives them")
    add("--column", action="append", default=[], metavar="NAME", help="a heading, key or number; may be repeated")
    add("--key", metavar="FILE", help="save the hidden values here, for the file's owner alone")
    add("--restore", action="store_true", help="put the values of --key back")
    add(
        "--labels",
        action="append",
        metavar="A,B,...",
        help="what to hide (default: PER,ADDRESS,PHONE,ID,EMAIL,CARD,ACCOUNT,PLATE,PASSPORT,NUMBER)",
    )
    add("--patterns", action="append", metavar="FILE|SETS", help="also hide what these match; may be repeated")
    add("--entity-bias", type=float, metavar="X", help="a higher one hides more names and addresses (default: 4)")
    flags.add(parser, "--input", *flags.PREDICTION, *flags.TABLE)


def run(args: argparse.Namespace) -> None:
    options = flags.given(args, flags.TABLE)
    if bool(args.texts) == (args.input is not None):
        raise ValueError("give either texts or --input FILE (--input - reads standard input)")
    if args.texts and (args.column or options.keys() - {"encoding", "format"}):
        raise ValueError("--column and the other flags for tables need --input FILE")
    if args.output and len(args.input or ()) > 1:
        raise ValueError("a file is written back in its own shape, so --output takes one --input")
    if args.restore and not args.key:
        raise ValueError("--restore needs the --key FILE that masking saved")
    if args.key and args.output and Path(args.key).resolve() == Path(args.output).resolve():
        raise ValueError(f"{args.key}: is both --key and --output; give each its own name")
    from hf_lattice.io.table_output import rewrite_texts
    from hf_lattice.lexicon.pattern_files import load_patterns
    from hf_lattice.runtime.mask_files import mask_file, restore_file
    from hf_lattice.runtime.mask_key import MaskKey
    from hf_lattice.runtime.masker import ENTITY_BIAS, Masker

    key = MaskKey.load(args.key) if args.restore else MaskKey() if args.key else None
    if key and args.restore:
        change = partial(restore_file, key)
    else:
        if args.key:
            check_output(args.key, args.overwrite, [*(args.input or ()), *(args.words or ()), *(args.patterns or ())])
        masker = Masker(
            args.model,
            labels=args.labels and ",".join(args.labels),
            patterns=load_patterns(args.patterns, encoding=args.encoding),
            entity_bias=ENTITY_BIAS if args.entity_bias is None else args.entity_bias,
            **flags.model_options(args),
        )
        change = partial(mask_file, masker, key, has_header=bool(args.header))
    if args.texts:
        with open_output(args.output, overwrite=args.overwrite) as file:
            file.writelines(text + "\n" for text in change(iter(args.texts), [""]))
    for path in args.input or ():
        rewrite_texts(path, change, args.output, columns=args.column, overwrite=args.overwrite, **options)
    if key and not args.restore:
        key.save(args.key, overwrite=args.overwrite)
