"""What holds for every model."""

import json

import pytest
import torch

from hf_lattice.runtime.checkpoints import load_checkpoint, make_pipeline
from tests.tiny import (
    PAIRS,
    SENTENCES,
    TINY_BERT,
    TINY_BILSTM,
    TINY_SENTENCES,
    fit,
    labelled_batch,
    sentence,
    tiny_cgn,
    tiny_gmn,
)

MODELS = {
    "cgn": tiny_cgn,
    "cgn-bert": lambda: tiny_cgn(encoder_config=TINY_BERT | {"max_position_embeddings": 514}),
    "cgn-released": lambda: tiny_cgn(fusion="weighted_scores", word_input=False, word_features=False),
    "cgn-one-graph": lambda: tiny_cgn(graphs=["containing"], fusion="linear_scores"),
    "bilstm-crf": lambda: tiny_cgn(graphs=[]),
    "cgn-span": lambda: tiny_cgn(decoder="span", span_size=16),
    "bert-span": lambda: tiny_cgn(
        decoder="span", span_size=16, graphs=[], encoder_config=TINY_BERT | {"max_position_embeddings": 514}
    ),
    "gmn": tiny_gmn,
    "gmn-bert": lambda: tiny_gmn(encoder_config=TINY_BERT),
    "gmn-bilstm": lambda: tiny_gmn(**TINY_BILSTM),
    "gmn-sentences": lambda: tiny_gmn(**TINY_SENTENCES),
    "gmn-paper": lambda: tiny_gmn(residual=False, use_cls=False, overlap_features=False, word_embeddings=False),
    "gmn-local": lambda: tiny_gmn(local_context=True),
    "gmn-jieba": lambda: tiny_gmn(segmenters=["jieba"]),
    "gmn-characters": lambda: tiny_gmn(nodes="characters"),
    "plain-bert": lambda: tiny_gmn(encoder_config=TINY_BERT, graph_layers=0),
}
every_model = pytest.mark.parametrize("name", MODELS)
both_tasks = pytest.mark.parametrize("name", ["cgn", "gmn"])


def batch_of(model, tokenizer, *texts):
    if model.config.model_type == "cgn":
        return labelled_batch(model, tokenizer, [sentence(text) for text in texts])
    return labelled_batch(model, tokenizer, [{"text_a": text, "text_b": text[:2], "label": 1} for text in texts])


@every_model
@pytest.mark.parametrize("text", ["北京", "在了", "京"])
def test_padding_and_batch_mates_change_nothing(name, text):
    model, tokenizer = MODELS[name]()
    alone, long = (model(**batch_of(model, tokenizer, own)) for own in (text, "希尔顿离开北京机场了" * 20))
    together = model(**batch_of(model, tokenizer, "希尔顿离开北京机场了" * 20, text))
    torch.testing.assert_close(together.logits[1, : alone.logits.shape[1]], alone.logits[0], atol=1e-5, rtol=1e-5)
    torch.testing.assert_close(2 * together.loss, alone.loss + long.loss)


@every_model
@pytest.mark.parametrize("texts", [("希尔顿离开北京机场了还钱", "哈哈哈怎么还款"), ("在了",)])
def test_gradients_reach_every_parameter(name, texts):
    model, tokenizer = MODELS[name]()
    batch = batch_of(model, tokenizer, *texts)
    copies = {key: tensor.clone() for key, tensor in batch.items()}
    model.train()(**batch).loss.backward()
    # Even with no word in the batch, or DDP would wait for ever.
    assert [key for key, parameter in model.named_parameters() if parameter.grad is None] == []
    if len(texts) > 1:
        assert [key for key, parameter in model.named_parameters() if not parameter.grad.any()] == []
    torch.testing.assert_close(batch, copies)


