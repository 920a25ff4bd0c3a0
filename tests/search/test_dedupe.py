import csv
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice.search import dedupe
from hf_lattice.search.dedupe import group_texts
from hf_lattice.search.scoring import Scorer


class Scripted(Scorer):
    """Retrieves with the bundled matcher, and scores by a function of the two texts."""

    def __init__(self, score=lambda a, b: 1.0):
        super().__init__()
        self.score, self.asked = score, 0

    def __call__(self, candidates):
        self.asked += len(candidates)
        return [self.score(a, b) for a, b, _ in candidates]


def positions(groups):
    return [[member.position for member in group] for group in groups]


@pytest.mark.parametrize(
    "texts",
    [
        ["这张券可以叠加", "这张券不可以叠加"],
        ["从杭州飞到昆明多少钱", "从昆明飞到杭州多少钱"],
        ["空调显示P21", "空调显示P12", "空调显示"],
        ["C语言难吗", "C++语言难吗", "C#语言难吗"],
        ["3度能开机吗", "-3度能开机吗"],
        ["A座在哪", "B座在哪"],
        ["how do I pay", "how do I not pay", "when do you open"],
        ["Ⅰ类账户限额", "Ⅱ类账户限额"],
    ],
)
def test_texts_that_conflict_stay_apart_whatever_the_model_says(texts):
    assert len(group_texts(texts, Scripted())) == len(texts)


def test_a_vague_first_text_does_not_join_two_that_conflict():
    assert positions(group_texts(["两地间寄件", "从甲地寄到乙地", "从乙地寄到甲地"], Scripted())) == [[0, 1], [2]]
    opposed = Scripted(lambda a, b: 0.0 if "怎么办" not in a + b else 0.99)
    assert positions(group_texts(["这事怎么办", "怎么开通自动续费", "怎么关闭自动续费"], opposed)) == [[0, 1], [2]]


@settings(max_examples=20, deadline=None)
@given(
    st.lists(
        st.sampled_from(["要发票", "我要发票", "我不要发票", "我要2张发票", "我要3张发票", "我要 發票"]), max_size=7
    )
)
def test_every_text_is_in_one_group_and_no_two_members_differ(texts):
    groups = positions(group_texts(texts, Scripted()))
    assert sorted(at for group in groups for at in group) == list(range(len(texts)))
    pairs = [(texts[a], texts[b]) for group in groups for a, b in combinations(group, 2)]
    assert not any(dedupe.differ(dedupe.fold(a), dedupe.fold(b)) for a, b in pairs)


def test_groups_do_not_chain_and_the_pairs_are_few(monkeypatch):
    monkeypatch.setattr(dedupe, "_BLOCK", 16)
    chain = ["".join(chr(0x5000 + start + at) for at in range(8)) for start in range(60)]
    scorer = Scripted(lambda a, b: len(set(a) & set(b)) / 8)
    groups = group_texts(chain, scorer, 0.75)
    assert positions(groups) == [[at, at + 1, at + 2] for at in range(0, 60, 3)] and scorer.asked < 6 * len(chain)
    assert [member.score for member in groups[0]] == [1, 7 / 8, 6 / 8]


def test_templated_texts_cost_no_pairs_and_many_rewordings_are_one_group():
    scorer = Scripted()
    assert len(group_texts([f"订单{1000 + number}已发货" for number in range(100)], scorer)) == 100 and not scorer.asked
    assert len(group_texts([f"已发货{chr(0x5000 + number)}" for number in range(100)], scorer)) == 1


def test_passages_that_only_start_alike_stay_apart():
    start, ends = "通知" * 300, ["".join(chr(first + at) for at in range(200)) for first in (0x5000, 0x6000)]
    texts = [start + ends[0], start + ends[1], start + ends[0][:-1]]
    assert positions(group_texts(texts, Scripted())) == [[0, 2], [1]]


def test_the_command_prints_ids_and_scores(cli, tmp_path):
    file = tmp_path / "texts.csv"
    file.write_text("id,text,label\na,怎么还款,1\nb,天气,1\nc,怎麼還款？,0\nd,怎么还款呀,0\n", "utf-8")
    (group,) = cli("dedupe", file)
    assert group["size"] == 3 and [text["id"] for text in group["texts"]] == ["a", "c", "d"]
    assert group["texts"][1] == {"id": "c", "text": "怎麼還款？", "score": 1} and 0.5 < group["texts"][2]["score"] < 1
    assert [group["size"] for group in cli("dedupe", file, "--all", "--threshold", 1)] == [2, 1, 1]


def test_blank_lines_keep_their_places_and_a_table_has_a_row_for_each_text(cli, tmp_path):
    (tmp_path / "texts.txt").write_text("天气\n\n\n开发票\n开发票\n", "utf-8")
    cli("dedupe", tmp_path / "texts.txt", "--output", tmp_path / "groups.csv")
    rows = list(csv.reader((tmp_path / "groups.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["group", "id", "text", "score"], ["1", "3", "开发票", "1.0"], ["1", "4", "开发票", "1.0"]]
