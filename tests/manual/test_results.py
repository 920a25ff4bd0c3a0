"""The results page and the cards are what the result files say, and the rows' commands agree with those files."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from hf_lattice.cli.main import main
from hf_lattice.train.recipe import Recipe, read_recipe
from reproduce.pages import texts
from reproduce.plots import plot
from reproduce.results import ROOT, Results, mean_and_spread
from reproduce.rows import ROWS, Corpus, Row
from tests.train.runs import Workplace


def test_the_page_and_the_cards_are_up_to_date():
    expected = texts(Results())
    found = [ROOT / "docs" / "results.md", *ROOT.glob("model_cards/*.md"), *ROOT.glob("hf_lattice/pretrained/*/*.md")]
    assert {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in found} == expected
    assert all(ModelCard(text).data.eval_results for name, text in expected.items() if "model_cards" in name)


def test_each_result_is_that_of_a_row():
    results = Results()
    assert set(results.folder.iterdir()) <= {results.file(row, seed) for row in ROWS.values() for seed in row.seeds}


@pytest.mark.parametrize("row", ROWS.values(), ids=list(ROWS))
def test_a_rows_command_is_accepted_and_contradicts_no_setting_of_its_results(row, monkeypatch):
    plans = []
    monkeypatch.setattr("hf_lattice.train.run.run_plan", lambda plan, report: plans.append(plan))
    # The model that it starts from may be another row's, and is not here.
    monkeypatch.setattr("hf_lattice.train.plan._choose_start", lambda job, recipe: None)
    assert main(row.arguments(row.seeds[0], Path("data"), Path("runs", "model"))) == 0
    job = plans[0].job
    requested = job.overrides.over(read_recipe(job.recipe) if job.recipe else Recipe())
    for result in Results().runs(row):
        for section in ("lexicon", "tokenizer", "model", "training", "distillation"):
            recorded, now = result["run"]["settings"].get(section, {}), getattr(requested, section)
            assert {name for name in recorded.keys() & now.keys() if recorded[name] != now[name]} <= {"seed"}


def test_the_data_of_each_row_is_where_it_says(real_data):
    missing = {row.name for row in ROWS.values() for f in row.corpus.files.values() if not (real_data / f).exists()}
    assert missing <= {"ontonotes"}


def test_a_row_is_trained_filed_and_plotted(tmp_path):
    place, results = Workplace(tmp_path), Results(tmp_path / "results")
    corpus = Corpus("Tiny", "ner", dict.fromkeys(("train", "dev", "test"), "ner.jsonl"))
    row = Row("tiny", "A <tiny> row", corpus, str(tmp_path / "ner.yaml"), ("--lexicon", str(place.folder / "lexicon")))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "metrics.json").write_text("{}")  # Left by an earlier run.
    results.measure(row, 2, tmp_path, tmp_path / "out", again=True)
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text("utf-8"))
    assert metrics["run"]["seed"] == 2 and results.scores(row, "test", "f1") == [100 * metrics["test"]["f1"]]
    plot([row, replace(row, name="other", title="Never run")], results, "F1", tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text("utf-8")
    assert "A &lt;tiny&gt; row" in drawn and "Never run" not in drawn


@pytest.mark.parametrize(("scores", "shown"), [([], ""), ([61.26], "61.3"), ([60, 62, 64], "62.0 ± 2.0")])
def test_a_spread_needs_two_seeds(scores, shown):
    assert mean_and_spread(scores) == shown
