import random

import pytest

from hf_lattice.corpora.corpus import Corpus
from hf_lattice.io.errors import InputError
from hf_lattice.tasks.corpora import parse_label_map
from hf_lattice.tasks.task import text_key
from hf_lattice.train.plan import Job
from hf_lattice.train.splits import HeldOut, load_splits
from tests.tiny import PAIRS, sentence

GOLD = [sentence(f"张三在第{number}层", ("张三", "PER")) for number in range(20)]


def texts(corpus):
    return [record["text"] for record in corpus.records]


def test_dev_comes_from_the_first_file_and_no_other_file_repeats_it(place):
    gold, conll = place.corpus("gold", GOLD), place.folder / "more.conll"
    conll.write_text("北 B-LOC\n京 I-LOC\n好 O\n", "utf-8")
    alone = load_splits(Job("ner", "out", [gold]), 0.1)
    joined = load_splits(Job("ner", "out", [gold, gold, str(conll)]), 0.1)
    assert len(texts(alone["dev"])) == 2 and texts(joined["dev"]) == texts(alone["dev"])
    assert texts(joined["train"]) == [*texts(alone["train"]) * 2, "北京好"]


def test_a_share_of_zero_holds_out_nothing(place):
    splits = load_splits(Job("ner", "out", [place.corpus("gold", GOLD)]), 0)
    assert list(splits) == ["train"] and len(splits["train"].records) == 20


def test_files_with_labels_of_two_types_are_refused(place):
    files = [place.corpus("binary", PAIRS), place.corpus("graded", [pair | {"label": 2.5} for pair in PAIRS])]
    with pytest.raises(InputError, match=r"graded\.jsonl: its labels are of another type"):
        load_splits(Job("match", "out", files), 0)


def test_a_label_map_reaches_every_split(place):
    gold = place.corpus("gold", GOLD)
    splits = load_splits(Job("ner", "out", [gold, gold], gold, gold, label_map={"PER": "人"}), 0)
    assert {record["entities"][0]["label"] for split in splits.values() for record in split.records} == {"人"}
    with pytest.raises(InputError, match="has no label 'name'; it has PER"):
        load_splits(Job("ner", "out", [gold], label_map={"name": "PER"}), 0)


@pytest.mark.parametrize("entries", [["PER"], ["=PER"], ["a="], ["a=PER", "a=LOC"]])
def test_a_bad_label_map_is_refused(entries):
    with pytest.raises(InputError, match="expected OLD=NEW"):
        parse_label_map(entries)


@pytest.mark.parametrize("seed", range(5))
def test_a_repeated_text_lies_in_one_split(place, seed):
    choice = random.Random(seed).choice
    records = [sentence(choice(GOLD)["text"] + choice(["", "。", " "]), ("张三", "PER")) for _ in range(60)]
    splits = load_splits(Job("ner", "out", [place.corpus("gold", records)]), 0.2)
    train, dev = ({text_key(text) for text in texts(splits[name])} for name in ("train", "dev"))
    assert dev and train.isdisjoint(dev) and sum(len(split.records) for split in splits.values()) == 60


@pytest.mark.parametrize("linked", [False, True])
def test_pairs_are_held_out_by_group(place, caplog, linked):
    def pair(a, b, label):
        return {"text_a": f"问{a[0]}法{a[1]}", "text_b": f"问{b[0]}法{b[1]}", "label": label}

    records = [pair((group, at), (group, at + 1), 1) for group in range(100) for at in range(3)]
    records += [pair((group, 0), (group + 1, 3), 0) for group in range(0, 99, 1 if linked else 2)]
    splits = load_splits(Job("match", "out", [place.corpus("pairs", records)]), 0.1)
    train, dev = (
        {row[key].partition("法")[0] for row in splits[name].records for key in ("text_a", "text_b")} for name in splits
    )
    assert train.isdisjoint(dev) and {row["label"] for row in splits["dev"].records} == {0, 1}
    assert len(splits["dev"].records) == pytest.approx(len(records) / 10, rel=0.2)
    left_out = len(records) - sum(len(split.records) for split in splits.values())
    assert left_out == (2 if linked else 0) and ("2 more records share a text" in caplog.text) == linked


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("李四2020年毕业于北京大学中文系。", False),
        ("李四 ２０２０ 年毕业于北京大学中文系", False),
        ("他说的是真的。李四2020年毕业于北京大学中文系！后来呢？", False),
        ("你好", False),
        ("你好。今天天气很好", True),
        ("李四2021年毕业于北京大学中文系。", True),
    ],
)
def test_held_out_text_is_known_in_any_spelling(text, allowed):
    parts = {"train": "张三", "dev": "李四2020年毕业于北京大学中文系。", "test": "你好"}
    held = HeldOut({name: Corpus("ner", "jsonl", [sentence(part)]) for name, part in parts.items()})
    assert held.allows(text) == allowed


def test_a_held_out_pair_is_kept_out_though_train_has_both_its_texts():
    held = HeldOut({"train": Corpus("match", "jsonl", PAIRS[:2]), "dev": Corpus("match", "jsonl", PAIRS[1:3])})
    assert not held.allows("如何还钱", "今天天气很好") and not held.allows("怎么还款", "张三在北京工作")
    assert held.allows("怎么还款", "今天天气很好")
