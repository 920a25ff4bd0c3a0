"""Every field of `TrainingArguments` is shown to work here, or is refused with a reason."""

import logging
import os
from dataclasses import dataclass, fields
from unittest.mock import Mock

import pytest
import torch
import transformers
from transformers import TrainerCallback, TrainingArguments

from hf_lattice.cli.main import main
from hf_lattice.io.errors import InputError
from hf_lattice.train import flags
from hf_lattice.train.arguments import LatticeTrainingArguments, parse_training_flags, training_arguments
from hf_lattice.train.recipe import parse_settings
from tests.tiny import PAIRS, TINY_BERT
from tests.train import test_distributed
from tests.train.runs import DROPOUTS, fitted, tiny_trainer

STOCK = {item.name for item in fields(TrainingArguments) if item.init}
ADAM = {}
SGD = {"optim": "sgd"}
POLYNOMIAL = {"lr_scheduler_type": "polynomial"}
# Each field, a value, and the settings beside which that value must change the trained weights.
CHANGING = [
    ("per_device_train_batch_size", 8, ADAM),
    ("num_train_epochs", 2, ADAM),
    ("max_steps", 1, ADAM),
    ("gradient_accumulation_steps", 2, ADAM),
    ("learning_rate", 0.01, ADAM),
    ("lr_scheduler_type", "constant", ADAM),
    ("lr_scheduler_kwargs", '{"power": 2}', POLYNOMIAL),
    ("warmup_steps", 1, ADAM),
    *(("optim", name, ADAM) for name in flags.CHOICES["optim"] if not name.startswith("adamw")),
    ("optim_args", "momentum=0.9", SGD),
    ("weight_decay", 0.5, ADAM),
    ("adam_beta1", 0.1, ADAM),
    ("adam_beta2", 0.1, ADAM),
    ("adam_epsilon", 0.1, ADAM),
    ("max_grad_norm", 0.01, SGD),
    ("neftune_noise_alpha", 5, ADAM),
    ("bf16", True, ADAM),
    ("seed", 1, ADAM),
    ("data_seed", 1, ADAM),
    ("train_sampling_strategy", "random", ADAM),
    ("train_sampling_strategy", "sequential", ADAM),
    ("dataloader_drop_last", True, {"per_device_train_batch_size": 3}),
]
# These change how the work is done, and must leave its result alone.
NEUTRAL = [
    {"optim": "adamw_torch", "dataloader_pin_memory": False, "logging_nan_inf_filter": True, "local_rank": -1},
    {
        "dataloader_num_workers": 1,
        "dataloader_persistent_workers": True,
        "dataloader_prefetch_factor": 1,
        "dataloader_multiprocessing_context": "fork" if os.name == "posix" else "spawn",
    },
]
ELSEWHERE = {
    "test_devices.py": {"fp16", "tf32", "use_cpu"},
    "test_push.py": {"hub_token", "hub_private_repo", "hub_revision"},
    "test_distributed.py": {flag.replace("-", "_") for flag in test_distributed.DDP_FLAGS},
}
COVERED = {name for name, *_ in CHANGING}.union(*NEUTRAL, *ELSEWHERE.values())


def covers(names):
    COVERED.update(names.split())
    return lambda test: test


def weights(trainer):
    return torch.cat([weight.flatten() for weight in fitted(trainer).model.parameters()])


def logged(trainer, key):
    return [entry["step"] for entry in trainer.state.log_history if key in entry]


