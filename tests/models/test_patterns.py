import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.pattern_files import load_patterns, pattern_files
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
    ],
)
def test_the_built_in_sets(expected):
    assert marked(re.sub("<[A-Z]+ |>", "", expected)) == expected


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
    assert pattern_files(sources) == sources[:1]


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
