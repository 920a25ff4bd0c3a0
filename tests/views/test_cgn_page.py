from collections import Counter

import pytest

from hf_lattice import LatticeTokenizer, show
from hf_lattice.runtime.checkpoints import make_pipeline
from tests.tiny import tiny_cgn

TEXT = "希尔顿离开北京机场了"
SHOWN = "getComputedStyle(node).display !== 'none'"


def attention(pipe, text, graph, layer, character):
    """The weights into one character by node, from a plain call of the model."""
    output = pipe.model(**pipe.tokenizer([text], return_tensors="pt"), output_attentions=True)
    weights = Counter()
    for (index, target, source), heads in zip(
        output.edges.tolist(), output.attentions[layer - 1].tolist(), strict=True
    ):
        if (pipe.model.config.graphs[index], target) == (graph, character):
            weights[source] += sum(heads) / len(heads)
    return pytest.approx(dict(weights), abs=1e-4)


def test_entities_and_words_are_shown(visit, tagger):
    page, entities = visit(show(tagger, TEXT)), tagger(TEXT)
    assert [entity["word"] for entity in entities] == ["希尔顿", "北京机场"]
    assert page.each("mark") == ["{word}{entity_group} {score:.3f}".format(**entity) for entity in entities]
    assert page.each(".underline") == ["PER", "LOC"]
    assert page.each(".character") == list(TEXT)
    assert sorted(page.each(".word")) == sorted(["希尔", "希尔顿", "离开", "北京", "北京机场", "机场"])


@pytest.mark.parametrize(
    ("graph", "edges", "attended"),
    [
        ("containing", 15, {"京", "北京", "北京机场"}),
        ("transition", 23, {"京", "北", "机", "机场"}),
        ("lattice", 21, {"京", "北", "机", "北京"}),
    ],
)
def test_one_graph_is_shown_with_the_models_weights(visit, tagger, graph, edges, attended):
    page = visit(show(tagger, TEXT))
    page.choose(6)
    for layer in (2, 1):
        page.check(graph=graph, layer=layer)
        assert page.weights() == attention(tagger, TEXT, graph, layer, 6)
    assert Counter(page.each("path", f"{SHOWN} && node.classList[0]")) == {graph: edges, False: 59 - edges}
    assert set(page.each("#weights th")) == set(page.each("g.attended")) == attended
    assert sum(page.each("path.attended", SHOWN)) == len(attended) - 1
    assert page.each("g.chosen") == ["京"]


def test_arrow_keys_move_the_choice_and_stop_at_the_end(visit, tagger):
    from selenium.webdriver import Keys

    page = visit(show(tagger, TEXT))
    page.choose(8)
    page.find("#lattices").send_keys(Keys.RIGHT, Keys.RIGHT, Keys.LEFT, Keys.LEFT)
    assert page.find("#chosen").text == "机 at 7 attends to"
    assert page.weights() == attention(tagger, TEXT, "containing", 1, 7)


def test_a_long_text_is_drawn_whole_with_each_windows_own_attention(visit):
    pipe = make_pipeline(*tiny_cgn(window_size=60, window_overlap=10), "cpu")
    text = "  " + TEXT * 7 + "哈" * 30
    page = visit(show(pipe, text))
    assert "2 windows" in page.find(".note").text
    assert "".join(page.each(".character")) == text[2:62] + text[52:]
    assert page.each("#lattices, html", "node.scrollWidth <= node.clientWidth") == [True, True]
    first = page.each(".character", "Number(node.dataset.node)")[60]
    page.choose(first + 6)
    assert page.find("#chosen").text == "京 at 58 attends to"
    shown = {node - first: weight for node, weight in page.weights().items()}
    assert shown == attention(pipe, text[52:], "containing", 1, 6)


def test_a_subset_of_graphs_on_segmenter_paths(visit):
    model, tokenizer = tiny_cgn(graphs=["lattice"])
    tokenizer = LatticeTokenizer(tokenizer.lexicon, tokenizer.get_vocab(), segmenters=["jieba"])
    pipe = make_pipeline(model, tokenizer, "cpu")
    page = visit(show(pipe, TEXT))
    assert page.each("input[name=graph]", "node.value") == ["lattice"]
    page.choose(9)
    assert sorted(page.each("#weights th")) == ["了", "了", "场"]
    assert page.weights() == attention(pipe, TEXT, "lattice", 1, 9)


def test_a_model_without_graphs_says_so(visit):
    page = visit(show(make_pipeline(*tiny_cgn(graphs=[]), "cpu"), TEXT))
    assert "no graphs" in page.find(".note").text
    assert page.each(".character") == list(TEXT)
    assert page.each(".word, path, input") == []


def test_a_text_without_words(visit, tagger):
    assert visit(show(tagger, "好")).weights() == {0: 1}


def test_nested_entities_leave_the_text_whole(visit):
    model, tokenizer = tiny_cgn(decoder="span", nested=True, entity_bias=9.0)
    model.spans.edges.bias.data += 4
    pipe = make_pipeline(model, tokenizer, "cpu")
    page, outermost = visit(show(pipe, TEXT)), pipe(TEXT, nested=False)
    assert len(page.each("#text mark")) == len(outermost) < len(page.each("mark")) == len(pipe(TEXT))
    assert len(page.each(".underline")) == len(pipe(TEXT))
