import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.corpora.faq import is_faq, read_faq
from hf_lattice.io.errors import InputError

REPAY, LIMIT = ("怎么还款", "如何还钱", "在哪还"), ("额度多少", "能借多少")
EXPECTED = [(REPAY, "见账单"), (LIMIT, "见额度页")]
LAYOUTS = {
    "bars.csv": "标准问题,相似问题,答案\n怎么还款,如何还钱||在哪还,见账单\n额度多少,能借多少,见额度页\n",
    "breaks.csv": "分类,*问题（必填）,答案,相似问法(每行一个)\n"
    '贷款,怎么还款,见账单,"如何还钱\r\n在哪还"\n贷款,额度多少,见额度页,能借多少\n',
    "semicolons.tsv": "Question\tSimilar questions\tAnswer\n"
    "怎么还款\t如何还钱；在哪还；\t见账单\n额度多少\t能借多少\t见额度页\n",
    "merged.csv": "常见问题,,\n"
    "\n标准问,相似问,答案\n怎么还款,如何还钱,见账单\n,在哪还,\n,,\n额度多少,能借多少,见额度页\n",
    "repeated.txt": "问题\t相似问\t答案\n"
    "怎么还款\t如何还钱\t见账单\n额度多少\t能借多少\t见额度页\n怎么还款\t在哪还\t见账单\n",
    "numbered-rows.csv": "序号,问题,相似问,答案\n"
    "1,怎么还款,如何还钱,见账单\n2,,在哪还,\n3,额度多少,能借多少,见额度页\n",
    "columns.csv": "问题,相似问1,相似问2,答案\n怎么还款,如何还钱,在哪还,见账单\n额度多少,能借多少,,见额度页\n",
    "wide.csv": "问题,相似问,,答案\n怎么还款,如何还钱,在哪还,见账单\n额度多少,能借多少,,见额度页\n",
    "ids.csv": "id,question,answer\n"
    "r,怎么还款,见账单\nq,额度多少,见额度页\nr,如何还钱,\nr,在哪还,见账单\nq,能借多少,\n",
    "objects.jsonl": "\n".join(json.dumps({"q": texts[0], "similar": texts[1:], "a": a}) for texts, a in EXPECTED),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_entries(saved, name):
    path = saved(name, LAYOUTS[name])
    assert [entry[1:] for entry in read_faq(path)] == EXPECTED and is_faq(path)


def test_a_workbook_with_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["编号", "标准问题", "相似问题", "答案"],
        [5, *REPAY[:2], "见账单"],
        [None, None, REPAY[2]],
        [9, *LIMIT, "见额度页"],
    ]:
        book.active.append(row)
    for cells in ("A2:A3", "B2:B3", "D2:D3"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "faq.xlsx")
    assert read_faq(tmp_path / "faq.xlsx") == [("5", *EXPECTED[0]), ("9", *EXPECTED[1])]


@pytest.mark.parametrize(
    "content",
    [
        "text,intent\n怎么还款,还\n额度多少,额\n如何还钱,还\n",
        "意图,语料\n还,怎么还款\n,如何还钱\n额,额度多少\n",
        '{"还": ["怎么还款", "如何还钱"], "额": ["额度多少"]}',
    ],
)
def test_texts_are_grouped_by_intent(saved, content):
    path = saved("intents.txt", content)
    assert read_faq(path) == [("还", REPAY[:2], None), ("额", LIMIT[:1], None)] and is_faq(path)
    assert sum(len(entry.texts) for entry in read_faq(path, grouped=False)) == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", '问题\n\n 你好,"在吗"\n问题\n'),
        ("list.csv", '问题\n问题\n"你好,""在吗"""\n问题\n'),
        ("list.json", '["问题", "你好,\\"在吗\\"", "问题"]'),
    ],
)
def test_a_plain_list_keeps_every_text(saved, name, content):
    path = saved(name, content)
    assert read_faq(path) == [(None, (text,), None) for text in ("问题", '你好,"在吗"', "问题")] and not is_faq(path)


@pytest.mark.parametrize(
    "content",
    [
        "question\tanswer\tlabel\n甲\t乙\t1\n",
        "text,text_pair,label\n甲,乙,1\n",
        "问题\t答案\t0\n甲\t乙\t1\n",
        "问题,相似问题,是否匹配\n甲,乙,1\n",
    ],
)
def test_labelled_pairs_are_not_taken_for_a_faq(saved, content):
    assert not is_faq(saved("pairs.txt", content))


def test_columns_and_the_separator_can_be_named(saved):
    path = saved("faq.tsv", "见账单\t怎么还款\t如何还钱/在哪还\n见额度页\t额度多少\t能借多少\n")
    assert [entry[1:] for entry in read_faq(path, columns="question=2,similar=3,answer=1", separator="/")] == EXPECTED
    assert len(read_faq(saved("labels.csv", "text,label\n好,1\n棒,1\n"), columns="intent=")) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no texts"),
        ("甲,乙\n丙,丁\n", ":1: no column of questions .* --columns"),
        ("问题,答案\n甲,乙\n丙,丁,戊\n", ":3: expected 2 columns, found 3"),
        ("问题,答案\n甲,乙\n,丁\n", ":3: the answer '丁' has no question"),
        ("id,问题,答案\n1,甲,乙\n1,丙,丁\n", ":3: the entry that starts on line 2 has another answer"),
        ("问题,相似问\n,甲\n", ":2: the first row has no question"),
        ('{"text": "甲"}\n{"text": ["乙"]}\n', ":2: the question must be a text"),
    ],
)
def test_faults_name_their_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_faq(saved("faq.csv", content))


