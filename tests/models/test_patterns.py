import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.pattern_files import load_patterns
from hf_lattice.models.text_patterns import Patterns

ALL = Patterns("all")


def marked(text, patterns=ALL):
    for start, end, label in reversed(patterns(text)):
        text = f"{text[:start]}<{label} {text[start:end]}>{text[end:]}"
    return text


@pytest.mark.parametrize(
    "expected",
    [
        "于<DATE 2024年3月5日><TIME 下午3点半>开会",
        "<DATE 二〇二三年十二月三十一日>和<DATE ２０２４年１月>",
        "<DATE 2024-03-05> <TIME 14:30:05>，<DATE 2024/3/5>，<DATE 2024.03.05>",
        "<DATE 民國112年5月4日>，<DATE 去年12月>，<DATE 3月8号><DATE 星期五>",
        "<TIME 晚上八点十五分>到<TIME 9点30分>",
        "花了<MONEY 1,299.50元>、<MONEY 三千五百万美元>、<MONEY ￥88>和<MONEY 3.5亿元>",
        "<MONEY 人民币壹万贰仟元整>，<MONEY US$20>，<MONEY 200多万元>",
        "增长<PERCENT 12.5%>、<PERCENT 百分之三十>、<PERCENT ８％>、<PERCENT 2个百分点>",
        "拨<PHONE 13812345678>或<PHONE +86 138-1234-5678>或<PHONE １３８１２３４５６７８>",
        "<PHONE 010-62345678>，<PHONE (0571)87654321>，<PHONE 400-820-8820>，电话：<PHONE 62345678>",
        "身份证<ID 11010519491231002X>，<ID 110105491231002>，<ID A123456789>，<ID A123456(7)>",
        "发到<EMAIL zhang.san+1@mail.example.com.cn>。或<EMAIL 13812345678@example.com>",
        "见<URL https://example.com/a?b=1&c=2>，或<URL www.example.cn>。(<URL example.org/x>)",
        "有一点好，十分感谢，一时兴起，三元素，第3号文件，5块石头，1.2.3版，比分3:2",
        "订单20240305123456789012，编号913812345678901，圆周率3.13812345678",
        "<PHONE 17100002222-0391>，<PHONE 13800002222 转 77>，<PHONE 021-5000 1234 分机号：8>，<PHONE 13800002222#12>",
        "<PHONE +86 21 5000 1234 ext. 66>，<PHONE 0755-86001234（分机802）>，给<PHONE 13800002222>转<MONEY 500元>",
        "<PHONE +81 (0)3-1234-5678>，<PHONE (+852) 2123 4567>，<PHONE +33 1 23 45 67 89>，<PHONE 0049 30 123456>",
        "<PHONE +1.415.555.0100>，<PHONE (415) 555-0100>，<PHONE +1（415）555-0100> <DATE 2024年>，涨了+1.23456789",
        "1.<PHONE 13700001111> 2.<PHONE 137.0000.1111>、<PHONE 137 00 00 1111>、<PHONE 137——0000——1111>",
        "<PHONE 137 0000 1111> <PHONE 139 0000 2222>/<PHONE 137****1111>，<PHONE 幺三七零零零零幺幺幺幺>",
        "单号 77 0286 4415 9032，单号0286 4415 9032 11，<PHONE 020-12345678>，<PHONE 17100002222,0391>",
        "<DATE 二月二>龙抬头，<DATE 4月9>家长会，<DATE 4月9><DATE 周三>，<DATE 周一>直播，八月九寨沟",
        "单号 8801 0755 8600 1234，0755 8600 1234 5678，8801-0212-3456-7890，7700 1370 0001 111",
        "<CARD 6217 0021 5539 2046 183>，<CARD 4111-1111-1111-1111>，<CARD 3782 822463 10005>，卡号<CARD 88001234567>",
        "<CARD 6217002155392046183>，<CARD 6222 **** **** 1234>，信用卡额度20000000",
        "<ID 3101 0419 7503 1200 2X>，<ID 310104-19750312-002x>，<ID 310 104 1975 03 12 0021>，<ID 3101**********0021>",
        "<MONEY 三十几万元>，<MONEY 十来万元>，<MONEY 几百块钱>",
        "<MONEY 数千万美元>，<MONEY 三四百元>，<MONEY 一百零五元>",
        "<MONEY 八块五>一斤，<MONEY 两块半>，<MONEY 3块5毛>",
        "<MONEY 五毛钱>，<MONEY 2佰元>，<MONEY 1万5千元>，<MONEY 三百块>就卖",
        "还王五<MONEY 人民币300元>，钱万<MONEY 人民币捌仟元整>，张三<MONEY 100元>，李四<MONEY 二百元>",
        "<MONEY 五百人民币>",
        "<MONEY 贰拾元零伍分>，<MONEY 一点五亿元>，<MONEY 5元>一个，一块去，三百块砖，一毛不拔，这一块一直没人管",
        "<TIME 上午十点二十>，<TIME 8点3刻>，<TIME 七点零八>",
        "<TIME 晚上八点差十分>，<TIME 差一刻九点>，<TIME 六点五十五>",
        "<TIME 下午三点>十个人，<TIME 下午2点>到<TIME 5点>，三点一四",
        "<DATE 3月21>出发，<DATE 2023年10月1>，<DATE 八月十五>，<DATE 农历冬月廿三>，<DATE 正月初八>，<DATE 大年三十>",
        "<DATE 5月>20人报名，<DATE 6月><MONEY 30万元>，<DATE 7月><PERCENT 12.5%>，三月一直下雨，五月十分忙",
        "<DATE 周一><DATE 周二>休息，<DATE 下週日>，<DATE 礼拜天>，每<DATE 周五>，一周三次，四周一片漆黑，这周一直忙",
        "<PERCENT 十万分之七>，<PERCENT 千万分之一>",
        "<PERCENT 五万分之一>，李四<PERCENT 百分之三十几>，<PERCENT 百分之零点五>",
        "微信号是<ACCOUNT lin_88>，QQ：<ACCOUNT 10203040>",
        "<ACCOUNT wxid_k2j4h5>，vx <ACCOUNT sunnyday>，<ACCOUNT a1b2c3>是我微信",
        "對公帳號：<ACCOUNT 1202 0207 1990 0012 345>，微信转账10000，账户余额52000，支付宝<MONEY 20000元>",
        "<PLATE 京A12345>，<PLATE 粵B·D23456>，<PLATE 苏e 1a2b3>",
        "<PLATE 鲁Q1234挂>，车牌<PLATE ABC-1234>，新iPhone15，新Mate60",
        "账户<ACCOUNT 012-540-7654321-8>，工单号WX20240508，车辆<PLATE ABC-1234>，<PHONE (04)2200-1111 #305>",
        "<PASSPORT E12345678>，<PASSPORT EJ1234567>",
        "<PASSPORT H1234567801>，护照号码：<PASSPORT 533380006>，SF12345678",
        "<EMAIL lin#example.com>，<EMAIL lin (at) example.cn>，<EMAIL ｌｉｎ＠ｅｘａｍｐｌｅ．ｃｏｍ>",
    ],
)
def test_the_built_in_sets(expected):
    assert marked(re.sub("<[A-Z]+ |>", "", expected)) == expected


