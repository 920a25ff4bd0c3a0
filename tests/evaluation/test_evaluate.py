import json
import random

import numpy as np
import pytest
from scipy.stats import binom

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.evaluation.comparison import compare
from hf_lattice.evaluation.scoring import Evaluation
from hf_lattice.tasks.metrics import score_spans
from tests.tiny import PAIRS, SENTENCES, sentence


def classified(right):
    """A model that is right on just these pairs."""
    found = [{("yes" if hit else "no",)} for hit in right]
    return Evaluation(None, [], [{("yes",)}] * len(right), found, "accuracy", {})


def compared(one, other):
    corpus = Corpus("match", "jsonl", PAIRS[:1] * len(one), places=[("f", line + 1) for line in range(len(one))])
    return compare(classified(one), classified(other), corpus, ["new", "old"])


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    expected = np.array(binom.interval(0.95, 400, 0.8)) / 400
    assert classified([1] * 320 + [0] * 80).scores["interval"] == pytest.approx(expected, abs=0.006)
    assert classified([1]).scores["interval"] == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_a_resample_scores_as_a_corpus_of_those_texts(seed):
    rng = random.Random(seed)
    gold, found = (
        [{(at, at + 1, rng.choice("AB")) for at in range(rng.randrange(4))} for _ in range(20)] for _ in "gf"
    )
    rows = rng.choices(range(20), k=20)
    sides = [[[{"start": a, "end": b, "label": c} for a, b, c in side[row]] for row in rows] for side in (gold, found)]
    statistic = Evaluation(None, [], gold, found, "f1", {}).statistic("AB")
    assert statistic(np.array(rows)) == pytest.approx([score_spans(*sides, only)["f1"] for only in (None, "A", "B")])


def test_pairing_shows_a_gain_that_the_two_intervals_hide():
    new, old = [1] * 112 + [0] * 88, [1] * 100 + [0] * 100
    assert classified(new).scores["interval"][0] < classified(old).scores["interval"][1]
    result = compared(new, old)
    assert result["conclusion"] == "new is better than old."
    assert result["overall"]["difference"] == pytest.approx(0.06)
    assert [case["line"] for case in result["better"]] == list(range(101, 113)) and result["worse"] == []
    assert compared(old, new)["conclusion"] == "new is worse than old."


@pytest.mark.parametrize(
    ("new", "old", "said"),
    [
        ([1] * 11 + [0] * 9, [0] * 11 + [1] * 9, "too small to tell which model is better: the interval includes 0"),
        ([1] * 5, [0] * 5, "too small to tell which model is better: they differ on only 5"),
        ([1], [0], "too small to tell"),
        ([1, 0] * 20, [1, 0] * 20, "the same answer for every text"),
    ],
)
def test_no_winner_is_named_without_evidence(new, old, said):
    result = compared(new, old)
    assert said in result["conclusion"] and not result["overall"]["conclusive"]


def test_two_taggers_are_compared(models, run, write, tmp_path):
    corpus, page = write(SENTENCES * 6), tmp_path / "report.html"
    command = ["evaluate", corpus, "--model", models / "good", "--against", models / "poor"]
    scores = json.loads(run(*command, "--json", "--report", page))
    result, alone = scores["comparison"], json.loads(run("evaluate", corpus, "--model", models / "poor", "--json"))
    assert scores["against"] == alone and alone["interval"][0] < alone["f1"] < alone["interval"][1]
    assert (result["overall"]["model"], result["overall"]["against"]) == pytest.approx((1, 4 / 9))
    assert (result["by_label"]["LOC"]["difference"], len(result["better"]), result["worse"]) == (1, 30, [])
    first = result["better"][0]
    assert (first["file"], first["line"], first["text"]) == (str(corpus), 1, SENTENCES[0]["text"])
    assert first["against"][1] == {"start": 5, "end": 9, "label": "PER", "word": "北京机场"}
    for shown in (page.read_text("utf-8"), run(*command)):
        assert "good is better than poor." in shown and "Texts that got better" in shown and "95% interval" in shown
        assert str(tmp_path) not in shown


def test_markup_in_a_compared_text_stays_text(models, run, write, tmp_path):
    corpus, page = write([sentence("张三在北京工作<script>", ("张三", "PER"), ("北京", "LOC"))]), tmp_path / "a.html"
    run("evaluate", corpus, "--model", models / "poor", "--against", models / "good", "--report", page)
    worse = page.read_text("utf-8").partition('<table id="worse"')[2].partition("</table>")[0]
    assert "工作&lt;script&gt;" in worse and "<script>" not in worse


def test_matchers_are_compared_by_what_their_labels_mean(models, run, write, tmp_path):
    flags = ["--model", models / "pairs", "--against", models / "turned", "--json", "--report", tmp_path / "a.html"]
    scores = json.loads(run("evaluate", write(PAIRS), *flags))
    overall = scores["comparison"]["overall"]
    assert (overall["model"], overall["against"]) == (scores["accuracy"], scores["against"]["accuracy"])
    assert list(scores["comparison"]["by_label"]) == ["0", "1"]


def test_grades_have_an_interval_too(models, run, write, tmp_path):
    corpus = write([{**pair, "label": grade} for pair, grade in zip(PAIRS, (4.5, 1.0, 3.5, 0.5), strict=True)])
    flags = ["--model", models / "graded", "--against", models / "graded", "--json", "--report", tmp_path / "a.html"]
    scores = json.loads(run("evaluate", corpus, *flags))
    assert scores["interval"][0] <= scores["spearman"] <= scores["interval"][1]
    assert scores["comparison"]["overall"]["interval"] == [0, 0]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--against", "graded"], "do not compare"),
        (["--against", "good"], "this model finds entities"),
        (["--entity-bias", "1"], "--entity-bias is for a model that finds entities"),
    ],
)
def test_what_does_not_fit_a_matcher_is_refused(models, run, write, monkeypatch, flags, said):
    monkeypatch.chdir(models)
    assert said in run("evaluate", write(PAIRS), "--model", "pairs", *flags, status=1)


def test_words_patterns_and_bias_are_scored(models, run, write, tmp_path):
    corpus = write([sentence("张三在北京工作12", ("张三", "PER"), ("北京", "LOC"), ("工作", "JOB"), ("12", "CODE"))])
    (tmp_path / "words.txt").write_text("工作\tJOB\n", "utf-8")
    (tmp_path / "patterns.txt").write_text("CODE \\d+\n", "utf-8")

    def recalls(*flags):
        scores = json.loads(run("evaluate", corpus, "--model", models / "good", "--json", *flags))
        return {label for label, row in scores["by_type"].items() if row["recall"]}

    assert not recalls() & {"JOB", "CODE"}
    flags = ["--words", tmp_path / "words.txt", "--word-tags", "labels", "--patterns", tmp_path / "patterns.txt"]
    assert recalls(*flags) == {"PER", "LOC", "JOB", "CODE"}
    assert recalls(*flags, "--entity-bias", "-1000") == {"JOB", "CODE"}
