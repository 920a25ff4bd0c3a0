import argparse
from pathlib import Path

EXAMPLE = "hf-lattice push my-model news-tagger --private"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a finished checkpoint")
    add("repo", metavar="REPO", help="NAME or OWNER/NAME; created if it is missing")
    add("--private", "--hub-private-repo", action="store_true", default=None, help="refuse to push to a public repo")
    add("--revision", "--hub-revision", metavar="BRANCH", help="created if it is missing (default: main)")
    add("--token", "--hub-token", help="in place of HF_TOKEN or the one from `hf auth login`")


def run(args: argparse.Namespace) -> None:
    from hf_lattice.io.errors import InputError
    from hf_lattice.train.hub import checkpoint_files, open_repo

    checkpoint_files(args.folder)  # First, so that a wrong folder leaves no empty repo.
    repo = open_repo(args.repo, token=args.token, private=args.private, revision=args.revision)
    if repo is None:
        raise InputError("the repo's name is empty")
    repo.push(args.folder)
