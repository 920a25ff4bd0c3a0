import os
import sys
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hf_lattice import SearchIndex
from tests.search.conftest import ids

TEXTS = [chr(20_000 + number) for number in range(300)]


@pytest.fixture
def calls(monkeypatch):
    """Stands in for the library. A text's vector goes by its last character, in a cone as narrow as the name says."""
    made = []

    class SentenceTransformer:
        prompts, default_prompt_name = {"query": "query: ", "document": "", "passage": "passage: "}, None

        def __init__(self, name, device):
            self.shared = float(name.partition("/")[2])

        def __repr__(self):
            return "SentenceTransformer()"

        def state_dict(self):
            return {"shared": torch.tensor(self.shared)}

        def encode_query(self, texts, prompt_name, **options):
            made.extend(self.prompts[prompt_name] + text for text in texts if len(text) == 1)
            seeds = [zlib.crc32(bytes(ord(text[-1]) % 1000)) for text in texts]
            vectors = np.stack([np.random.default_rng(seed).normal(size=32) for seed in seeds])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            return np.c_[vectors * (1 - self.shared) ** 0.5, np.full(len(texts), self.shared**0.5)]

        encode_document = encode_query

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=SentenceTransformer))
    return made


def test_it_finds_what_shares_no_term_with_the_prompts_and_embeds_each_text_once(tmp_path, calls):
    index = SearchIndex.build(TEXTS[1:], embedder="owner/0")
    index.add(TEXTS[:1])
    index.save(tmp_path)
    assert 122 in ids(SearchIndex.load(tmp_path).search(chr(21_123), top=8, threshold=0))
    assert sorted(calls) == [*(f"passage: {text}" for text in TEXTS), f"query: {chr(21_123)}"]
    SearchIndex.load(tmp_path, embedder="owner/0.5")
    assert len(calls) == 601


def test_the_range_of_its_cosines_changes_no_score(calls):
    wide, narrow = (SearchIndex.build(TEXTS[:6], embedder=name) for name in ("owner/0", "owner/0.8"))
    query = chr(21_003)
    expected = {result["id"]: result["score"] for result in wide.search(query, 6, threshold=0)}
    found = {result["id"]: result["score"] for result in narrow.search(query, 6, threshold=0)}
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.skipif(not os.environ.get("HF_LATTICE_DOWNLOADS"), reason="set HF_LATTICE_DOWNLOADS to download a model")
def test_a_real_embedder_answers_in_another_language(cli, tmp_path):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    cli("index", "examples/data/faq.tsv", "--output", tmp_path, "--embedder", name)
    (line,) = cli("search", "--index", tmp_path, "I forgot my password", "--top", 1, "--threshold", 0)
    assert line["results"][0]["text"] == "忘记登录密码怎么办" and "indexed again" not in cli.stderr
