"""White space, emoji, patterns and the entity bias, on a model with random weights, which tags anything."""

import re
import threading

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.lexicon.pattern_files import load_patterns
from hf_lattice.models.infer_constraints import read, white_space_in
from hf_lattice.runtime.checkpoints import make_pipeline
from tests.tiny import tiny_cgn

EMOJI = ["😀", "👩\u200d🚀", "👍🏽", "🇨🇳", "1\ufe0f\u20e3", "\u2122\ufe0f", "\u2764\ufe0f"]
PARTS = st.lists(st.sampled_from([*"张三北京a。 \t\n\u3000\u200b", "\r\n", *EMOJI]), max_size=20)
PIPE = make_pipeline(*tiny_cgn(window_size=8, window_overlap=3), "cpu")


def spans(entities):
    return [(entity["word"], entity["entity_group"]) for entity in entities]


@given(PARTS, st.sampled_from([0, 50]))
def test_no_entity_begins_or_ends_on_a_blank_or_holds_an_emoji(parts, bias):
    owners = [part for part in parts for _ in part]
    for entity in PIPE("".join(parts), entity_bias=bias):
        assert entity["word"] == entity["word"].strip().strip("\u200b") != "" and "\n" not in entity["word"]
        assert not set(owners[entity["start"] : entity["end"]]) & set(EMOJI)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("杭州 南京\u3000 苏州", "杭州、南京、苏州"),
        ("联系人： 王小红", "联系人：王小红"),
        ("\r\n张\u200b三\u200b来了。\r\n好", "张三来了。好"),
        ("标题\r\n张三👩\u200d🚀😀来了", "标题。张三，来了"),
        ("New York 很大", "New York 很大"),
    ],
)
def test_what_the_model_reads(text, shown):
    assert read(text, [], ["PER"], "", True).text == shown


def test_an_entity_spans_white_space_only_where_the_corpus_had_such():
    assert read("北京 大学\n堂", [], ["PER"], " \n", True).forced.tolist() == [0, 0, -1, 0, 0, -1, 0]
    assert read("北京 大学\n堂", [], ["PER"], "", False).forced.tolist() == [0, 0, 1, 0, 0, 1, 0]
    assert white_space_in(["New York", "北京 ", "甲 A"]) == white_space_in(["北 京", *["北京"] * 500]) == ""
    assert (white_space_in(["北京 大学"]), white_space_in(["北京\r\n大学"])) == (" ", "\n")


@pytest.mark.parametrize("label", ["LOC", "ORDER"])
def test_a_pattern_constrains_decoding_like_a_labelled_word(label):
    model, tokenizer = tiny_cgn(window_size=8, window_overlap=3)
    tokenizer.add_words("北京", label)
    texts = ["哈" * lead + "张三在北京工作了" for lead in range(9)]
    assert PIPE(texts, patterns={label: "北."}) == make_pipeline(model, tokenizer, "cpu")(texts)


def test_patterns_are_off_unless_asked_for_and_may_outgrow_a_window():
    text = "张三于2024年12月31日 23:59离开"
    assert not {"DATE", "TIME"} & {label for _, label in spans(PIPE(text))}
    found = PIPE(text, patterns=load_patterns("date,time"), entity_bias=50)
    assert "".join(word for word, _ in spans(found)) == text.replace(" ", "")
    assert {("2024年12月31日", "DATE"), ("23:59", "TIME")} < set(spans(found))


def test_a_higher_bias_never_finds_fewer_entities():
    text = "张三在北京工作"
    tagged = [len(PIPE(text, entity_bias=bias)) for bias in (-50, -1, 0, 1, 50)]
    assert tagged == sorted(tagged) and (tagged[0], tagged[-1]) == (0, len(text))
    with pytest.raises(ValueError, match="finite"):
        PIPE(text, entity_bias=float("nan"))


def test_words_added_during_a_stream_reach_later_texts_only():
    pipe, text = make_pipeline(*tiny_cgn(), "cpu"), "张三在南北高架工作"
    before = pipe(text)

    def texts():
        yield text
        pipe.tokenizer.add_words("南北高架", "ROAD")
        yield text

    assert list(pipe(texts())) == [before, pipe(text)] and ("南北高架", "ROAD") in spans(pipe(text))


def test_threads_lose_no_words_and_see_no_overlaps():
    pipe, seen = make_pipeline(*tiny_cgn(), "cpu"), []
    words = [first + second for first in "甲乙丙丁" for second in "子丑寅卯辰"]

    def work(own):
        for word in own:
            pipe.tokenizer.add_words(word, "NEW")
            seen.append((word, pipe("，".join(words))))

    threads = [threading.Thread(target=work, args=(words[at::4],)) for at in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert pipe.tokenizer.added_words == dict.fromkeys(words, "NEW") and len(seen) == len(words)
    for word, entities in seen:
        bounds = [entity[side] for entity in entities for side in ("start", "end")]
        assert bounds == sorted(bounds) and (word, "NEW") in spans(entities)


@pytest.mark.parametrize(
    "error", [MemoryError(), torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("bad_alloc")]
)
def test_running_out_of_memory_gets_one_message(monkeypatch, error):
    def decode(**inputs):
        raise error

    monkeypatch.setattr(PIPE.model, "decode", decode)
    with pytest.raises(MemoryError, match=re.escape("on a batch of 2 x 4 tokens; pass a smaller batch_size")):
        PIPE(["北京", "京"])
