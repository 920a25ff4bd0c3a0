import re

from hf_lattice.models.infer_pairs import PairPrediction
from hf_lattice.tasks import match, ner
from hf_lattice.views.report import LISTED, entity_report, pair_report
from tests.tiny import sentence, tiny_cgn, tiny_gmn

# The text, what is labelled, what is found, and its score.
CASES = [
    ("张三在北京", [("张三", "PER"), ("北京", "LOC")], [("张三", "PER"), ("北京", "LOC")], 0.99),
    ("希尔顿来了", [("希尔顿", "PER")], [("希尔顿", "LOC")], 0.6),
    ("去北京机场", [("北京机场", "LOC"), ("北京", "LOC")], [("北京", "LOC"), ("机场", "PER")], 0.7),
    ("张三来了", [("张三", "PER")], [("三来", "LOC")], 0.8),
    ("一" * 40 + "天气" + "二" * 40, [], [("天气", "PER")], 0.9),
    ("李四进京", [("李四", "PER"), ("京", "LOC")], [], 0),
    ("进京", [("京", "LOC")], [], 0),
]


def entities_page(cases, added=()):
    model, tokenizer = tiny_cgn()
    tokenizer.add_words(added)
    records = [sentence(text, *gold) for text, gold, _, _ in cases]
    found = [
        [{**entity, "score": sure} for entity in sentence(text, *spans)["entities"]] for text, _, spans, sure in cases
    ]
    return entity_report(
        records, found, ner.TASK.score(model.config, records, found), tokenizer.text_encoder, model="m", corpus="c"
    )


def pairs_page(labels, predictions, **settings):
    config = tiny_gmn(**settings)[0].config
    records = [{"text_a": "甲", "text_b": "乙", "label": label} for label in labels]
    scores = match.TASK.score(config, records, predictions)
    return pair_report(records, predictions, scores, config, model="m", corpus="c")


def test_each_entity_is_counted_once(visit):
    page = visit(entities_page(CASES, added=["李四"]))
    assert page.table("types") == [
        ["LOC", "25.00", "25.00", "25.00", "", "4"],
        ["PER", "33.33", "25.00", "28.57", "", "4"],
    ]
    assert {row[0]: int(row[1]) for row in page.table("kinds")} == {
        "Wrong boundary": 1,
        "Wrong type": 1,
        "Wrong boundary and type": 1,
        "Missed": 3,
        "Spurious": 1,
    }
    assert page.table("confusions") == [
        ["LOC", "1", "·", "1", "2"],
        ["PER", "1", "1", "1", "1"],
        ["no entity", "·", "1", "", ""],
    ]
    assert [row[1:4] for row in page.table("lexicon")] == [["1", "4", "25.00"], ["1", "2", "50.00"], ["0", "2", "0.00"]]
    assert "1 labelled entities overlap" in page.find(".note").text


def test_the_worst_mistakes_come_first_in_their_context(visit):
    page = visit(entities_page(CASES))
    assert [row[:3] for row in page.table("wrong")] == [
        ["Spurious", "0.900", "5"],
        ["Wrong boundary and type", "0.800", "4"],
        ["Wrong boundary", "0.700", "3"],
        ["Wrong boundary and type", "0.700", "3"],
        ["Wrong type", "0.600", "2"],
    ]
    assert page.each("#wrong .context span")[:4] == [
        f"…{'一' * 16}天气{'二' * 16}…",
        f"…{'一' * 16}天气PER{'二' * 16}…",
        "张三PER来了",
        "张三来LOC了",
    ]
    assert [row[:3] for row in page.table("missed")] == [["京", "2", "6"], ["李四", "1", "6"]]


def test_nested_entities_are_judged_and_shown_one_at_a_time():
    model, tokenizer = tiny_cgn(decoder="span", nested=True)
    records = [sentence("去北京机场", ("北京机场", "LOC"), ("北京", "LOC"))]
    found = [[{**own, "score": 0.9} for own in [*records[0]["entities"], {"start": 3, "end": 5, "label": "PER"}]]]
    scores = ner.TASK.score(model.config, records, found)
    page = entity_report(records, found, scores, tokenizer.text_encoder, model="m", corpus="c").html
    assert "1 of 1 wrong predictions" in page
    assert "去北京LOC机场PER" in re.sub(r"<[^>]*>|\s", "", page)


def test_a_list_says_how_much_it_leaves_out():
    assert f"{LISTED} of {LISTED + 5} wrong predictions" in entities_page([CASES[1]] * (LISTED + 5)).html


def test_a_corpus_without_entities(visit):
    page = visit(entities_page([("天气", [], [], 0)]))
    assert [row[3] for row in page.table("lexicon")] == ["–"] * 3
    assert page.each("#wrong, #missed") == []


def test_binary_pairs(visit):
    predictions = [PairPrediction(int(p >= 0.5), [1 - p, p], p == 0.1) for p in (0.8, 0.6, 0.1, 0.2, 0.7)]
    page = visit(pairs_page([1, 0, 1, 0, 0], predictions))
    assert page.table("confusions") == [["different", "1", "2", "50.00", "33.33"], ["same", "1", "1", "33.33", "50.00"]]
    assert [row[:4] for row in page.table("wrong")] == [
        ["same", "different", "0.900", "3"],
        ["different", "same", "0.700", "5"],
        ["different", "same", "0.600", "2"],
    ]
    assert ["cut to fit" in row[4] for row in page.table("wrong")] == [True, False, False]


def test_a_class_that_the_model_lacks_has_a_row(visit):
    page = visit(
        pairs_page(["x", "new"], [PairPrediction(0, [0.5, 0.3, 0.2], False)] * 2, id2label=dict(enumerate("xyz")))
    )
    assert [row[:2] for row in page.table("confusions")] == [["x", "1"], ["y", "·"], ["z", "·"], ["new", "1"]]


def test_grades_go_by_their_error(visit):
    page = visit(
        pairs_page([1.0, 4.5, 2.0], [PairPrediction(0, [grade], False) for grade in (2.0, 1.0, 2.0)], num_labels=1)
    )
    assert [row[:3] for row in page.table("wrong")] == [["4.5", "1.000", "2"], ["1", "2.000", "1"], ["2", "2.000", "3"]]
    assert page.each("#confusions") == []