@pytest.mark.parametrize("url", ["http://a.cn/?q=%E4%B8%8A%E6%B5%B7", "a.cn/2024%E5%B9%B4", "a.cn/x1%20y", "%31%32%33"])
def test_the_escapes_of_a_url_are_no_percentages(url):
    assert marked(f"见{url}，涨5%10天", Patterns("percent")) == f"见{url}，涨<PERCENT 5%>10天"


def test_a_slow_pattern_is_stopped_and_named():
    with pytest.raises(ValueError, match=r"the pattern for SLOW, \(a\|aa\)\+\$, took over 1 s on a text of 81 char"):
        Patterns({"SLOW": "(a|aa)+$"})("a" * 80 + "!")


def test_a_compiled_expression_keeps_its_flags():
    assert marked("号AB1", Patterns({"CODE": re.compile(r"\bab\d", re.ASCII | re.I)})) == "号<CODE AB1>"


def test_only_the_sets_that_are_named_are_used():
    assert marked("3月8日涨5%，共9元", Patterns("Date, money")) == "<DATE 3月8日>涨5%，共<MONEY 9元>"


def test_the_first_match_wins_then_the_longer_and_a_group_narrows_it():
    patterns = Patterns({"A": "bc+", "B": ["ab", "abc"], "C": r"no(?P<entity>\s*\d+)", "D": "x*"})
    assert marked("abcc no 12", patterns) == "<B abc>c no <C 12>"


@given(st.text("0123年月日点元%@.:- a一", max_size=30))
def test_matches_are_in_order_apart_and_without_white_space_at_their_ends(text):
    spans = ALL(text)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end, _ in spans)
    assert (bounds := [bound for span in spans for bound in span[:2]]) == sorted(bounds)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("p.txt", "# ours\n订单 DD\\d{2,4}\n\nCAR\t京A \\d+ \n", "utf-8"),
        ("p.txt", "订单\u3000DD\\d{2,4}\r\nCAR  京A \\d+", "utf-16"),
        ("p.csv", 'label,pattern\r\n订单,"DD\\d{2,4}"\r\n,\r\nCAR,京A \\d+,\r\n', "utf-8-sig"),
        ("p.tsv", '订单\t"DD\\d{2,4}"\nCAR\t京A \\d+\n', "utf-8"),
        ("p.json", '{"订单": "x", "CAR": ["京A \\\\d+"], "订单": "DD\\\\d{2,4}"}', "utf-8"),
    ],
)
def test_a_file_in_any_form_gives_the_same_patterns(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    sources = [str(tmp_path / name), "percent", {"N": "七"}]
    assert marked("DD123和京A 88，5%七", load_patterns(sources)) == "<订单 DD123>和<CAR 京A 88>，<PERCENT 5%><N 七>"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.txt", "A a\nB (b", r"p.txt:2: the pattern for B is not a regular expression: missing \)"),
        ("p.txt", "\\d+ A", "p.txt:1: needs a label and then"),
        ("p.txt", "A", "p.txt:1: needs a label and then"),
        ("p.txt", 'A "a"', "p.txt:1: the rest of the line"),
        ("p.txt", "A = a", "p.txt:1: the rest of the line"),
        ("p.txt", "# none", "holds no pattern"),
        ("p.csv", "pattern,label\na,A", "p.csv:1: the label must come before"),
        ("p.csv", "A,a\nB\tb,c", "p.csv:2: needs a label and then"),
        ("p.csv", "A,a{1,2}", "p.csv:1: has over two columns"),
        ("p.json", '{"A": "\\d"}', "p.json:1: is not JSON"),
        ("p.json", '{"A": "\\ba"}', "holds a backspace"),
        ("p.json", '["a"]', "needs an object"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        load_patterns(tmp_path / name)


def test_an_unknown_name_lists_the_built_in_sets():
    with pytest.raises(InputError, match=r"dates: is neither a file nor among the built-in patterns \(date, time"):
        load_patterns("dates")
