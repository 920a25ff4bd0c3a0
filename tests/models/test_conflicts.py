import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice.models.text_conflicts import conflict, values
from hf_lattice.models.text_folding import fold_words
from tests.tiny import tiny_gmn

CONFLICTS = """
洗衣机显示E21 洗衣机显示E12
屏幕上是H5 屏幕上是F5
订单20240518007到哪了 订单20240518008到哪了
1.5米的床多少钱 15米的床多少钱
-5度能开机吗 5度能开机吗
零下五度能开机吗 5度能开机吗
三期的户型图 Ⅳ期的户型图
3月5日有课吗 5月3号有课吗
周二几点关门 星期天几点关门
明天会下雪吗 后天会下雪吗
F#入门书 F++入门书
充一百块送多少 充200元送多少
iPhone 13|iphone14
这张券可以叠加 这张券不可以叠加
家里有网 家里没网
如何买基金 基金怎么卖
南京到北京的票 北京到南京的票
日元怎么兑欧元？ 欧元怎么兑日元
"""
NO_CONFLICTS = """
三期的户型图 Ⅲ期户型图
双十一有活动吗 双11有活动吗
借一万五要多少利息 借1.5万的利息
借12,000元 借一万两千块
二〇二四年的报表 2024年报表
下午三点开会 15点开会
保修一年吗 保修12个月吗
win10怎么截图 windows10怎么截图
苹果13多重 iphone13多重
查一下话费 查5月话费
一块吃饭 5块的饭
哪里有卖口罩的 口罩去哪买
这个卖多少钱 买这个要多少钱
周日营业吗 星期天营业吗
能开票吗 不能开票吗
能不能开票 能开票
可以退 可以退不
不得不去 必须去
南京到北京多远 北京到南京多远
茶和咖啡的区别 咖啡和茶的区别
怎么修改密码 密码怎么修改
"""


def pairs(table):
    return [line.split("|" if "|" in line else " ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(*pair, table is CONFLICTS) for table in (CONFLICTS, NO_CONFLICTS) for pair in pairs(table)],
)
def test_examples_in_both_orders(a, b, expected):
    a, b = (fold_words(text, digits=False) for text in (a, b))
    assert conflict(a, b) == conflict(b, a) == expected


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("十", 10),
        ("十二", 12),
        ("二十", 20),
        ("一百零五", 105),
        ("两百五", 250),
        ("三千零二十", 3020),
        ("十二万三千", 123000),
    ],
)
def test_numerals(written, number):
    assert values(f"{written}元") == values(f"{number}元")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(*[st.text("0129.,-+# a零一两十百万亿点元周天不到", max_size=12)] * 2)
def test_the_rules_are_symmetric_and_no_text_conflicts_with_itself(a, b):
    assert conflict(a, b) == conflict(b, a)
    assert not conflict(a, a)


def test_the_tokenizer_marks_a_conflict_and_only_a_model_with_the_rules_heeds_it():
    model, tokenizer = tiny_gmn(conflict_rules=True)
    rows = [("还款1", "还款2"), ("还款1", "还钱1")]
    batch = tokenizer(*zip(*rows, strict=True), padding=True, return_tensors="pt")
    assert batch["lattice_ids"].tolist() == tokenizer.encode_rows(rows)["lattice_ids"].tolist()
    assert batch["lattice_ids"][:, 0, 0].tolist() == [1, 0]
    unmarked = {**batch, "lattice_ids": batch["lattice_ids"] * (batch["lattice_lengths"] > 0)}
    for own, changed in ((model, [True, False]), (tiny_gmn()[0], [False, False])):
        assert (own(**batch).logits != own(**unmarked).logits).any(1).tolist() == changed
