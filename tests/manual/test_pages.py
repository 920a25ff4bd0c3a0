"""Follows the README and each page of the manual, block by block."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout

import pytest

from hf_lattice.cli.main import COMMANDS, main
from hf_lattice.train.recipe import read_recipe
from tests.manual.conftest import ROOT

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run[^\n]*\n)?```(\w*)\n(.*?)```", re.DOTALL)


def follow(text):
    """Runs the blocks of one page in order, and says how many."""
    scope, blocks = {}, [(language, code) for skipped, language, code in BLOCK.findall(text) if not skipped]
    for language, code in blocks:
        if language == "python":
            exec(code, scope)
        elif language == "yaml":
            with open("recipe.yaml", "w", encoding="utf-8") as file:
                file.write(code)
            assert read_recipe("recipe.yaml").task
        elif language != "json":
            for line in re.findall(r"^\$ (.*)", code, re.MULTILINE) if language == "console" else code.splitlines():
                command, _, target = line.partition(" > ")
                program, *arguments = shlex.split(command, comments=True)
                assert program == "hf-lattice", f"mark the block as not run: {line}"
                with ExitStack() as stack:
                    if target:
                        stack.enter_context(redirect_stdout(stack.enter_context(open(target, "w", encoding="utf-8"))))
                    assert main(arguments) == 0, line
    return len(blocks)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(not found[0] for found in BLOCK.findall(page.read_text("utf-8")))],
    ids=lambda page: page.name,
)
def test_the_blocks_of_a_page_run(workdir, page):
    assert follow(page.read_text("utf-8")) > 0


@pytest.mark.parametrize("name", ["my-tagger", "my-matcher"])
def test_the_snippet_of_a_card_runs(workdir, name, capsys):
    assert follow((workdir / name / "README.md").read_text("utf-8")) == 1
    assert capsys.readouterr().out.startswith("[" if name == "my-tagger" else "{'label'")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_imports_nothing_heavy(command):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hf_lattice", command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"example:\n  hf-lattice {command}" in result.stdout
    assert not re.search(r"\| +(torch|transformers|datasets|numpy)$", result.stderr, re.MULTILINE)
