import threading
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from hf_lattice.models.infer_batching import Backend, Batcher
from hf_lattice.models.infer_pairs import prepare_pair
from hf_lattice.models.infer_tags import span_tags
from hf_lattice.models.infer_windows import Splicer, windows
from hf_lattice.runtime.checkpoints import make_pipeline
from tests.tiny import SENTENCES, TINY_BERT, fit, sentence, tiny_cgn, tiny_gmn

FILLER = "今天天气很好。"


@pytest.fixture(scope="module", params=[None, TINY_BERT], ids=["bilstm", "bert"])
def ner(request):
    model, tokenizer = tiny_cgn(encoder_config=request.param, window_size=24, window_overlap=10)
    text = FILLER * 4 + "张三在北京" + FILLER * 4
    slices = [text[start : start + 24] for start in range(38)] + [text[start:33] for start in range(9, 28)]
    names = (("张三", "PER"), ("北京", "LOC"))
    slid = [sentence(own, *(name for name in names if name[0] in own)) for own in slices]
    assert fit(model, tokenizer, [*SENTENCES, *slid, sentence("😀𠮷田在北京", names[1])], steps=300) < 0.05
    return make_pipeline(model, tokenizer, "cpu")


def spans(entities):
    return [(entity["word"], entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


def test_offsets_survive_white_space_and_odd_characters(ner):
    assert spans(ner("  张三\u3000在\t北京\r\n工作")) == [("张三", 2, 4, "PER"), ("北京", 7, 9, "LOC")]
    for odd in ("😀𠮷田", "\ud800\u200b\x00", "👩\u200d🚀"):
        assert spans(ner(f"{odd}在北京")) == [("北京", 4, 6, "LOC")]


@pytest.mark.parametrize("space", [" ", "\u3000", "\t", "\xa0"])
def test_a_leading_space_only_shifts(ner, space):
    shifted = [entity | {"start": entity["start"] + 1, "end": entity["end"] + 1} for entity in ner("张三在北京工作")]
    assert shifted and ner(space + "张三在北京工作") == shifted


def test_empty_inputs(ner):
    assert (ner([]), ner(""), ner(" "), ner(["", "京", " "])[::2]) == ([], [], [], [[], []])
    with pytest.raises(TypeError, match="must be a str"):
        ner([None])


def test_a_long_text_keeps_its_offsets(ner):
    assert spans(ner(FILLER * 200 + "张三在北京")) == [("张三", 1400, 1402, "PER"), ("北京", 1403, 1405, "LOC")]


def test_an_entity_slid_across_the_window_edges_is_found_once(ner):
    texts = [(FILLER * 9)[cut:] + "张三在北京" + FILLER * 5 for cut in range(30)]
    for cut, found in enumerate(ner(texts)):
        assert spans(found) == [("张三", 63 - cut, 65 - cut, "PER"), ("北京", 66 - cut, 68 - cut, "LOC")]


def test_lists_and_streams_keep_their_order(ner):
    texts = ["张三在北京", FILLER * 428 + "张三在北京", "京"]
    alone = [ner(text) for text in texts]
    for results in (ner(texts), list(ner(iter(texts))), ner(texts, batch_size=2)):
        assert list(map(spans, results)) == list(map(spans, alone))
        assert results[0][0]["score"] == pytest.approx(alone[0][0]["score"], abs=1e-5)


def test_the_stock_pipeline_gives_the_same_spans(ner):
    stock = pipeline("token-classification", model=ner.model, tokenizer=ner.tokenizer, aggregation_strategy="simple")
    texts = [row["text"] for row in SENTENCES]
    assert type(stock) is not type(ner) and list(map(spans, stock(texts, batch_size=3))) == list(map(spans, ner(texts)))


@given(st.text(max_size=40))
def test_a_word_is_always_a_slice_of_the_text(text):
    assert all(entity["word"] == text[entity["start"] : entity["end"]] != "" for entity in UNTRAINED(text))


UNTRAINED = make_pipeline(*tiny_cgn(window_size=8, window_overlap=3), "cpu")


@pytest.mark.parametrize("label", ["LOC", "ROAD"])
def test_a_labelled_word_constrains_decoding(label):
    model, tokenizer = tiny_cgn(window_size=16, window_overlap=8)
    tokenizer.add_words(["南北高架"], label=label)
    pipe = make_pipeline(model, tokenizer, "cpu")
    for lead in range(24):
        found = pipe("哈" * lead + "南北高架" + "在北京工作" * 2)
        touching = [entity for entity in found if entity["start"] < lead + 4 and entity["end"] > lead]
        assert spans(touching) == [("南北高架", lead, lead + 4, label)] and touching[0]["score"] == pytest.approx(1)
    logits = model(**tokenizer("在南北高架", return_tensors="pt")).logits
    assert logits.argmax(2)[0, 2:6].tolist() == ([3, 4, 4, 4] if label == "LOC" else [0] * 4)


LAYOUTS = st.lists(st.tuples(st.integers(-1, 1), st.integers(1, 14)), min_size=1, max_size=12)


def tags_of(layout):
    return [tag for kind, size in layout for tag in ([0] * size if kind < 0 else span_tags(kind, size))]


def spliced(length, tags_in):
    splicer = Splicer()
    for start, end in windows("字" * length, 8, 3):
        splicer.add(start, end, np.array([tags_in(start, end), *np.zeros((2, end - start))]))
    return [span[:3] for span in splicer.finish()]


@given(LAYOUTS)
def test_windows_that_agree_give_every_entity_however_long(layout):
    tags, ends = tags_of(layout), np.cumsum([size for _, size in layout])
    expected = [(end - size, end, kind) for (kind, size), end in zip(layout, ends, strict=True) if kind >= 0]
    assert spliced(len(tags), lambda start, end: tags[start:end]) == expected


@given(st.integers(1, 40), st.randoms(use_true_random=False))
def test_windows_that_disagree_give_disjoint_entities_that_they_support(length, random):
    starts, ends = set(), set()

    def tags_in(start, end):
        layout = []
        while start < end:
            layout.append((random.randint(-1, 1), random.randint(1, end - start)))
            starts.add((start, layout[-1][0]))
            start += layout[-1][1]
            ends.add((start, layout[-1][0]))
        return tags_of(layout)

    found = spliced(length, tags_in)
    assert all((start, kind) in starts and (end, kind) in ends for start, end, kind in found)
    bounds = [bound for start, end, _ in found for bound in (start, end)]
    assert bounds == sorted(bounds)


@given(st.lists(st.integers(1, 30), max_size=60), st.integers(1, 3))
def test_batches_keep_to_their_budget_and_results_to_their_order(lengths, workers):
    def run(batch):
        assert len(batch) == 1 or len(batch) * max(batch) <= 20
        return [-length for length in batch]

    threads = set(threading.enumerate())
    with closing(Batcher(Backend(None, None, 20, workers=lambda: workers))) as batcher:
        assert list(batcher.map(run, lengths, int)) == [(length, -length) for length in lengths]
    assert set(threading.enumerate()) <= threads


@pytest.fixture(scope="module")
def matcher():
    model, tokenizer = tiny_gmn(max_length=32)
    fit(model, tokenizer)
    return make_pipeline(model, tokenizer, "cpu")


def test_a_pair_gets_its_label_and_that_labels_probability(matcher):
    stock = pipeline("text-classification", model=matcher.model, tokenizer=matcher.tokenizer)
    pairs = [{"text": "怎么还款", "text_pair": "如何还钱"}, {"text": "今天天气很好", "text_pair": "如何还钱"}]
    assert [result["label"] for result in matcher(pairs)] == ["same", "different"]
    assert matcher(pairs) == [pytest.approx(result, abs=1e-5) for result in stock(pairs, batch_size=2)]
    assert sum(result["score"] for result in matcher(pairs[0], top_k=None)) == pytest.approx(1)
    assert matcher(pairs[0], threshold=1.0)["label"] == "different"


def test_symmetric_scores_ignore_order_and_padding(matcher):
    pairs = [("怎么还款", "如何还钱"), ("如何还钱", "怎么还款"), (" 如何还钱\u3000", "怎么还款\n")]
    assert len({matcher(pair, symmetric=True)["score"] for pair in pairs}) == 1
    assert matcher(pairs[0]) != matcher(pairs[1]) == matcher(pairs[2])


def test_a_long_pair_is_scored_and_marked(matcher):
    assert matcher(("北京" * 400, "还款"))["truncated"] is True and "truncated" not in matcher(("北" * 27, "还款"))


@given(st.integers(1, 20), st.integers(1, 20), st.integers(5, 30))
def test_cutting_fills_the_room_and_empties_neither_text(first, second, limit):
    pair = prepare_pair("甲" * first, "乙" * second, limit, False)
    assert pair.a and pair.b and len(pair.a + pair.b) == min(first + second, limit - 3)
    assert pair.truncated == (first + second + 3 > limit)


def test_ranking(matcher):
    ranked = matcher.rank("怎么还款", ["希尔顿离开北京机场了", "如何还钱", "今天"])
    scores = [candidate["score"] for candidate in ranked]
    assert len(ranked) == 3 and scores == sorted(scores, reverse=True) and all(0 < score < 1 for score in scores)
    assert ranked[-1]["index"] != 1 and matcher.rank("怎么还款", []) == []


@pytest.mark.parametrize(("pair", "message"), [("怎么还款", "a pair is"), (("怎么", " "), "second text .* is empty")])
def test_what_is_no_pair_is_refused(matcher, pair, message):
    with pytest.raises(ValueError, match=message):
        matcher(pair)
