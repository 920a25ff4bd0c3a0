"""`hf-lattice lexicon build`: a reusable lexicon from word lists, vector files and encoders."""

import argparse
import logging
from inspect import signature
from pathlib import Path

from hf_lattice.cli import flags

EXAMPLE = "hf-lattice lexicon build --words jieba drugs.txt --encoder google-bert/bert-base-chinese --output my.lexicon"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["build"])
    add("--output", required=True, type=Path, metavar="FILE")
    add("--words", **flags.SEVERAL, metavar="FILE", help="word lists, or `jieba` (the default without --vectors)")
    add("--vectors", **flags.SEVERAL, metavar="FILE", help="word2vec files, text or binary; their words join too")
    add("--character-vectors", metavar="FILE", help="a word2vec file of characters, for the small encoders")
    add("--encoder", metavar="NAME", help="draw word and character vectors from this BERT-like model")
    add("--encoder-layers", type=int, metavar="N", help="run only its first N layers")
    add("--encoder-words", type=int, default=100_000, metavar="N", help="encode the N most frequent (100000); 0: all")
    add("--no-encoder-bf16", dest="encoder_bf16", action="store_false", help="use fp32 even where bf16 is native")
    add("--use-cpu", action="store_true", help="run the encoder on the CPU even if there is a GPU")
    add("--size", type=int, default=300, metavar="N", help="numbers in a word vector from the encoder (300)")
    flags.add(parser, "--overwrite", "--encoding", *flags.WORD_LIST)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.io.output import atomic_path, check_output
    from hf_lattice.lexicon.building import build_lexicon

    args.output.parent.mkdir(parents=True, exist_ok=True)
    check_output(args.output, args.overwrite)
    args.encoding, args.encoder_words = args.word_encoding or args.encoding, args.encoder_words or None
    keywords = signature(build_lexicon).parameters
    lexicon = build_lexicon(**{name: value for name, value in vars(args).items() if name in keywords})
    with atomic_path(args.output) as partial:
        lexicon.save(partial)
    rows = 0 if lexicon.vectors is None else len(lexicon.vectors)
    logging.getLogger(__name__).info("Wrote %d words, %d with vectors, to %s", len(lexicon), rows, args.output)
