"""Graphs traced on one row of 8 tokens, against PyTorch at other sizes."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from hf_lattice.export import quantization
from hf_lattice.export.decoder import decoder
from hf_lattice.export.export import build_graph
from hf_lattice.models.layers_crf import CRF
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.onnx_backend import OnnxGraph
from tests.tiny import TINY_BERT, tiny_cgn, tiny_gmn

LONG = "希尔顿离开北京机场了。今天天气很好，张三在北京工作哈哈哈哈" * 3
BATCHES = [["京", LONG[:17], LONG[:60]], ["abc", "了"], ["北京"], ["京"]]
CROWDED = ["哈" * 40, "北京"]  # With words of many lengths, these nodes have more edges than any fixed bucket holds.


def tensors(arrays):
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def runnable(model, tokenizer, threads=1, **options):
    graph = build_graph(model, tokenizer, **options)
    onnx.checker.check_model(graph, full_check=True)
    assert options or {node.domain for node in graph.graph.node} == {""}
    return OnnxGraph(graph.SerializeToString(), threads)


def assert_same_decoding(found, expected):
    np.testing.assert_array_equal(found[0], expected.tags)
    np.testing.assert_allclose(found[1], expected.opening, atol=1e-4)
    np.testing.assert_allclose(found[2], expected.steps, atol=1e-4)


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"graphs": []},
        {"encoder_config": TINY_BERT},
        {"fusion": "weighted_scores", "word_input": False, "word_features": False, "gat_output_heads": 2},
        {"fusion": "linear_scores", "graphs": ["containing"]},
    ],
    ids=["default", "no graphs", "bert", "weighted", "linear"],
)
def test_cgn_decodes_as_pytorch_does(config, capfd):
    model, tokenizer = tiny_cgn(**config)
    graph = runnable(model, tokenizer)

    def compare(texts):
        arrays = tokenizer.encode_rows([(text,) for text in texts])
        assert_same_decoding(graph(arrays), model.decode(**tensors(arrays)))
        return arrays

    plain = [compare(texts) for texts in [*BATCHES, ["", "北京"]]]
    assert not plain[1]["lattice_lengths"].any()
    tokenizer.entity_types = model.config.entity_types
    tokenizer.add_words(["北京机", "天气很好"], "PER")
    forced = compare(BATCHES[0])
    assert forced["forced_tags"].any()
    assert forced["lattice_ids"].shape[2] > plain[0]["lattice_ids"].shape[2]
    tokenizer.add_words(["哈" * length for length in range(4, 20)])
    compare(CROWDED)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("config", [{}, {"graphs": [], "encoder_config": TINY_BERT}], ids=["default", "bert"])
def test_spans_are_scored_as_in_pytorch(config, capfd):
    model, tokenizer = tiny_cgn(decoder="span", entity_bias=1.0, **config)
    graph, counts = runnable(model, tokenizer), []
    for texts in [*BATCHES, ["", "北京"], CROWDED]:
        for bias in ({}, {"entity_bias": np.array(3, dtype=np.float32)}):
            arrays = tokenizer.encode_rows([(text,) for text in texts]) | bias
            with torch.no_grad():
                found, expected = graph(arrays), model.decode(**tensors(arrays))
            np.testing.assert_array_equal(found[0], expected[0])
            np.testing.assert_allclose(found[1], expected[1], atol=1e-5)
            counts.append(len(found[0]))
    assert 0 < counts[0] < counts[1] and capfd.readouterr().err == ""


@pytest.mark.parametrize("int8", [False, True])
def test_a_graph_may_find_no_span(int8):
    model, tokenizer = tiny_cgn(decoder="span")
    model.spans.edges.bias.data -= 2
    spans, probabilities = runnable(model, tokenizer, int8=int8)(tokenizer.encode_rows([("了",)]))
    assert spans.shape == (0, 3) and probabilities.shape == (0, 2)


@pytest.mark.parametrize("kind", ["crf", "span", "matcher"])
def test_a_wrong_quantization_is_refused(kind, monkeypatch):
    model, tokenizer = load_checkpoint("starter-matcher") if kind == "matcher" else tiny_cgn(decoder=kind)
    columns = quantization._columns
    monkeypatch.setattr(quantization, "_columns", lambda matrix: columns(-matrix))
    with pytest.raises(ValueError, match="export it without --int8"):
        build_graph(model, tokenizer, int8=True)


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"encoder_config": TINY_BERT, "num_labels": 3},
        {"encoder_type": "bilstm", "embedding_size": 12, "encoder_hidden_size": 16},
        {"graph_layers": 0},
        {"nodes": "characters", "num_labels": 1, "use_cls": False, "residual": False},
        {"nodes": "segments", "segmenters": ["jieba"]},
    ],
    ids=["default", "bert", "bilstm", "no graphs", "characters", "segments"],
)
def test_gmn_scores_as_pytorch_does(config, capfd):
    model, tokenizer = tiny_gmn(**config)
    graph = runnable(model, tokenizer)
    for added in ([], ["北京机"]):
        tokenizer.add_words(added)
        for texts in BATCHES:
            arrays = tokenizer.encode_rows([(text, text[-9:]) for text in texts])
            np.testing.assert_allclose(graph(arrays)[0], model(**tensors(arrays)).logits.detach(), atol=1e-4)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("tokens", "scale"), [(1, 1), (9, 0), (9, 3), (512, 3), (512, 300)])
def test_the_decoder_agrees_on_ties_and_extremes(tokens, scale):
    torch.manual_seed(0)
    crf = CRF(types=3)
    crf.transitions.data.normal_(std=min(scale, 2))
    emissions, allowed = torch.randn(4, tokens, 13) * scale, torch.ones(4, tokens, 13, dtype=torch.bool)
    allowed[1, tokens // 2 :, 1:] = False
    allowed[2, 1:2] = torch.arange(13) == 2
    fields = {"emissions": emissions, "allowed": allowed, "transitions": crf.legal_transitions().detach()}
    session = onnxruntime.InferenceSession(decoder().SerializeToString())
    found = session.run(None, {name: field.numpy() for name, field in fields.items()})
    assert_same_decoding(found, crf.decode(emissions, allowed))


def test_threads_change_nothing():
    model, tokenizer = tiny_cgn(gat_head_size=32)
    arrays = tokenizer.encode_rows([(LONG,)] * 20)
    graph, expected = runnable(model, tokenizer, threads=4), model.decode(**tensors(arrays))
    for _ in range(3):
        assert_same_decoding(graph(arrays), expected)


def test_int8_is_quantised_and_near():
    model, tokenizer = tiny_gmn(encoder_config=TINY_BERT)
    graph = runnable(model, tokenizer, int8=True)
    for texts in BATCHES:
        arrays = tokenizer.encode_rows([(text, text[-9:]) for text in texts])
        assert 0 < np.abs(graph(arrays)[0] - model(**tensors(arrays)).logits.detach().numpy()).max() < 0.1


def test_an_int8_tagger_does_not_feel_its_batch_mates():
    model, tokenizer = tiny_cgn()
    graph, texts = runnable(model, tokenizer, int8=True), [text for batch in [*BATCHES, CROWDED] for text in batch]
    arrays = tokenizer.encode_rows([(text,) for text in texts])
    together, exact = np.stack(graph(arrays), 1), model.decode(**tensors(arrays))
    agreed = together[:, 0] == exact.tags.numpy()
    assert agreed.mean() > 0.95 and 1e-4 < np.abs(together[:, 1] - exact.opening.numpy())[agreed].max() < 0.1
    for text, found in zip(texts, together, strict=True):
        alone = np.stack(graph(tokenizer.encode_rows([(text,)])), 1)[0]
        np.testing.assert_allclose(found[:, : len(text) + 1], alone[:, :-1], atol=1e-5)


def test_a_graph_that_kept_a_branch_is_refused():
    model, tokenizer = tiny_cgn(graphs=[])
    model.encoder.register_forward_hook(lambda _, inputs, states: states if states.shape[1] > 8 else -states)
    with pytest.raises(ValueError, match="does not give PyTorch's results"):
        build_graph(model, tokenizer)
