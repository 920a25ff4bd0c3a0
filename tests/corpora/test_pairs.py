import csv
import io
import json
import tracemalloc

import openpyxl
import pytest

from hf_lattice.corpora.corpus import iter_pairs
from hf_lattice.io.errors import InputError

from .samples import PAIRS, ROWS, columns, json_lines, problems, table, workbook

UNLABELLED = [{"text_a": a, "text_b": b} for a, b, _ in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        *(table(gap.join(["{a}", "{b}", "{label}"])) for gap in ("\t", ",", ";", "|", " ", "，", ", ")),
        table("{label}\t{a}\t{b}"),
        table("{a}\t{label}\t{b}"),
        table("{n}\t{a}\t{b}\t{label}"),
        table("q-{n},{label},{a},{b}"),
        table('"{a}"\t"{b}"\t"{label}"'),
        table("{a},{b},{label},,"),
        table().replace("\n", "\n\t\t\n\n"),
        "问句对\n\n" + table(),
        "TEXT_A\tTEXT_B\tLABEL\n" + table(),
        "Sentence 2,Label,Sentence 1\n" + table("{b},{label},{a}"),
        "序号,问题一,问题二,是否相似,备注\n" + table("{n},{a},{b},{label},已核对"),
        "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n" + table("{n}\t1{n}\t2{n}\t{a}\t{b}\t{label}"),
        "问句对,,\n导出日期,2024-01-02,\n,,\n句子1,句子2,标签\n" + table("{a},{b},{label}"),
        "mine\tyours\tlabel\n" + table(),
        "sep=;\n" + table("{a};{b};{label}"),
        ",0,1,2\n" + table("{n},{a},{b},{label}"),
        json_lines(PAIRS),
        json_lines(ROWS),
        json.dumps(ROWS, indent=1),
        json_lines({"Label": bool(y), "sentence2": b, "sentence1": a, "meta": {}} for a, b, y in ROWS),
        json_lines({"query": a, "reply": b, "label": str(y)} for a, b, y in ROWS),
        workbook(data=ROWS),
        workbook(notes=[["说明"]], data=[["标题"], [], [None, "句子1", "句子2", "标签"], *([None, *r] for r in ROWS)]),
    ],
    ids=lambda text: ascii(text[:24]) if isinstance(text, str) else "xlsx",
)
def test_layouts(read, save, content):
    corpus = read(content)
    assert (corpus.task, corpus.records) == ("match", PAIRS)
    assert all(type(record["label"]) is int for record in corpus.records)
    pairs = [(pair["text_a"], pair["text_b"]) for pair in iter_pairs(save(content)) if pair["text_a"].strip()]
    assert pairs == [row[:2] for row in ROWS]


@pytest.mark.parametrize(
    "labels",
    ["0.0 1.0", "FALSE True", "no YES", "N Y", "否 是", "不相似 相似", "not_match match", "０ １", "-1 +1", "× √"],
)
def test_spellings_of_binary_labels(read, labels):
    assert read(table(labels=labels.split())).records == PAIRS


@pytest.mark.parametrize(
    ("header", "labels", "options", "expected"),
    [
        ("", ("neutral", "entailment"), {}, ["entailment", "neutral"]),
        ("", ("中立", "蕴含"), {}, ["蕴含", "中立"]),
        ("", ("S", "E"), {}, ["E", "S"]),
        ("", ("0", "2"), {}, ["2", "0"]),
        ("", ("0", "5"), {"label_type": "graded"}, [5.0, 0.0]),
        ("", ("0,5", "4"), {}, [4.0, 0.5]),
        ("", ("0.0", "4.0"), {}, [4.0, 0.0]),
        ("a\tb\tscore\n", ("0", "5"), {}, [5.0, 0.0]),
    ],
)
def test_classes_and_scores(read, header, labels, options, expected):
    found = list(read(header + table(labels=labels), **options).to_dataset()["label"])
    assert found == expected * 2
    assert type(found[0]) is type(expected[0])


def test_a_tsv_with_bare_quotes_keeps_every_row(read):
    rows = [('"还款', "还钱", 1), ('额度"', "利息", 0), ('"失败"', '"失败"了', 1), ("好", '"', 0)]
    for count in (2, 4):
        records = read("".join(f"{a}\t{b}\t{y}\n" for a, b, y in rows[:count])).records
        assert [tuple(record.values()) for record in records] == rows[:count]


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize(
    ("text", "before"),
    [('他说"好"', 1), ("上\n下", 1), ("上\n下", 600), ("甲\t乙,丙;丁", 1), ("长" * 200_000, 1)],
    ids=range(5),
)
def test_real_quoting_is_undone_wherever_it_starts(read, delimiter, text, before):
    rows, file = [*ROWS * before, (text, "好的", 1), ("好的", text, 0)], io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    assert [tuple(record.values()) for record in read(file.getvalue()).records] == rows


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("\t如何\t1", "text_a is empty"),
        ("怎么\t \t1", "text_b is empty"),
        ("怎么\t如何\t", "label is empty"),
        ("怎么\t如何", "label is empty or missing"),
        ("怎么\t如何\t还钱\t1", "expected 3 columns, found 4"),
        ("怎么\t如何\t也许", "unknown label '也许'.*--label-type"),
        ("怎么\t如何\t7", "unknown label '7'"),
    ],
)
@pytest.mark.parametrize("header", ["", "text_a\ttext_b\tlabel\n"])
def test_faults_name_their_line(read, row, message, header):
    with pytest.raises(InputError, match=f"corpus:{6 if header else 5}: .*{message}"):
        read(header + table() + row + "\n" + table())


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (table("{a}\t{b}\t{label}\t1"), "several columns could be the label.*--columns", {"columns": "1,2,3"}),
        (table("{a}\t{b}\t{a}吗\t{label}"), "which two columns.*--columns", {"columns": [1, 2, 4]}),
        ("左\t右\t判定\n" + table(), "corpus:1: unknown label.*--header", {"header": True}),
        (workbook(one=ROWS[:2], two=ROWS), "one, two all hold tables.*--sheet", {"sheet": "two"}),
    ],
    ids=["labels", "texts", "header", "sheet"],
)
def test_ambiguity_names_the_flag_that_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **options).records == PAIRS


