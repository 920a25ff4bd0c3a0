"""`Tagger` and `Matcher` against the pipelines, on both backends."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from hf_lattice import Matcher, Tagger, load_pipeline
from tests.runtime.conftest import close_to
from tests.runtime.test_locating import EXPORTS
from tests.tiny import PAIRS, SENTENCES

TEXTS = [
    *(row["text"] for row in SENTENCES),
    "",
    " 张三\u200b 在北京😀 13800138000",
    "今天天气很好。" * 200 + "张三在北京",
]
TEXT_PAIRS = [*((row["text_a"], row["text_b"]) for row in PAIRS), ("北京" * 200, "怎么还款")]


@pytest.fixture(params=["tagger", "onnx_tagger"])
def any_tagger(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["matcher", "onnx_matcher"])
def any_matcher(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("options", [{}, {"patterns": "phone"}, {"entity_bias": 9.0}], ids=str)
def test_a_tagger_gives_the_pipelines_entities(any_tagger, tagger, options):
    words, pipe = {"天气": "PER", "工作": "JOB", "很好": None}, load_pipeline(tagger)
    plain = list(pipe.records(TEXTS))
    expected = list(pipe.records(TEXTS, **options))
    assert (expected != plain) == bool(options)
    assert Tagger(any_tagger)(TEXTS, **options) == close_to(expected)
    pipe.tokenizer.add_words(words)
    assert Tagger(any_tagger, words=words, **options)(TEXTS) == close_to(list(pipe.records(TEXTS, **options)))


def test_a_taggers_result_has_the_shape_of_its_input(onnx_tagger):
    tagger = Tagger(onnx_tagger)
    one = tagger("张三在北京工作")
    assert [list(entity.items())[:4] for entity in one] == [
        [("start", 0), ("end", 2), ("label", "PER"), ("word", "张三")],
        [("start", 3), ("end", 5), ("label", "LOC"), ("word", "北京")],
    ]
    assert (tagger(["张三在北京工作"]), tagger([]), tagger("")) == ([one], [], [])
    assert list(islice(tagger("张三在北京工作" for _ in count()), 2)) == close_to([one, one])
    assert (tagger.labels, tagger.device) == (["PER", "LOC"], "cpu")


def test_windows_can_be_chosen(onnx_tagger, tagger):
    pipe = load_pipeline(tagger)
    pipe.model.config.window_size, pipe.model.config.window_overlap = 12, 6
    assert Tagger(onnx_tagger, window_size=12)(TEXTS) == close_to(list(pipe.records(TEXTS)))


def test_threads_change_nothing(any_tagger):
    shared = Tagger(any_tagger, batch_size=2, threads=3 if "onnx" in str(any_tagger) else None)
    expected = [shared(text) for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared, [TEXTS] * 4)) == close_to([expected] * 4)


def test_a_matcher_gives_the_pipelines_scores(any_matcher, matcher):
    ours, pipe = Matcher(any_matcher, batch_size=2), load_pipeline(matcher)
    for options in ({}, {"threshold": 1e-9}, {"symmetric": True, "max_length": 9}):
        expected = list(pipe.scorer(**options).records(TEXT_PAIRS))
        assert ours(TEXT_PAIRS, **options) == Matcher(any_matcher, batch_size=2, **options)(TEXT_PAIRS)
        assert ours(TEXT_PAIRS, **options) == close_to(expected)
    assert [result["label"] for result in ours(PAIRS)] == [row["label"] for row in PAIRS]
    assert ours(*TEXT_PAIRS[-1])["truncated"]
    assert [own["score"] for own in ours.pair_similarities(PAIRS)] == [own["score"] for own in ours(PAIRS)]
    candidates = ["北京", "如何还钱", "今天"]
    assert ours.rank("怎么还款", candidates, top=2) == close_to(pipe.rank("怎么还款", candidates)[:2])


def test_an_old_export_runs_but_takes_no_bias():
    assert Tagger(EXPORTS / "cgn")(TEXTS) == close_to(list(load_pipeline(EXPORTS / "cgn").records(TEXTS)))
    with pytest.raises(ValueError, match="hf-lattice export"):
        Tagger(EXPORTS / "cgn", entity_bias=1)(TEXTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tagger(EXPORTS / "gmn"), "matches pairs"),
        (lambda: Tagger(EXPORTS / "cgn", threads=0), "threads must be 1 or more"),
        (lambda: Tagger(EXPORTS / "cgn", window_size=10, window_overlap=6), "window_overlap"),
        (lambda: Tagger(EXPORTS / "cgn")(b"abc"), "not bytes"),
        (lambda: Tagger(EXPORTS / "cgn")(["北京", None]), "not NoneType"),
        (lambda: Matcher(EXPORTS / "gmn")("北京"), "two texts, or one list of pairs"),
        (lambda: Matcher(EXPORTS / "gmn")(["北京", "天气"]), "a pair is a tuple of two texts"),
    ],
)
def test_a_wrong_call_gets_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_checkpoint_without_torch_says_what_to_install(tagger, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"not an ONNX export, and running it needs torch: .* pip install \."):
        Tagger(tagger)


def test_an_export_imports_neither_torch_nor_transformers(onnx_tagger, onnx_matcher):
    program = f"""
import sys
from hf_lattice import Matcher, Tagger
assert Tagger({str(onnx_tagger)!r}, patterns="all")("张三在北京工作")
assert Matcher({str(onnx_matcher)!r})("怎么还款", "如何还钱")["label"] == 1
assert not {{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
