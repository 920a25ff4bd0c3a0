"""Users' text stays text, and a view keeps to itself."""

import pytest

from hf_lattice import show
from hf_lattice.models.infer_pairs import PairPrediction
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.tasks import match, ner
from hf_lattice.views.report import entity_report, pair_report
from tests.tiny import tiny_cgn, tiny_gmn

MARKUP = (
    "</script></title>\"'><u id=mine>&amp;{{7*7}}</u><script>window.ran=1</script><img src=x.png onerror=ran=1><!--"
)
LABEL = '"><u>L</u>'


def tagger_page():
    model, tokenizer = tiny_cgn(types=[LABEL])
    tokenizer.add_words(MARKUP, LABEL)
    return show(make_pipeline(model, tokenizer, "cpu"), MARKUP + "北京")


def matcher_page():
    model, tokenizer = tiny_gmn(id2label={0: LABEL, 1: "b", 2: "c"}, max_length=len(MARKUP) + 5)
    tokenizer.add_words(MARKUP)
    return show(make_pipeline(model, tokenizer, "cpu"), "北京", MARKUP * 2)


def entity_report_page():
    model, tokenizer = tiny_cgn()
    entity = {"start": 0, "end": len(MARKUP), "label": LABEL}
    records = [{"text": MARKUP, "entities": [entity]}] * 2
    found = [[{**entity, "end": 3, "score": 1.0}], []]
    return entity_report(
        records,
        found,
        ner.TASK.score(model.config, records, found),
        tokenizer.text_encoder,
        model=MARKUP,
        corpus=MARKUP,
    )


def pair_report_page():
    config = tiny_gmn(id2label={0: LABEL, 1: "b", 2: "c"})[0].config
    records, predictions = (
        [{"text_a": MARKUP, "text_b": MARKUP, "label": MARKUP}],
        [PairPrediction(0, [1, 0, 0], False)],
    )
    return pair_report(
        records, predictions, match.TASK.score(config, records, predictions), config, model=MARKUP, corpus=MARKUP
    )


@pytest.mark.parametrize("make", [tagger_page, matcher_page, entity_report_page, pair_report_page])
def test_markup_stays_text(visit, make):
    page = visit(make())
    assert page.each("u, img, main script") == []
    assert page.execute_script("return window.ran") is None
    (shown,) = page.each("main")
    assert MARKUP in shown
    assert LABEL in shown


def test_blank_and_broken_characters_keep_their_place(visit, tagger):
    page = visit(show(tagger, "北\n \0\ud800\u202e😀京"))
    assert page.each(".character") == list("北↵␣\ufffd\ufffd\ufffd😀京")


def test_views_in_a_notebook_disturb_nothing(browser, tmp_path, tagger, matcher):
    views = [show(tagger, "北京机场" + MARKUP)] * 2 + [show(matcher, "怎么还款", "如何还钱")]
    cells = "".join(view._repr_html_() for view in views)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        f"<!DOCTYPE html><meta charset=utf-8><style>svg{{display:none}}</style><h2>Mine</h2>{cells}", "utf-8"
    )
    browser.open(notebook)
    assert browser.each("body > *", "node.tagName") == ["H2", "IFRAME", "IFRAME", "IFRAME"]
    assert browser.each("h2", "getComputedStyle(node).fontSize") == ["24px"]

    browser.switch_to.frame(0)
    browser.find('input[value="lattice"]').click()
    browser.find('g[data-node="3"]').click()
    browser.switch_to.default_content()
    inside = "node.contentDocument.querySelector('{}')".format
    assert browser.each("iframe", inside("input:checked") + ".value") == ["lattice", "containing", "forward"]
    assert browser.each("iframe", inside("g.chosen") + ".textContent") == ["场", "北", "怎么"]
    heights = browser.each("iframe", f"node.clientHeight - {inside('html')}.offsetHeight")
    assert heights == pytest.approx([0, 0, 0], abs=1)
    assert browser.requests() == []
