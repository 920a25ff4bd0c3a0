"""The span decoder: its loss and its pruning against plain loops, partial labels, nesting, and long texts."""

import json
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import DataCollatorForTokenClassification

from hf_lattice import NerPreprocessor, Tagger
from hf_lattice.cli.main import main
from hf_lattice.models import layers_spans
from hf_lattice.models.infer_spans import SpanSplicer, choose, likely
from hf_lattice.models.infer_windows import Span, windows
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.tasks import get_task
from hf_lattice.train.trainer import collate
from tests.tiny import SENTENCES, sentence, tiny_cgn

TEXT = "希尔顿离开北京机场了"
NESTED = sentence(TEXT, ("希尔顿", "PER"), ("北京机场", "FAC"), ("北京", "LOC"))
TYPES = ("PER", "LOC", "FAC")


def tiny_spans(**config):
    return tiny_cgn(TYPES, **{"decoder": "span", "span_size": 16, "outer_types": ["FAC"], **config})


def batch_of(model, tokenizer, *records):
    return collate(tokenizer, get_task("ner").examples(model.config, tokenizer, records))


def words(entities):
    return [(entity["word"], entity.get("label", entity.get("entity_group"))) for entity in entities]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    model, tokenizer = tiny_spans(nested=True)
    batch, optimizer = batch_of(model, tokenizer, NESTED, *SENTENCES[1:]), torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(80):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("spans")
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return model, tokenizer, folder


def every_span(model, batch):
    """From the docstring's equations, in loops: each span's doubt and probabilities, and the edges' logits."""
    head, states = model.spans, model(**batch).last_hidden_state[0]
    edges, table = head.edges(states) - 2, {}
    for i in range(1, len(states) - 1):
        for j in range(i, len(states) - 1):
            doubt = -edges[i, 0].sigmoid().log() - edges[j, 1].sigmoid().log() + (-edges[i + 1 : j + 1, 2]).relu().sum()
            vector = head.first(states[i]) + head.last(states[j]) + head.mean(head.inner(states[i : j + 1].mean(0)))
            vector = vector + head.widths.weight[j - i]
            for word, length in zip(batch["lattice_ids"][0, i], batch["lattice_lengths"][0, i], strict=True):
                if length == j - i + 1:
                    vector = vector + head.word(model.words(word[None], length[None], torch.float32)[0])
            logits = head.classifier(vector.relu())
            table[i - 1, j] = doubt.item(), torch.cat([logits[:1] + 4, logits[1:]]).softmax(0).tolist()
    return table, edges[1:-1]


@torch.no_grad()
def test_decoding_scores_exactly_the_spans_of_little_doubt():
    model, tokenizer = tiny_spans()
    model.spans.edges.weight *= 8
    batch = batch_of(model, tokenizer, sentence(TEXT))
    table, _ = every_span(model, batch)
    fields = {name: batch[name] for name in tokenizer.model_input_names}
    for bias, limit in ((0.0, 5), (2.0, 7), (50.0, 8)):
        spans, probabilities = model.decode(**fields, entity_bias=bias)
        found = {(start - 1, end - 1): row for (_, start, end), row in zip(spans.tolist(), probabilities, strict=True)}
        assert found.keys() == {span for span, (doubt, _) in table.items() if doubt < limit}
        assert 0 < len(found) < len(table)
        for span, row in found.items():
            assert (0.9 * row).tolist() == pytest.approx(table[span][1][1:], abs=1e-5)


@torch.no_grad()
@pytest.mark.parametrize(
    "record",
    [
        NESTED,
        sentence(TEXT, ("希尔顿", "PER")) | {"labelled_types": ["PER"]},
        sentence(TEXT, ("希尔顿", "PER")) | {"unknown": [{"start": 5, "end": 9}]},
    ],
)
def test_the_loss_equals_a_sum_over_every_span(record, monkeypatch):
    monkeypatch.setattr(layers_spans, "_TRAINED_PER_CHARACTER", 99)
    monkeypatch.setattr(layers_spans, "_EDGE_WEIGHT", 0)
    model, tokenizer = tiny_spans()
    batch, expected = batch_of(model, tokenizer, record), 0
    gold = {(own["start"], own["end"]): TYPES.index(own["label"]) + 1 for own in record["entities"]}
    unknown = [index for index, name in enumerate(TYPES, 1) if name not in record.get("labelled_types", TYPES)]
    for (start, end), (_, chances) in every_span(model, batch)[0].items():
        if any(own["start"] <= start and end <= own["end"] for own in record.get("unknown", ())):
            continue
        shares = [0.0] * 4
        for (i, j), kind in gold.items():
            shares[kind] += {0: 0.9, 1: 0.025}.get(abs(i - start) + abs(j - end), 0)
        rest = chances[0] + (0 if (start, end) in gold else sum(chances[kind] for kind in unknown))
        pairs = [(1 - sum(shares), rest), *zip(shares[1:], chances[1:], strict=True)]
        expected += sum(share * math.log(share / chance) for share, chance in pairs if share)
    assert model(**batch).loss.item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("decoder", ["crf", "span"])
