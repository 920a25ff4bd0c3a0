import gzip
import io
import json
import os
import subprocess
import sys
from itertools import count, islice

import pytest

from hf_lattice import Matcher, Tagger
from hf_lattice.runtime.bulk import match_records, tag_records
from hf_lattice.runtime.loading import load_pipeline
from tests.runtime.conftest import close_to, save
from tests.tiny import tiny_gmn


def test_tag_prints_a_line_for_each_text(cli, tagger):
    first, empty = cli("tag", "--model", tagger, "张三在北京工作", "")
    assert all(0.5 < entity.pop("score") <= 1 for entity in first["entities"])
    assert first == {
        "text": "张三在北京工作",
        "entities": [
            {"start": 0, "end": 2, "label": "PER", "word": "张三"},
            {"start": 3, "end": 5, "label": "LOC", "word": "北京"},
        ],
    }
    assert empty == {"text": "", "entities": []}
    assert cli.stderr == ""


def test_standard_input_keeps_its_order_and_empty_lines(cli, tagger, monkeypatch):
    texts = ["京", "", "张三在北京工作" * 100, " ", "北京\u2028机场", ""]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("".join(f"{text}\r\n" for text in texts).encode())))
    found = cli("tag", "--model", tagger, "--input", "-")
    assert [record["text"] for record in found] == texts
    assert found == close_to(cli("tag", "--model", tagger, *texts))


def test_words_with_labels_come_back(cli, tagger, tmp_path):
    (tmp_path / "words.txt").write_text("南北高架 ROAD\n", "utf-8")
    (record,) = cli("tag", "--model", tagger, "--words", tmp_path / "words.txt", "在南北高架")
    assert {"start": 1, "end": 5, "label": "ROAD", "word": "南北高架", "score": 1.0} in record["entities"]


def test_results_come_before_an_endless_input_ends(tagger, matcher):
    numbers = count()
    tagged = tag_records(Tagger(tagger), ({"text": "", "id": number} for number in numbers))
    assert [record["id"] for record in islice(tagged, 3)] == [0, 1, 2]
    assert next(numbers) < 100_000
    matched = match_records(Matcher(matcher), ({"text_a": "京" + " " * n, "text_b": "京" * 30} for n in count()))
    assert next(matched)["text_a"] == "京"


def test_match_gives_the_probability_of_a_match(cli, matcher, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        f"text_a,text_b\n怎么还款,如何还钱\n今天天气很好,如何还钱\n京,{'京' * 300}\n", "utf-8"
    )
    same, different, long = cli("match", "--model", matcher, "--input", tmp_path / "pairs.csv")
    assert list(same) == ["text_a", "text_b", "label", "score"]
    assert (repr(same["label"]), repr(different["label"])) == ("1", "0")
    assert same["score"] > 0.9 > 0.1 > different["score"]
    assert long["truncated"] is True and len(long["text_b"]) == 300
    assert cli("match", "--model", matcher, "怎么还款", "如何还钱") == close_to([same])
    assert cli("match", "--model", matcher, "今天天气很好", "如何还钱", "--threshold", 0)[0]["label"] == 1


@pytest.mark.parametrize(("flag", "scores"), [("--symmetric", 1), ("--no-symmetric", 2)])
def test_symmetric(cli, matcher, flag, scores):
    orders = [("怎么还款", "北京"), ("北京", "怎么还款")]
    found = [cli("match", "--model", matcher, flag, *pair)[0] for pair in orders]
    assert [(record["text_a"], record["text_b"]) for record in found] == orders
    assert len({record["score"] for record in found}) == scores


@pytest.mark.parametrize("problem", ["single_label_classification", "multi_label_classification", "regression"])
def test_other_kinds_of_label(cli, tmp_path, problem):
    names = ["grade"] if problem == "regression" else ["yes", "no", "maybe"]
    folder = save(tmp_path / "model", *tiny_gmn(id2label=dict(enumerate(names)), problem_type=problem))
    (record,) = cli("match", "--model", folder, "北京", "机场")
    assert {name: record[name] for name in ("label", "score")} == load_pipeline(folder)(("北京", "机场"))
    assert list(record.get("scores", [])) == (names if problem.startswith("multi") else [])
    assert "two labels" in cli.fails("match", "--model", folder, "北京", "机场", "--threshold", 0.5)
    if problem != "regression":
        assert "several classes" in cli.fails("rank", "--model", folder, "北京", "--candidates", os.devnull)


