"""The loop of docs/improving.md, with a few steps of training where the page has a minute or two."""

import json
import re
import shutil

from tests.manual.conftest import DATA, ROOT
from tests.manual.test_pages import run_command

SHORTER = {"train": " --max-steps 2", "audit": " --folds 2 --epochs 0.1"}


def test_the_loop_runs_and_finds_the_mistake(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "examples" / "data")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "improving.md").read_text("utf-8")
    for line in re.findall(r"^(?:\$ )?(hf-lattice .*)", page, re.MULTILINE):
        printed = run_command(line + SHORTER.get(line.split()[1], ""))
    assert re.search(r"^ +model +against .*", printed, re.MULTILINE)[0] in page
    batch, suspects = (
        list(map(json.loads, (tmp_path / name).read_text("utf-8").splitlines()))
        for name in ("batch.jsonl", "suspects.jsonl")
    )
    assert len({record["text"] for record in batch}) == 30
    shown = json.loads(re.search(r'\{"file".*?(?=```)', page, re.DOTALL)[0])
    assert any(all(own[key] == shown[key] for key in ("file", "line", "text", "label")) for own in suspects)
