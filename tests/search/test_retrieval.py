import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice import SearchIndex
from hf_lattice.search import bm25
from hf_lattice.search.neighbours import Neighbours
from hf_lattice.search.scoring import Scorer
from hf_lattice.search.shortlist import Hit
from hf_lattice.search.terms import normalise, terms
from tests.search.conftest import ids

TERMS = st.sets(st.integers(0, 12), min_size=1, max_size=6)


@given(st.lists(TERMS, min_size=1, max_size=6), TERMS)
def test_scores_are_bm25_as_a_share_of_the_querys_own(texts, query):
    mean = sum(map(len, texts)) / len(texts)

    def score(text):
        total = 0
        for term in query & text:
            found = sum(term in other for other in texts)
            idf = math.log(1 + (len(texts) - found + 0.5) / (found + 0.5))
            norm = bm25.K1 * (1 - bm25.B + bm25.B * len(text) / mean)
            total += (bm25.PAIR_WEIGHT if term % 2 else 1) * idf / (1 + norm)
        return total

    index = bm25.Bm25.build(np.array(sorted(text)) for text in texts)
    weighted = index.weigh(np.array(sorted(query)))
    expected = [min(1, score(text) / score(query)) for text in texts]
    assert index.scores(weighted, np.arange(len(texts))) == pytest.approx(expected, abs=1e-5)
    assert set(index.candidates(weighted, 9, 3)) == {row for row, text in enumerate(texts[:3]) if text & query}


@pytest.mark.parametrize("offset", [0, 5])
def test_the_codes_find_the_nearest_vectors_also_in_a_narrow_cone(offset):
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(300, 64)).repeat(10, 0) + generator.normal(size=(3000, 64)) + offset
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbours = Neighbours(vectors.astype(np.float32))
    for vector in vectors[:2000:100].astype(np.float32):
        assert set(neighbours.nearest(vector, 3, 2000)) == set((vectors[:2000] @ -vector).argsort()[:3])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("怎么还款", " 怎麼 還款？"),
        ("iPhone 15怎么截图", "ＩＰＨＯＮＥ１５\u200b怎么截图。"),
        ("等着回复", "等著回覆..."),
        ("请问，“会员”多少钱", "请问会员多少钱!!"),
    ],
)
def test_spellings_of_one_text(a, b):
    assert normalise(a) == normalise(b)


def test_signs_tell_texts_apart():
    texts = ["C", "C++", "C#", "25", "2.5", "2:5", "2-5", "2/5", "-25", "25%", ".25", "$25", "？", "！", "😀", "😡"]
    assert len({normalise(f"{text}多少" if text.isascii() else text) for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("query", "near", "far"), [("住消", "注销", "注册"), ("二期", "Ⅱ期", "Ⅰ期"), ("F31", "f31", "F13")]
)
def test_terms_go_by_sound_and_by_value(query, near, far):
    assert len(np.intersect1d(terms(query), terms(near))) > len(np.intersect1d(terms(query), terms(far)))


def test_a_text_is_first_and_alone_at_1_among_many_that_differ_in_a_number(monkeypatch):
    monkeypatch.setattr(bm25, "MAX_POSTINGS", 100)
    numbers = np.random.default_rng(0).choice(9000, 700, replace=False) + 1000
    index = SearchIndex.build([f"订单A{number}发货" for number in numbers])
    for at in range(0, 700, 70):
        first, second = index.search(f"訂單 a{numbers[at]} 發貨", top=2, threshold=0)
        assert first["id"] == at and first["score"] == 1 > second["score"]
        assert ids(index.search(f"A{numbers[at]}这个订单发货了吗", top=1, threshold=0)) == [at]


def test_the_very_text_comes_before_its_other_spellings():
    texts = ["能退吗", "能退吗？", "能退嗎"]
    assert [ids(found) for found in SearchIndex.build(texts).search(texts, top=1)] == [[0], [1], [2]]


def test_an_entry_with_many_phrasings_leaves_room_for_the_others():
    texts = [f"还款{chr(0x5000 + number)}" for number in range(200)]
    index = SearchIndex.build([{"text": "还款", "similar": texts}, *(f"天气{number}" for number in range(20))])
    assert len(set(ids(index.search("还款", top=15, threshold=0)))) == 15


@pytest.mark.parametrize(
    ("scores", "shortlist_scores", "order", "first_score"),
    [
        ([0.9, 0.8], [0.5, 0.7], [1, 0], 0.8),  # Of two matches, the shortlist's favourite.
        ([0.4, 0.6], [0.95, 0.3], [1, 0], 0.6),  # Its favourite is no match.
        ([0.0, 0.2], [0.9, 0.4], [1, 0], 0.2),  # Neither is, and its favourite conflicts.
    ],
)
def test_the_shortlist_helps_to_choose_the_first_result(scores, shortlist_scores, order, first_score):
    ranked = Scorer()._ranked([Hit(at, score, [at], 0) for at, score in enumerate(scores)], shortlist_scores)
    assert [hit.entry for hit in ranked] == order
    assert ranked[0].score == first_score > ranked[1].score
