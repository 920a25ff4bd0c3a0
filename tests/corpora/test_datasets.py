"""`datasets` objects, Parquet files, folders and Hub ids."""

import datasets
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

from hf_lattice.corpora.corpus import hub_splits, load_corpus, read_corpus
from hf_lattice.io.errors import InputError

from .samples import BIO, PAIRS, SENTENCES, columns, table

NAMES = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False, raising=False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("cache"))


@pytest.fixture
def tagged():
    rows = {"tokens": [list(record["text"]) for record in SENTENCES], "ner_tags": [tags.split() for tags in BIO]}
    features = Features({"tokens": List(Value("string")), "ner_tags": List(ClassLabel(names=NAMES))})
    return Dataset.from_dict(rows, features)


def test_class_labels_get_their_names(tagged, tmp_path):
    assert tagged[0]["ner_tags"][0] == 1
    assert load_corpus(tagged).to_list() == SENTENCES
    assert load_corpus(tagged.select([1, 0])).to_list() == SENTENCES[::-1]
    tagged.to_parquet(tmp_path / "file")
    assert read_corpus(tmp_path / "file").records == SENTENCES


def test_minus_100_is_unknown(tagged):
    rows = Dataset.from_dict({"tokens": [["北京", "好"]], "ner_tags": [[3, -100]]})
    rows = Dataset(rows.data, datasets.DatasetInfo(features=tagged.features))
    assert load_corpus(rows)[0]["unknown"] == [{"start": 2, "end": 3}]


def test_the_order_of_class_names_does_not_decide_what_a_match_is():
    flipped = Dataset.from_list([{**pair, "label": 1 - pair["label"]} for pair in PAIRS])
    named = flipped.cast_column("label", ClassLabel(names=["duplicate", "not_duplicate"]))
    assert load_corpus(named).to_list() == PAIRS


@pytest.mark.parametrize(("content", "records"), [(columns(), SENTENCES), (table(), PAIRS)], ids=["ner", "match"])
def test_loading_twice_changes_nothing(save, content, records):
    assert load_corpus(load_corpus(save(content))).to_list() == records


@pytest.mark.parametrize("kind", ["saved", "parquet", "plain"])
def test_folders(tagged, tmp_path, save, kind):
    splits = DatasetDict(train=tagged, validation=tagged.select([1]))
    if kind == "saved":
        splits.save_to_disk(tmp_path)
    elif kind == "parquet":
        for name, rows in splits.items():
            rows.to_parquet(tmp_path / "data" / f"{name}-00000-of-00001.parquet")
    else:
        save(columns(), "train.txt")
        save(columns().split("\n\n")[1], "validation.txt")
    assert hub_splits(tmp_path) == ["train", "validation"]
    assert read_corpus(tmp_path).records == SENTENCES
    assert read_corpus(tmp_path, split="dev").records == SENTENCES[1:]
    with pytest.raises(InputError, match="no split 'test'; --split takes one of train, validation"):
        read_corpus(tmp_path, split="test")


def test_a_hub_id_goes_to_datasets_and_a_mistyped_path_does_not(tagged, monkeypatch):
    asked = []
    monkeypatch.setattr(datasets, "load_dataset", lambda *names: asked.append(names) or DatasetDict(test=tagged))
    assert hub_splits("someone/corpus") == ["test"]
    assert read_corpus("someone/corpus", dataset_config="zh").records == SENTENCES
    for path in ("train.conll", "data/train.tsv", "/no/such/file"):
        with pytest.raises(InputError, match="no such file"):
            read_corpus(path)
    assert asked == [("someone/corpus", None), ("someone/corpus", "zh")]


@pytest.mark.parametrize("names", [["all.jsonl"], ["admin.jsonl", "other.jsonl"]])
def test_a_folder_of_spans_as_lists_of_mixed_types(save, tmp_path, names):
    for name in names:
        save('{"text": "去沪杭", "label": [[1, 2, "LOC"], [2, 3, "LOC"]]}\n', name)
    assert read_corpus(tmp_path).records == SENTENCES[1:] * len(names)


def test_class_minus_one_means_no_label():
    rows = Dataset.from_list([*PAIRS, {**PAIRS[0], "label": -1}]).cast_column("label", ClassLabel(names=["no", "yes"]))
    assert read_corpus(rows).records == PAIRS