def saved(trainer):
    return sorted(int(path.name.split("-")[1]) for path in trainer.checkpoints.path.glob("checkpoint-*"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The weights that some settings give, trained once."""
    known = {}

    def train(settings):
        if str(settings) not in known:
            known[str(settings)] = weights(tiny_trainer(tmp_path_factory.mktemp("plain"), dev=[], **settings))
        return known[str(settings)]

    return train


@pytest.mark.oldest
def test_every_field_is_tested_or_refused():
    assert not STOCK - flags.SUPPORTED - flags.REFUSED.keys(), "add each new field to one of the lists in flags.py"
    assert not flags.SUPPORTED & flags.REFUSED.keys()
    assert flags.SUPPORTED == COVERED


def test_help_names_every_field_that_works(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    shown, names = capsys.readouterr().out, {item.name for item in fields(LatticeTrainingArguments) if item.init}
    assert not [name for name in names - flags.REFUSED.keys() if f"--{name.replace('_', '-')}" not in shown]


@pytest.mark.parametrize("name", sorted(flags.REFUSED.keys() & STOCK))
def test_a_refused_field_gives_its_reason(name):
    with pytest.raises(InputError) as refusal:
        training_arguments({name: "anything"}, "unused")
    assert str(refusal.value) == f"{name} cannot be set: {flags.REFUSED[name]}"


def test_a_refused_field_may_name_what_a_run_does_anyway():
    given = parse_training_flags(["--do-train", "--do-eval", "--torch-compile", "false", "--use-cpu"])
    assert not training_arguments(given, "unused").torch_compile


def test_only_a_numeric_setting_is_read_as_a_number():
    given = parse_settings(["training.learning_rate=3e-4", "training.max_steps=1e3", "training.run_name=3e-4"], [])
    wanted = {"learning_rate": 0.0003, "max_steps": 1000, "run_name": "3e-4"}
    assert flags.checked_settings(given.training, LatticeTrainingArguments) == wanted


def test_a_field_of_a_newer_transformers_keeps_its_default():
    @dataclass
    class Newer(TrainingArguments):
        novelty: int = 3

    assert flags.checked_settings({"seed": 1, "novelty": 3}, Newer) == {"seed": 1}
    with pytest.raises(InputError, match="novelty cannot be set: hf-lattice has not been tested with"):
        flags.checked_settings({"novelty": 4}, Newer)


@pytest.mark.parametrize(("name", "value", "beside"), CHANGING)
def test_a_field_changes_the_weights(trainer, plain, name, value, beside):
    assert not torch.allclose(weights(trainer(dev=[], **beside, **{name: value})), plain(beside), atol=1e-5)


@pytest.mark.parametrize("settings", NEUTRAL)
def test_a_field_leaves_the_weights_alone(trainer, plain, settings):
    torch.testing.assert_close(weights(trainer(dev=[], **settings)), plain(ADAM), atol=1e-4, rtol=0)


@covers("label_smoothing_factor")
def test_label_smoothing_is_the_usual_loss_on_pairs_and_refused_for_the_crf(trainer):
    made = trainer("match", label_smoothing_factor=0.2)
    batch = made.encode(made.train_dataset.examples)
    wanted = torch.nn.functional.cross_entropy(made.model(**batch).logits, batch["labels"], label_smoothing=0.2)
    torch.testing.assert_close(made.compute_loss(made.model, batch), wanted)
    with pytest.raises(InputError, match="label_smoothing_factor cannot be set: it would bypass the decoder"):
        trainer("ner", label_smoothing_factor=0.1)


@covers("gradient_checkpointing gradient_checkpointing_kwargs activation_checkpointing activation_checkpointing_kwargs")
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("task", "name"),
    [("ner", "gradient_checkpointing"), ("match", "activation_checkpointing")][
        : 1 + ("activation_checkpointing" in STOCK)
    ],
)
def test_checkpointing_recomputes_the_layers_and_changes_no_weight(trainer, task, name):
    config, passes = {"encoder_config": TINY_BERT}, []
    made = trainer(task, config=config, dev=[], **SGD, **{name: True, f"{name}_kwargs": '{"use_reentrant": false}'})
    made.model.encoder.encoder.layer[0].attention.register_forward_pre_hook(lambda *_: passes.append(1))
    torch.testing.assert_close(weights(made), weights(trainer(task, config=config, dev=[], **SGD)))
    assert len(passes) == 2 * made.state.global_step and not made.model.is_gradient_checkpointing


@covers("metric_for_best_model greater_is_better load_best_model_at_end")
@pytest.mark.parametrize(
    ("settings", "choose"),
    [
        ({"metric_for_best_model": "mse"}, min),
        ({"metric_for_best_model": "eval_loss"}, min),
        ({"metric_for_best_model": "pearson"}, max),
        ({"metric_for_best_model": "mse", "greater_is_better": True}, max),
        ({"metric_for_best_model": "mse", "greater_is_better": True, "load_best_model_at_end": False}, None),
    ],
)
def test_the_best_checkpoint_is_best_by_its_metric(trainer, monkeypatch, settings, choose):
    grades = [pair | {"label": grade} for pair, grade in zip(PAIRS, [4.5, 0.5, 3.5, 0.0], strict=True)]
    monkeypatch.setattr("tests.train.runs.RECORDS", {"match": grades})
    config = {"num_labels": 1, "problem_type": "regression", **dict.fromkeys(DROPOUTS["match"], 0.0)}
    made = trainer("match", config=config, num_train_epochs=3, save_strategy="epoch", min_dev_records=0, **settings)
    mse = fitted(made).score(grades)["mse"]
    history = [entry for entry in made.state.log_history if "eval_mse" in entry]
    key = "eval_" + settings["metric_for_best_model"].removeprefix("eval_")
    wanted = choose(history, key=lambda entry: entry[key]) if choose else history[-1]
    assert len({entry[key] for entry in history}) == 3
    assert (made.state.best_global_step, mse) == (wanted["step"], wanted["eval_mse"])
    assert wanted.get("eval_loss", mse) == pytest.approx(mse, rel=1e-4)


def test_the_crfs_loss_can_choose_the_checkpoint_and_steer_the_rate(trainer):
    made = fitted(trainer(metric_for_best_model="loss", lr_scheduler_type="reduce_lr_on_plateau"))
    wanted = made.model(**made.encode(made.train_dataset.examples)).loss.item()
    assert made.lr_scheduler.mode == "min" and made.lr_scheduler.best == pytest.approx(wanted, rel=1e-4)
    assert fitted(trainer(lr_scheduler_type="reduce_lr_on_plateau")).lr_scheduler.mode == "max"


@covers("eval_strategy eval_steps eval_delay eval_on_start logging_strategy logging_steps logging_first_step")
@pytest.mark.parametrize(
    ("settings", "evaluations", "logs"),
    [
        ({}, [2, 4], [2, 4]),
        ({"eval_strategy": "no", "logging_strategy": "no"}, [], []),
        ({"eval_steps": 1, "eval_delay": 3, "logging_steps": 3, "logging_first_step": True}, [3, 4], [1, 3]),
        ({"eval_on_start": True}, [0, 2, 4], [2, 4]),
    ],
)
def test_when_a_run_evaluates_and_logs(trainer, settings, evaluations, logs):
    made = fitted(trainer(num_train_epochs=2, **settings))
    assert (logged(made, "eval_f1"), logged(made, "loss")) == (evaluations, logs)


@covers("save_strategy save_steps save_total_limit")
@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({"save_strategy": "no"}, []),
        ({"save_strategy": "epoch"}, [4]),
        ({"save_strategy": "steps", "save_steps": 1, "save_total_limit": 3}, [2, 3, 4]),
    ],
)
def test_which_checkpoints_are_kept(trainer, settings, steps):
    assert saved(fitted(trainer(num_train_epochs=2, dev=[], **settings))) == steps


@covers("per_device_eval_batch_size include_num_input_tokens_seen torch_empty_cache_steps")
def test_batches_of_dev_and_counts_of_tokens(trainer, monkeypatch, caplog):
    monkeypatch.setattr("transformers.trainer.clear_device_cache", cleared := Mock())
    made = trainer(per_device_eval_batch_size=3, include_num_input_tokens_seen="non_padding", torch_empty_cache_steps=1)
    sizes = []
    made.model.get_input_embeddings().register_forward_hook(
        lambda module, _, out: None if module.training else sizes.append(len(out))
    )
    with caplog.at_level(logging.INFO, "hf_lattice"):
        made.fit()
    assert max(sizes) == 3 and cleared.call_count == 2
    assert f"tokens {sum(example.tokens for example in made.train_dataset.examples)}" in caplog.text


@covers("report_to run_name project trackio_space_id trackio_bucket_id trackio_static_space_id")
def test_a_tracker_gets_its_settings_and_the_scores(trainer, monkeypatch):
    seen = {}

    class Tracker(TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            seen.update(args.to_dict() | logs, as_json=args.to_json_string())

    names = STOCK & {"run_name", "project", "trackio_space_id", "trackio_bucket_id", "trackio_static_space_id"}
    with pytest.raises(InputError, match="report_to names abacus, which is not installed"):
        trainer(report_to="abacus")
    monkeypatch.setitem(transformers.integrations.integration_utils.INTEGRATION_TO_CALLBACK, "abacus", Tracker)
    monkeypatch.setattr("hf_lattice.train.trainer.get_available_reporting_integrations", lambda: ["abacus"])
    trainer(report_to="abacus", **{name: name for name in names}).fit()
    assert all(seen[name] == name for name in names) and {"loss", "eval_f1"} <= seen.keys()


@covers("log_level disable_tqdm full_determinism")
def test_the_switches_of_a_process(trainer, monkeypatch):
    monkeypatch.setattr("transformers.trainer.enable_full_determinism", deterministic := Mock())
    monkeypatch.setattr("hf_lattice.train.callbacks.tqdm", bar := Mock())
    before = transformers.logging.get_verbosity()
    try:
        trainer(dev=[], log_level="critical", disable_tqdm=True, full_determinism=True, seed=7).fit()
        assert transformers.logging.get_verbosity() == logging.CRITICAL
    finally:
        transformers.logging.set_verbosity(before)
    deterministic.assert_called_once_with(7)
    assert bar.call_args.kwargs["disable"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--metric-for-best-model mse", "metric_for_best_model must be one of f1, "),
        ("--epochs 0", "num_train_epochs must be above 0"),
        ("--learning-rate nan", "learning_rate must be at least 0"),
        ("--dev-share 1", "dev_share must be at least 0 and below 1"),
        ("--set training.seed=many", "seed takes a whole number, not 'many'"),
        ("--optim galore_adamw", "optim must be one of adamw_torch_fused,"),
        ("--optim sgd --adam-beta1 0.5", "adam_beta1 has no effect with the optimiser sgd"),
        ("--optim sgd --optim-args speed=2", "optim_args cannot set 'speed'"),
        ("--epoch-decay 0.9 --lr-scheduler-type cosine", "epoch_decay is a schedule of its own"),
        ("--dataloader-drop-last --per-device-train-batch-size 9", "would drop all 8 examples"),
        ("--swap-pairs", "swap_pairs cannot be set: it is for pairs of texts"),
        ("--epochs 1 --num-train-epochs 2", "num_train_epochs is set twice"),
        ("--set window_size=60 model.window_size=80", "window_size is set twice"),
        ("--public --hub-private-repo", "hub_private_repo is set twice"),
        ("--set window_size", "expected KEY=VALUE"),
        ("--fp16", "fp16 needs a GPU"),
        ("--hub-private-repo", "need --push-to-hub REPO"),
    ],
)
def test_a_flag_that_would_not_work_gets_one_message_before_training(place, capsys, given, message):
    assert main(["train", "ner", *place.flags("ner", *given.split())]) == 1
    assert message in capsys.readouterr().err and not (place.folder / "out").exists()