def test_rank(cli, matcher, tmp_path):
    (tmp_path / "faq.txt").write_text("希尔顿离开北京机场了\n\n如何还钱\n北京\n", "utf-8")
    command = ["rank", "--model", matcher, "怎么还款", "--candidates"]
    ranked = cli(*command, tmp_path / "faq.txt")
    assert "empty candidates, skipped: 1" in cli.stderr
    assert {(record["line"], record["text"]) for record in ranked} == {
        (1, "希尔顿离开北京机场了"),
        (3, "如何还钱"),
        (4, "北京"),
    }
    scores = [cli("match", "--model", matcher, "怎么还款", record["text"])[0]["score"] for record in ranked]
    assert [record["score"] for record in ranked] == close_to(sorted(scores, reverse=True))
    assert cli(*command, tmp_path / "faq.txt", "--top", 2) == ranked[:2]
    assert cli(*command, os.devnull) == []


def test_an_output_file_is_replaced_only_when_asked(cli, tagger, tmp_path):
    output = tmp_path / "out.jsonl"
    command = ["tag", "--model", tagger, "--output", output]
    assert cli(*command, "\ud800京") == []
    assert "give --overwrite" in cli.fails(*command, "北京")
    assert "also the input" in cli.fails(*command, "--input", output, "--overwrite")
    assert json.loads(output.read_text("utf-8"))["text"] == "\ud800京"
    cli(*command, "北京", "--overwrite")
    assert json.loads(output.read_text("utf-8"))["text"] == "北京"
    cli("tag", "--model", tagger, "北京", "--output", tmp_path / "out.jsonl.gz")
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == output.read_bytes()


def test_a_late_fault_leaves_the_old_output_and_no_other(cli, tagger, tmp_path):
    (tmp_path / "in.jsonl").write_text(('{"text": "' + " " * 99 + '"}\n') * 200 + '{"text": []}\n')
    (tmp_path / "out.jsonl").write_text("old")
    files = ["--input", tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl", "--overwrite"]
    assert "in.jsonl:201: the text must be a text" in cli.fails("tag", "--model", tagger, *files)
    assert sorted(os.listdir(tmp_path)) == ["in.jsonl", "out.jsonl"]
    assert (tmp_path / "out.jsonl").read_text() == "old"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tag", "either texts or --input"),
        ("tag 京 --input -", "either texts or --input"),
        ("tag --input missing.txt", "missing.txt: no such file"),
        ("tag 京 --device gpu", "'gpu' is not a device"),
        ("tag 京 --device cuda:99", "cuda:99 is not available"),
        ("tag 京 --output missing/out.jsonl", "its folder does not exist"),
        ("tag 京 --output .", "is a folder"),
        ("match 京", "either two texts or --input"),
        ("match 京 京 --threshold 50", "from 0 to 1"),
        ("match 京 京", "this model finds entities"),
        ("rank 京 --candidates - --top 0", "1 or more"),
    ],
)
def test_mistakes_get_a_message(cli, tagger, command, message):
    assert message in cli.fails(*command.split(), "--model", tagger)


def test_help_imports_nothing_heavy():
    script = """
import contextlib, sys
from hf_lattice.cli.main import main
for command in ("tag", "match", "rank", "export"):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert not {"torch", "transformers", "numpy", "onnx", "onnxruntime"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, encoding="utf-8")
    assert done.stdout.count("example:") == 4


@pytest.mark.parametrize("to", ["jsonl", "conll", "csv", "doccano", "label-studio"])
def test_a_table_is_tagged_into_each_format(cli, tagger, tmp_path, to):
    (tmp_path / "in.csv").write_text('id,正文,日期\n007,张三在北京工作,周一\n008,"京,""京""",周二\n', "utf-8")
    command = ["tag", "--model", tagger, "--input", tmp_path / "in.csv", "--column", "正文"]
    found = cli(*command)
    assert [(record["id"], record["text"]) for record in found] == [("007", "张三在北京工作"), ("008", '京,"京"')]
    cli(*command, "--keep", "日期", "--to", to, "--output", tmp_path / "out")
    assert "周一" in (tmp_path / "out").read_text("utf-8")
    spans = [[{key: e[key] for key in ("start", "end", "label")} for e in record["entities"]] for record in found]
    assert spans[0] and [record["entities"] for record in cli("convert", tmp_path / "out")] == spans


