"""`hf-lattice serve`: the models, and an index, over HTTP."""

import argparse
import os
from contextlib import suppress
from dataclasses import fields
from importlib.util import find_spec
from ipaddress import ip_address

from hf_lattice.cli import flags
from hf_lattice.serve.limits import Limits

EXAMPLE = "hf-lattice serve --port 8000"
TOKEN_VARIABLE = "HF_LATTICE_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        action="append",
        default=[],
        help="a tagger or a matcher in place of the bundled one; may be repeated",
    )
    add("--index", metavar="DIR", help="a search index, for /search; changes to it are served at once")
    add("--host", default="127.0.0.1", help=f"(%(default)s); any but loopback needs a bearer token in {TOKEN_VARIABLE}")
    add("--allow-unauthenticated", action="store_true", help="serve anyone who can reach --host, with no token")
    add("--port", type=int, default=8000, metavar="N", help="(%(default)s); 0 takes a free one")
    add("--patterns", action="append", metavar="FILE|SETS", help="regular expressions, as for `tag`")
    add("--encoding", help="that of the files of words and patterns, where detection fails")
    flags.add(parser, *flags.RUNNING)
    add = parser.add_argument_group("limits").add_argument
    add("--max-body-bytes", type=int, default=Limits.max_body_bytes, metavar="N", help="(%(default)s)")
    add("--max-texts", type=int, default=Limits.max_texts, metavar="N", help="in one request (%(default)s)")
    add("--max-results", type=int, default=Limits.max_results, metavar="N", help="top times queries (%(default)s)")
    add("--max-queue", type=int, default=Limits.max_queue, metavar="N", help="requests that may wait (%(default)s)")


def run(args: argparse.Namespace) -> None:
    token, limits = _token(args), Limits(**{field.name: getattr(args, field.name) for field in fields(Limits)})
    if missing := [name for name in ("fastapi", "uvicorn", "prometheus_client") if not find_spec(name)]:
        raise ImportError(f'the server needs {", ".join(missing)}: in the project\'s folder, pip install ".[serve]"')
    from hf_lattice.lexicon.pattern_files import load_patterns
    from hf_lattice.runtime.locating import ModelFiles
    from hf_lattice.runtime.matcher import Matcher
    from hf_lattice.runtime.tagger import Tagger
    from hf_lattice.search.index import SearchIndex
    from hf_lattice.serve.app import create_app
    from hf_lattice.serve.server import serve

    options = flags.model_options(args)
    patterns = args.patterns and load_patterns(args.patterns, encoding=args.encoding)
    models: list[Tagger | Matcher] = [
        Tagger(name, patterns=patterns, **options) if ModelFiles(name).task == "ner" else Matcher(name, **options)
        for name in args.model
    ]
    if not models and any(value is not None for value in options.values()):
        models.append(Tagger(patterns=patterns, **options))  # A wrong word or device should stop the start.
    index = SearchIndex.load(args.index, device=args.device) if args.index else None
    serve(create_app(models, index, token=token, limits=limits, patterns=patterns, **options), args.host, args.port)


def _token(args: argparse.Namespace) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not (token := token.strip()):
        raise ValueError(f"{TOKEN_VARIABLE} is set but empty; give it a token, or unset it to serve without one")
    if token and args.allow_unauthenticated:
        raise ValueError(f"--allow-unauthenticated cannot go with a token; drop it, or unset {TOKEN_VARIABLE}")
    if not (token or args.allow_unauthenticated or _is_loopback(args.host)):
        raise ValueError(
            f"anyone who can reach {args.host or 'this machine'} could use the server; set {TOKEN_VARIABLE} to a "
            "secret that clients must send, or give --allow-unauthenticated if that is meant"
        )
    return token


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"