def test_a_record_that_labels_some_types_teaches_nothing_against_the_others(decoder):
    model, tokenizer = tiny_cgn(TYPES, decoder=decoder, span_size=16)
    people = sentence("张三在北京工作", ("张三", "PER")) | {"labelled_types": ["PER"]}
    places = sentence("张三在北京工作", ("北京", "LOC")) | {"labelled_types": ["LOC", "FAC"]}
    batch = batch_of(model, tokenizer, people, people, people, places, SENTENCES[3])
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    assert words(make_pipeline(model, tokenizer, "cpu")(people["text"])) == [("张三", "PER"), ("北京", "LOC")]


def test_nested_flat_and_chosen_labels(fitted):
    tagger = Tagger(fitted[2])
    assert words(tagger(TEXT)) == [("希尔顿", "PER"), ("北京机场", "FAC"), ("北京", "LOC")]
    assert words(tagger(TEXT, nested=False)) == [("希尔顿", "PER"), ("北京机场", "FAC")]
    assert words(tagger(TEXT, nested=False, labels=["PER", "LOC"])) == [("希尔顿", "PER"), ("北京", "LOC")]
    assert words(make_pipeline(*fitted[:2], "cpu")(TEXT, labels=["LOC"])) == [("北京", "LOC")]
    assert tagger(TEXT, entity_bias=-10) == []
    with pytest.raises(ValueError, match="labels takes some of PER, LOC, FAC; it was given"):
        tagger(TEXT, labels=["ORG"])
    with pytest.raises(ValueError, match="entity_bias must be a finite number within"):
        tagger(TEXT, entity_bias=1e300)


@pytest.mark.parametrize(
    ("patterns", "nested", "expected"),
    [
        ({"CITY": "北京"}, True, [("北京机场", "FAC"), ("北京", "CITY")]),
        ({"CITY": "北京"}, False, [("北京", "CITY")]),
        ({"FAC": "北京机场"}, True, [("北京机场", "FAC"), ("北京", "LOC")]),
        ({"PORT": "北京机场"}, True, [("北京机场", "PORT")]),
        ({"X": "场了"}, True, [("北京", "LOC"), ("场了", "X")]),
    ],
)
def test_entities_nest_with_a_fixed_span_and_never_cross_it(fitted, patterns, nested, expected):
    assert words(Tagger(fitted[2])("\u200b" + TEXT, patterns=patterns, nested=nested))[1:] == expected


def test_the_logits_are_the_flat_decoding_and_the_second_output_is_nested(fitted):
    model, tokenizer, _ = fitted
    output = model(**tokenizer([TEXT], return_tensors="pt"))
    labels = [model.config.id2label[index] for index in output.logits[0].argmax(1).tolist()]
    assert labels == ["O", "B-PER", "I-PER", "I-PER", "O", "O", "B-FAC", "I-FAC", "I-FAC", "I-FAC", "O", "O"]
    assert output.entities.tolist() == [[0, 1, 4, 0], [0, 6, 10, 2], [0, 6, 8, 1]]
    assert (output.entity_scores > 0.8).all()


def test_a_lower_score_loses_no_candidate(fitted):
    tagger, text = Tagger(fitted[2]), "张三离开北京希尔顿机场工作了"
    found = [
        {(own["start"], own["end"], own["label"]) for own in entities}
        for entities in [tagger(text), *(next(tagger.candidates([text], score)) for score in (0.9, 0.1, 0.001))]
    ]
    assert found[0] <= found[1] <= found[2] < found[3]


def test_the_stock_collator_pads_nested_and_partial_rows():
    model, tokenizer = tiny_spans()
    records = [NESTED | {"labelled_types": None}, SENTENCES[-1] | {"labelled_types": ["LOC"]}]
    columns = NerPreprocessor(tokenizer, model.config.label2id, nested=True)(
        {name: [record[name] for record in records] for name in records[0]}
    )
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    batch = DataCollatorForTokenClassification(tokenizer)(rows)
    assert batch["unknown_types"].tolist() == [[0, 0, 0], [1, 0, 1]]
    torch.testing.assert_close(model(**batch).loss, model(**batch_of(model, tokenizer, *records)).loss)