def test_what_is_skipped_is_counted(read):
    block = "text_a\ttext_b\tlabel\n" + table()
    corpus = read("标题\n" + block * 2)
    assert (corpus.records, problems(corpus)) == (PAIRS * 2, {"title": 1, "repeated_header": 1})


@pytest.mark.parametrize("content", [table("{a}\t{b}"), table("{n},{a},{b}"), json_lines(UNLABELLED)], ids=len)
def test_pairs_without_labels(read, content):
    assert read(content, labelled=False).to_dataset().to_list() == UNLABELLED
    with pytest.raises(InputError, match="corpus:1: the label column is missing"):
        read(content)


def test_iter_pairs_refuses_entities(save):
    with pytest.raises(InputError, match="not pairs"):
        list(iter_pairs(save(columns())))


@pytest.mark.parametrize("block", [table(), table('"{a}",{b}'), json_lines(PAIRS)], ids=["tsv", "csv", "jsonl"])
def test_iter_pairs_does_not_read_ahead(save, block):
    path = save(block.encode() * (30_000_000 // len(block.encode())))
    tracemalloc.start()
    first = next(iter_pairs(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first == UNLABELLED[0]
    assert peak < 15_000_000


@pytest.mark.parametrize("body", [table(), "句子1，句子2，标签\n" + table("{a}，{b}，{label}")], ids=len)
def test_a_title_of_twenty_lines(read, body):
    corpus = read("问句对\n" * 20 + body)
    assert (corpus.records, problems(corpus)) == (PAIRS, {"title": 20})


def test_cells_that_are_only_formatted_are_no_columns(read):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(data=ROWS))), io.BytesIO()
    for row in (1, 2, 3, 50):
        book["data"][f"XFD{row}"].number_format = "0.0"
    book.save(file)
    assert read(file.getvalue()).records == PAIRS


def test_pairs_with_no_agreed_label_are_counted(read):
    corpus = read(table() + "甲\t乙\t-\n")
    assert (corpus.records, problems(corpus)) == (PAIRS, {"no_label": 1})
    assert [pair["label"] for pair in read(table(labels="-+")).records] == ["+", "-"] * 2


@pytest.mark.parametrize("row", ["7\t{a}\t1{n}\t{b}\t{label}", "{n}\ts4\ts9\t{a}\t{b}\t{label}"])
def test_each_text_may_have_an_id(read, row):
    assert read(table(row)).records == PAIRS


@pytest.mark.parametrize("header", ["客户问法,标准问法", "user_query,faq question", "问题,答案"])
def test_headings_of_unlabelled_pairs_are_no_pair(save, header):
    assert list(iter_pairs(save(f"{header}\n" + table("{a},{b}")))) == UNLABELLED
    assert len(list(iter_pairs(save("还款问题,还钱问题\n" + table("{a},{b}"))))) == 5


@pytest.mark.parametrize(
    "content",
    [
        "标准问,相似问,回答\n" + table("{a},{b},见首页"),
        "id,question,answer,类别\n" + table("{n},{a},{b},贷款"),
        json_lines({"question": a, "answer": b} for a, b, _ in ROWS),
        table("{a},{b},请打开首页并点击右上角的按钮"),
    ],
    ids=len,
)
def test_a_faq_is_sent_to_index(read, content):
    with pytest.raises(InputError, match=r"FAQ.*hf-lattice index"):
        read(content)


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (
            "今天天气很好。\n明天,也许下雨。\n后天放晴。\n大后天也是。\n再往后不知道。\n",
            "plain text, such as",
        ),
        ("<html>\n<title>北京</title>\n</html>\n", "plain text, such as '<html>'"),
        ("好评\t1\n差评\t0\n", r"rows like \[\['好评', '1'\]"),
        ("北京 120 ns\n上海 95 ns\n", "rows like"),
        ("北京\tNR\n很好\tVA\n", "rows like"),
        ('{"body": "北京", "year": 2020}\n' * 2, "the columns"),
    ],
    ids=len,
)
def test_an_unknown_format_is_described_without_advice_on_pairs(read, content, found):
    with pytest.raises(InputError, match=f"corpus:[12]: .*neither.*{found}") as error:
        read(content)
    assert "--columns" not in str(error.value)


def test_a_workbook_cell_may_hold_a_line_break(read):
    assert read(workbook(data=[("上\n下", "好", 1), *ROWS])).records == [
        {"text_a": "上\n下", "text_b": "好", "label": 1},
        *PAIRS,
    ]
