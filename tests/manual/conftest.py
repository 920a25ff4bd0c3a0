import shutil
from pathlib import Path

import pytest

from hf_lattice import load_corpus
from hf_lattice.cli.main import main
from hf_lattice.models.infer_tags import span_tags
from tests.test_loopback_hub import hub  # noqa: F401

ROOT = Path(__file__).parents[2]
DATA = ROOT / "examples" / "data"


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """The files and models that the manual speaks of."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(DATA, folder / "examples" / "data")
    rows = list(load_corpus(DATA / "entities.jsonl"))
    for name, part in (("train.conll", rows[:40]), ("dev.conll", rows[40:50]), ("test.conll", rows[50:60])):
        lines = []
        for row in part:
            tags = ["O"] * len(row["text"])
            for entity in row["entities"]:
                roles = span_tags(0, entity["end"] - entity["start"])
                tags[entity["start"] : entity["end"]] = [f"{'BIES'[role - 1]}-{entity['label']}" for role in roles]
            lines += [*map("\t".join, zip(row["text"], tags, strict=True)), ""]
        (folder / name).write_text("\n".join(lines), "utf-8")
    for name in ("texts.txt", "questions.txt"):
        (folder / name).write_text("可以提前还款吗\n我在北京\n如何还钱\n", "utf-8")
    shutil.copy(DATA / "pairs.tsv", folder)
    shutil.copy(DATA / "doccano.jsonl", folder / "export.json")
    (folder / "words.txt").write_text("北京 9 ns\n上海 8 ns\n大学 9 n\n还款 5 v\n怎么 9 r\n", "utf-8")
    for task, corpus, output, size in (
        ("ner", "entities.jsonl", "my-tagger", 32),
        ("match", "pairs.tsv", "my-matcher", 16),
    ):
        files = [f"--train={DATA / corpus}", f"--lexicon={folder / 'words.txt'}", f"--output={folder / output}"]
        assert main(["train", task, *files, "--from=none", "--epochs=2", "--set", f"hidden_size={size}"]) == 0
    return folder


@pytest.fixture
def workdir(prepared, tmp_path, monkeypatch, hub):  # noqa: F811
    """A copy of them as the working folder, with a loopback Hub in place of the real one."""
    from huggingface_hub import constants

    shutil.copytree(prepared, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_LATTICE_CACHE", str(tmp_path / "own-cache"))
    return tmp_path / "work"
