"""A GMN with a sentence vector, in each form in which it is used."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from hf_lattice import Matcher, load_pipeline
from hf_lattice.export.bundling import bundle, bundle_matcher
from hf_lattice.export.export import export_checkpoint
from hf_lattice.runtime.checkpoints import load_checkpoint
from tests.runtime.conftest import save
from tests.tiny import TINY_SENTENCES, tiny_cgn, tiny_gmn

TEXTS = ["怎么还款", "京", "希尔顿离开北京机场了" * 40, "如何还钱"]
PAIRS = [("张三在北京工作", " 还钱"), ("还款1", "还款2"), ("京", "在")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tmp_path_factory.mktemp("matcher"), *tiny_gmn(**TINY_SENTENCES, symmetric=True))


def test_a_text_has_one_vector_alone_and_in_any_pair():
    model, tokenizer = tiny_gmn(**TINY_SENTENCES)
    alone = model.embed(**tokenizer(["怎么还款", "京"], padding=True, return_tensors="pt"))
    paired = model(**tokenizer(["怎么还款", "京"], ["京", "怎么还款"], return_tensors="pt")).embeddings
    torch.testing.assert_close(paired, torch.stack([alone, alone.flip(0)]))
    torch.testing.assert_close(alone.norm(dim=1), torch.ones(2))


def test_homophones_count_as_overlap():
    model, tokenizer = tiny_gmn(**TINY_SENTENCES)
    batch, (first, second) = tokenizer("还款", "还钱", return_tensors="pt"), tokenizer.convert_tokens_to_ids([*"款钱"])
    before = model(**batch).logits
    model.sound_overlap.sounds[second] = first
    assert not torch.allclose(model(**batch).logits, before)


def test_an_export_and_a_bundle_score_and_embed_as_the_checkpoint_does(folder, tmp_path):
    export_checkpoint(folder, tmp_path / "export")
    base = save(tmp_path / "cgn", *tiny_cgn())
    bundle(base, base, tmp_path, int8=False)
    bundle_matcher(folder, tmp_path)
    expected = Matcher(folder)
    for name in ("export", "starter-matcher"):
        matcher = Matcher(tmp_path / name)
        np.testing.assert_allclose(matcher.embed(TEXTS), expected.embed(TEXTS), atol=2e-3)
        assert matcher(PAIRS) == [pytest.approx(result, abs=5e-3) for result in expected(PAIRS)]


def test_a_bundle_stores_large_matrices_in_int8_and_both_backends_read_them(tmp_path):
    model, tokenizer = tiny_gmn(**TINY_SENTENCES | {"sentence_size": 64, "sentence_hidden_size": 64})
    base = save(tmp_path / "cgn", *tiny_cgn())
    bundle(base, base, tmp_path, int8=False)
    bundle_matcher(save(tmp_path / "gmn", model, tokenizer), tmp_path)
    assert np.int8 in [own.dtype for own in load_file(tmp_path / "starter-matcher/layers.safetensors").values()]
    batch = tokenizer("怎么还款", return_tensors="pt")
    read = load_checkpoint(tmp_path / "starter-matcher")[0].embed(**batch)[0].detach()
    np.testing.assert_allclose(Matcher(tmp_path / "starter-matcher").embed("怎么还款"), read, atol=1e-5)
    np.testing.assert_allclose(model.embed(**batch)[0].detach(), read, atol=1e-2)


def test_embed_takes_one_text_or_none_and_names_a_blank_one(folder, tmp_path):
    matcher = Matcher(folder)
    np.testing.assert_allclose(matcher.embed("京"), matcher.embed(TEXTS)[1], atol=1e-6)
    assert matcher.embed([]).shape == (0, 6)
    with pytest.raises(ValueError, match="text 1 is empty"):
        matcher.embed(["京", " "])
    with pytest.raises(ValueError, match="has no sentence vector"):
        Matcher(save(tmp_path, *tiny_gmn())).embed(TEXTS)


def test_a_pair_has_one_score_everywhere(folder):
    cross = pytest.importorskip("sentence_transformers").CrossEncoder(str(folder), trust_remote_code=True)
    matcher, pipe = Matcher(folder), load_pipeline(folder)
    scores = pytest.approx([result["score"] for result in matcher(PAIRS)], abs=1e-5)
    assert cross.predict(PAIRS).tolist() == scores
    assert [next(own["score"] for own in both if own["label"] == "same") for both in pipe(PAIRS, top_k=None)] == scores
    query, texts = "张三在北京工作", ["还钱", "今天天气很好", "张三在北京机场工作"]
    theirs = [(own["corpus_id"], pytest.approx(float(own["score"]), abs=1e-5)) for own in cross.rank(query, texts)]
    assert [(own["index"], own["score"]) for own in matcher.rank(query, texts)] == theirs
