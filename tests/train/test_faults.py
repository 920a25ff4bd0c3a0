"""Kills, full disks and folders that are in use."""

import multiprocessing
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from hf_lattice.cli.main import main
from hf_lattice.train import checkpointing
from hf_lattice.train.trainer import LatticeTrainer
from tests.train.runs import Workplace

FLAGS = ["--epochs", 3, "--save-steps", 3]


class Killed(BaseException):
    """No handler of ours catches it, so it leaves the disk as a kill would."""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Each task's weights."""
    place = Workplace(tmp_path_factory.mktemp("unbroken"))
    for task in ("ner", "match"):
        place.train(task, *FLAGS, output=task)
    return {task: place.weights(task) for task in ("ner", "match")}


def fail_at(monkeypatch, owner, name, call, error):
    original, calls = getattr(owner, name), iter(range(1, 10_000))

    def failing(*args, **kwargs):
        if next(calls) == call:
            raise error
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    ("task", "owner", "name", "call"),
    [
        ("ner", LatticeTrainer, "training_step", 2),
        ("ner", LatticeTrainer, "training_step", 4),
        ("ner", LatticeTrainer, "training_step", 6),
        ("ner", LatticeTrainer, "training_step", 8),
        ("match", LatticeTrainer, "training_step", 6),
        ("ner", LatticeTrainer, "evaluate", 3),
        ("ner", LatticeTrainer, "_save_rng_state", 3),
        ("ner", checkpointing.Checkpoints, "mark_complete", 4),
        ("ner", checkpointing, "_remove", 2),
        ("ner", checkpointing.OutputFolder, "finish", 1),
        ("ner", Path, "replace", 9),
        ("match", Path, "replace", 9),
    ],
)
def test_a_killed_run_ends_as_an_unbroken_one(place, unbroken, monkeypatch, task, owner, name, call):
    expected = unbroken[task]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, owner, name, call, Killed)
        place.train(task, *FLAGS)
    place.train(task, *FLAGS)
    torch.testing.assert_close(place.weights(), expected, atol=0, rtol=0)
    assert not (place.folder / "out" / "checkpoints").exists()


def test_a_resumed_run_counts_the_seconds_of_its_earlier_starts(place, monkeypatch):
    clock, step = [0], LatticeTrainer.training_step

    def slow(*args, **kwargs):
        clock[0] += 100
        return step(*args, **kwargs)

    monkeypatch.setattr(checkpointing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(LatticeTrainer, "training_step", slow)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, LatticeTrainer, "training_step", 6, Killed)
        place.train("ner")
    run = place.train("ner")["run"]
    assert run["seconds"] == 100 * run["steps"] == 800


def test_no_weights_of_a_replaced_model_stay(place):
    (place.folder / "out").mkdir()
    for name in ("config.json", "model.onnx", "model-00001-of-00002.safetensors", "notes.txt"):
        (place.folder / "out" / name).touch()
    place.train("ner", "--overwrite", "--max-steps", 1)
    assert {file.name for file in place.folder.glob("out/[mn]o*[!y]")} == {"model.safetensors", "notes.txt"}


@pytest.mark.oldest
def test_the_last_weights_agree_too(place, monkeypatch):
    flags = ["--epochs", 4, "--save-steps", 3, "--eval-strategy", "no", "--gradient-accumulation-steps", 2]
    place.train("ner", *flags, output="unbroken")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, LatticeTrainer, "training_step", 9, Killed)
        place.train("ner", *flags)
    place.train("ner", *flags)
    torch.testing.assert_close(place.weights(), place.weights("unbroken"), atol=0, rtol=0)


@pytest.mark.skipif(os.name != "posix" or torch.cuda.is_available(), reason="needs SIGKILL, and a fork that can train")
def test_a_real_kill_in_the_middle_of_a_save(place, unbroken, capsys):
    save = torch.save

    def dying(what, path):
        save(what, path)
        if "checkpoint-8" in str(path) and "optimizer" in str(path):
            os.truncate(path, 100)
            os.kill(os.getpid(), signal.SIGKILL)

    def run():
        torch.save = dying
        place.train("ner", *FLAGS)

    child = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == -signal.SIGKILL
    place.train("ner", *FLAGS)
    assert "Resuming from " + str(place.folder / "out" / "checkpoints" / "checkpoint-6") in capsys.readouterr().err
    torch.testing.assert_close(place.weights(), unbroken["ner"], atol=0, rtol=0)


def test_a_full_disk_leaves_the_earlier_checkpoint(place, unbroken, monkeypatch, capsys):
    task, expected = "ner", unbroken["ner"]
    with monkeypatch.context() as patch:
        fail_at(patch, LatticeTrainer, "_save_optimizer_and_scheduler", 2, OSError(28, "No space left on device"))
        assert main(["train", task, *place.flags(task, *FLAGS)]) == 1
    assert "No space left on device). Earlier checkpoints are intact" in capsys.readouterr().err
    assert [path.name for path in (place.folder / "out" / "checkpoints").glob("checkpoint-*")] == ["checkpoint-3"]
    place.train(task, *FLAGS)
    torch.testing.assert_close(place.weights(), expected, atol=0, rtol=0)


def test_a_model_is_replaced_only_when_asked_and_only_at_the_end(place, monkeypatch, capsys):
    place.train("ner")
    before = (place.folder / "out" / "model.safetensors").read_bytes()
    assert main(["train", "ner", *place.flags("ner", "--seed", 5)]) == 1
    assert "--overwrite" in capsys.readouterr().err
    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, LatticeTrainer, "training_step", 6, Killed)
        place.train("ner", "--seed", 5, "--overwrite")
    assert (place.folder / "out" / "model.safetensors").read_bytes() == before
    assert main(["train", "ner", *place.flags("ner", "--seed", 6)]) == 1
    assert "unfinished run with other data or settings" in capsys.readouterr().err
    assert place.train("ner", "--seed", 6, "--overwrite")["run"]["seed"] == 6


@pytest.mark.parametrize("extra", [[], ["--overwrite"]])
def test_a_second_run_into_the_folder_is_refused_and_harms_nothing(place, unbroken, monkeypatch, capsys, extra):
    task, expected, codes, evaluate = "ner", unbroken["ner"], [], LatticeTrainer.evaluate

    def intruding(*args, **kwargs):
        codes.append(main(["train", task, *place.flags(task, *FLAGS, *extra)]))
        return evaluate(*args, **kwargs)

    monkeypatch.setattr(LatticeTrainer, "evaluate", intruding)
    place.train(task, *FLAGS)
    assert codes == [1, 1, 1] and capsys.readouterr().err.count("another run is writing to this folder") == 3
    torch.testing.assert_close(place.weights(), expected, atol=0, rtol=0)


def test_a_model_that_appears_before_the_lock_is_taken_is_kept(tmp_path):
    folder = checkpointing.OutputFolder(tmp_path, overwrite=False)
    (tmp_path / "config.json").touch()
    with pytest.raises(ValueError, match="is not empty"), folder:
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["config.json"]
