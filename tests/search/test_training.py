import json

import numpy as np
import pytest
import torch

from benchmarks.faq_data import queries_from_pairs
from hf_lattice import Matcher
from hf_lattice.cli.main import main
from hf_lattice.io.errors import InputError
from hf_lattice.tasks.match_mining import negatives
from hf_lattice.train import faq_tuning
from hf_lattice.train.faq import load_faq, make_pairs
from hf_lattice.train.faq_tuning import Answers, choose_threshold
from hf_lattice.train.plan import Job
from tests.runtime.conftest import close_to
from tests.tiny import tiny_gmn
from tests.train.runs import Workplace

INTENTS = {
    topic: [f"{start}{topic}" for start in ("怎么", "如何", "我想", "哪里", "请问")]
    for topic in ("还款", "借钱", "退货", "改名")
}
INTENT_OF = {text: intent for intent, texts in INTENTS.items() for text in texts}


@pytest.fixture
def intents(tmp_path):
    path = tmp_path / "intents.csv"
    path.write_text("text,intent\n" + "".join(f"{text},{intent}\n" for text, intent in INTENT_OF.items()), "utf-8")
    return path


def splits_of(train, dev_share, **flags):
    return load_faq(Job("match", "out", [train], **flags), dev_share)


def texts_of(records):
    return {record[key] for record in records for key in ("text_a", "text_b")}


def test_pairs_are_labelled_by_intent_and_dev_is_held_out_by_phrasing(intents):
    faq = splits_of(intents, 0.2)
    assert faq == splits_of(intents, 0.2, corpus_options={"format": "faq"})
    for corpus in faq.splits.values():
        assert {record["label"] for record in corpus.records} == {0, 1}
        assert all(row["label"] == (INTENT_OF[row["text_a"]] == INTENT_OF[row["text_b"]]) for row in corpus.records)
    asked = {text for text, _ in faq.queries["dev"].queries}
    assert len(asked) == 4 and texts_of(faq.splits["train"].records) == INTENT_OF.keys() - asked


def test_a_faq_with_many_entries_is_held_out_by_entry(tmp_path):
    entry_of = {f"{start}办第{at}项": at for at in range(30) for start in ("怎么", "如何", "我想", "哪里")}
    path = tmp_path / "many.csv"
    path.write_text("text,intent\n" + "".join(f"{text},项{at}\n" for text, at in entry_of.items()), "utf-8")
    faq = splits_of(path, 0.1)
    train, dev = ({entry_of[text] for text in texts_of(faq.splits[name].records)} for name in ("train", "dev"))
    assert (len(train), len(dev), len(train | dev)) == (27, 3, 30)
    entries, queries = faq.queries["dev"]
    assert [at in dev for _, at in queries] == [True] * 6 + [False] * 12
    assert all(text not in entries[at] and entry_of[text] == at for text, at in queries)
    assert not texts_of(faq.splits["train"].records) & {text for text, _ in queries}


def test_a_small_faq_keeps_the_bundled_matcher_as_it_is(intents, tmp_path, cli):
    out, flags = tmp_path / "out", ["--max-steps=3", "--learning-rate=0.05", "--use-cpu"]
    assert main(["train", "match", "--train", str(intents), "--output", str(out), *flags]) == 0
    assert "Kept the untrained weights, and their search_threshold" in cli.capture.readouterr().err
    search, starter, kept = json.loads((out / "metrics.json").read_text("utf-8"))["search"], Matcher(), Matcher(out)
    assert search["weights"] == "untrained" and search["threshold"] == starter.config["search_threshold"]
    assert all(kept.config[name] == value for name, value in starter.config.items() if name.endswith("threshold"))
    assert kept("想退货", "怎么退货") == close_to(starter("想退货", "怎么退货"))
    assert np.allclose(kept.embed("想退货"), starter.embed("想退货"), atol=1e-4)


def test_a_matcher_with_a_new_head_keeps_its_training(intents, tmp_path, cli):
    place = Workplace(tmp_path)
    (tmp_path / "match.jsonl").write_bytes(intents.read_bytes())
    search = place.train("match", "--dev-share=0.2", "--per-device-train-batch-size=64", dev=False)["search"]
    assert (search["weights"], search["threshold"], search["dev"]["queries"]) == ("trained", 0.5, 4)
    cli("index", intents, "--model", tmp_path / "out", "--output", tmp_path / "index")
    (line,) = cli("search", "--index", tmp_path / "index", "想退货", "--threshold", 0)
    assert line["results"][0]["id"] == "退货"


