"""The oracle is the paper: one sentence at a time, with adjacency matrices and a loop over heads."""

import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from hf_lattice import CGNConfig, CGNModel
from hf_lattice.models.configuration_cgn import FUSIONS, GRAPHS
from tests.tiny import WORDS, labelled_batch, tiny_cgn

SUBSETS = [subset for size in range(4) for subset in itertools.combinations(GRAPHS, size)]
TEXTS = st.lists(st.sampled_from([*WORDS, "哈", "在"]), min_size=1, max_size=5).map("".join)


def adjacency(graph, size, spans):
    matrix = torch.eye(size + len(spans), dtype=torch.bool)
    for at in range(size - 1):
        matrix[at, at + 1] = graph != "containing"
    for word, (start, end) in enumerate(spans, size):
        reached = {"containing": range(start, end), "transition": [start - 1, end], "lattice": [start, end - 1]}[graph]
        for at in reached:
            if 0 <= at < size:
                matrix[word, at] = True
        for other, (other_start, _) in enumerate(spans, size):
            if graph == "transition" and other_start == end:
                matrix[word, other] = True
    return matrix | matrix.T


def dense_heads(layer, graph, nodes, matrix):
    heads = []
    for head, weight in enumerate(layer.weight[graph].chunk(layer.heads)):
        projected, (left, right) = nodes @ weight.T, layer.attention[:, graph, head]
        scores = functional.leaky_relu((projected @ left)[:, None] + projected @ right, 0.1)
        heads.append(scores.masked_fill(~matrix, -torch.inf).softmax(1) @ projected)
    return heads


def dense_word(model, word_id, chars):
    table = model.words
    if word_id < len(table.vectors):
        vector = table.projection(functional.normalize(table.vectors[word_id].float(), dim=0) * 6**0.5)
    else:
        vector = model.compose(torch.cat([chars[0], chars[-1], chars.mean(0)]))
    facts = (
        (table.tags, table.tag_ids[word_id]),
        (table.frequencies, table.frequency_ranks[word_id]),
        (table.lengths, len(chars)),
    )
    return vector + sum(layer.weight[int(row)] for layer, row in facts)


def dense_emissions(model, tokenizer, text):
    config, found = model.config, tokenizer.lexicon.find(text) if model.config.graphs else []
    embedded = model.embeddings(torch.tensor(tokenizer.encode(text)))
    words = [dense_word(model, word_id, embedded[start + 1 : end + 1]) for start, end, word_id in found]
    inputs = list(embedded)
    for at in range(len(text) if config.word_input else 0):
        messages = [
            model.word_input(word).chunk(3)[0 if at == start else 2 if at == end - 1 else 1]
            for word, (start, end, _) in zip(words, found, strict=True)
            if start <= at < end
        ]
        inputs[at + 1] = inputs[at + 1] + sum(messages) / max(1, len(messages)) ** 0.5
    inputs = torch.stack(inputs)
    chars = torch.cat([model.encoder.rightward(inputs)[0], model.encoder.leftward(inputs.flip(0))[0].flip(0)], 1)[1:-1]
    outputs = []
    for graph, name in enumerate(config.graphs):
        matrix = adjacency(name, len(text), [span[:2] for span in found])
        nodes = functional.elu(
            torch.cat(dense_heads(model.first_layer, graph, torch.stack([*chars, *words]), matrix), 1)
        )
        outputs.append(
            functional.elu(torch.stack(dense_heads(model.last_layer, graph, nodes, matrix)).mean(0))[: len(text)]
        )
    fusion = model.fusion
    if outputs and config.fusion == "hidden":
        blocks = fusion.fuse.weight.split([config.hidden_size, *[config.gat_output_size] * len(outputs)], 1)
        return fusion.emit(sum(states @ block.T for states, block in zip([chars, *outputs], blocks, strict=True)))
    scores = [fusion.emit(chars), *(output.log_softmax(1) for output in outputs)]
    if outputs and config.fusion == "linear_scores":
        return fusion.mix(torch.cat(scores, 1))
    return sum(scalar * score for scalar, score in zip(fusion.scalars, scores, strict=True)) if outputs else scores[0]