def test_inputs_add_up_and_keep_their_ids_in_the_format_that_the_name_says(cli, tagger, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n007,好\n", "utf-8")
    (tmp_path / "b.jsonl").write_text('{"id": 8, "text": "很好"}\n', "utf-8")
    files = ["--input", tmp_path / "a.csv", "--input", tmp_path / "b.jsonl", "--output", tmp_path / "out.tsv"]
    cli("tag", "--model", tagger, *files)
    rows = [line.split("\t")[:2] for line in (tmp_path / "out.tsv").read_text("utf-8").splitlines()]
    assert list(dict(rows).items()) == [("id", "text"), ("007", "好"), ("8", "很好")]


def test_match_keeps_ids_and_the_places_of_blank_rows(cli, matcher, tmp_path):
    (tmp_path / "in.csv").write_text(
        "id,句子1,句子2,label\n7,还款,还钱,1\n,,,\n9,还款,,0\n10,北京,机场,0\n,,,\n", "utf-8"
    )
    found = cli("match", "--model", matcher, "--input", tmp_path / "in.csv")
    assert [(r["id"], r["score"] is None) for r in found] == [("7", False), ("", True), ("9", True), ("10", False)]
    assert cli("match", "--model", matcher, "--input", tmp_path / "in.csv", "--keep", "label")[0]["input_label"] == "1"


def test_rank_reads_a_table(cli, matcher, tmp_path):
    (tmp_path / "faq.tsv").write_text("问题\tscore\n希尔顿离开北京机场了\t5\n如何还钱\t3\n", "utf-8")
    table = ["--candidates", tmp_path / "faq.tsv", "--column", "问题", "--keep", "score"]
    (best,) = cli("rank", "--model", matcher, "怎么还款", *table, "--top", 1)
    assert best.pop("score") > 0.9 and best == {"line": 3, "input_score": "3", "text": "如何还钱"}


def test_encoding_reaches_words_and_patterns(cli, tagger, tmp_path):
    (tmp_path / "words").write_bytes("東京\tCITY\n".encode("shift_jis"))
    (tmp_path / "patterns").write_bytes("LINE [0-9]番線\n".encode("shift_jis"))
    files = ["--words", tmp_path / "words", "--patterns", tmp_path / "patterns", "--encoding", "shift_jis"]
    (record,) = cli("tag", "--model", tagger, *files, "--patterns", "percent", "東京3番線涨5%")
    found = {(entity["word"], entity["label"]) for entity in record["entities"]}
    assert found >= {("東京", "CITY"), ("3番線", "LINE"), ("5%", "PERCENT")}


def test_parts_of_speech_are_labels_only_when_asked(cli, tagger, tmp_path):
    (tmp_path / "words").write_text("工作 3 vn\nsetup 3 eng\n", "utf-8")
    command = ["tag", "--model", tagger, "--words", tmp_path / "words", "张三在北京工作"]
    assert "vn" not in [entity["label"] for entity in cli(*command)[0]["entities"]]
    assert cli(*command, "--word-tags", "labels")[0]["entities"][-1]["label"] == "vn"


def test_entity_bias(cli, tagger):
    assert cli("tag", "--model", tagger, "张三在北京工作", "--entity-bias", -100)[0]["entities"] == []


@pytest.mark.parametrize("flag", ["--words", "--patterns", "--input"])
def test_overwrite_spares_every_input(cli, tagger, tmp_path, monkeypatch, flag):
    (path := tmp_path / "in.txt").write_text("ROAD 高架\n", "utf-8")
    with path.open(encoding="utf-8") as file:
        monkeypatch.setattr(sys, "stdin", file if flag == "--input" else io.StringIO())
        given = [flag, "-"] if flag == "--input" else [flag, path, "北京"]
        assert "also the input" in cli.fails("tag", "--model", tagger, *given, "--output", path, "--overwrite")
    assert path.read_text("utf-8") == "ROAD 高架\n"


def test_an_export_is_run_without_slow_imports(onnx_tagger, onnx_matcher, tmp_path):
    (tmp_path / "in.csv").write_text("text,text_pair\n怎么还款,如何还钱\n", "utf-8")
    (tmp_path / "words.txt").write_text("还款\n", "utf-8")
    script = """
import sys
from hf_lattice.cli.main import main
tagger, matcher = sys.argv[1:]
assert not main(["tag", "--model", tagger, *"--input in.csv --column text --words words.txt --patterns all".split()])
assert not main(["match", "--model", matcher, "--input", "in.csv"])
assert not main(["rank", "--model", matcher, "还款", "--candidates", "words.txt"])
print(sorted({"torch", "transformers", "datasets", "pyarrow", "openpyxl", "jieba", "scipy"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, onnx_tagger, onnx_matcher]
    lines = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").splitlines()
    assert len(lines) == 4 and lines[-1] == "[]"


def test_a_long_run_counts_its_inputs(cli, tagger, monkeypatch):
    clock = count(step=10)
    monkeypatch.setattr("tqdm.std.time", lambda: next(clock))
    texts = [str(number) for number in range(9)]
    assert [record["text"] for record in cli("tag", "--model", tagger, *texts)] == texts
    assert "Predicting: 9 inputs" in cli.stderr
