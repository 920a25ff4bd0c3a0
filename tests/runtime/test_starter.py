import json
import shutil
import zlib

import pytest
import torch
from huggingface_hub import ModelCard

from hf_lattice import Tagger, load_pipeline
from hf_lattice.cli.main import main
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.runtime.locating import BUNDLED, locate
from hf_lattice.tasks.metrics import score_entities
from reproduce.everyday.sentences import parse
from reproduce.rows import UNER
from reproduce.starter_labelling import NAMES
from tests.manual.conftest import DATA
from tests.manual.test_pages import follow


def entities(capsys):
    return [(entity["word"], entity["label"]) for entity in json.loads(capsys.readouterr().out)["entities"]]


@pytest.mark.oldest
def test_tag_needs_no_model(capsys):
    assert main(["tag", "鲁迅生于绍兴"]) == 0
    assert entities(capsys) == [("鲁迅", "PER"), ("绍兴", "LOC")]


def test_it_is_small_with_the_base_and_computes_in_single_precision():
    assert sum(len(zlib.compress(file.read_bytes())) for file in BUNDLED.glob("*/*")) <= 40_000_000
    assert {weight.dtype for weight in load_pipeline().model.parameters()} == {torch.float32}


def test_a_checkpoint_called_starter_wins_only_when_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "starter").mkdir()
    assert locate("starter") == str(BUNDLED / "starter")
    shutil.copy(BUNDLED / "starter" / "config.json", tmp_path / "starter")
    assert (locate("starter"), locate(None)) == ("starter", str(BUNDLED / "starter"))


def test_it_fine_tunes_to_a_checkpoint_with_its_own_code(tmp_path, capsys):
    flags = ["--train", str(DATA / "entities.jsonl"), "--epochs", "1", "--output", str(tmp_path)]
    assert main(["train", "ner", "--from", "starter", *flags]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text("utf-8"))
    assert metrics["run"]["from"] == "starter" and metrics["dev"]["f1"] > 0.7
    assert (tmp_path / "modeling_cgn.py").exists()


def test_show_and_export_take_it(tmp_path, capsys):
    assert main(["show", "--output", str(tmp_path / "why.html"), "鲁迅生于绍兴"]) == 0
    assert "PER" in (tmp_path / "why.html").read_text("utf-8")
    assert main(["export", "--model", "starter", "--output", str(tmp_path / "onnx")]) == 0
    assert main(["tag", "--model", str(tmp_path / "onnx"), "鲁迅生于绍兴"]) == 0
    assert entities(capsys) == [("鲁迅", "PER"), ("绍兴", "LOC")]


def test_its_card_has_a_licence_and_a_snippet_that_runs():
    card = ModelCard.load(BUNDLED / "starter" / "README.md")
    assert card.data.license == "cc-by-sa-4.0" and card.data.eval_results
    assert "鲁迅" in follow(card.text)[0]
    assert ModelCard.load(BUNDLED / "base" / "README.md").data.license == "apache-2.0"


def test_it_has_its_recorded_score(real_data):
    records = read_corpus(real_data / UNER.files["test"]).records
    scores = score_entities(records, Tagger(labels=NAMES)([record["text"] for record in records]))
    recorded = json.loads((BUNDLED / "starter" / "metrics.json").read_text("utf-8"))["shipped"]["uner"]["f1"]
    assert scores["f1"] == pytest.approx(recorded, abs=0.005)  # int8 kernels differ a little between processors.


@pytest.mark.parametrize(
    "marked",
    [
        "货款已付给[青禾数控（嘉兴）设备有限公司|ORG]。",
        "[南京远桥创业投资合伙企业(有限合伙)|ORG]是第二大股东",
        "[销售总监|TITLE][方建军|PER][下周三|DATE][下午三点|TIME]到",
        "[上个月底|DATE]花[3999元|MONEY]买的[小米14|PRODUCT]坏了",
        "[福州市鼓楼区湖东路58号3栋702|ADDRESS][林秀梅|PER]13800001234",
    ],
)
def test_it_reads_business_text(marked):
    record = parse(marked)
    found = [{key: entity[key] for key in ("start", "end", "label")} for entity in Tagger()(record["text"])]
    assert found == record["entities"]


def test_a_defined_short_name_is_found_again_by_the_tagger_and_in_the_logits():
    text = "南京中岳四方建设有限公司（以下简称“中岳四方”）中标，工程由中岳四方施工。"
    assert [(entity["start"], entity["label"]) for entity in Tagger()(text)] == [(0, "ORG"), (18, "ORG"), (30, "ORG")]
    model, tokenizer = (pipe := load_pipeline()).model, pipe.tokenizer
    labels = model(**tokenizer(text, return_tensors="pt")).logits[0, 31:35].argmax(1).tolist()
    assert [model.config.id2label[label] for label in labels] == ["B-ORG", "I-ORG", "I-ORG", "I-ORG"]
