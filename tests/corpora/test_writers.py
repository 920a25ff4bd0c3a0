import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.cli.main import main
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.corpora.writers.formats import FORMATS, warn_of_suffix, write_records

TEXT = "😀沈括 住在𠮷州"
ENTITIES = [{"start": 1, "end": 3, "label": "PER", "score": 0.75}, {"start": 6, "end": 8, "label": "LOC", "score": 0.5}]
RECORD = {"id": "007", "text": TEXT, "entities": ENTITIES}


def written(records, to, **options):
    file = io.StringIO()
    assert write_records(records, file, to, **options) == len(records)
    return file.getvalue()


def read_back(folder, records, to):
    path = folder / "out"
    path.write_bytes(written(records, to, path=str(path)).encode())
    return read_corpus(path).records


def test_conll():
    rows = "😀\tO\n沈\tB-PER\n括\tI-PER\n \tO\n住\tO\n在\tO\n𠮷\tB-LOC\n州\tI-LOC\n"
    assert written([RECORD], "conll") == f"# id = 007\n{rows}\n"


def test_conll_says_what_it_cannot_hold(caplog):
    nested = [{"start": 2, "end": 5, "label": "ORG"}, {"start": 2, "end": 4, "label": "LOC"}]
    records = [{"text": "在\n苏州厂", "entities": nested}, {"text": "", "entities": []}]
    assert written(records, "conll") == "在\tO\n \tO\n苏\tB-ORG\n州\tI-ORG\n厂\tI-ORG\n\n"
    assert all(cause in caplog.text for cause in ("line breaks", "entities that overlap", "empty texts"))


def test_doccano_counts_utf16_units():
    expected = {"id": "007", "text": TEXT, "label": [[2, 4, "PER"], [7, 10, "LOC"]], "Comments": []}
    assert json.loads(written([RECORD, {"text": "", "entities": []}], "doccano")) == expected


def test_label_studio_counts_code_points():
    (task,) = json.loads(written([RECORD], "label-studio", model="mine"))
    (prediction,) = task["predictions"]
    assert task["data"] == {"text": TEXT, "id": "007"}
    assert (prediction["model_version"], prediction["score"]) == ("mine", 0.5)
    value = {"start": 6, "end": 8, "text": "𠮷州", "labels": ["LOC"]}
    region = {"id": "e2", "from_name": "label", "to_name": "text", "type": "labels", "value": value, "score": 0.5}
    assert prediction["result"][1] == region
    assert json.loads(written([], "label-studio")) == []


def test_csv_has_a_row_for_each_entity_and_for_a_text_with_none():
    records = [{**RECORD, "label": "news"}, {"id": "008", "text": "好", "entities": [], "label": [1]}]
    assert list(csv.reader(io.StringIO(written(records, "csv")))) == [
        ["id", "input_label", "text", "start", "end", "label", "word", "score"],
        ["007", "news", TEXT, "1", "3", "PER", "沈括", "0.75"],
        ["007", "news", TEXT, "6", "8", "LOC", "𠮷州", "0.5"],
        ["008", "[1]", "好", "", "", "", "", ""],
    ]
    assert written(records, "csv", path="out.csv").startswith("\ufeff")


@pytest.mark.parametrize("cell", ["=1+1", "+86", "-苏州", "@沈括", "\t=1", "\n=1", " =1", "＝1", "'=1"])
def test_no_cell_is_a_formula(tmp_path, cell):
    record = {"text": cell, "entities": [{"start": 0, "end": len(cell), "label": "=X"}]}
    header, row = csv.reader(io.StringIO(written([{cell: cell, **record}], "csv")))
    assert [header[0], row[0], row[1], row[5], row[4]] == [f"'{cell}"] * 4 + ["'=X"]
    assert read_back(tmp_path, [record], "csv") == [record]


def test_csv_offsets_survive_windows_line_ends(tmp_path):
    record = {"text": "一\r\n二\r\n沈括", "entities": [{"start": 6, "end": 8, "label": "PER"}]}
    assert read_back(tmp_path, [record], "csv") == [record]


@st.composite
def records(draw):
    """Each starts with an entity and has a letter outside it."""
    text, entities = "", []
    for _ in range(draw(st.integers(1, 3))):
        word = draw(st.text("沈括𠮷A1", min_size=1, max_size=3))
        label = draw(st.sampled_from(["PER", "LOC.NAM", "药品"]))
        entities.append({"start": len(text), "end": len(text) + len(word), "label": label})
        text += word + draw(st.text("在😀 ,;\"'#=|/", max_size=3))
    return {"text": text + "了", "entities": entities}


@pytest.mark.parametrize("to", FORMATS)
@given(corpus=st.lists(records(), min_size=1, max_size=3), repeated=st.booleans(), ids=st.booleans())
def test_what_is_written_is_read_back(tmp_path_factory, to, corpus, repeated, ids):
    corpus = [*corpus, *corpus[-1:] * repeated, {"text": "好的", "entities": []}]
    numbered = [{"id": number, **record} for number, record in enumerate(corpus)]
    assert read_back(tmp_path_factory.getbasetemp(), numbered if ids else corpus, to) == corpus


@pytest.mark.parametrize(
    ("path", "to", "warning"),
    [
        ("out.CSV", None, "will hold JSON Lines, though its name ends in .csv; give --to csv"),
        ("out.conll.gz", None, "give --to conll"),
        ("out.xlsx", "csv", "will hold csv"),
        ("out.jsonl", None, ""),
        ("out.jsonl", "doccano", ""),
        ("out", None, ""),
    ],
)
def test_a_name_that_suggests_another_format(caplog, path, to, warning):
    warn_of_suffix(path, to)
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_convert(tmp_path, capsys):
    source, output = tmp_path / "pairs.tsv", tmp_path / "pairs.csv"
    source.write_text("怎么还款\t如何还钱\t1\n怎么还款\t天气好吗\t0\n", "utf-8")
    assert main(["convert", str(source), "--to", "csv", "--output", str(output)]) == 0
    assert read_corpus(output).records == read_corpus(source).records
    assert main(["convert", str(source), "--to", "conll"]) == 1
    assert "these are pairs" in capsys.readouterr().err
    assert main(["convert", str(source), "--output", str(source), "--overwrite"]) == 1
    assert "is also the input" in capsys.readouterr().err
