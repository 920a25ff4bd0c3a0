"""The `hf-lattice` command: finds the subcommand and turns a user's mistake into one message."""

import argparse
import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile

from hf_lattice import __version__

# Each has a module of its name with `add_arguments(parser)`, `run(args)` and `EXAMPLE`.
COMMANDS = {
    "train": "train an entity tagger or a pair matcher",
    "pretrain": "distil a BERT-like teacher into the small encoder on raw text",
    "tag": "find the entities in texts",
    "mask": "hide the personal details in texts, or put them back",
    "match": "score pairs of texts",
    "rank": "sort candidates by how well they match a query",
    "index": "build a search index of texts or of a FAQ",
    "search": "find the entries of an index that best match a query",
    "dedupe": "group the texts that mean the same",
    "serve": "serve tagging, matching, reranking, masking and search over HTTP",
    "evaluate": "score a model on a labelled corpus, or compare two",
    "pick": "choose the raw texts that are most worth labelling",
    "audit": "list the labels of a corpus that are likely to be wrong",
    "show": "draw a text's lattice and the model's attention as an HTML page",
    "convert": "write any readable corpus as JSON Lines or in another tool's format",
    "inspect": "report a corpus's format, counts and problems",
    "lexicon": "build a reusable lexicon",
    "export": "write a model as ONNX",
    "push": "upload a finished checkpoint to the Hub",
}
_OUTPUTS = ("output", "report")
_NOT_PATHS = {"command", "action", "task", "argv", "training_flags", "recipe", "text", "texts", "query", "queries"}
_NOT_PATHS |= {"to", "format", "column", "columns", "keep", "sheet", "split", "labels", "device"}


def make_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    """Only the command that `argv` names is imported, and has its flags."""
    parser = argparse.ArgumentParser(
        prog="hf-lattice",
        description="Word-lattice models for Chinese: named entities and text matching.",
        epilog="example: hf-lattice train ner --train train.conll --output my-model",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        command.allow_abbrev = False
        if argv and argv[0] == name:
            module = import_module(f"hf_lattice.cli.{name}")
            command.epilog = f"example:\n  {module.EXAMPLE}"
            command.set_defaults(run=module.run, parser=command)
            module.add_arguments(command)
    return parser


def refuse_repeats(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """Only a flag that adds up may repeat, also among those that `train` passes on. argparse would keep the last."""
    actions, seen = parser._option_string_actions, dict[str, str]()
    for argument in takewhile("--".__ne__, argv):
        flag = argument.partition("=")[0]
        if not re.fullmatch(r"--[\w-]+", flag) or isinstance(action := actions.get(flag), argparse._AppendAction):
            continue
        setting = action.dest if action else flag[2:].replace("-", "_").removeprefix("no_")
        if earlier := seen.get(setting):
            cause = f"{flag} is given twice" if flag == earlier else f"{earlier} and {flag} set the same thing"
            raise ValueError(f"{cause}, and only one can hold; keep the one that you mean")
        seen[setting] = flag


def _check_outputs(args: argparse.Namespace) -> None:
    """No output may be a file or folder that another argument names."""
    from hf_lattice.io.output import check_not_input

    inputs = [value for name, value in vars(args).items() if name not in (*_OUTPUTS, *_NOT_PATHS)]
    items = [item for value in inputs for item in (value if isinstance(value, list) else [value])]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    for output in filter(None, map(vars(args).get, _OUTPUTS)):
        check_not_input(output, paths)
        paths.append(output)


def _message(error: Exception) -> str | None:
    """None for a fault of the program, which keeps its traceback."""
    from hf_lattice.models.infer_batching import is_out_of_memory

    if isinstance(error, UnicodeEncodeError) and "surrogate" in error.reason:
        found = ascii(error.object[error.start])
        return f"a text holds {found}, a lone surrogate: half of an emoji, or a byte that is not UTF-8; remove it"
    if isinstance(error, ModuleNotFoundError):  # As most are in the lean install.
        return f"{error}. This needs the full install: in the project's folder, pip install ."
    if isinstance(error, ValueError | OSError | ImportError) or str(error).startswith("out of memory on"):
        return str(error)
    if is_out_of_memory(error):
        return "out of memory; free some, or lower the batch size, with --batch-size or --per-device-train-batch-size"
    return None


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = make_parser(argv)
    args, rest = parser.parse_known_args(argv) if "train" in argv[:1] else (parser.parse_args(argv), [])
    args.training_flags, args.argv = rest, list(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would otherwise double the line ends of CSV.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logger, handler = logging.getLogger("hf_lattice"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        refuse_repeats(args.parser, argv)
        _check_outputs(args)
        args.run(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("HF_LATTICE_DEBUG") or (message := _message(error)) is None:
            raise
        print(f"hf-lattice: error: {message}", file=sys.stderr)
        return 1
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return 0