@settings(max_examples=40)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.sampled_from(SUBSETS[::-1]), st.sampled_from(FUSIONS), st.booleans())
def test_emissions_and_gradients_equal_the_dense_form(texts, graphs, fusion, word_input):
    model, tokenizer = tiny_cgn(graphs=graphs, fusion=fusion, word_input=word_input, gat_output_heads=2)
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    is_char = inputs["input_ids"].gt(3) | inputs["input_ids"].eq(1)
    fast = model.emit(model.encode(**inputs))[is_char]
    dense = torch.cat([dense_emissions(model, tokenizer, text) for text in texts])
    torch.testing.assert_close(fast, dense, atol=1e-4, rtol=1e-4)
    grads = [
        torch.autograd.grad(own.sin().sum(), list(model.parameters()), materialize_grads=True) for own in (fast, dense)
    ]
    torch.testing.assert_close(*grads, atol=1e-3, rtol=1e-3)
    with torch.inference_mode():
        torch.testing.assert_close(model.emit(model.encode(**inputs))[is_char], dense, atol=1e-4, rtol=1e-4)


def test_the_graphs_of_figure_1():
    model, tokenizer = tiny_cgn()
    text = "希尔顿离开北京机场了"
    output = model(**tokenizer(text, return_tensors="pt"), output_attentions=True)
    names = [text[start - 1 : end - 1] for _, start, end in output.nodes.tolist()]

    def neighbours(graph, node):
        return sorted(
            names[source]
            for index, target, source in output.edges.tolist()
            if (GRAPHS[index], names[target]) == (graph, node)
        )

    assert neighbours("containing", "机") == sorted(["机", "机场", "北京机场"])
    assert neighbours("transition", "顿") == sorted(["尔", "顿", "离", "希尔", "离开"])
    assert neighbours("transition", "离开") == sorted(["离开", "顿", "北", "希尔顿", "北京", "北京机场"])
    assert neighbours("lattice", "机") == sorted(["京", "机", "场", "机场"])
    into = (output.edges[:, 0] == 1) & (output.edges[:, 1] == 2)
    for weights in output.attentions:
        torch.testing.assert_close(weights[into].sum(0), torch.ones(weights.shape[1]))


class LargestTensor(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.numel())
        return result


def test_memory_is_linear_in_the_length():
    model, tokenizer = tiny_cgn()
    tokenizer.add_words(["哈哈哈哈"])
    sizes = []
    for length in (200, 2000):
        inputs = tokenizer("哈" * length, return_tensors="pt")
        with LargestTensor() as largest:
            model(**inputs, labels=torch.zeros_like(inputs["input_ids"])).loss.backward()
        sizes.append(largest.size)
    assert sizes[1] < 10.5 * sizes[0]


def test_a_training_step_does_not_decode(monkeypatch):
    model, tokenizer = tiny_cgn()
    monkeypatch.setattr(model.crf, "decode", lambda *_: pytest.fail("decoded"))
    batch = labelled_batch(model, tokenizer)
    assert model.train()(**batch).logits.shape == (*batch["labels"].shape, 5)


def test_bad_settings_and_inputs_are_named():
    with pytest.raises(ValueError, match="graphs takes containing, transition, lattice"):
        CGNConfig(graphs=["lattic"])
    with pytest.raises(ValueError, match="both B-X and I-X"):
        CGNModel(CGNConfig(id2label={0: "O", 1: "B-PER"}))
    model, tokenizer = tiny_cgn()
    inputs = tokenizer("北京", return_tensors="pt")
    with pytest.raises(ValueError, match="needs lattice_ids"):
        model(inputs["input_ids"])
    with pytest.raises(ValueError, match="labels must be from 0 to 4"):
        model(**inputs, labels=torch.tensor([[0, 7, 0, 0]]))


def test_node_states_are_what_the_fusion_layer_reads():
    model, tokenizer = tiny_cgn()
    batch = tokenizer(["希尔顿离开北京机场了", "在北京"], padding=True, return_tensors="pt")
    states = model.node_states(**batch)
    assert states.shape == (2, 12, 16 + 3 * 12) and not states[1, 4:].any()
    torch.testing.assert_close(model.fusion.fuse(states), model(**batch).last_hidden_state)


@pytest.mark.skipif(not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="this CPU has no bf16 LSTM")
def test_the_bilstm_runs_in_bf16_under_autocast():
    model, tokenizer = tiny_cgn()
    with torch.autocast("cpu", torch.bfloat16):
        output = model(**tokenizer(["在北京"], return_tensors="pt"), output_hidden_states=True)
    assert output.hidden_states[1].dtype == torch.bfloat16
