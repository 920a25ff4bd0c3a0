import json
from pathlib import Path

import pytest

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.evaluation.auditing import find_suspects
from hf_lattice.train import folds
from tests.tiny import PAIRS, SENTENCES, sentence


def corpus_of(records):
    task = "ner" if "text" in records[0] else "match"
    return Corpus(task, "jsonl", records, places=[("f", line + 1) for line in range(len(records))])


def audit(records, believed=None):
    """The line, label and suggestion of each suspect. By default the model agrees with every label."""
    spans = [[{"score": 0.95, **entity} for entity in row["entities"]] for row in believed or records]
    return [
        (
            suspect["line"],
            *(span and (span["word"], span["label"]) for span in (suspect["label"], suspect["suggestion"])),
        )
        for suspect in find_suspects(corpus_of(records), spans)
    ]


@pytest.mark.parametrize(
    ("labelled", "label", "suggestion"),
    [
        ([], None, ("北京市", "LOC")),
        ([("北京市", "PER")], ("北京市", "PER"), ("北京市", "LOC")),
        ([("北京", "LOC")], ("北京", "LOC"), ("北京市", "LOC")),
        ([("北京市", "LOC"), ("工作", "LOC")], ("工作", "LOC"), None),
    ],
)
def test_each_kind_of_mistake_is_one_suspect(labelled, label, suggestion):
    right = sentence("在北京市工作", ("北京市", "LOC"))
    assert audit([sentence(right["text"], *labelled)], [right]) == [(1, label, suggestion)]
    assert audit([right]) == []


def test_a_dropped_inner_entity_is_found():
    right = sentence("北京大学", ("北京大学", "ORG"), ("北京", "LOC"))
    assert audit([sentence("北京大学", ("北京大学", "ORG"))], [right]) == [(1, None, ("北京", "LOC"))]


def test_a_mention_that_is_labelled_in_two_ways():
    usual = [sentence(text, ("北京", "LOC")) for text in ("去北京", "在北京", "北京好")]
    odd = [sentence("北京赢了", ("北京", "ORG")), sentence("爱北京"), sentence("北京大学", ("北京大学", "ORG"))]
    assert set(audit(usual + odd)) == {(4, ("北京", "ORG"), ("北京", "LOC")), (5, None, ("北京", "LOC"))}


def test_a_text_that_is_labelled_in_two_ways():
    copies = [sentence("去北京市", (word, "LOC")) for word in ("北京市", "北京", "北京市")]
    assert audit(copies) == [(2, ("北京", "LOC"), ("北京市", "LOC"))]


@pytest.mark.parametrize("partly", [{"unknown": [{"start": 1, "end": 3}]}, {"labelled_types": ["PER"]}])
def test_what_was_left_unlabelled_on_purpose_is_no_suspect(partly):
    right = sentence("去北京", ("北京", "LOC"))
    assert audit([right, sentence("去北京") | partly], [right, right]) == []


def test_pairs_come_likeliest_first():
    swapped = {"text_a": PAIRS[0]["text_b"], "text_b": PAIRS[0]["text_a"], "label": 0}
    suspects = find_suspects(corpus_of([*PAIRS, swapped]), [{0: 1 - p, 1: p} for p in (0.8, 0.6, 0.01, 0.1, 0.8)])
    assert [(suspect["line"], suspect["label"], suspect["suggestion"], suspect["reasons"]) for suspect in suspects] == [
        (3, 1, 0, ["model"]),
        (5, 0, 1, ["model", "same text"]),
        (2, 0, 1, ["model"]),
        (1, 1, 0, ["same text"]),
    ]


def test_a_grade_far_from_the_models_is_suspect():
    records = [{**pair, "label": grade} for pair, grade in zip(PAIRS, (5.0, 0.0, 1.0, 0.5), strict=True)]
    (suspect,) = find_suspects(corpus_of(records), [4.5, 0.4, 4.0, 1.0])
    assert (suspect["line"], suspect["label"], suspect["suggestion"]) == (3, 1.0, 4.0)


def test_no_fold_has_seen_a_text_or_its_repeat(monkeypatch):
    seen = []
    monkeypatch.setattr(folds, "make_plan", lambda job: Path(job.train[0]).read_text("utf-8"))
    monkeypatch.setattr(folds, "run_plan", lambda plan, _: seen.append(plan))
    monkeypatch.setattr(folds, "_predict", lambda _, __, rows: [(row["text"], seen[-1]) for row in rows])
    records = [sentence(f"张三的第{number}封信{end}", ("张三", "PER")) for end in ("", "。") for number in range(9)]
    predictions = folds.cross_validate(corpus_of(records), 3)
    assert [text for text, _ in predictions] == [record["text"] for record in records]
    assert all(text.rstrip("。") not in trained and trained.count("\n") == 12 for text, trained in predictions)


@pytest.mark.parametrize(
    ("start", "records", "odd"),
    [("good", SENTENCES, SENTENCES[1] | {"entities": []}), ("pairs", PAIRS * 2, PAIRS[0] | {"label": 0})],
)
def test_the_command_names_the_file_and_line(models, run, write, start, records, odd):
    files = write(records), write([*records, odd], "later.jsonl")
    output = run("audit", *files, "--from", models / start, "--folds", 2, "--epochs", 1)
    suspects = list(map(json.loads, output.splitlines()))
    assert (str(files[1]), len(records) + 1) in {
        (suspect["file"], suspect["line"]) for suspect in suspects if "same text" in suspect["reasons"]
    }
    assert [suspect["score"] for suspect in suspects] == sorted(
        (suspect["score"] for suspect in suspects), reverse=True
    )


def test_more_folds_than_texts_are_refused(run, write):
    assert "--folds: must be from 2 to" in run("audit", write(SENTENCES[:2]), status=1)
