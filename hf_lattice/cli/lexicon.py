"""`hf-lattice lexicon build`: a reusable lexicon from word lists, vector files and encoders."""

import argparse
import logging
from pathlib import Path
from typing import Any

from hf_lattice.cli.prediction_options import add_word_list_arguments

EXAMPLE = "hf-lattice lexicon build --words jieba drugs.txt --encoder google-bert/bert-base-chinese --output my.lexicon"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["build"])
    add("--output", required=True, type=Path, metavar="FILE")
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
    add("--words", **files, help="word lists, or `jieba` (the default without --vectors)")
    add("--vectors", **files, help="word2vec files, text or binary; their words join too")
    add("--character-vectors", metavar="FILE", help="a word2vec file of characters, for the small encoders")
    add("--encoder", metavar="NAME", help="draw word and character vectors from this BERT-like model")
    add("--encoder-layers", type=int, metavar="N", help="run only its first N layers")
    add(
        "--encoder-words",
        type=int,
        default=100_000,
        metavar="N",
        help="encode the N most frequent words (100000); 0: all",
    )
    add(
        "--no-encoder-bf16",
        dest="encoder_bf16",
        action="store_false",
        help="run the encoder in fp32 even on a CPU that has native bf16",
    )
    add("--use-cpu", action="store_true", help="run the encoder on the CPU even if there is a GPU")
    add("--size", type=int, default=300, metavar="N", help="numbers in a word vector from the encoder (300)")
    add("--encoding", help="that of the text files, where detection fails")
    add("--overwrite", action="store_true", help="replace an existing output file")
    add_word_list_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.io.output import atomic_path, check_output
    from hf_lattice.lexicon.building import build_lexicon

    args.output.parent.mkdir(parents=True, exist_ok=True)
    check_output(args.output, args.overwrite)
    lexicon = build_lexicon(
        args.words,
        vectors=args.vectors,
        character_vectors=args.character_vectors,
        encoder=args.encoder,
        encoder_layers=args.encoder_layers,
        encoder_words=args.encoder_words or None,
        encoder_bf16=args.encoder_bf16,
        use_cpu=args.use_cpu,
        size=args.size,
        encoding=args.word_encoding or args.encoding,
        word_columns=args.word_columns,
        word_tags=args.word_tags,
    )
    with atomic_path(args.output) as partial:
        lexicon.save(partial)
    rows = 0 if lexicon.vectors is None else len(lexicon.vectors)
    logging.getLogger(__name__).info("Wrote %d words, %d with vectors, to %s", len(lexicon), rows, args.output)
