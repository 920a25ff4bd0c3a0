import numpy as np
import pytest

from hf_lattice import Lexicon
from hf_lattice.search import word_table
from tests.runtime.conftest import cli, matcher  # noqa: F401

WORDS = ["怎么", "如何", "还款", "还钱", "额度", "提高", "密码", "忘记", "天气"]
FAQ = [
    {"id": "repay", "text": "怎么还款", "similar": ["如何还钱", "在哪里还款"], "answer": "见账单页"},
    {"id": 7, "text": "怎么提高额度", "answer": "按时还款"},
    "忘记密码怎么办",
]


def small_table():
    """The two words of each of the first two pairs share a vector."""
    lexicon = Lexicon(WORDS, script_table={"麼": "么", "還": "还"})
    return word_table.WordTable(lexicon, np.eye(8, dtype=np.int8)[:, 1:], np.array([0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7]))


@pytest.fixture
def table(monkeypatch):
    """In place of the bundled tables, so that scores do not depend on the release."""
    small = small_table()
    for module in ("search.index", "search.dedupe", "train.faq_tuning"):
        monkeypatch.setattr(f"hf_lattice.{module}.bundled_table", lambda: small)
    return small
