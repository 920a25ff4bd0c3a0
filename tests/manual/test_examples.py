import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from hf_lattice.runtime.checkpoints import load_checkpoint
from tests.manual.conftest import ROOT
from tests.runtime.conftest import close_to


@pytest.fixture
def example(workdir, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def test_every_example_has_a_test():
    assert [
        path.stem for path in ROOT.glob("examples/*.py") if f'"{path.stem}"' not in Path(__file__).read_text("utf-8")
    ] == []


def test_loading_with_auto_model(example):
    assert [line.split()[0] for line in example("load_with_auto_model", "my-tagger", "我在北京")] == list("我在北京")


@pytest.mark.parametrize(
    ("name", "model", "corpus"),
    [("stock_trainer", "my-tagger", "train.conll"), ("accelerate_loop", "my-matcher", "pairs.tsv")],
)
def test_fine_tuning_changes_the_weights(example, name, model, corpus):
    example(name, model, corpus, "tuned")
    before, after = (load_checkpoint(folder)[0].get_input_embeddings().weight for folder in (model, "tuned"))
    assert before.shape == after.shape and not before.equal(after)


def test_a_doccano_export_reaches_the_hub(example, hub, monkeypatch):
    monkeypatch.setattr("hf_lattice.train.rehearsal._MIN_SENTENCES", 0)  # They would be most of the training.
    lines = example("doccano_to_hub", "my-tagger", "examples/data/doccano.jsonl", "medical", "tester/medical")
    assert [entity["label"] for entity in json.loads(lines[-1])["entities"]] == ["PER", "DISEASE", "DRUG"]
    assert "DRUG" in hub.files("tester/medical")["README.md"].decode()


def test_a_domain_dictionary_survives_saving(example):
    assert "南北高架 ROAD" in example("domain_dictionary", "my-tagger", "roads")


def test_parquet_files_are_tagged_on_a_dask_cluster(workdir):
    import pandas as pd

    from hf_lattice import Tagger

    texts = ["鲁迅生于绍兴", None, "", "今天下雨", "李明在上海工作"]
    Path("texts").mkdir()
    for name, rows in (("a", [0, 1, 2]), ("b", [3]), ("c", [4])):
        pd.DataFrame({"id": rows, "text": [texts[row] for row in rows]}).to_parquet(f"texts/{name}.parquet")
    script = (ROOT / "examples" / "tag_with_dask").with_suffix(".py")
    subprocess.run([sys.executable, script, "texts", "tagged"], check=True)
    tagged = pd.read_parquet("tagged").sort_values("id")
    expected = Tagger()([text or "" for text in texts])
    assert expected[0] and [list(entities) for entities in tagged["entities"]] == close_to(expected)


def test_a_faq_is_ranked(example):
    nearest, answer = example("faq", "my-matcher", "examples/data/faq.tsv", "怎么还款")
    assert (
        f"{nearest.partition(': ')[2]}\t{answer}" in Path("examples/data/faq.tsv").read_text("utf-8")
        or answer == "None is near enough."
    )
