import json
import shutil
import sys
from pathlib import Path

import onnx
from huggingface_hub import HfApi, constants

from hf_lattice.runtime.loading import load_pipeline
from tests.loopback_hub import TOKEN
from tests.runtime.conftest import close_to
from tests.test_loopback_hub import hub  # noqa: F401
from tests.tiny import PAIRS, SENTENCES


def corpus(folder, records):
    (folder / "corpus.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / "corpus.jsonl"


def test_tag_and_evaluate_run_an_export(cli, tagger, onnx_tagger, tmp_path):
    (tmp_path / "words.txt").write_text("天气 PER\n工作 JOB\n", "utf-8")
    texts = ["张三在北京工作", "", "今天天气很好。" * 200 + "张三在北京"]
    for command in (
        ["tag", *texts],
        ["tag", *texts, "--words", tmp_path / "words.txt"],
        ["evaluate", corpus(tmp_path, SENTENCES), "--json"],
    ):
        assert cli(*command, "--model", onnx_tagger) == close_to(cli(*command, "--model", tagger))
    assert not (onnx_tagger / "model.safetensors").exists()


def test_match_rank_and_evaluate_run_an_export(cli, matcher, onnx_matcher, tmp_path):
    (tmp_path / "faq.txt").write_text("今天天气很好\n如何还钱\n" + "北京" * 200, "utf-8")
    for command in (
        ["match", "--input", corpus(tmp_path, PAIRS), "--symmetric"],
        ["rank", "怎么还款", "--candidates", tmp_path / "faq.txt"],
        ["evaluate", corpus(tmp_path, PAIRS), "--json"],
    ):
        assert cli(*command, "--model", onnx_matcher) == close_to(cli(*command, "--model", matcher))


def test_an_export_is_called_like_a_checkpoint(tagger, onnx_tagger, matcher, onnx_matcher):
    assert load_pipeline(onnx_tagger)("张三在北京") == close_to(load_pipeline(tagger)("张三在北京"))
    found, expected = load_pipeline(onnx_matcher), load_pipeline(matcher)
    assert found([("怎么还款", "如何还钱")], top_k=None) == close_to(expected([("怎么还款", "如何还钱")], top_k=None))
    assert found.rank("怎么还款", ["北京", "如何还钱"]) == close_to(expected.rank("怎么还款", ["北京", "如何还钱"]))


def test_int8_replaces_an_export_only_when_asked(cli, tagger, onnx_tagger, tmp_path):
    folder = shutil.copytree(onnx_tagger, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    command = ["export", "--model", tagger, "--output", folder, "--int8"]
    assert "give --overwrite" in cli.fails(*command)
    assert cli(*command, "--overwrite") == []
    assert cli.stderr.startswith("Wrote ") and cli.stderr.count("\n") == 1
    assert {file.name for file in folder.iterdir()} == {"notes.txt", *(file.name for file in onnx_tagger.iterdir())}
    operators = {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}
    assert {"MatMulIntegerToFloat", "DynamicQuantizeLSTM"} <= operators
    assert cli("evaluate", corpus(tmp_path, SENTENCES), "--json", "--model", folder)[0]["f1"] == 1
    assert cli("tag", "京", "--model", folder)[0]["entities"][0]["label"] == "LOC"


def test_mistakes_get_a_message(cli, tagger, onnx_tagger, tmp_path):
    assert "not an earlier export" in cli.fails("export", "--model", "starter", "--output", tagger, "--overwrite")
    assert "is a file" in cli.fails("export", "--model", "starter", "--output", Path(tagger, "config.json"))
    assert "already an export" in cli.fails("export", "--model", onnx_tagger, "--output", tmp_path / "again")
    assert not (tmp_path / "again").exists()
    assert "runs on the CPU" in cli.fails("tag", "京", "--model", onnx_tagger, "--device", "cuda")
    assert "finds entities" in cli.fails("match", "京", "京", "--model", onnx_tagger)
    damaged = shutil.copytree(onnx_tagger, tmp_path / "damaged")
    (damaged / "model.onnx").write_bytes((damaged / "model.onnx").read_bytes()[:1000])
    assert "model.onnx: ONNX Runtime cannot load this" in cli.fails("tag", "京", "--model", damaged)


def test_the_lean_install_is_told_what_export_needs(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "hf_lattice.export.export", raising=False)
    message = cli.fails("export", "--model", "starter", "--output", tmp_path)
    assert "onnx" in message and "in the project's folder, pip install ." in message


def test_an_export_runs_from_the_hub(cli, onnx_tagger, hub, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    api = HfApi(endpoint=hub.endpoint, token=TOKEN)
    api.create_repo("team/tagger")
    api.upload_folder(repo_id="team/tagger", folder_path=onnx_tagger)
    assert cli("tag", "张三在北京", "--model", "team/tagger") == cli("tag", "张三在北京", "--model", onnx_tagger)
