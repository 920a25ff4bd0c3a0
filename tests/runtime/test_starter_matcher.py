"""The bundled matcher, as it ships."""

import json
import subprocess
import sys

import numpy as np
import pytest

from hf_lattice import Matcher, load_pipeline, save_bundled
from hf_lattice.runtime.locating import BUNDLED

FOLDER = BUNDLED / "starter-matcher"
SAME = [
    ("怎么修改收货地址", "如何更改收件地址"),
    ("会员多少钱一个月", "會員一個月多少錢"),
    ("能不能分期付款", "可以分期付款吗"),
    ("怎么重置密码", "怎么重置蜜码"),
    ("第三期什么时候开课", "第3期啥时候开课"),
]
DIFFERENT = [
    ("怎么绑定邮箱", "怎么解绑邮箱"),
    ("把客厅的灯打开", "把卧室的灯打开"),
    ("我想升级套餐", "我不想升级套餐"),
    ("提示错误码4012", "提示错误码4021"),
    ("太原到合肥的车票", "合肥到太原的车票"),
    ("怎么申请退款", "今天真是个好日子"),
]


@pytest.fixture(scope="module")
def matcher():
    return Matcher()


def test_it_tells_rewordings_from_near_misses_in_either_order(matcher):
    results = matcher(SAME + DIFFERENT)
    assert [result["label"] for result in results] == [1] * len(SAME) + [0] * len(DIFFERENT)
    assert matcher([pair[::-1] for pair in SAME + DIFFERENT]) == results


def test_its_vectors_find_a_text_that_shares_no_character(matcher):
    vectors = matcher.embed(["咋退钱", "如何申请返款", "明天的天气", "快递到哪里了"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert (vectors[1:] @ vectors[0]).argmax() == 0


def test_it_saves_as_a_checkpoint_with_the_same_scores(matcher, tmp_path):
    save_bundled("starter-matcher", tmp_path)
    assert (tmp_path / "modeling_gmn.py").exists() and (tmp_path / "LICENSE").exists()
    found = load_pipeline(tmp_path).rank(SAME[0][0], [pair[1] for pair in SAME])
    assert found == [pytest.approx(own, abs=1e-4) for own in matcher.rank(SAME[0][0], [pair[1] for pair in SAME])]


def test_it_runs_without_torch():
    program = """
import sys
from hf_lattice.cli.main import main
assert main(["match", "怎么还款", "如何还钱"]) == 0
assert not {"torch", "transformers"} & set(sys.modules)
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", program]))["label"] == 1


def test_it_adds_at_most_six_megabytes():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 6_000_000
