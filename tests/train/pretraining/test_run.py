import json
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hf_lattice import from_base
from hf_lattice.cli.main import main
from hf_lattice.train.pretraining import run, shards
from hf_lattice.train.pretraining.student import Student
from hf_lattice.train.pretraining.teacher import Teacher
from tests.tiny import PAIRS, SENTENCES, save_tiny_bert, tiny_lexicon

TEXTS = [row["text"] for row in SENTENCES] + [row["text_a"] + row["text_b"] for row in PAIRS]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Tiny inputs, in many small shards. The teacher is quantized once for all the tests."""
    folder = tmp_path_factory.mktemp("pretraining")
    save_tiny_bert(folder / "bert")
    tiny_lexicon().save(folder / "lexicon")
    (folder / "text.txt").write_text("\n".join(a + b for a in TEXTS for b in TEXTS), "gb18030")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SHARD_CHARACTERS", 300)
        patch.setattr(run, "_SIZES", {"embedding_size": 16, "hidden_size": 16, "gat_output_size": 4})
        patch.setattr(run, "Teacher", cache(Teacher))
        assert pretrain(folder, "base", "--lexicon", folder / "lexicon") == 0
        yield folder


def pretrain(folder, output, *flags):
    files = {"--text": folder / "text.txt", "--teacher": folder / "bert", "--cache": folder / "cache"}
    usual = files | {"--batch-characters": 256, "--learning-rate": 0.02, "--device": "cpu", "--output": folder / output}
    given = {str(flag).partition("=")[0] for flag in flags}
    kept = [f"{flag}={value}" for flag, value in usual.items() if flag not in given]
    return main(["pretrain", *kept, *map(str, flags)])


def losses(folder):
    return json.loads((folder / "pretraining.json").read_text("utf-8"))["losses"]


def test_the_student_learns_and_starts_both_tasks(place):
    first, _, last = losses(place / "base")
    assert last < 0.75 * first
    saved = load_file(place / "base" / "model.safetensors")["encoder.rightward.weight_ih_l0"]
    for task, labels in (("ner", ["DRUG"]), ("match", None)):
        assert from_base(task, labels, base=place / "base")[0].encoder.rightward.weight_ih_l0.equal(saved)
    assert str(place) not in (place / "base" / "README.md").read_text("utf-8")


def test_targets_follow_the_characters_and_are_near_those_of_full_precision(place):
    teacher = run.Teacher(str(place / "bert"), torch.device("cpu"), None)
    size = 2 * teacher.model.encoder.config.hidden_size
    targets = teacher.targets(["北 京", "机场"], np.eye(size + 1, size, dtype=np.float32))
    exact = teacher.model(teacher.tokenizer("北京", return_tensors="pt")["input_ids"])[0, 1:3].detach().numpy()
    assert targets.shape == (5, size) and not targets[1].any()
    np.testing.assert_allclose(targets[[0, 2]], exact, atol=0.02)


def test_a_killed_run_resumes_to_the_same_weights_without_the_teacher(place, monkeypatch, capsys):
    calls, make_batches = [], Student.batches

    def killed_at_the_third(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return make_batches(*arguments)

    monkeypatch.setattr(Student, "batches", killed_at_the_third)
    monkeypatch.delattr(Teacher, "targets")
    flags = ("--lexicon", place / "lexicon")
    assert pretrain(place, "again", *flags) == 130
    assert pretrain(place, "again", *flags, "--epochs=1") == 1 and "unfinished run" in capsys.readouterr().err
    assert pretrain(place, "again", *flags) == 0 and "Resuming at" in capsys.readouterr().err
    ours, unbroken = (load_file(place / name / "model.safetensors") for name in ("again", "base"))
    assert all(ours[name].equal(unbroken[name]) for name in unbroken)


def test_adapting_starts_from_what_the_base_knows(place):
    assert pretrain(place, "adapted", "--from", place / "base", "--epochs=1", "--learning-rate=1e-4") == 0
    assert losses(place / "adapted")[0] < 0.8 * losses(place / "base")[0]


def test_a_mistake_gets_one_message(place, capsys):
    (place / "empty.txt").write_text("\n \n")
    for output, flags, cause in [
        ("base", [], "is not empty"),
        ("new", ["--epochs", 0], "epochs must be above 0"),
        ("new", ["--cache", place / "new" / "cache"], "cannot lie in the model's folder"),
        ("new", ["--from", place / "base", "--cache", place / "base" / "cache"], "cannot lie in the model's folder"),
        ("new", ["--text", place / "empty.txt"], "empty.txt: holds no text"),
        ("new", ["--text", place / "absent.txt"], "absent.txt: no such file"),
    ]:
        assert pretrain(place, output, "--lexicon", place / "lexicon", *flags) == 1
        assert cause in capsys.readouterr().err
    with pytest.raises(ValueError, match="has layers 1 to 1, so not 1 and 4"):
        Teacher(str(place / "bert"), torch.device("cpu"), [4, 1])
    with pytest.raises(ValueError, match="has layers 1 to 1, so not 0 and 1"):
        Teacher(str(place / "bert"), torch.device("cpu"), [0, 1])
