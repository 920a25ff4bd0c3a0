import argparse
from pathlib import Path

EXAMPLE = "hf-lattice push my-model news-tagger"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, either = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("folder", type=Path, metavar="DIR", help="a finished checkpoint or an export")
    add("repo", metavar="REPO", help="NAME or OWNER/NAME; created as a private repo if it is missing")
    either("--public", dest="private", action="store_false", default=None, help="create it as a public repo")
    either("--private", action="store_true", default=None, help="refuse a repo that exists and is public")
    add("--revision", metavar="BRANCH", help="created if it is missing (default: main)")
    add("--token", help="in place of HF_TOKEN or the one from `hf auth login`")


def run(args: argparse.Namespace) -> None:
    from hf_lattice.hub.pushing import Repo, checkpoint_files

    checkpoint_files(args.folder)  # First, so that a wrong folder leaves no empty repo.
    Repo(args.repo, args.token, args.private, args.revision).push(args.folder)
