"""What follows from the size of the data, and the rates of a model's parts."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.plan import Job, make_plan
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.trainer import LatticeTrainer
from tests.tiny import tiny_cgn
from tests.train.runs import RECORDS, fitted
from tests.train.test_faults import Killed, fail_at


def schedule(examples, **requested):
    """The batch size, the epochs, and the steps in all and between evaluations."""
    recipe = Recipe(start="none", training=requested | {"use_cpu": True})
    args = training_arguments(make_plan(Job("ner", "unused", overrides=recipe)).recipe.training, "unused")
    args.resolve_steps(examples)
    epoch = args.steps_per_epoch(examples)
    interval = args.eval_steps if args.eval_strategy == "steps" else epoch
    return args.train_batch_size, args.num_train_epochs, args.num_train_epochs * epoch, interval


@pytest.mark.parametrize(
    ("examples", "requested", "wanted"),
    [
        (30, {}, (4, 50, 400, 24)),
        (300, {}, (16, 22, 418, 19)),
        (3000, {}, (16, 15, 2820, 188)),
        (50_000, {}, (32, 7, 10_941, 1563)),
        (1_000_000, {}, (32, 1, 31_250, 6250)),
        (30, {"num_train_epochs": 2}, (4, 2, 16, 8)),
        (30, {"per_device_train_batch_size": 16}, (16, 200, 400, 26)),
        (30, {"eval_strategy": "epoch"}, (4, 50, 400, 8)),
        (50_000, {"num_train_epochs": 15, "per_device_train_batch_size": 16}, (16, 15, 46_875, 3125)),
    ],
)
def test_the_schedule_follows_the_corpus_where_nothing_else_is_asked(examples, requested, wanted):
    assert schedule(examples, **requested) == wanted


@given(st.integers(1, 50_000))
def test_any_corpus_gets_enough_steps_and_a_bounded_number_of_evaluations(examples):
    _, epochs, steps, interval = schedule(examples)
    assert epochs == int(epochs) and 400 <= steps <= 12_000 and 5 <= steps / interval <= 23


@pytest.mark.parametrize(("min_dev_records", "kept"), [(9, 6), (8, 2)])
def test_a_tiny_dev_set_neither_chooses_nor_stops(trainer, min_dev_records, kept):
    settings = {"learning_rate": 0, "save_strategy": "epoch", "num_train_epochs": 3, "patience": 1}
    made = fitted(trainer("match", min_dev_records=min_dev_records, **settings))
    assert made.state.best_global_step == kept and made.state.global_step == (6 if kept == 6 else 4)


def test_thirty_dev_records_are_too_few_by_default_and_the_card_says_so(place, capsys):
    metrics = place.train("ner", "--learning-rate", 0, "--dev", place.corpus("dev", RECORDS["ner"][:6] * 5))
    assert (metrics["run"]["best_step"], metrics["run"]["chosen_by"]) == (8, None) and "f1" in metrics["dev"]
    assert "The 30 dev records are scored, but are too few" in capsys.readouterr().err
    assert "the last weights were kept" in (place.folder / "out" / "README.md").read_text("utf-8")


@pytest.mark.parametrize("task", ["ner", "match"])
def test_a_run_needs_no_dev_set(place, task):
    metrics = place.train(task, "--dev-share", 0, "--epochs", 1, dev=False)
    assert "dev" not in metrics and metrics["run"]["data"]["train"]["records"] == 8 and metrics["run"]["steps"] == 4
    assert "neither a dev set nor a test set" in (place.folder / "out" / "README.md").read_text("utf-8")


@pytest.mark.parametrize("settings", [{"metric_for_best_model": "f1"}, {"lr_scheduler_type": "reduce_lr_on_plateau"}])
def test_what_needs_a_dev_set_is_refused_without_one(trainer, settings):
    with pytest.raises(InputError, match="needs a dev set"):
        trainer(dev=[], **settings)


@pytest.mark.parametrize(("pretrained", "still"), [(False, {"encoder"}), (True, {"embeddings", "words", "encoder"})])
def test_the_pretrained_layers_have_their_own_rate(trainer, pretrained, still):
    made = trainer(dev=[], pretrained=pretrained, encoder_learning_rate=0)
    before = {name: weight.clone() for name, weight in made.model.named_parameters()}
    after = dict(fitted(made).model.named_parameters())
    moved = {name.partition(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert not moved & still and {"embeddings", "words", "encoder", "first_layer", "fusion", "crf"} - still <= moved


def test_the_pretrained_layers_keep_their_share_of_a_requested_rate():
    def rates(**training):
        settings = make_plan(Job("ner", "unused", overrides=Recipe(training=training))).recipe.training
        return settings["learning_rate"], settings["encoder_learning_rate"]

    rate, encoder_rate = rates()
    assert rates(learning_rate=rate / 10) == pytest.approx((rate / 10, encoder_rate / 10))
    assert rates(learning_rate=1e-4, encoder_learning_rate=1e-3) == (1e-4, 1e-3)


def test_a_plan_cannot_be_changed():
    plan = make_plan(Job("ner", "unused"))
    with pytest.raises(TypeError):
        plan.recipe.training["seed"] = 1
    with pytest.raises(AttributeError):
        plan.recipe.start = "none"


def test_weights_that_diverged_are_not_kept(trainer):
    with pytest.raises(InputError, match="the training diverged"):
        trainer(dev=[], optim="sgd", learning_rate=1e38, max_grad_norm=0).fit()


@pytest.mark.parametrize(("killed_at", "repeated"), [(4, 6), (5, 4), (8, 2)])
def test_two_stages_resume_where_they_were_killed(tmp_path, monkeypatch, killed_at, repeated):
    def run(name):
        (model, tokenizer), folder = tiny_cgn(), OutputFolder(tmp_path / name, overwrite=False)
        with folder:
            folder.begin("the run")
            for stage in ("mix", ""):
                settings = {"num_train_epochs": 2, "per_device_train_batch_size": 4, "learning_rate": 0.02}
                args = training_arguments(settings | {"average_weights": True, "use_cpu": True}, "unused")
                LatticeTrainer(model, tokenizer, args, RECORDS["ner"], [], folder, stage=stage).fit()
        return model.state_dict()

    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, LatticeTrainer, "training_step", killed_at, Killed)
        run("broken")
    with monkeypatch.context() as patch:
        fail_at(patch, LatticeTrainer, "training_step", repeated + 1, Killed)
        resumed = run("broken")
    torch.testing.assert_close(resumed, run("unbroken"), atol=0, rtol=0)
