import json

import numpy as np
import pytest

from hf_lattice.corpora.faq_groups import queries_from_pairs
from hf_lattice.io.errors import InputError
from hf_lattice.search.shortlist import Hit
from hf_lattice.tasks.match_mining import negatives
from hf_lattice.train.faq import read_faq_splits
from hf_lattice.train.faq_pairs import make_pairs
from hf_lattice.train.faq_tuning import Scored, choose_threshold, choose_weight
from tests.train.runs import Workplace

pytestmark = pytest.mark.usefixtures("table")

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


def texts_of(records):
    return {record[key] for record in records for key in ("text_a", "text_b")}


def test_pairs_are_labelled_by_intent_and_dev_is_held_out_by_phrasing(intents):
    faq = read_faq_splits([intents], None, None, {}, 0.2)
    assert faq == read_faq_splits([intents], None, None, {"format": "faq"}, 0.2)
    for corpus in faq.splits.values():
        assert {record["label"] for record in corpus.records} == {0, 1}
        assert all(row["label"] == (INTENT_OF[row["text_a"]] == INTENT_OF[row["text_b"]]) for row in corpus.records)
    asked = {text for text, _ in faq.queries["dev"].queries}
    assert len(asked) == 4 and texts_of(faq.splits["train"].records) == INTENT_OF.keys() - asked


def test_a_faq_with_many_entries_is_held_out_by_entry(tmp_path):
    entry_of = {f"{start}办第{at}项": at for at in range(30) for start in ("怎么", "如何", "我想", "哪里")}
    path = tmp_path / "many.csv"
    path.write_text("text,intent\n" + "".join(f"{text},项{at}\n" for text, at in entry_of.items()), "utf-8")
    faq = read_faq_splits([path], None, None, {}, 0.1)
    train, dev = ({entry_of[text] for text in texts_of(faq.splits[name].records)} for name in ("train", "dev"))
    assert (len(train), len(dev), len(train | dev)) == (27, 3, 30)
    entries, queries = faq.queries["dev"]
    assert len(queries) == 6 and all(text not in entries[at] and entry_of[text] == at in dev for text, at in queries)


def test_a_matcher_trains_on_a_faq_and_its_index_uses_the_chosen_settings(intents, tmp_path, cli):
    place = Workplace(tmp_path)
    (tmp_path / "match.jsonl").write_bytes(intents.read_bytes())
    search = place.train("match", "--dev-share=0.2", "--per-device-train-batch-size=64", dev=False)["search"]
    config = json.loads((tmp_path / "out" / "config.json").read_text("utf-8"))
    assert (config["search_weight"], config["search_threshold"]) == (search["weight"], search["threshold"])
    assert 0 < search["threshold"] < 1 and search["dev"]["queries"] == 4 and search["dev"]["top1_above_threshold"] > 0
    cli("index", intents, "--model", tmp_path / "out", "--output", tmp_path / "index")
    (line,) = cli("search", "--index", tmp_path / "index", "想退货")
    assert line["results"][0]["id"] == "退货" and min(row["score"] for row in line["results"]) >= search["threshold"]


def test_a_pair_corpus_gets_negatives_and_a_search_threshold(tmp_path, caplog):
    metrics = Workplace(tmp_path).train("match", "--random-negatives=0.5", "--epochs=1")
    assert "Added 4 pairs of unrelated texts" in caplog.text and metrics["search"]["dev"]["queries"] == 2


def test_a_dev_file_is_matched_by_intent(intents, tmp_path, caplog):
    (tmp_path / "dev.csv").write_text("text,intent\n能退货吗,退货\n怎么还款,还款\n天气,天气\n", "utf-8")
    assert read_faq_splits([intents], tmp_path / "dev.csv", None, {}, 0.1).queries["dev"].queries == [("能退货吗", 2)]
    assert "1 of entries that the training FAQ lacks, and 1 that it has already" in caplog.text


def test_pairs_are_no_faq_and_a_faq_needs_similar_questions():
    assert read_faq_splits(["examples/data/pairs.tsv"], None, None, {}, 0.1) is None
    with pytest.raises(InputError, match="needs two or more entries, and similar questions"):
        read_faq_splits(["examples/data/faq.tsv"], None, None, {}, 0.1)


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


@pytest.mark.parametrize(("wanted", "weight"), [([1] * 9, 0.7), ([0] * 9, 0.5), ([1] * 5 + [0] * 4, 0.5)])
def test_the_weight_leaves_its_default_only_for_a_clear_gain(wanted, weight):
    hits = [Hit(0, 0.9, [0], False), Hit(1, 0.1, [1], False)]
    assert choose_weight(Scored(wanted, [hits] * 9, [[0.3, 0.7]] * 9)) == weight


def test_the_threshold_keeps_the_right_answers():
    scores = np.linspace(0.5, 0.9, 1000)
    assert (scores >= choose_threshold(scores)).mean() == pytest.approx(0.95, abs=0.005)
    assert choose_threshold(np.array([0.8, 1.0])) == 0.4 and choose_threshold(np.array([])) is None
