"""Pretrained encoders as Chinese repos hold them: any model type, with BERT's vocab.txt alone."""

import json

import pytest
import torch
from transformers import AutoConfig, AutoModel

from hf_lattice.io.errors import InputError
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.setup import new_model
from tests.tiny import CHARACTERS, PAIRS, SENTENCES, TINY_BERT, tiny_lexicon

TOKENS = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(CHARACTERS) - {" "})]


def save_encoder(folder, model_type):
    sizes = TINY_BERT | {"model_type": model_type, "max_position_embeddings": 40, "embedding_size": 8}
    model = AutoModel.from_config(AutoConfig.for_model(**sizes, vocab_size=len(TOKENS)))
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
    return model.get_input_embeddings().weight


@pytest.mark.parametrize("model_type", ["albert", "roberta", "electra", "ernie"])
@pytest.mark.parametrize("task", ["ner", "match"])
def test_characters_keep_their_embeddings_and_long_text_is_read(tmp_path, task, model_type):
    table, long = save_encoder(tmp_path, model_type), "张三在北京工作" * 20
    records, given = (SENTENCES, long) if task == "ner" else (PAIRS, (long, long))
    model, tokenizer = new_model(task, Recipe(encoder=str(tmp_path)), tiny_lexicon(), records)
    ids = tokenizer.encode("北京")
    assert ids == [TOKENS.index(token) for token in ("[CLS]", "北", "京", "[SEP]")]
    assert model.config.unk_token_id == TOKENS.index("[UNK]")
    assert torch.equal(model.get_input_embeddings().weight[ids], table[ids])
    result = make_pipeline(model.eval(), tokenizer, "cpu")(given)
    assert result["truncated"] if task == "match" else all(entity["end"] <= len(long) for entity in result)


def test_weights_of_another_model_type_are_refused(tmp_path):
    save_encoder(tmp_path, "albert")
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"model_type": "bert", "hidden_act": "gelu"}))
    with pytest.raises(InputError, match="so they would be random"):
        new_model("ner", Recipe(encoder=str(tmp_path)), tiny_lexicon(), SENTENCES)


def test_a_missing_vocabulary_is_refused(tmp_path):
    save_encoder(tmp_path, "roberta")
    (tmp_path / "vocab.txt").unlink()
    with pytest.raises(InputError, match=r"needs its own vocab\.txt"):
        new_model("ner", Recipe(encoder=str(tmp_path)), tiny_lexicon(), SENTENCES)
