import json
import pickle
import re
import stat

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice import Masker, MaskKey
from hf_lattice.cli.main import main
from hf_lattice.runtime import mask_files


@pytest.fixture(scope="module")
def masker():
    return Masker()


def hidden(result):
    return {at for entity in result["entities"] for at in range(entity["start"], entity["end"])}


def test_a_result_has_spans_in_the_original_and_no_value(masker):
    assert masker("张三的电话是13800138000") == {
        "text": "[PER_1]的电话是[PHONE_1]",
        "entities": [
            {"start": 0, "end": 2, "label": "PER", "placeholder": "[PER_1]"},
            {"start": 6, "end": 17, "label": "PHONE", "placeholder": "[PHONE_1]"},
        ],
    }
    texts = ["打13700001111", "", "打13900002222"]
    assert [own["text"] for own in masker(texts)] == ["打[PHONE_1]", "", "打[PHONE_1]"]
    assert list(masker(iter(texts))) == masker(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("打137 0000 1111，是１３７００００１１１１，不是13900002222", "打[PHONE_1]，是[PHONE_1]，不是[PHONE_2]"),
        ("1.13700001111\n2.13900002222", "1.[PHONE_1]\n2.[PHONE_2]"),
        ("号码是1370000\n1111，记一下", "号码是[PHONE_1]\n，记一下"),
        ("号码137\u200b0000\u200b1111", "号码[PHONE_1]"),
        ("微信lin_8821，搜不到lin_8821再说", "微信[ACCOUNT_1]，搜不到[ACCOUNT_1]再说"),
        ("车牌沪C8K210，护照G55001234，卡号6217 0021 5539 2046", "车牌[PLATE_1]，护照[PASSPORT_1]，卡号[CARD_1]"),
        (
            "我的号是7730021，旧的是8801 0212 3456，还有AB77300219",
            "我的号是[NUMBER_1]，旧的是[NUMBER_2]，还有[NUMBER_3]",
        ),
        (
            "2024-03-05 77300219 2024-03-06，快递员77300218 100元",
            "2024-03-05 [NUMBER_1] 2024-03-06，快递员[NUMBER_2] 100元",
        ),
        ("尾号4402，QQ77300219", "尾号[NUMBER_1]，QQ[ACCOUNT_1]"),
        ("经营者：潘美华，字号：潘美华理发店", "经营者：[PER_1]，字号：[PER_1]理发店"),
        ("姓名：何　平，联系人：吴 小 军。", "姓名：[PER_1]，联系人：[PER_2]。"),
        ("法院认为，原告刘\n志强的请求成立。", "法院认为，原告[PER_1]\n的请求成立。"),
        ("联系人：刘志强。請劉志強回電，志强在等。", "联系人：[PER_1]。請[PER_2]回電，[PER_3]在等。"),
        ("房东137-0000-\n1111，或137，0000，2222", "房东[PHONE_1]\n，或[PHONE_2]"),
        ("①13700001111②13900002222", "①[PHONE_1]②[PHONE_2]"),
        ("收货人：甜筒\n所在地区：湖北省武汉市经开区", "收货人：[PER_1]\n所在地区：[ADDRESS_1]"),
        ("乘客ZHAO/LIHUA、Xu Meiqi、Nancy Drew和Mr. Okafor", "乘客[PER_1]、[PER_2]、[PER_3]和Mr. [PER_4]"),
        ("寄到Flat 3A, 17 Nathan Road, Kowloon，谢谢", "寄到[ADDRESS_1]，谢谢"),
        ("汉族，住河北省保定市清苑区冉庄镇大张庄村。", "汉族，住[ADDRESS_1]。"),
        ("现居重庆市云阳县青龙路 88 号 2 单元 5-1，未婚", "现居[ADDRESS_1]，未婚"),
        ("[PHONE_1]不是13700001111，【phone_2】也不是", "[PHONE_1]不是[PHONE_3]，【phone_2】也不是"),
    ],
)
def test_details_are_hidden_and_come_back(masker, text, expected):
    assert masker(text, key := MaskKey())["text"] == expected
    assert key.restore(expected) == text


@pytest.mark.parametrize(
    "text",
    [
        "共12345678元，余额：7654321，¥1234567.50，1,234,567.00，人口13456789，预算5000000",
        "2024-03-05 14:30:05，20240305，2023-2024学年，2021 2022 2023年，2024/03/05 1200件",
        "订单号202403051234567，快递单号SF1234567890123，尺码165 170，中通75300012345678，取件码48201937",
        "请在周五之前提交报告，谢谢配合。",
        "从北京到上海，15号出发，坐地铁2号线",
    ],
)
def test_amounts_dates_and_ordinary_words_stay(masker, text):
    assert masker(text) == {"text": text, "entities": []}


def test_labels_choose_and_words_and_patterns_add_with_overlaps_united():
    masker = Masker(
        labels=["EMAIL"], words={"蓝鲸计划": None, "计划书": None, "Li": "STAFF"}, patterns={"工号": r"A\d+"}
    )
    text = "張三的藍鯨計劃書，li和Lisa，A17，a@example.com，13700001111"
    assert masker(text)["text"] == "張三的[WORD_1]，[STAFF_1]和Lisa，[工号_1]，[EMAIL_1]，13700001111"
    stored = pickle.dumps(masker)
    assert len(stored) < 20_000 and pickle.loads(stored)(text) == masker(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"labels": "PER,NAME"}, "has no label NAME; choose"), ({"entity_bias": float("nan")}, "must be a finite")],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Masker(**options)


