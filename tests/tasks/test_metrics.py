import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.tasks.metrics import EntityMetric, best_threshold, score_classes, score_entities
from tests.tiny import sentence

LAYOUT = st.lists(st.sampled_from([None, "PER.NAM", "PER.NOM", "GPE-x.NAM"]), min_size=3, max_size=3)


def entities(layout):
    return [{"start": 2 * at, "end": 2 * at + 2, "label": label} for at, label in enumerate(layout) if label]


def f1_of(pairs, suffix):
    gold, found = (
        {
            (row, *entity.values())
            for row, pair in enumerate(pairs)
            for entity in entities(pair[side])
            if entity["label"].endswith(suffix)
        }
        for side in (0, 1)
    )
    return 2 * len(gold & found) / max(1, len(gold) + len(found))


@given(st.lists(st.tuples(LAYOUT, LAYOUT), min_size=1, max_size=3))
def test_scores_equal_set_arithmetic(pairs):
    scores = score_entities(
        [{"text": "字" * 6, "entities": entities(gold)} for gold, _ in pairs], [entities(found) for _, found in pairs]
    )
    assert scores["f1"] == pytest.approx(f1_of(pairs, ""))
    for name, row in scores["by_type"].items():
        assert row["f1"] == pytest.approx(f1_of(pairs, name))
    for mention, suffix in (("named", ".NAM"), ("nominal", ".NOM")) if scores["by_type"] else ():
        assert scores["by_mention"][mention]["f1"] == pytest.approx(f1_of(pairs, suffix))


def test_an_inside_tag_opens_nothing():
    assert EntityMetric().compute(predictions=[["I-X", "I-X"]], references=[["B-X", "I-X"]])["micro avg"]["f1"] == 0


def test_finding_nothing_scores_zero_with_a_warning(caplog):
    assert score_entities([sentence("在北京", ("北京", "LOC"))], [[]])["f1"] == 0 and "found no entity" in caplog.text


def test_overlaps_are_counted_and_unknown_stretches_not_judged():
    record = sentence("张三在北京机场", ("北京机场", "LOC"), ("北京", "LOC")) | {"unknown": [{"start": 0, "end": 3}]}
    scores = score_entities([record], [sentence(record["text"], ("张三", "PER"), ("北京机场", "LOC"))["entities"]])
    assert (scores["f1"], scores["left_out"]) == (1, 1)


def test_binary_f1_is_that_of_the_matches():
    assert score_classes([1, 0, 0, 0], [1, 1, 0, 0], binary=True)["f1"] == pytest.approx(2 / 3)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(1, 9)), min_size=1, max_size=12))
def test_no_threshold_beats_the_best(rows):
    def right(threshold):
        return sum(gold == (tenths / 10 >= threshold) for gold, tenths in rows)

    best = best_threshold([gold for gold, _ in rows], [tenths / 10 for _, tenths in rows])
    assert right(best) == max(right(step / 20) for step in range(21))
