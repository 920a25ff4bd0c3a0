"""What works with a stock BERT works here."""

import json
import os
import runpy
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import Trainer, TrainingArguments, pipeline
from transformers.dynamic_module_utils import get_relative_import_files, get_relative_imports

from hf_lattice.models import configuration_version
from hf_lattice.runtime.checkpoints import load_checkpoint
from tests.tiny import TINY_BERT, TINY_BILSTM, labelled_batch, tiny_cgn, tiny_gmn

MODELS = {
    "cgn": tiny_cgn,
    "cgn-bert": lambda: tiny_cgn(encoder_config=TINY_BERT),
    "cgn-spans": lambda: tiny_cgn(decoder="span", span_size=8),
    "cgn-spans-bert": lambda: tiny_cgn(decoder="span", span_size=8, encoder_config=TINY_BERT),
    "gmn": tiny_gmn,
    "gmn-bilstm": lambda: tiny_gmn(**TINY_BILSTM),
}
every_model = pytest.mark.parametrize("name", MODELS)
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def loss_and_gradients(model, batch, run=None):
    torch.manual_seed(0)
    model.zero_grad()
    loss = (run or model)(**batch).loss
    loss.backward()
    return loss, {name: weight.grad for name, weight in model.named_parameters()}


@every_model
def test_a_replica_of_data_parallel_trains(name, monkeypatch):
    model, tokenizer = MODELS[name]()
    batch = labelled_batch(model.train(), tokenizer)
    scope = torch.nn.parallel.replicate.__globals__
    monkeypatch.setitem(scope, "_get_device_index", lambda device, optional: device)
    monkeypatch.setitem(scope, "_broadcast_coalesced_reshape", lambda own, *_, **__: [[one.clone() for one in own]])
    (replica,) = torch.nn.parallel.replicate(model, [0])
    assert not list(replica.parameters())
    torch.testing.assert_close(loss_and_gradients(model, batch, replica), loss_and_gradients(model, batch))


@every_model
@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.filterwarnings("ignore:.*deprecated:FutureWarning")  # Its new name is not in the oldest transformers.
def test_gradient_checkpointing_keeps_less_and_changes_no_gradient(name, reentrant):
    model, tokenizer = MODELS[name]()
    batch, results, saved = labelled_batch(model.train(), tokenizer), [], []
    for _ in range(2):
        results.append(loss_and_gradients(model, batch))
        saved.append([])
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved[-1].append(tensor.numel()), id):
            model(**batch)
        model.gradient_checkpointing_enable({"use_reentrant": reentrant})
    torch.testing.assert_close(*results)
    assert sum(saved[1]) < 0.7 * sum(saved[0])


def test_label_smoothing_in_a_stock_trainer_trains_the_crf(tmp_path):
    model, tokenizer = tiny_cgn()
    torch.nn.init.zeros_(model.crf.transitions)
    batch = labelled_batch(model, tokenizer)
    rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
    settings = {"label_smoothing_factor": 0.1, "max_steps": 1, "learning_rate": 0.05, "save_strategy": "no"}
    Trainer(model, TrainingArguments(tmp_path, use_cpu=True, **settings), train_dataset=rows).train()
    legal = model.crf.legal_transitions().isfinite()
    assert (model.crf.transitions[legal].abs() > 0.04).all() and not model.crf.transitions[~legal].any()


@every_model
def test_inputs_embeds_stand_for_input_ids(name):
    model, tokenizer = MODELS[name]()
    batch = dict(labelled_batch(model, tokenizer))
    expected = model(**batch).logits
    embedded = model.get_input_embeddings()(batch.pop("input_ids")).detach().requires_grad_()
    output = model(**batch, inputs_embeds=embedded)
    torch.testing.assert_close(output.logits, expected)
    assert torch.autograd.grad(output.loss, embedded)[0].any()
    with pytest.raises(ValueError, match="input_ids or inputs_embeds"):
        model(**batch)


@every_model
def test_hidden_states_are_given_when_asked(name):
    model, tokenizer = MODELS[name]()
    batch = labelled_batch(model, tokenizer)
    assert model(**batch).hidden_states is None
    asked = model(**batch, output_hidden_states=True)
    assert [states.shape[:2] for states in asked.hidden_states] == [batch["input_ids"].shape] * (2 + ("cgn" in name))
    assert asked.hidden_states[-1] is asked.last_hidden_state
    model.config.output_hidden_states = True
    torch.testing.assert_close(model(**batch).hidden_states, asked.hidden_states)