def test_a_higher_bias_shows_nothing_that_a_lower_one_hid(masker):
    texts = ["热娜古丽阿不力孜明天来", "赵红军代表蓝队发言", "高 原和江山住在白云路8号2栋", "找Tom或者马上\n飞"]
    low, high = Masker(entity_bias=0), Masker(entity_bias=6)
    for results in zip(low(texts), masker(texts), high(texts), strict=True):
        assert hidden(results[0]) <= hidden(results[1]) <= hidden(results[2]) != set()


PIECES = [
    "王建国",
    "王",
    "建国",
    " ",
    "\n",
    "\r\n",
    "137",
    "0000",
    "1111",
    "[PER_1]",
    "[PHONE_1]",
    "\\",
    "[",
    "_1]",
    "姓名：",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), max_size=3))
def test_texts_that_share_a_key_come_back_exactly_and_keep_their_lines(masker, texts):
    key = MaskKey()
    masked = [own["text"] for own in masker(texts, key)]
    assert list(key.restore_each(masked)) == texts
    assert [text.count("\n") for text in masked] == [text.count("\n") for text in texts]


@pytest.fixture
def mask(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*argv, status=0):
        assert main(["mask", *argv]) == status
        return capfd.readouterr()[status]

    return run


def test_the_key_is_private_and_restores_a_reply(mask, tmp_path):
    (tmp_path / "key").write_text("old")
    (tmp_path / "key").chmod(0o644)
    texts = "打13700001111", "打13900002222或137-0000-1111"
    assert "already exists" in mask(*texts, "--key=key", status=1)
    assert mask(*texts, "--key=key", "--overwrite") == "打[PHONE_1]\n打[PHONE_2]或[PHONE_1]\n"
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600
    reply = r"【PHONE_2】和\[PHONE\_1\]，[PHONE_9]"
    assert mask(reply, "--restore", "--key=key") == "13900002222和13700001111，[PHONE_9]\n"


def test_plain_lines_are_one_document(mask, tmp_path, monkeypatch):
    text = "潘美华理发店\n\n经营者：潘美华。原告刘\n志强的电话是\n13700001111\n"
    (tmp_path / "in.txt").write_text(text, "gb18030")
    mask("--input=in.txt", "--output=out.txt", "--key=key", "--encoding=gb18030")
    assert (tmp_path / "out.txt").read_text(
        "utf-8"
    ) == "[PER_1]理发店\n\n经营者：[PER_1]。原告[PER_2]\n的电话是\n[PHONE_1]\n"
    assert mask("--input=out.txt", "--key=key", "--restore") == text
    monkeypatch.setattr(mask_files, "_PART", 5)
    (tmp_path / "in.txt").write_text("打13700001111。\n打13900002222。\n", "utf-8")
    assert mask("--input=in.txt") == "打[PHONE_1]。\n打[PHONE_2]。\n"


TABLE = '编号,姓名,QQ,备注\n13700001111,高原,102030,"高原说,他不在"\n007,,,[PER_1]的电话13900002222\n'


def test_a_table_keeps_its_other_columns_and_a_row_is_read_with_its_headings(mask, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE, "utf-8")
    columns = "--column=姓名", "--column=QQ", "--column=4"
    expected = '编号,姓名,QQ,备注\n13700001111,[PER_1],[ACCOUNT_1],"[PER_1]说,他不在"\n007,,,[PER_1]的电话[PHONE_1]\n'
    assert mask("--input=in.csv", *columns) == expected
    mask("--input=in.csv", *columns, "--key=key", "--output=out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert rows[2] == ("007", None, None, "[PER_2]的电话[PHONE_1]")
    mask("--input=out.xlsx", *columns, "--key=key", "--restore", "--output=back.jsonl")
    back = [json.loads(line) for line in (tmp_path / "back.jsonl").read_text("utf-8").splitlines()]
    assert [(row["姓名"], row["备注"]) for row in back] == [("高原", "高原说,他不在"), ("", "[PER_1]的电话13900002222")]


def test_a_first_row_that_is_taken_for_a_header_does_not_leak(mask, tmp_path):
    (tmp_path / "in.csv").write_text("13700001111,问题\n13900002222,建议\n", "utf-8")
    assert "give --no-header" in mask("--input=in.csv", "--column=1", status=1)
    assert mask("--input=in.csv", "--column=1", "--no-header") == "[PHONE_1],问题\n[PHONE_1],建议\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["a", "--restore"], "needs the --key"),
        (["a", "--restore", "--key=in.txt"], "in.txt: is not a key"),
        (["--input=in.txt", "--key=in.txt", "--overwrite"], "in.txt: is also the input"),
        (["a", "--key=same", "--output=./same"], "is both --key and --output"),
        (["a", "--key=none/key"], "its folder does not exist"),
        (["--input=in.txt", "--input=in.txt", "--output=out"], "takes one --input"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(mask, tmp_path, argv, message):
    (tmp_path / "in.txt").write_text("[1]")
    assert re.search(message, mask(*argv, status=1))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("in.txt", "[1]")]
