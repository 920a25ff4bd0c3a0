"""Fine-tuning keeps the entity types that the new corpus does not label."""

import pytest

from hf_lattice import Tagger
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.train import rehearsal
from tests.tiny import SENTENCES, fit, sentence, tiny_cgn
from tests.train.runs import no_dropout

JOBS = [sentence("张三在北京工作", ("工作", "JOB")), sentence("今天工作很好", ("工作", "JOB"))]
UNSEEN = SENTENCES[0]


@pytest.fixture(scope="module")
def old():
    model, tokenizer = tiny_cgn()
    fit(model, tokenizer, steps=60)
    return model.eval(), tokenizer


@pytest.fixture(autouse=True)
def general_text(tmp_path, monkeypatch):
    (tmp_path / "general.txt").write_text(f"{UNSEEN['text']}\n", "utf-8")
    monkeypatch.setattr(rehearsal, "_TEXT", tmp_path / "general.txt")


def spans(entities):
    return sorted((entity["start"], entity["end"], entity["label"]) for entity in entities)


@pytest.mark.parametrize("keep", [True, False])
def test_old_types_are_kept_unless_they_are_dropped(place, old, keep):
    for part in old:
        part.save_pretrained(place.folder / "old")
    place.corpus("ner", JOBS * 2)
    flags = ["--from", place.folder / "old", "--epochs", 12, *["--drop-old-labels"] * (not keep)]
    metrics = place.train("ner", *flags, *no_dropout("ner"), lexicon=False)
    assert metrics["dev"]["f1"] == 1 and list(metrics["dev"]["by_type"]) == ["JOB"]
    seen, unseen = Tagger(place.folder / "out")([JOBS[0]["text"], UNSEEN["text"]])
    assert spans(seen) == [(0, 2, "PER"), (3, 5, "LOC")] * keep + [(5, 7, "JOB")]
    assert (spans(unseen) == spans(UNSEEN["entities"])) == keep
    assert ("It keeps PER, LOC" in (place.folder / "out" / "README.md").read_text("utf-8")) == keep


def test_each_general_sentence_brings_a_string_of_the_lexicons_words(old):
    first, second = (rehearsal.Rehearsal(make_pipeline(*old, "cpu"), JOBS, bool).general for _ in range(2))
    assert first == second and first[0]["text"] == UNSEEN["text"] and len(first) == 2
    assert sum(first[1]["text"].count(word) for word in old[1].lexicon.words) >= 10
    assert first[1]["labelled_types"] == ["PER", "LOC"]


def test_the_corpus_wins_and_held_out_text_is_not_rehearsed(old, caplog):
    gold = [sentence("张三在北京工作", ("张三", "name"))] * 10
    made = rehearsal.Rehearsal(make_pipeline(*old, "cpu"), gold, lambda text: text != UNSEEN["text"])
    assert spans(made.mark(gold)[0]["entities"]) == [(0, 2, "name"), (3, 5, "LOC")] and not made.general
    assert "Your name takes most of the model's PER" in caplog.text
