"""What search and dedupe do with no flag, on clear cases."""

import pytest

from hf_lattice import SearchIndex
from hf_lattice.search.dedupe import group_texts
from tests.search.conftest import ids


@pytest.fixture(scope="module")
def index():
    return SearchIndex.build("examples/data/faq.tsv")


@pytest.mark.parametrize(
    ("query", "question"),
    [
        ("登录密码忘了咋办", "忘记登录密码怎么办"),
        ("如何開具發票", "怎么开发票"),
        ("想换个手机号码", "如何更换手机号"),
        ("怎么帮定银行卡", "怎么绑定银行卡"),
    ],
)
def test_a_rewording_is_answered(index, query, question):
    assert [result["text"] for result in index.search(query, top=1)] == [question]


@pytest.mark.parametrize("query", ["哈哈哈", "今天天气真不错", "你是机器人吗", "怎么解绑银行卡", "怎么降低额度"])
def test_chatter_and_near_misses_are_not(index, query):
    assert index.search(query) == [] and len(index.search(query, threshold=0)) == 5


@pytest.mark.parametrize(
    ("query", "wrong", "right"),
    [
        ("显示P21怎么办", "空调显示P12怎么办", "空调显示P21怎么办"),
        ("三期几时开盘", "Ⅱ期什么时候开盘", "Ⅲ期什么时候开盘"),
        ("15元的券怎么领", "1.5元的券如何领", "15元的券如何领"),
        ("怎么取销订单", "怎么取回订单", "怎么取消订单"),
        ("怎么买基金", "怎么卖基金", "如何购买基金"),
        ("我不想要短信提醒", "我想要短信提醒", "怎么关闭短信提醒"),
    ],
)
def test_the_same_meaning_beats_the_same_characters(query, wrong, right):
    assert ids(SearchIndex.build([wrong, right]).search(query, threshold=0)) == [1, 0]


def test_dedupe_joins_rewordings_and_not_opposites():
    texts = ["怎么开通短信提醒", "怎么关闭短信提醒", "短信提醒如何开通", "今天吃什么", "如何关闭短信提醒"]
    assert [[member.position for member in group] for group in group_texts(texts)] == [[0, 2], [1, 4], [3]]


def test_a_large_index_discounts_chance_matches_and_still_answers_rewordings():
    texts = ["怎么办", "怎么重置密码"]
    small, large = (SearchIndex.build([*texts, *(f"第{n}号门店几点营业" for n in range(count))]) for count in (0, 2000))
    chance = [index.search("绝了", top=1, threshold=0)[0]["score"] for index in (small, large)]
    assert chance[1] < chance[0] and large.search("绝了") == []
    assert ids(large.search("密码如何重置")) == [1]