@every_model
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_mixed_precision_stays_finite(name, dtype):
    model, tokenizer = MODELS[name]()
    with torch.autocast("cpu", dtype):
        loss = model.train()(
            **batch_of(model, tokenizer, "京", "哈哈北京" * (127 if "graphs" in vars(model.config) else 40))
        ).loss
    loss.backward()
    assert loss.isfinite() and all(parameter.grad.isfinite().all() for parameter in model.parameters())


@every_model
def test_saving_and_loading_agree(name, tmp_path):
    model, tokenizer = MODELS[name]()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded, reread = load_checkpoint(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(
        loaded(**labelled_batch(loaded, reread)).logits, model(**labelled_batch(model, tokenizer)).logits
    )
    assert isinstance(loaded(**labelled_batch(loaded, reread), return_dict=False), tuple)


@every_model
def test_a_tiny_set_can_be_fitted(name):
    model, tokenizer = MODELS[name]()
    fit(model, tokenizer)
    pipe = make_pipeline(model, tokenizer, "cpu")
    if model.config.model_type == "gmn":
        assert [result["label"] for result in pipe([(row["text_a"], row["text_b"]) for row in PAIRS])] == [
            "same",
            "different",
        ] * 2
    else:
        found = [
            [(entity["start"], entity["end"], entity["entity_group"]) for entity in pipe(row["text"])]
            for row in SENTENCES
        ]
        assert found == [[tuple(entity.values()) for entity in row["entities"]] for row in SENTENCES]


@pytest.mark.parametrize("name", ["cgn", "cgn-bert", "gmn", "gmn-bert"])
def test_a_character_can_be_added_the_stock_way(name, tmp_path):
    model, tokenizer = MODELS[name]()
    tokenizer.add_tokens(["沪"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded, reread = load_checkpoint(tmp_path)
    batch = batch_of(loaded, reread, "在沪")
    assert batch["input_ids"][0, 2] == len(tokenizer) - 1 == reread.encode("沪")[1]
    torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)


@pytest.fixture
def saved(name, tmp_path):
    for part in MODELS[name]():
        part.save_pretrained(tmp_path)
    return tmp_path


@both_tasks
def test_half_precision_weights_run(saved):
    model, tokenizer = load_checkpoint(saved)
    half = type(model).from_pretrained(saved, dtype=torch.bfloat16)
    batch = labelled_batch(model, tokenizer)
    torch.testing.assert_close(half(**batch).loss, model(**batch).loss, atol=0, rtol=0.05)


@both_tasks
def test_cut_weights_are_refused(saved):
    (saved / "model.safetensors").write_bytes((saved / "model.safetensors").read_bytes()[:-50])
    with pytest.raises(OSError, match="weights file is cut short"):
        load_checkpoint(saved)


@both_tasks
@pytest.mark.parametrize("file", ["lexicon.safetensors", "added_words.json", "tokenizer.json"])
def test_a_missing_file_is_named(saved, file):
    (saved / file).unlink()
    with pytest.raises(ValueError, match=f"{file} is missing"):
        load_checkpoint(saved)


@both_tasks
def test_another_lexicon_is_refused(saved):
    from hf_lattice import LatticeTokenizer, Lexicon

    model, _ = load_checkpoint(saved)
    other = LatticeTokenizer(Lexicon(["上海"]), "上海")
    with pytest.raises(ValueError, match="not the one that the model was trained with"):
        make_pipeline(model, other)
    other.lexicon.save(saved / "lexicon.safetensors")
    with pytest.raises(ValueError, match="not the lexicon that the tokenizer was saved with"):
        load_checkpoint(saved)
    other.save_pretrained(saved)
    with pytest.raises(ValueError, match="not the lexicon that the model was saved with"):
        load_checkpoint(saved)


@both_tasks
def test_a_newer_format_is_refused(saved):
    config = json.loads((saved / "config.json").read_text())
    assert config["format_version"] == 3
    (saved / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(ValueError, match=r"format 99.*upgrade hf-lattice"):
        load_checkpoint(saved)
