import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice.cli.main import main
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.corpora.writers import FORMATS, output_format, write_records
from hf_lattice.io.output import open_output

from .samples import sentence

TEXT = "😀沈括 住在𠮷州"
ENTITIES = [{"start": 1, "end": 3, "label": "PER", "score": 0.75}, {"start": 6, "end": 8, "label": "LOC", "score": 0.5}]
RECORD = {"id": "007", "text": TEXT, "entities": ENTITIES}


def written(records, to, **options):
    file = io.StringIO()
    assert write_records(records, file, to, **options) == len(records)
    return file.getvalue()


def read_back(folder, records, to):
    path = folder / "out"
    with open_output(path, overwrite=True) as file:
        write_records(records, file, to, path=str(path))
    return read_corpus(path).records


def test_conll():
    rows = "😀\tO\n沈\tB-PER\n括\tI-PER\n␣\tO\n住\tO\n在\tO\n𠮷\tB-LOC\n州\tI-LOC\n"
    assert written([{"text": TEXT, "entities": ENTITIES}], "conll") == f"{rows}\n"
    first, second, *_ = written([{**RECORD, "by": "甲 乙"}], "conll").splitlines()
    assert json.loads(first.split()[2]) == {"id": "007", "by": "甲 乙"} and second == "沈\t-\t-\tB-PER"


def test_conll_says_what_it_cannot_hold(caplog):
    nested = [{"start": 2, "end": 5, "label": "ORG"}, {"start": 2, "end": 4, "label": "LOC"}]
    records = [{"text": "在\n苏州厂", "entities": nested}, {"text": "", "entities": []}]
    assert written(records, "conll") == "在\tO\n␣\tO\n苏\tB-ORG\n州\tI-ORG\n厂\tI-ORG\n\n"
    assert all(cause in caplog.text for cause in ("line breaks", "nested or overlapping", "empty texts"))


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


@pytest.mark.parametrize("to", ["csv", "tsv", "xlsx"])
def test_offsets_fit_the_text_that_a_table_holds(tmp_path, to):
    record = sentence("\ud83d一\n二\r\n沈括\r三\x0b_x0041_", (6, 8, "PER"))
    assert read_back(tmp_path, [record], to) == [sentence("\ufffd一\n二\n沈括\n三\x0b_x0041_", (5, 7, "PER"))]


def test_a_workbook_holds_long_numbers_and_formulas_as_text(tmp_path):
    with open_output(path := tmp_path / "out.xlsx") as file:
        write_records([{"id": 2**60, "card": "0062220212345678901", "text": "=1+1", "n": 3}], file, path=str(path))
    cells = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(path).active[2]]
    assert cells == [(str(2**60), "s"), ("0062220212345678901", "s"), ("=1+1", "s"), (3, "n")]
    with pytest.raises(ValueError, match="over Excel's 32,767 characters"):
        read_back(tmp_path, [sentence("长" * 40_000)], "xlsx")


@pytest.mark.parametrize("to", FORMATS)
def test_partly_labelled_text_stays_so(tmp_path, to):
    record = sentence("沈括在苏州", (0, 2, "PER"), unknown=[{"start": 3, "end": 5}])
    assert read_back(tmp_path, [record], to) == [record]
    typed = sentence("沈括在苏州", (0, 2, "PER"), labelled_types=["PER"])
    if to == "jsonl":
        assert read_back(tmp_path, [typed, sentence("好")], to) == [typed, sentence("好", labelled_types=None)]
    else:
        with pytest.raises(ValueError, match="only --to jsonl"):
            read_back(tmp_path, [typed], to)


@pytest.mark.parametrize("to", [name for name in FORMATS if name != "conll"])
def test_nested_entities_are_read_back(tmp_path, to):
    record = sentence("苏州大学", (0, 2, "LOC"), (0, 4, "ORG"))
    assert read_back(tmp_path, [record], to) == [record]


@pytest.mark.parametrize("kept", [{}, {"id": 7, "my note": "上 \n\n下\u3000"}])
def test_spacy_reads_conll_with_spaces_and_kept_fields(kept):
    converters = pytest.importorskip("spacy.training.converters")
    records = [sentence(" 去New York\u3000了", (2, 10, "LOC")) | kept, sentence("沈括", (0, 2, "PER")) | kept]
    docs = converters.conll_ner_to_docs(written(records, "conll"), n_sents=1, no_print=True)
    assert [[(e.start, e.end, e.label_) for e in doc.ents] for doc in docs] == [[(2, 10, "LOC")], [(0, 2, "PER")]]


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
@settings(max_examples=25, deadline=None)
@given(corpus=st.lists(records(), min_size=1, max_size=3), repeated=st.booleans(), ids=st.booleans())
def test_what_is_written_is_read_back(tmp_path_factory, to, corpus, repeated, ids):
    corpus = [*corpus, *corpus[-1:] * repeated, {"text": "好的", "entities": []}]
    numbered = [{"id": number, **record} for number, record in enumerate(corpus)]
    assert read_back(tmp_path_factory.getbasetemp(), numbered if ids else corpus, to) == corpus


def test_the_name_sets_the_format():
    names = ["out.CSV", "out.conll.gz", "out.xlsx", "out.json", None]
    assert list(map(output_format, names)) == ["csv", "conll", "xlsx", "jsonl", "jsonl"]
    assert output_format("out.csv", "doccano") == "doccano"
    with pytest.raises(ValueError, match="that format is not written"):
        output_format("out.xls")


def test_convert(tmp_path, capsys):
    source, output = tmp_path / "pairs.tsv", tmp_path / "pairs.csv"
    source.write_text("怎么还款\t如何还钱\t1\n怎么还款\t天气好吗\t0\n", "utf-8")
    assert main(["convert", str(source), "--to", "csv", "--output", str(output)]) == 0
    assert read_corpus(output).records == read_corpus(source).records
    assert main(["convert", str(source), "--to", "conll"]) == 1
    assert "these results have none" in capsys.readouterr().err
    assert main(["convert", str(source), "--output", str(source), "--overwrite"]) == 1
    assert "is also the input" in capsys.readouterr().err
