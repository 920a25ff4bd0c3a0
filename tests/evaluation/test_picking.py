import json

import pytest

from hf_lattice.evaluation import picking
from hf_lattice.evaluation.picking import pick_texts


class Unsure:
    """A tagger that gives each of these words an even chance."""

    def __init__(self, *words):
        self.words = words

    def candidates(self, texts, min_score):
        for text in texts:
            starts = {word: text.find(word) for word in self.words if word in text}
            yield [{"start": at, "end": at + len(word), "score": 0.5} for word, at in starts.items()]


def picked(tagger, texts, count, labelled=()):
    return [record["text"] for record in pick_texts(tagger, ({"text": text} for text in texts), count, labelled)]


def test_doubt_comes_first_and_one_doubt_is_asked_once():
    texts = ["今天天气很好", "我去过青海湖", "他去过青海湖", "她去过青海湖", "你认识王小明"]
    assert set(picked(Unsure("青海湖", "王小明"), texts, 2)) == {"我去过青海湖", "你认识王小明"}
    assert picked(Unsure("青海湖", "王小明"), texts, 1, ["谁去过青海湖"]) == ["你认识王小明"]


def test_a_sure_model_still_gets_variety():
    texts = [*(f"订单{number}已经发货" for number in range(100, 200)), "明天下雨"]
    assert "明天下雨" in picked(Unsure(), texts, 2)


def test_a_doubtful_template_is_picked_once():
    texts = [*(f"{number}床今日平稳" for number in range(10, 100)), "明天下雨"]
    assert picked(Unsure("床今日"), texts, 3)[:2] == [texts[0], "明天下雨"]


def test_blank_repeated_and_labelled_texts_are_never_picked(caplog):
    texts = ["", "  ", "我在北京", "我在 北京。", "你好", "你好！", "你好"]
    assert len(chosen := picked(Unsure("北京"), texts, 5, ["我在北京！"])) == 1 and "你好" in chosen[0]
    assert "Only 1 texts" in caplog.text


@pytest.mark.parametrize("place", [0, 47, 100])
def test_a_long_stream_is_held_in_chunks_and_loses_no_good_text(monkeypatch, place):
    monkeypatch.setattr(picking, "_CHUNK", 10)
    texts = [f"第{number}号通知" for number in range(100)]
    texts.insert(place, "你认识王小明")
    assert picked(Unsure("王小明"), texts, 3)[0] == "你认识王小明"


@pytest.mark.parametrize("to", ["jsonl", "doccano"])
def test_the_command_writes_what_tag_would(models, run, write, to):
    rows = [{"id": 7, "text": "张三在北京工作"}, {"id": 8, "text": "希尔顿离开北京机场了"}]
    done, flags = (
        write([{"text": rows[1]["text"], "entities": []}], "done.jsonl"),
        ["--model", models / "good", "--to", to],
    )
    chosen = run("pick", "--input", write(rows), "--count", 2, "--exclude", done, *flags)
    assert chosen == run("tag", "--input", write(rows[:1]), *flags)
    assert json.loads(chosen)["id"] == 7 and "PER" in chosen


def test_the_count_must_be_positive(run, write):
    assert "--count must be 1 or more" in run("pick", "--input", write([]), "--count", 0, status=1)
