import pickle
import shutil
import subprocess
import sys

import pytest

from hf_lattice import Matcher, Tagger
from hf_lattice.runtime import locating, predictor
from tests.runtime.test_locating import EXPORTS

TEXT = "鲁迅用花呗和借呗，电话13800138000，单号AB12"


def test_words_patterns_and_settings_reach_another_process():
    tagger = Tagger(
        words={"花呗": "PRODUCT"}, patterns=["phone", {"CODE": r"AB\d+"}], labels=["PRODUCT", "PHONE", "CODE"]
    )
    tagger.add_words("借呗", "PRODUCT")
    pickled = pickle.dumps(tagger)
    assert len(pickled) < 20_000 and str(locating.BUNDLED).encode() not in pickled
    script = f"import pickle, sys; print([own['word'] for own in pickle.load(sys.stdin.buffer)({TEXT!a})])"
    result = subprocess.run([sys.executable, "-X", "utf8", "-c", script], input=pickled, stdout=subprocess.PIPE)
    assert result.stdout.decode().strip() == str(["花呗", "借呗", "13800138000", "AB12"])
    tagger(TEXT)
    assert pickle.dumps(tagger) == pickled  # datasets and Dask hash it.


def test_a_process_opens_the_model_once_and_each_copy_keeps_its_own_words(monkeypatch):
    pickled, opened, open_backend = pickle.dumps(Tagger(EXPORTS / "cgn", threads=7)), [], predictor.open_backend
    monkeypatch.setattr(predictor, "open_backend", lambda *given: opened.append(1) or open_backend(*given))
    first, second = pickle.loads(pickled), pickle.loads(pickled)
    assert not opened
    first.add_words("花呗", "PRODUCT")
    third = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(first))))
    assert [any(own["label"] == "PRODUCT" for own in copy(TEXT)) for copy in (first, second, third)] == [1, 0, 1]
    assert opened == [1]


def test_a_checkpoint_named_by_a_relative_path_opens_from_elsewhere(matcher, tmp_path, monkeypatch):
    monkeypatch.chdir(matcher)
    original = Matcher(".", threshold=1e-9, max_length=9)
    monkeypatch.chdir(tmp_path)
    found = pickle.loads(pickle.dumps(original))("今天天气很好", "如何还钱")
    assert found == original("今天天气很好", "如何还钱") and found["label"] == 1 and found["truncated"]


def test_other_weights_in_the_same_folder_are_refused(tmp_path):
    folder = shutil.copytree(EXPORTS / "cgn", tmp_path / "model")
    pickled = pickle.dumps(Tagger(folder))
    shutil.copy(EXPORTS / "gmn" / "model.onnx", folder)
    with pytest.raises(ValueError, match="other weights than those of the pickled model"):
        pickle.loads(pickled)(TEXT)
