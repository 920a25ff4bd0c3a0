import csv
import datetime
import gzip
import io
import json

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from hf_lattice.io.errors import InputError
from hf_lattice.io.table_output import rewrite_texts
from hf_lattice.io.texts import iter_records

ROWS = [
    ["id", "正文", "来源"],
    ["007", '他说,"苏州"很美', "报纸"],
    ["008", "上一行\n下一行", "网站"],
    ["009", "", "网站"],
]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
RECORDS = [{"id": id, "text": text} for id, text, _ in ROWS[1:]]


def as_csv(rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_parquet(objects):
    parquet.write_table(pyarrow.Table.from_pylist(objects), content := io.BytesIO())
    return content.getvalue()


def read(folder, content, column=None, keep=(), name="in.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [record for _, record in iter_records(str(folder / name), column, keep, ["entities"], **options)]


SAVED = {
    **{f"delimiter {mark!r}": as_csv(delimiter=mark) for mark in ",\t;|"},
    **{encoding: as_csv().encode(encoding) for encoding in ["utf-8-sig", "utf-16", "gb18030"]},
    "gzip": gzip.compress(as_csv().encode(), mtime=0),
    "title": "本周新闻,,\n\n" + as_csv() + ",,\n",
    "fenced": f"```csv\n{as_csv()}```\n",
    "joined": as_csv(ROWS[:2]) + "\ufeff" + as_csv([ROWS[0], *ROWS[2:]]),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "json array": json.dumps(OBJECTS, indent=2),
    "xlsx": as_workbook(news=[["本周新闻"], *ROWS]),
    "parquet": as_parquet(OBJECTS),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_of_a_table_gives_its_texts_and_ids(tmp_path, form):
    assert read(tmp_path, SAVED[form], "正文") == RECORDS
    assert read(tmp_path, SAVED[form], "2") == RECORDS
    assert read(tmp_path, SAVED[form], "正文", ["来源"])[0] == {"来源": "报纸", "text": ROWS[1][1]}
    assert read(tmp_path, SAVED[form], "正文", ["all"]) == read(tmp_path, SAVED[form], "正文", ["ID,来源"])
    with pytest.raises(InputError, match=r"has no column 'body' for --column; the columns are id, 正文, 来源"):
        read(tmp_path, SAVED[form], "body")


def test_a_numbered_column_loses_no_first_row(tmp_path):
    content = "2,苏州\n5,无锡\n"
    assert read(tmp_path, content, "2", ["1"]) == [{"1": "2", "text": "苏州"}, {"1": "5", "text": "无锡"}]
    assert read(tmp_path, "号,城市\n5,无锡\n", "2", header=True) == [{"text": "无锡"}]


def test_under_a_lone_heading_commas_are_text(tmp_path):
    assert read(tmp_path, 'text\n你好,苏州\n"两\n行"\n', "text") == [{"text": "你好,苏州"}, {"text": "两\n行"}]


def test_quotation_marks_in_tsv_are_text(tmp_path):
    content = 'id\ttext\n1\t"苏州"很美\n2\t"没有结尾\n3\t好\n'
    assert [record["text"] for record in read(tmp_path, content, "text")] == ['"苏州"很美', '"没有结尾', "好"]


def test_a_kept_column_never_replaces_a_result(tmp_path, caplog):
    records = read(tmp_path, "body,text,entities\n苏州,甲,乙\n", "body", ["all"])
    assert records == [{"input_text": "甲", "input_entities": "乙", "text": "苏州"}]
    assert "columns called entities, kept as input_entities" in caplog.text


def test_json_keys_may_be_nested_or_missing(tmp_path):
    content = '{"data": {"body": "苏州"}, "n": [1]}\n{"data": {"body": "无锡"}}\n'
    assert read(tmp_path, content, "data.body", ["n"]) == [{"n": [1], "text": "苏州"}, {"n": None, "text": "无锡"}]


def test_typed_cells_become_json(tmp_path, caplog):
    objects = [{"text": None, "day": datetime.date(2020, 1, 2), "x": float("nan"), "id": 2**60}]
    assert read(tmp_path, as_parquet(objects), keep=["all"]) == [
        {"day": "2020-01-02", "x": None, "id": 2**60, "text": ""}
    ]
    assert "texts that are null or a number" in caplog.text


def test_sheets(tmp_path):
    content = as_workbook(old=[["id", "text"], [1, "无锡"]], new=[["text"], ["苏州"]])
    assert read(tmp_path, content, sheet="old") == [{"id": "1", "text": "无锡"}]
    assert read(tmp_path, content, sheet="new") == [{"text": "苏州"}]
    assert read(tmp_path, as_workbook(only=[["苏州"], ["无锡"]])) == [{"text": "苏州"}, {"text": "无锡"}]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,text\n1,苏州\n2,你好,无锡\n", {}, "in.csv:3: expected 2 columns, found 3"),
        ("text,text\n甲,乙\n", {}, "columns 1 and 2 are both called 'text'"),
        ("id,text\n1,苏州\n", {"keep": ["day"]}, "has no column 'day' for --keep"),
        ("id,text\n1,苏州\n", {"sheet": "1"}, "--sheet does not apply"),
        ("id,text\n1,苏州\n", {"format": "lines"}, "do not apply"),
        ('{"text": "苏州"}\n{"id": 2}\n', {}, "in.csv:2: the object lacks the key of the texts"),
        ('{"text": ["苏", "州"]}\n', {}, "in.csv:1: the text must be a text"),
        (SAVED["parquet"][:-20], {}, "not a readable Parquet file"),
        (b"%PDF-1.7", {}, "is a PDF file"),
    ],
    ids=range(9),
)
def test_faults_name_their_cause(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, "text", **options)


@given(st.lists(st.text('苏州a1,;|"\t\n😀', max_size=8), min_size=1, max_size=6))
def test_any_csv_that_python_writes_comes_back(tmp_path_factory, texts):
    content, folder = as_csv([["id", "text"], *enumerate(texts)]), tmp_path_factory.getbasetemp()
    try:
        records = read(folder, content, "text", encoding="utf-8")
    except InputError as error:
        assert "a quoted cell joins" in str(error)
        records = read(folder, content, "text", encoding="utf-8", quoting="csv")
    assert records == [{"id": str(number), "text": text} for number, text in enumerate(texts)]


@pytest.mark.parametrize("quoted", ["", '4,"甲,乙"\n', '4,"两\n行"\n'])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_stray_quotes_swallow_no_rows(tmp_path, quoted, gap):
    content = f'id,text\n1,"他说\n{gap}2,很好\n3,七寸"\n'
    with pytest.raises(InputError, match=r"in.csv:2: a quoted cell joins .*--quoting none"):
        read(tmp_path, content + quoted)
    assert [len(read(tmp_path, content, quoting=quoting)) for quoting in ("none", "csv")] == [3, 1]


def test_stray_quotes_swallow_no_cells(tmp_path):
    with pytest.raises(InputError, match=r"in.csv:3: a quoted cell joins"):
        read(tmp_path, 'id,text,size\n1,"甲,乙",大\n2,"他说,七寸"\n3,好,小\n')


def test_a_file_that_quotes_every_text_has_no_stray_quotes(tmp_path):
    content = as_csv([["id", "text"], [1, "上\n中,下"]], quoting=csv.QUOTE_NONNUMERIC)
    assert read(tmp_path, content) == [{"id": "1", "text": "上\n中,下"}]


def styled_workbook(text):
    book = openpyxl.Workbook()
    book.active.append(["id", "day", "text", "total"])
    book.active.append([7, datetime.datetime(2020, 1, 2), text, "=A2*2" if text == "苏州" else 1.5])
    book.active["A2"].number_format = "000"
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_is_read_as_it_shows(tmp_path):
    assert read(tmp_path, styled_workbook("苏州"), keep=["id", "day"]) == [
        {"id": "007", "day": "2020-01-02", "text": "苏州"}
    ]
    with pytest.raises(InputError, match=":2: the cell C2 is a formula with no saved result"):
        read(tmp_path, styled_workbook("=苏州"))


def rewritten(folder, name, content, output, **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    rewrite_texts(
        str(folder / name), lambda texts, _: (t.replace("锡", "*") for t in texts), str(folder / output), **options
    )
    return folder / output


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("in.txt", "无锡\n\n=1\n", []),
        ("in.txt", 'id;text;n\n007;"无锡;好";-5\n;;\n008;"两\n行";+86\n', []),
        ("in.tsv", 'a\tb\tc\n"无锡"好\t无锡\t"\n', ["a", "2"]),
        ("in.jsonl", '{"id": 1, "m": {"t": "无锡", "n": [1]}}\n{"m": {"t": null}, "late": true}\n', ["m.t"]),
    ],
)
def test_a_file_is_written_back_in_its_shape(tmp_path, name, content, columns):
    assert rewritten(tmp_path, name, content, f"o{name}", columns=columns).read_text("utf-8") == content.replace(
        "锡", "*"
    )


def test_a_workbook_is_written_back_with_its_types(tmp_path):
    row = openpyxl.load_workbook(rewritten(tmp_path, "in", styled_workbook("无锡"), "out.xlsx")).active[2]
    assert [cell.value for cell in row] == [7, datetime.datetime(2020, 1, 2), "无*", 1.5]
    assert row[0].number_format == "000"


def test_the_name_of_the_output_may_ask_for_another_shape(tmp_path):
    assert json.loads(rewritten(tmp_path, "in.csv", "id,text\n1,无锡\n", "o.jsonl").read_bytes()) == {
        "id": "1",
        "text": "无*",
    }
    assert rewritten(tmp_path, "in", '{"text": "=无锡"}', "o.tsv").read_text("utf-8") == "text\n'=无*\n"
