"""A labelled word is no mention where it cuts through a name or a word."""

import pytest

from hf_lattice import Tagger


@pytest.fixture(scope="module")
def tagger():
    return Tagger(words=dict.fromkeys(["华为", "美的", "京东", "平安", "南北高架"], "LISTED"))


def listed(entities):
    return [entity["word"] for entity in entities if entity["label"] == "LISTED"]


@pytest.mark.parametrize("text", ["刘德华为观众献唱", "这是完美的一天", "我家在北京东边", "他为人和平安详"])
def test_a_chance_occurrence_is_passed_over(tagger, text):
    assert listed(tagger(text)) == []


def test_the_name_stays_whole(tagger):
    assert [(own["word"], own["label"]) for own in tagger("刘德华为观众献唱")] == [("刘德华", "PER")]


def test_real_mentions_are_found_in_order_among_other_texts(tagger):
    texts = {
        "我买了美的空调": ["美的"],
        "": [],
        "招行和平安合作": ["平安"],
        "天气很好": [],
        "成为华为员工": ["华为"],
        "上海南北高架很堵": ["南北高架"],
    }
    assert [listed(entities) for entities in tagger([*texts] * 50)] == [*texts.values()] * 50