def test_a_pair_corpus_gets_negatives_and_a_search_threshold(tmp_path, caplog):
    Workplace(tmp_path).train("match", "--random-negatives=0.5", "--epochs=1")
    config = json.loads((tmp_path / "out" / "config.json").read_text("utf-8"))
    assert "Added 4 pairs of unrelated texts" in caplog.text and config["search_threshold"] == 0.5


def test_a_dev_file_is_matched_by_intent(intents, tmp_path, caplog):
    (tmp_path / "dev.csv").write_text("text,intent\n能退货吗,退货\n怎么还款,还款\n天气,天气\n", "utf-8")
    assert splits_of(intents, 0.1, dev=tmp_path / "dev.csv").queries["dev"].queries == [("能退货吗", 2)]
    assert "1 of entries that the training FAQ lacks, and 1 that it has already" in caplog.text


def test_pairs_are_no_faq_and_a_faq_needs_similar_questions():
    assert splits_of("examples/data/pairs.tsv", 0.1) is None
    with pytest.raises(InputError, match="needs two or more entries, and similar questions"):
        splits_of("examples/data/faq.tsv", 0.1)


def test_most_negatives_are_near_and_none_is_a_shared_phrasing():
    groups = [[chr(0x5000 + at // 5) + chr(0x6000 + at) + end for end in "吗呢"] for at in range(100)]
    groups[0].append(groups[1][0])
    pairs = [(row["text_a"], row["text_b"]) for row in make_pairs(groups) if not row["label"]]
    assert 0.5 < np.mean([a[0] == b[0] for a, b in pairs]) < 0.8
    assert not any(a in groups[0] and b in groups[0] for a, b in pairs)


def test_negatives_of_a_pair_corpus_are_new_and_unconnected():
    records = [{"text_a": a, "text_b": b, "label": "y"} for own in INTENTS.values() for a, b in zip(own, own[1:])]  # noqa: B905, RUF007
    made = negatives(records, "y", "n", 0.5, 1)
    assert len({frozenset((row["text_a"], row["text_b"])) for row in made}) == len(made) == 24
    assert all(row["label"] == "n" and INTENT_OF[row["text_a"]] != INTENT_OF[row["text_b"]] for row in made)
    entries, queries = queries_from_pairs((row["text_a"], row["text_b"]) for row in records)
    assert len(queries) == 8 and all(INTENT_OF[text] == INTENT_OF[entries[at][0]] for text, at in queries)


def answers(count, right, score=0.8, other=0.05):
    return Answers(np.where(np.arange(count) < right, score, -1), np.full(count, other))


@pytest.mark.parametrize(
    ("trained", "untrained", "kept"),
    [
        (answers(60, 50), answers(60, 30), "trained"),
        (answers(60, 32), answers(60, 30), "untrained"),
        (answers(20, 20), answers(20, 0), "untrained"),
        (answers(60, 50, other=0.7), answers(60, 30), "untrained"),
        (answers(60, 29), answers(60, 30, score=0.2), "untrained"),
    ],
)
def test_only_a_clear_gain_keeps_the_trained_weights(monkeypatch, trained, untrained, kept):
    model, tokenizer = tiny_gmn(search_threshold=0.5)
    name, weight = next(model.named_parameters())
    monkeypatch.setattr(faq_tuning, "search", lambda *_: trained if weight.any() else untrained)
    result = faq_tuning.keep_the_better(model, tokenizer, {"dev": None}, {name: torch.zeros_like(weight)})
    assert result["weights"] == kept and bool(weight.any()) == (kept == "trained")


def test_the_threshold_moves_only_for_many_queries_and_a_clear_gain():
    assert choose_threshold(answers(200, 200, score=0.35), 0.5) == 0.3
    assert choose_threshold(answers(200, 200, score=0.95, other=0.6), 0.5) == 0.9
    assert choose_threshold(answers(99, 99, score=0.35), 0.5) == choose_threshold(answers(200, 200), 0.5) == 0.5
