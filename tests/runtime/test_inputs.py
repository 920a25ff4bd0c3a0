"""Tables, their columns and missing values, as each Python class takes them."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from hf_lattice import Masker, Matcher, SearchIndex, Tagger

TEXTS = ["鲁迅生于绍兴", "怎么还款"]


@pytest.fixture(scope="module")
def calls():
    tagger, matcher = Tagger(), Matcher()
    return {
        "tag": tagger,
        "candidates": lambda texts: list(tagger.candidates(texts)),
        "embed": lambda texts: matcher.embed(texts).tolist(),
        "rank": partial(matcher.rank, "如何还钱"),
        "mask": Masker(),
        "search": SearchIndex.build(TEXTS).search,
    }


@pytest.fixture(params=["tag", "candidates", "embed", "rank", "mask", "search"])
def call(request, calls):
    return calls[request.param]


def test_a_column_gives_what_a_list_does(call):
    for column in (pd.Series(TEXTS, index=[7, 3]), np.array(TEXTS), pa.chunked_array([TEXTS])):
        assert call(column) == call(TEXTS)


def test_a_whole_table_is_refused(call):
    for table in (pd.DataFrame({"text": TEXTS}), pa.table({"text": TEXTS})):
        with pytest.raises(TypeError, match=r'cannot be a whole (DataFrame|Table); .* table\["text"\]'):
            call(table)


def test_a_missing_value_is_named_by_its_row(call):
    with pytest.raises(TypeError, match="row 1: a text must be a str, not NaN; drop or fill"):
        call(["北京", float("nan")])
    with pytest.raises(TypeError, match=r"row 1 \(index 30\): a text must be a str, not NAType"):
        call(pd.Series(["北京", None], index=[10, 30], dtype="string"))


def test_pairs_come_from_two_columns():
    matcher, table = Matcher(), pd.DataFrame({"a": TEXTS, "b": ["北京", np.nan]})
    with pytest.raises(TypeError, match=r"cannot be a whole DataFrame; .*zip"):
        matcher(table)
    with pytest.raises(TypeError, match="row 1: a text must be a str, not NaN"):
        matcher(list(zip(table["a"], table["b"], strict=True)))
    assert matcher(table[:1].to_numpy()) == [matcher(TEXTS[0], "北京")]