def test_an_entity_that_crosses_a_longer_one_is_not_learned_as_outside():
    model, tokenizer = tiny_cgn(TYPES)
    labels = batch_of(model, tokenizer, sentence(TEXT, ("开北京", "LOC"), ("北京机场", "FAC")))["labels"]
    assert labels[0, 4:7].tolist() == [0, -100, model.config.label2id["B-FAC"]]


SPANS = st.builds(
    lambda start, size, kind, score: Span(start, start + size, kind, score),
    *(st.integers(0, 9), st.integers(1, 5), st.integers(0, 1), st.floats(0, 1)),
)


@given(st.lists(SPANS, max_size=12), st.floats(0, 1))
def test_chosen_spans_never_cross_and_a_lower_threshold_uncovers_nothing(spans, threshold):
    nested, flat = choose(spans, {1}, True), choose(spans, {1}, False)
    for index, outer in enumerate(nested):
        assert all(own.start >= outer.end or (outer.type == 1 and own.end <= outer.end) for own in nested[index + 1 :])
    covered = [at for span in flat for at in range(span.start, span.end)]
    assert len(covered) == len(set(covered))
    surer = choose([span for span in spans if span.score >= threshold], {1}, False)
    assert {at for span in surer for at in range(span.start, span.end)} <= set(covered)


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(1, 24)), min_size=1, max_size=8))
def test_windows_give_every_entity_once_however_long(layout):
    entities, length, splicer = [], 0, SpanSplicer()
    for kind, size in layout:
        entities += [Span(length, length + size, kind, 0.9)] * (kind >= 0)
        length += size
    for start, end in windows("字" * length, 8, 3):
        seen = [own for own in entities if own.start < end and own.end > start]
        splicer.add(
            start, end, [Span(max(i, start) - start + 1, min(j, end) - start + 1, *rest) for i, j, *rest in seen]
        )
    assert choose([span for span in splicer.finish() if span.score > 0.5], (), True) == entities


def test_a_doubtful_span_is_kept_only_if_it_repeats_a_sure_one():
    text, sure, repeat = "中岳和中岳和中岳和四方和中和中", Span(0, 2, 0, 0.95), Span(3, 5, 0, 0.1)
    others = [Span(3, 5, 1, 0.4), Span(6, 8, 0, 0.01), Span(9, 11, 0, 0.4), Span(14, 15, 0, 0.4)]
    spans = [sure, repeat, single := Span(12, 13, 0, 0.99), *others]
    assert likely(spans, text, 0.5, 0.05) == [sure, repeat, single]
    assert likely(spans, text, 0.5, None) == [sure, single] and likely(spans, text, 0.96, 0.05) == [single]
    assert likely([sure._replace(score=0.8), repeat], text, 0.5, 0.05) == [sure._replace(score=0.8)]


@given(st.lists(SPANS, max_size=12), st.text("甲乙", min_size=14), st.floats(0, 1), st.floats(0, 1))
def test_a_lower_threshold_loses_no_repeat(spans, text, low, high):
    assert set(likely(spans, text, max(low, high), 0.05)) <= set(likely(spans, text, min(low, high), 0.05))


def test_the_command_takes_labels_flat_and_nested(fitted, capsys):
    found = []
    for flags in ([], ["--flat"], ["--nested"], ["--flat", "--labels", "PER", "--labels", "LOC"]):
        assert main(["tag", "--model", str(fitted[2]), *flags, TEXT]) == 0
        found.append([entity["label"] for entity in json.loads(capsys.readouterr().out)["entities"]])
    assert found == [["PER", "FAC", "LOC"], ["PER", "FAC"], ["PER", "FAC", "LOC"], ["PER", "LOC"]]


def test_a_loss_on_the_logits_trains_the_decoder():
    """As Trainer's label smoothing does. An entity goes on over the -100 after it, as in most of its scripts."""
    model, tokenizer = tiny_spans(hidden_dropout=0, embedding_dropout=0, word_vector_dropout=0, character_dropout=0)
    batch, optimizer = batch_of(model, tokenizer, *SENTENCES[:2]), torch.optim.Adam(model.parameters(), 0.02)
    labels = batch.pop("labels")
    first_only = labels.masked_fill((labels > 0) & (labels % 2 == 0), -100)
    assert model(**batch, labels=first_only).loss == model(**batch, labels=labels).loss
    for _ in range(100):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model.train()(**batch).logits.mT, labels, label_smoothing=0.01).backward()
        optimizer.step()
    assert model.eval()(**batch).logits.argmax(2)[labels >= 0].tolist() == labels[labels >= 0].tolist()