def test_a_question_with_two_answers_keeps_both(saved, caplog):
    assert [entry.answer for entry in read_faq(saved("faq.csv", "问题,答案\n甲,乙\n甲,丙\n"))] == ["乙", "丙"]
    assert "repeated with another answer" in caplog.text


EXPORTS = {
    "passages.csv": "分段标题（选填）,分段内容（必填）,问题（选填，单元格内一行一个）\n"
    '账单,见账单,"怎么还款\n如何还钱\n在哪还"\n,前言,\n,见额度页,"额度多少\n能借多少"\n',
    "open-ended.csv": "q,a,indexes\n怎么还款,见账单,如何还钱,在哪还,见账单\n额度多少,见额度页,能借多少\n",
    "switched.csv": "标签(必填),问题(必填),相似问题(多个用##分隔),反例问题,机器人回答,是否停用\n"
    "贷款,怎么还款,如何还钱##在哪还,怎么借,见账单,FALSE\n贷款,旧活动,,,已结束,TRUE\n贷款,额度多少,能借多少,,见额度页,\n",
    "replies.json": json.dumps(
        [
            {"post": texts[0], "similarQuestions": texts[1:], "replies": [{"content": answer}], "enabled": bool(answer)}
            for texts, answer in [*EXPECTED, (["旧活动"], "")]
        ]
    ),
    "nlu.txt": "version: '3.1'\nnlu:\n- intent: faq/pay\n  examples: |\n    - 怎么[还款](act)\n"
    '    - 如何[还钱]{"entity": "act"}\n    - 在哪还\n- synonym: 还\n  examples: |\n    - 归还\n'
    "- intent: faq/limit\n  examples:\n  - text: 额度多少\n  - text: 能借多少\n"
    "responses:\n  utter_faq/pay:\n  - text: 见账单\n  utter_faq/limit:\n  - text: 见额度页\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_other_products_exports_need_no_flag(saved, name):
    path = saved(name, EXPORTS[name])
    assert [entry[1:] for entry in read_faq(path)] == EXPECTED and is_faq(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qa.txt", "怎么还款\t见账单\n额度多少\t见额度页\n"),
        ("qa.txt", "怎么还款,见账单\n额度多少,见额度页\n"),
        ("qa.csv", "index,content\n怎么还款,见账单\n额度多少,见额度页\n"),
        ("qa.yml", "conversations:\n- [怎么还款, 见账单]\n- [额度多少, 见额度页]\n"),
        ("qa.yaml", "- question: 怎么还款\n  answer: 见账单\n- question: 额度多少\n  answer: 见额度页\n"),
    ],
)
def test_questions_beside_their_answers(saved, name, content):
    assert [entry[1:] for entry in read_faq(saved(name, content))] == [(t[:1], answer) for t, answer in EXPECTED]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("faq.yml", "pipeline:\n- name: x\n", "is YAML, but not"),
        ("faq.yml", "nlu:\n- intent: [\n", "is not valid YAML"),
        ("faq", "<?xml version='1.0'?>\n<faq>怎么还款</faq>\n", "is XML or HTML.*--format lines"),
        ("faq.txt", "## 怎么还款\n见账单\n", "is Markdown"),
        ("faq.txt", "问：怎么还款\n答：见账单\n", "is a list of marked questions"),
        ("faq.txt", "怎么还款\t如何还钱\n额度多少\t能借多少\n", "--columns question=1"),
        ("faq.txt", "怎么还款\trepay\n额度多少\tlimit\n", "--columns question=1"),
        ("faq.csv", "text,label\n很好,正\n太差,负\n不错,正\n", "--columns intent=label .* or --columns intent= "),
        ("faq.csv", "id,问题\n1,甲\n2,乙\n1,丙\n", ":4: has the id of line 2.*--columns id=id"),
    ],
)
def test_what_could_be_misread_is_refused(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_faq(saved(name, content))


def test_a_line_with_no_tab_continues_the_answer_above(saved, caplog):
    content = "怎么还款\t分三步\n打开账单\n\n点击还款\n输入密码\n额度多少\t见额度页\n"
    answers = [entry.answer for entry in read_faq(saved("qa.txt", content))]
    assert answers == ["分三步\n打开账单\n点击还款\n输入密码", "见额度页"] and "answer above: 3" in caplog.text
    with pytest.raises(InputError, match=":7: may be a question with no answer"):
        read_faq(saved("qa.txt", content + "能分期吗\n"))


def test_a_code_block_in_an_answer_keeps_its_fences(saved):
    answer = "运行：\n```sh\nmake\n```\n即可"
    assert read_faq(saved("faq.csv", f'问题,答案\n怎么编译,"{answer}"\n'))[0].answer == answer


def test_a_serial_number_that_starts_again_joins_nothing(saved):
    entries = read_faq(saved("faq.csv", "分类,序号,问题\n借,1,甲\n还,1,乙\n还,2,丙\n"))
    assert entries == [(None, (text,), None) for text in "甲乙丙"]


@pytest.mark.parametrize("content", ["甲\n\n\n乙\n", "text,note\n甲,好\n,\n\n乙,好\n"])
def test_single_rows_are_numbered_by_their_places(saved, content):
    assert [entry.id for entry in read_faq(saved("texts", content), grouped=False, columns="1")] == [0, 3]


CELLS = st.text('还款a,"; ', max_size=5).map(lambda text: f"问{text}吗")


@given(st.dictionaries(CELLS, CELLS.map(lambda text: f"{text}\n完"), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, faq, delimiter):
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "written.csv"
    csv.writer(text, delimiter=delimiter).writerows([("问题", "答案"), *faq.items()])
    path.write_bytes(text.getvalue().encode("utf-8-sig"))
    assert read_faq(path) == [(None, (question,), answer) for question, answer in faq.items()]
