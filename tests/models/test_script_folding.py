"""A lexicon can fold one script into another, and its words can share vectors."""

import numpy as np
import pytest
import torch

from hf_lattice import LatticeTokenizer, Lexicon
from hf_lattice.models.tokenization_lattice import SPECIAL_TOKENS
from hf_lattice.train.setup import assemble, extend_vocab

TABLE = {"臺": "台", "灣": "湾", "機": "机", "場": "场"}


def test_both_scripts_give_the_same_fields_after_saving(tmp_path):
    LatticeTokenizer(Lexicon(["臺灣", "机场"], script_table=TABLE), "臺灣的机场").save_pretrained(tmp_path)
    tokenizer = LatticeTokenizer.from_pretrained(tmp_path)
    simplified = tokenizer("台湾的机场")
    assert dict(tokenizer("臺灣的機場")) == dict(simplified) and tokenizer.unk_token_id not in simplified["input_ids"]
    assert [row[0] for row in simplified["lattice_lengths"]] == [0, 2, 0, 0, 2, 0, 0]
    assert {name: field[0].tolist() for name, field in tokenizer.encode_rows([("臺灣的機場",)]).items()} == simplified
    tokenizer.add_words("臺灣的机場", "FAC")
    assert tokenizer.text_encoder.snapshot().entities("在台灣的機场") == [(1, 6, "FAC")]


def test_without_a_table_nothing_is_folded():
    assert "臺灣" not in Lexicon(["台湾"]) and "臺灣" in Lexicon(["台湾"], script_table=TABLE)
    assert Lexicon(["台湾"]).fingerprint != Lexicon(["台湾"], script_table=TABLE).fingerprint


@pytest.mark.parametrize("table", [{"臺": "台湾"}, {"甲": "乙", "乙": "丙"}])
def test_a_table_that_would_move_offsets_or_fold_twice_is_refused(table):
    with pytest.raises(ValueError, match="script_table"):
        Lexicon(["台湾"], script_table=table)


def test_shared_vectors_equal_a_row_for_each_word(tmp_path):
    words, vectors = ["北京", "机场", "北京机场", "离开"], np.random.default_rng(0).normal(size=(2, 6))
    Lexicon(words, vectors=vectors, vector_rows=[1, 0, 1, -1]).save(tmp_path / "shared")
    vocab, logits = extend_vocab({}, [*SPECIAL_TOKENS.values(), *"离开北京机场"], 0), []
    for lexicon in (Lexicon.load(tmp_path / "shared"), Lexicon(words, vectors=vectors[[1, 0, 1]])):
        torch.manual_seed(0)
        model, tokenizer = assemble("ner", {}, lexicon, vocab, {})
        logits.append(model.eval()(**tokenizer("离开北京机场", return_tensors="pt")).logits)
    assert torch.equal(*logits)
