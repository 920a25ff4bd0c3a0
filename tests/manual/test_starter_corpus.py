import re
from collections import Counter

import pytest

from reproduce.everyday.sentences import Everyday, held_out, parse, spelled, templates
from reproduce.everyday.word_lists import open_lists
from reproduce.starter_labelling import LABELS, completed, names_alone, voted, with_places_apart


def words(record, key="entities"):
    return [(record["text"][span["start"] : span["end"]], span.get("label")) for span in record[key]]


def test_markup_nests_with_the_outer_entity_first():
    record = parse("寄到[[宁波市|LOC][柳汀街|LOC]8号|ADDRESS]，[周丽|PER]收")
    assert record["text"] == "寄到宁波市柳汀街8号，周丽收"
    assert words(record) == [("宁波市柳汀街8号", "ADDRESS"), ("宁波市", "LOC"), ("柳汀街", "LOC"), ("周丽", "PER")]
    assert words(names_alone(record)) == words(record)[1:]
    with pytest.raises(ValueError, match="no label"):
        parse("[周丽收")


def test_numbers_are_spelled():
    assert list(map(spelled, (3, 10, 14, 20, 105, 110, 999))) == "三 十 十四 二十 一百零五 一百一十 九百九十九".split()  # noqa: SIM905


def test_a_numbered_slot_repeats_and_a_plain_one_need_not():
    everyday = Everyday({"word": list("abcdefgh")}, seed=0)
    filled = [everyday.fill("{word1}{word1}{word}{01-03}") for _ in range(30)]
    assert all(re.fullmatch(r"(.)\1.0[123]", text) for text in filled)
    assert any(text[0] != text[2] for text in filled)


def test_no_kind_is_in_two_splits_and_each_held_out_split_has_every_label():
    kinds = [kind for split in ("train", "dev", "test") for kind in templates(split)]
    assert len(kinds) == len(set(kinds))
    for split in ("dev", "test"):
        assert {entity["label"] for record in held_out(split) for entity in record["entities"]} == set(LABELS)


def test_every_template_fills_and_leaves_no_markup(real_data):
    records = list(Everyday(open_lists(real_data), seed=0).records(2))
    assert [record["text"] for record in records if re.search(r"[][<>{}]", record["text"])] == []
    counts = Counter(entity["label"] for record in records for entity in record["entities"])
    assert set(counts) == set(LABELS) and min(counts.values()) > 300


def test_a_name_needs_a_sure_model_or_two_votes():
    first = {(0, 2, "PER"): 0.95, (3, 5, "LOC"): 0.6, (6, 8, "ORG"): 0.6}
    record = voted("周丽在宁波的海曙上班", first, [[(3, 5, "LOC")], [(0, 3, "PER")]], sure=0.9)
    assert words(record) == [("周丽", "PER"), ("宁波", "LOC")]
    assert words(record, "unknown") == [("在", None), ("海曙", None)]


def test_a_chain_of_divisions_is_split():
    record = with_places_apart(parse("[浙江省宁波市海曙区|LOC]和[宁波市区|LOC]"))
    assert [word for word, _ in words(record)] == ["浙江省", "宁波市", "海曙区", "宁波市区"]


@pytest.mark.parametrize(
    "marked",
    [
        "[副市长|TITLE][周丽|PER][下周三|DATE][下午三点半|TIME]到任",
        "[2021年3月5日|DATE]共付[3.5万美元|MONEY]",
        "[總經理|TITLE][上個月底|DATE]說過",
        "等了三天，来了五万人",
    ],
)
def test_rules_add_the_other_types(marked):
    assert completed(names_alone(parse(marked)))["entities"] == parse(marked)["entities"]
