"""`hf_lattice.show`, `hf-lattice show` and `evaluate --report`. These need no browser."""

import json
import subprocess
import sys

import pytest
from transformers import pipeline

from hf_lattice import load_pipeline, show
from hf_lattice.cli.main import main
from hf_lattice.views.view_cgn import MAX_CHARACTERS
from tests.runtime.test_locating import EXPORTS
from tests.tiny import PAIRS, SENTENCES

TEXT = SENTENCES[0]["text"]


def run(*arguments):
    return main([str(argument) for argument in arguments])


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(
    ("name", "task", "texts"), [("cgn", "token-classification", [TEXT]), ("gmn", "text-classification", [TEXT, "北京"])]
)
def test_a_name_a_remote_pipeline_and_the_command_agree(checkpoints, tmp_path, name, task, texts):
    remote = pipeline(task, model=str(checkpoints / name), trust_remote_code=True)
    assert not type(remote).__module__.startswith("hf_lattice")
    assert run("show", "--model", checkpoints / name, "--output", tmp_path / "page.html", *texts) == 0
    assert (
        (tmp_path / "page.html").read_text("utf-8")
        == show(checkpoints / name, *texts).html
        == show(remote, *texts).html
    )


def test_a_pair_needs_no_model(tmp_path):
    assert run("show", "--output", tmp_path / "page.html", "怎么还款", "如何还钱") == 0
    assert "probability of a match" in (tmp_path / "page.html").read_text("utf-8")


def test_a_model_in_training_is_shown_without_dropout_and_left_training(tagger):
    expected = show(tagger, TEXT).html
    tagger.model.train()
    try:
        assert show(tagger, TEXT).html == expected
        assert tagger.model.training
    finally:
        tagger.model.eval()


@pytest.mark.parametrize(
    ("model", "texts", "error", "message"),
    [
        ("tagger", [" \n"], ValueError, "the text is empty"),
        ("tagger", [[TEXT]], TypeError, "must be a str, not list"),
        ("tagger", [TEXT, TEXT], ValueError, "two were given"),
        ("tagger", ["好" * (MAX_CHARACTERS + 1)], ValueError, "5,001 characters"),
        ("matcher", [TEXT], ValueError, "needs a second text"),
        ("matcher", [TEXT, ""], ValueError, "the second text is empty"),
    ],
)
def test_bad_input(request, model, texts, error, message):
    with pytest.raises(error, match=message):
        show(request.getfixturevalue(model), *texts)


def test_a_bare_model_is_refused(tagger):
    with pytest.raises(TypeError, match=r"name, or the pipeline.*not a CGN"):
        show(tagger.model, TEXT)


def test_an_export_is_refused():
    for export in (EXPORTS / "cgn", load_pipeline(EXPORTS / "cgn")):
        with pytest.raises(ValueError, match="ONNX export gives no attention"):
            show(export, TEXT)


def test_save_replaces_only_when_asked(tagger, tmp_path):
    page, path = show(tagger, TEXT), tmp_path / "page.html"
    path.write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        page.save(path)
    assert path.read_text() == "mine"
    page.save(path, overwrite=True)
    assert path.read_text("utf-8") == page.html


def test_added_words_reach_the_page(checkpoints, tmp_path):
    words, page = tmp_path / "words.txt", tmp_path / "page.html"
    words.write_text("阿司匹林\tDRUG\n", "utf-8")
    page.touch()
    assert (
        run("show", "--model", checkpoints / "cgn", "--words", words, "--output", page, "--overwrite", "吃阿司匹林")
        == 0
    )
    assert "阿司匹林<small><bdi>DRUG</bdi> 1.000" in page.read_text("utf-8")


@pytest.mark.parametrize("command", [["show", TEXT, "--output"], ["evaluate", "test.conll", "--report"]])
def test_the_file_is_checked_before_the_model_is_opened(tmp_path, capsys, command):
    path = tmp_path / "page.html"
    path.write_text("mine")
    assert run(*command, path, "--model", "missing") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert run(*command, path, "--model", "missing", "--overwrite") == 1
    assert "no such folder" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("name", "records", "metric"), [("cgn", SENTENCES, "recall"), ("gmn", PAIRS, "accuracy")])
def test_a_report_has_the_printed_scores(checkpoints, tmp_path, capsys, name, records, metric):
    corpus, report = write_lines(tmp_path / "test.jsonl", records), tmp_path / "report.html"
    assert run("evaluate", "--model", checkpoints / name, corpus, "--json", "--report", report) == 0
    scores, page = json.loads(capsys.readouterr().out), report.read_text("utf-8")
    assert f"<b>{100 * scores[metric]:.2f}</b> {metric}" in page
    assert f"<title>{name} on test.jsonl</title>" in page


def test_a_prediction_where_labels_are_unknown_is_no_mistake(checkpoints, tmp_path):
    record = {"text": TEXT, "entities": SENTENCES[0]["entities"][:1], "unknown": [{"start": 5, "end": 10}]}
    corpus, report = write_lines(tmp_path / "test.jsonl", [record]), tmp_path / "report.html"
    assert run("evaluate", "--model", checkpoints / "cgn", corpus, "--report", report) == 0
    assert "0 of 0 wrong predictions" in report.read_text("utf-8")


@pytest.mark.parametrize("command", ["show", "evaluate"])
def test_help_has_an_example_and_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "hf_lattice", command, "--help"]
    result = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True)
    assert f"example:\n  hf-lattice {command} " in result.stdout
    assert not {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()} & {"torch", "numpy", "jinja2"}
