import argparse

from hf_lattice.cli import flags

EXAMPLE = "hf-lattice show --model my-model --output why.html 希尔顿离开北京机场了"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", help="the text to tag, or the first of a pair")
    add("text_b", metavar="TEXT_B", nargs="?", help="the second text, for a model that matches pairs")
    add("--model", help="a checkpoint's folder or Hub id (default: the starter, or for a pair starter-matcher)")
    add("--output", required=True, metavar="FILE", help="the HTML page to write")
    flags.add(parser, "--overwrite", "--encoding", "--words", *flags.WORD_LIST)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.io.output import open_output
    from hf_lattice.runtime.locating import locate
    from hf_lattice.runtime.word_files import read_words

    options = flags.word_options(args)
    with open_output(args.output, overwrite=args.overwrite) as file:
        from hf_lattice.runtime.loading import load_pipeline
        from hf_lattice.views.showing import show

        pipe = load_pipeline(locate(args.model, "ner" if args.text_b is None else "match"))
        if args.words is not None:
            pipe.tokenizer.add_words(read_words(args.words, **options))
        file.write(show(pipe, args.text, args.text_b).html)