@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("cgn-bert", ["query", "value"]),
        ("gmn", ["query", "value"]),
        ("cgn", "all-linear"),
        ("cgn-spans", ["compose"]),
        ("cgn-spans", "all-linear"),
        ("cgn-spans-bert", ["query", "value"]),
        ("gmn-bilstm", "all-linear"),
    ],
)
def test_lora_trains_the_head_and_reloads(name, targets, tmp_path):
    model, tokenizer = MODELS[name]()
    task, head = "TOKEN_CLS" if "cgn" in name else "SEQ_CLS", "crf" if hasattr(model, "crf") else "classifier"
    batch, before = labelled_batch(model, tokenizer), model(**labelled_batch(model, tokenizer)).loss
    adapted = get_peft_model(model, LoraConfig(task_type=task, target_modules=targets, r=2))
    trained = {key: weight for key, weight in adapted.named_parameters() if weight.requires_grad}
    assert any(f".{head}." in key for key in trained)
    assert all("lora_" in key for key in trained if ".encoder." in key)
    optimizer = torch.optim.Adam(trained.values(), lr=0.01)
    for _ in range(3):
        optimizer.zero_grad()
        adapted.eval()(**batch).loss.backward()
        optimizer.step()
    after = adapted(**batch)
    assert after.loss < before
    adapted.save_pretrained(tmp_path / "adapter")
    loaded = PeftModel.from_pretrained(MODELS[name]()[0], tmp_path / "adapter")
    torch.testing.assert_close(loaded(**batch).logits, after.logits)
    loaded.merge_and_unload().save_pretrained(tmp_path / "merged")
    merged = type(model).from_pretrained(tmp_path / "merged")
    torch.testing.assert_close(merged(**batch).logits, after.logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("build", [tiny_cgn, tiny_gmn])
@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({"model_type": "electra", "embedding_size": 8}, 40),
        ({"model_type": "albert", "embedding_size": 8}, 40),
        ({"model_type": "ernie", "use_task_id": True}, 40),
        ({"model_type": "roberta", "pad_token_id": 0}, 39),
        ({"model_type": "roberta", "pad_token_id": 1, "type_vocab_size": 1}, 38),
    ],
)
def test_other_encoders_train_reload_and_know_their_limit(build, settings, limit, tmp_path):
    model, tokenizer = build(encoder_config=TINY_BERT | settings | {"max_position_embeddings": 40})
    batch = labelled_batch(model, tokenizer)
    assert all(gradient is not None for gradient in loss_and_gradients(model, batch)[1].values())
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(type(model).from_pretrained(tmp_path)(**batch).logits, model(**batch).logits)
    assert model(**tokenizer(["京" * (limit - 2)], return_tensors="pt")).logits.isfinite().all()
    with pytest.raises(ValueError, match=f"takes {limit} tokens and was given {limit + 1}"):
        model(**tokenizer(["京" * (limit - 1)], return_tensors="pt"))


@pytest.mark.oldest
@pytest.mark.parametrize(("name", "alias"), [("cgn", "ner"), ("gmn", "sentiment-analysis")])
def test_an_alias_or_no_task_gives_our_pipeline(name, alias, tmp_path):
    for part in load_checkpoint(FORMAT_1 / name):  # Saving an old checkpoint again gives it today's code.
        part.save_pretrained(tmp_path)
    assert len(json.loads((tmp_path / "config.json").read_text())["custom_pipelines"]) == 1
    for task in (alias, None):
        assert type(pipeline(task, model=tmp_path, trust_remote_code=True)).__name__ == f"{name.upper()}Pipeline"


@pytest.mark.parametrize("version", ["4.57.6", "5.0.0"])
def test_an_old_transformers_is_told_the_version(version, monkeypatch):
    monkeypatch.setattr("transformers.__version__", version)
    with pytest.raises(ImportError, match=f"needs transformers 5.17 or later, and this is {version}"):
        runpy.run_path(configuration_version.__file__)


@pytest.mark.parametrize("name", ["configuration_cgn", "configuration_gmn", "tokenization_lattice"])
def test_an_old_transformers_copies_all_that_leads_to_that_message(name):
    file = Path(configuration_version.__file__).with_stem(name)
    needed = {Path(other).stem for other in get_relative_import_files(file)}
    assert "configuration_version" in needed and needed == set(get_relative_imports(file))


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_saved_files_follow_the_umask(umask, tmp_path):
    before = os.umask(umask)
    try:
        for part in tiny_cgn():
            part.save_pretrained(tmp_path)
    finally:
        os.umask(before)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("*.safetensors")} == {0o666 & ~umask}
