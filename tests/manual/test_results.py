"""The results page and the cards are what the result files say, and the files are what the rows would run."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from hf_lattice.train.recipe import default_recipe, read_recipe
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


def test_each_result_is_that_of_a_row_and_of_its_recipe_as_it_stands():
    results = Results()
    known = {results.file(row, seed): (row, seed) for row in ROWS.values() for seed in row.seeds}
    for file in results.folder.iterdir():
        (row, seed), run = known[file], json.loads(file.read_text("utf-8"))["run"]
        typed = [word for word in shlex.split(run["command"])[1:] if word != "--overwrite"]
        asked = row.arguments(seed, Path("data"), Path(typed[typed.index("--output") + 1]))
        kind = "base" if run["from"] else run["encoder"] is not None
        recipe = default_recipe(row.corpus.task, kind)
        if (run["from"] or "").rpartition("-")[0] in ROWS:
            recipe.model = {}  # Another row's checkpoint brings its own config, which that row's result shows.
        recipe = default_recipe(row.corpus.task, "teacher").over(recipe) if run.get("teacher") else recipe
        recipe = read_recipe(row.recipe).over(recipe) if row.recipe else recipe
        flags = " ".join(row.flags).replace("--epochs", "num_train_epochs").replace("-", "_")
        if "--learning-rate" in row.flags:
            flags += " encoder_learning_rate"  # Its default follows the given rate.
        if "start" not in run["settings"]:
            # Measured when there was no base, so with no need to say so, and when no bound on the steps applied.
            asked = shlex.split(shlex.join(asked).replace(" --from none", "").replace("-scratch", ""))
            typed = [word.replace("-scratch", "") for word in typed]
            flags += " min_auto_steps max_auto_steps min_epoch_steps max_epoch_steps"
            run["settings"]["model"].setdefault("symmetric", False)
        assert sorted(typed) == sorted(asked), file
        for section in ("lexicon", "model", "training"):
            wanted = {name: value for name, value in getattr(recipe, section).items() if name not in flags}
            assert wanted.items() <= run["settings"][section].items(), file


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
