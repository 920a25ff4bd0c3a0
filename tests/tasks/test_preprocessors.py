import json

import pytest
import torch
from datasets import ClassLabel, Dataset, List
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice import NerPreprocessor, PairPreprocessor, load_corpus
from hf_lattice.tasks.preprocessors import Example
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.sampling import Examples
from tests.tiny import PAIRS, SENTENCES, sentence, tiny_cgn, tiny_gmn

MODEL, TOKENIZER = tiny_cgn()
LABELS = MODEL.config.label2id


def columns(*records):
    return {name: [record[name] for record in records] for name in records[0]}


def test_spans_and_tags_give_the_tokenizers_fields_and_labels():
    preprocessor = NerPreprocessor(TOKENIZER, LABELS)
    expected = {name: [value] for name, value in TOKENIZER("京在北京").items()} | {
        "labels": [[-100, -100, 0, 3, 4, -100]]
    }
    assert (
        preprocessor(columns(sentence(" 京在北京 ", ("北京", "LOC")) | {"unknown": [{"start": 0, "end": 2}]}))
        == expected
    )
    assert preprocessor({"tokens": [["京", "在", "北京"]], "ner_tags": [["?", "O", "S-LOC"]]}) == expected
    assert preprocessor({"tokens": [list("京在北京")], "ner_tags": [[-100, 0, 3, 4]]}) == expected


@given(st.integers(0, 30), st.integers(1, 12), st.integers(0, 30))
def test_windows_never_teach_a_cut_entity_that_they_could_see_whole(before, size, after):
    record = sentence("在" * before + "北" * size + "了" * after, ("北" * size, "LOC"))
    examples = list(NerPreprocessor(TOKENIZER, LABELS, window_size=10, window_overlap=4).examples(record))
    seen = [
        [label for character, label in zip(text, labels, strict=True) if character == "北"]
        for (text,), labels, *_ in examples
    ]
    assert all(
        label == 0
        for (text,), labels, *_ in examples
        for character, label in zip(text, labels, strict=True)
        if character != "北"
    )
    if size <= 4:
        whole = [3, *[4] * (size - 1)]
        assert whole in seen and all(labels == whole or set(labels) <= {-100} for labels in seen)
    else:
        assert all(labels == [3, *[4] * (len(labels) - 1)] for labels in seen if labels) and sum(map(len, seen)) >= size


def test_map_runs_in_two_processes_and_hits_the_cache_the_second_time(tmp_path):
    (tmp_path / "ner.jsonl").write_text("\n".join(map(json.dumps, SENTENCES)))
    load_corpus(tmp_path / "ner.jsonl").save_to_disk(tmp_path / "corpus")
    runs = []
    for _ in range(2):
        corpus = Dataset.load_from_disk(tmp_path / "corpus")
        preprocessor = NerPreprocessor(TOKENIZER, LABELS)
        mapped = corpus.map(preprocessor, batched=True, num_proc=2, remove_columns=corpus.column_names)
        assert mapped[:] == preprocessor(corpus[:])
        runs.append({path: path.stat().st_mtime_ns for path in (tmp_path / "corpus").glob("cache-*")})
    assert len(runs[0]) == 2 and runs[0] == runs[1]


def test_pairs_follow_the_checkpoints_order_and_limit(caplog):
    _, tokenizer = tiny_gmn(symmetric=True, max_length=16)
    mapped = Dataset.from_list(PAIRS).map(
        PairPreprocessor(tokenizer), batched=True, remove_columns=["text_a", "text_b", "label"]
    )
    assert mapped[1] == dict(tokenizer("如何还钱", "今天天气很好")) | {"labels": 0}
    assert max(map(len, mapped["input_ids"])) == 16 and "2 of 4 pairs are longer than 16 tokens" in caplog.text


@pytest.mark.parametrize(
    ("preprocessor", "batch", "message"),
    [
        (NerPreprocessor(TOKENIZER, LABELS), columns(sentence("北京", ("北京", "CITY"))), "'CITY' is not among"),
        (NerPreprocessor(TOKENIZER, LABELS), sentence("北京"), "batched=True"),
        (NerPreprocessor(TOKENIZER, LABELS), {"words": []}, "needs the columns"),
        (PairPreprocessor(TOKENIZER), columns(PAIRS[0] | {"label": "yes"}), "'yes' is not in label2id"),
        (PairPreprocessor(TOKENIZER), columns(PAIRS[0] | {"text_b": ""}), "is empty"),
    ],
)
def test_bad_batches_are_refused(preprocessor, batch, message):
    with pytest.raises(ValueError, match=message):
        preprocessor(batch)


@given(st.integers(1, 40), st.integers(1, 5), st.booleans())
def test_an_epoch_holds_each_example_once(count, step_size, swap):
    examples = [Example(("甲" * (1 + index % 7), "乙"), index) for index in range(count)]
    settings = {"per_device_train_batch_size": step_size, "swap_pairs": swap, "use_cpu": True}
    dataset = Examples(examples, training_arguments(settings, "unused"))
    drawn = [dataset[index] for index in dataset]
    assert sorted(example.label for example in drawn) == list(range(count))
    assert all(sorted(example.texts) == sorted(examples[example.label].texts) for example in drawn)
    assert swap or all(example.texts[1] == "乙" for example in drawn)


def test_a_labelled_entity_cannot_run_on_into_an_unknown_stretch():
    record = sentence("张三在京", ("张三", "PER")) | {"unknown": [{"start": 2, "end": 4}]}
    labels = torch.tensor(NerPreprocessor(TOKENIZER, LABELS)(columns(record))["labels"])[:, 1:-1]
    assert labels.tolist() == [[1, 2, -101, -100]]
    gold = MODEL.bio.gold_tags(labels, torch.ones_like(labels, dtype=torch.bool))[0]
    assert gold[2].nonzero().flatten().tolist() == [0, 1, 4, 5, 8] and gold[3].all()


def test_the_names_of_a_class_label_decide():
    names = ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]
    rows = Dataset.from_dict({"tokens": [list("张三在京")], "ner_tags": [[3, 4, 0, 1]]})
    rows, expected = rows.cast_column("ner_tags", List(ClassLabel(names=names))), [-100, 1, 2, 0, 3, -100]
    assert rows.map(NerPreprocessor(TOKENIZER, LABELS), batched=True)[0]["labels"] == expected
    for hidden in (rows.to_iterable_dataset(), rows.with_format("numpy")):
        for given_names in (None, names):
            (row,) = hidden.map(NerPreprocessor(TOKENIZER, LABELS, label_names=given_names), batched=True)
            assert list(row["labels"]) == expected


def test_the_names_of_a_pairs_class_label_decide_or_it_is_refused():
    label2id = {"different": 0, "same": 1}

    def labels(names, *arguments, **options):
        rows = Dataset.from_list(PAIRS).cast_column("label", ClassLabel(names=names))
        return list(rows.map(PairPreprocessor(TOKENIZER, *arguments, **options), batched=True)["labels"])

    assert labels(["same", "different"], label2id) == [0, 1, 0, 1]
    assert labels(["0", "1"]) == labels(["no", "yes"], label2id, label_names=list(label2id)) == [1, 0, 1, 0]
    assert labels(["no", "yes"]) == labels(["no", "yes"], {"LABEL_0": 0, "LABEL_1": 1}) == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="'yes' is not in label2id"):
        labels(["no", "yes"], label2id)
