import pytest

from hf_lattice import CGNConfig
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.tasks.ner import TASK, swap_mentions
from tests.tiny import SENTENCES, sentence, tiny_cgn


def test_mentions_are_swapped_within_their_label():
    names, places = ("希尔顿", "张三"), ("北京机场", "北京")
    frames = ("{}离开{}了", "{}在{}工作")
    expected = {frame.format(name, place) for frame in frames for name in names for place in places}
    assert set(swap_mentions(SENTENCES[:2], 100)) == expected


def test_a_teachers_unsure_entities_are_unknown_and_its_other_labels_are_dropped():
    config = CGNConfig(**TASK.with_labels(["PER"], {}, {}))
    found = [
        {"start": start, "end": start + 2, "label": label, "score": score}
        for start, label, score in ((0, "PER", 0.9), (2, "PER", 0.3), (4, "LOC", 0.9))
    ]
    (record,) = TASK.teacher_labelled(config, config, [{"text": "张三李四北京"}], [found], 0.5)
    assert (record["entities"], record["unknown"]) == (found[:1], found[1:2])


def test_a_corpus_that_nests_gets_the_span_decoder():
    nested = [sentence("北京机场很大", ("北京机场", "FAC"), ("北京", "LOC")), *SENTENCES]
    settings = [TASK.with_labels(TASK.labels_in(item), TASK.corpus_settings(item), {}) for item in (nested, SENTENCES)]
    found = [(item["decoder"], item["nested"], item["outer_types"]) for item in settings]
    assert found == [("span", True, ["FAC"]), ("crf", False, [])]


@pytest.mark.parametrize("decoder", ["crf", "span"])
def test_the_bias_is_chosen_on_dev_and_saved(decoder):
    wanted_bias = {"crf": 0.0, "span": 5.0}[decoder]  # Where an untrained model finds some entities.
    model, tokenizer = tiny_cgn(decoder=decoder, entity_bias=wanted_bias)
    pipe, texts = make_pipeline(model, tokenizer, "cpu"), [{"text": item["text"]} for item in SENTENCES] * 9
    wanted = list(TASK.stream(pipe, texts))
    dev = [record | {"entities": entities} for record, entities in zip(texts, wanted, strict=True)]
    model.config.entity_bias -= 2
    assert list(TASK.stream(pipe, dev)) != wanted
    TASK.tune_threshold(model.config, dev, lambda: list(TASK.stream(pipe, dev)))
    assert model.config.entity_bias == wanted_bias
