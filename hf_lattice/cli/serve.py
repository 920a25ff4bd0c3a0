"""`hf-lattice serve`: a model or an index over HTTP."""

import argparse
import logging
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from hf_lattice.cli.prediction_options import add_device_argument, add_word_arguments, model_options
from hf_lattice.serve.limits import Limits

if TYPE_CHECKING:
    from hf_lattice.runtime.matcher import Matcher
    from hf_lattice.runtime.tagger import Tagger

EXAMPLE = "hf-lattice serve --port 8000"
TOKEN_VARIABLE = "HF_LATTICE_TOKEN"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="a tagger or a matcher: a checkpoint or an export (default: the starter, unless --index)")
    add("--index", metavar="DIR", help="a search index, for /search")
    add("--host", default="127.0.0.1", help=f"(%(default)s); set {TOKEN_VARIABLE} to require that bearer token")
    add("--port", type=int, default=8000, metavar="N", help="(%(default)s); 0 takes a free one")
    add_word_arguments(parser)
    add("--patterns", action="append", metavar="FILE|SETS", help="regular expressions for a tagger, as for `tag`")
    add("--encoding", help="that of the files of words and patterns, where detection fails")
    add_device_argument(parser)
    add = parser.add_argument_group("limits").add_argument
    add("--max-body-bytes", type=int, default=Limits.max_body_bytes, metavar="N", help="(%(default)s)")
    add("--max-texts", type=int, default=Limits.max_texts, metavar="N", help="in one request (%(default)s)")
    add("--max-queue", type=int, default=Limits.max_queue, metavar="N", help="requests that may wait (%(default)s)")


def run(args: argparse.Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ImportError('the server needs fastapi and uvicorn: in the project\'s folder, pip install ".[serve]"')
    from hf_lattice.serve.app import create_app
    from hf_lattice.serve.server import serve

    limits, token = Limits(args.max_body_bytes, args.max_texts, args.max_queue), os.environ.get(TOKEN_VARIABLE)
    if token is not None and not (token := token.strip()):
        raise ValueError(f"{TOKEN_VARIABLE} is set but empty; give it a token, or unset it to serve without one")
    if token is None and args.host not in _LOOPBACK:
        logging.getLogger(__name__).warning("Anyone who can reach this host can use it; set %s", TOKEN_VARIABLE)
    model, index = None, None
    if args.model or not args.index:
        model = _open_model(args)
    elif args.words or args.patterns:
        raise ValueError("--words and --patterns are for a model; name one with --model")
    if args.index:
        from hf_lattice.search.index import SearchIndex

        index = SearchIndex.load(args.index, device=args.device)
    serve(create_app(model, index, token=token, limits=limits), args.host, args.port)


def _open_model(args: argparse.Namespace) -> "Tagger | Matcher":
    from hf_lattice.lexicon.pattern_files import load_patterns
    from hf_lattice.runtime.locating import ModelFiles
    from hf_lattice.runtime.matcher import Matcher
    from hf_lattice.runtime.tagger import Tagger

    if args.patterns:
        return Tagger(args.model, patterns=load_patterns(args.patterns, encoding=args.encoding), **model_options(args))
    return {"ner": Tagger, "match": Matcher}[ModelFiles(args.model).task.name](args.model, **model_options(args))
