import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice import GMNConfig
from hf_lattice.io.errors import InputError
from hf_lattice.models.infer_pairs import PairPrediction
from hf_lattice.tasks.match import TASK
from hf_lattice.tasks.match_labels import match_labels
from tests.tiny import PAIRS, tiny_gmn

TEXTS = st.sampled_from(["还款", "怎么还款", "如何还钱", "借钱", "怎么借钱", "天气", "今天天气", "a"])
KNOWN = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=8)


def config_for(labels, inherited=None, **given):
    return GMNConfig(**TASK.with_labels(labels, given, inherited or {}))


def pair_texts(texts, known, count):
    made = TASK.teacher_inputs([{"text_a": a, "text_b": b} for a, b in known], texts, count, lambda *_: True)
    return [(record["text_a"], record["text_b"]) for record in made[len(known) :]]


def labelled(*labels):
    return [pair | {"label": label} for pair, label in zip(PAIRS, labels, strict=False)]


@pytest.mark.parametrize(
    ("labels", "asked", "match"),
    [
        ([0, 1], None, 1),
        ([0, 1], "0", 0),
        (["no", "yes"], None, "yes"),
        (["是", "否"], None, "是"),
        (["equivalent", "unrelated"], "equivalent", "equivalent"),
        (["apart", "close"], "close", "close"),
        (["apart", "close"], None, None),
    ],
)
def test_the_match_is_named_or_plain_and_never_guessed(labels, asked, match):
    config = config_for(labels, **({} if asked is None else {"match_label": asked}))
    assert (match_labels(config, labelled(*labels)) or [None])[0] == match


@pytest.mark.parametrize("labels", [["a", "b"], ["a", "b", "same"], [0.5, 1.5]])
def test_a_match_label_must_be_one_of_two(labels):
    with pytest.raises(InputError, match="--match-label names one of two labels"):
        config_for(labels, match_label="same")


def test_scores_and_the_threshold_are_those_of_the_match_even_if_it_comes_first():
    config = config_for(["equivalent", "unrelated"], match_label="equivalent")
    predictions = [PairPrediction(0, [chance, 1 - chance], False) for chance in (0.9, 0.7, 0.1)]
    for records in (labelled("equivalent", "unrelated", "unrelated"), labelled(1, 0, 0)):
        scores = TASK.score(config, records, predictions)
        assert (scores["precision"], scores["recall"]) == (0.5, 1)
    TASK.tune_threshold(config, records, lambda: predictions)
    assert config.threshold == pytest.approx(0.8)


def test_ones_and_zeros_train_the_match_of_a_checkpoint_that_lists_it_first():
    config = config_for([0, 1], {"id2label": {0: "same", 1: "different"}})
    assert [example.label for example in TASK.examples(config, tiny_gmn()[1], labelled(1, 0))] == [0, 1]


def test_a_teacher_whose_labels_are_in_another_order_still_teaches_the_match():
    teacher, records = config_for(["equivalent", "unrelated"], match_label="equivalent"), labelled(1, 0)
    TASK.check_teacher(teacher, records)
    said = [[0, [0.8, 0.2], False]] * 3
    taught = TASK.teacher_labelled(config_for([0, 1]), teacher, [*records, {"text_a": "甲", "text_b": "乙"}], said, 0)
    assert [record["label"] for record in taught] == pytest.approx([0.9, 0.4, 0.8])
    with pytest.raises(InputError, match="the corpus has '0'; see --label-map"):
        TASK.check_teacher(config_for(["apart", "close"]), records)


@pytest.mark.parametrize(
    ("labels", "inherited", "symmetric"),
    [
        ([0, 1], {}, True),
        ([0.5, 1.5], {}, True),
        ([0, 1], {"symmetric": False}, False),
        (["entailment", "not_entailment"], {}, False),
        (["甲", "乙", "丙"], {}, False),
    ],
)
def test_a_new_matcher_is_symmetric_unless_order_may_matter(labels, inherited, symmetric):
    assert config_for(labels, inherited).symmetric == symmetric
    assert config_for(labels, inherited, symmetric=not symmetric).symmetric != symmetric


@settings(max_examples=10)
@given(KNOWN, st.integers(0, 30))
def test_pairs_for_a_teacher_are_distinct_and_new(known, count):
    made = pair_texts(list(dict.fromkeys(text for pair in known for text in pair)), known, count)
    assert len(set(map(frozenset, made)) - set(map(frozenset, known))) == len(made) <= count
    assert all(a != b for a, b in made)


def test_most_pairs_for_a_teacher_are_near_ones():
    topics = ["怎么还款"] * 30 + ["今天天气"] * 30 + ["北京机场"] * 30
    made = pair_texts([topic + chr(0x5E00 + index) for index, topic in enumerate(topics)], [], 100)
    assert len(made) == 100 and 80 < sum(a[:4] == b[:4] for a, b in made) < 100


def test_pairs_for_a_teacher_end_when_the_texts_run_out():
    made = pair_texts(["甲", "乙", "丙"], [("甲", "乙")], 100)
    assert sorted(map(sorted, made)) == sorted(map(sorted, [("甲", "丙"), ("乙", "丙")]))
