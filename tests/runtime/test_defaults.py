"""What holds with no setting: no telemetry, no more threads than the quota, and no flag that is dropped."""

import argparse
import os
import subprocess
import sys
from importlib import import_module

import joblib
import pytest
import torch

from hf_lattice import Tagger
from hf_lattice.cli.main import COMMANDS, refuse_repeats
from hf_lattice.runtime.onnx_backend import OnnxGraph


@pytest.mark.parametrize(("given", "seen"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_onnx_runtime_is_imported(tmp_path, given, seen):
    (tmp_path / "onnxruntime.py").write_text("import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'), end='')")
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    environment |= {} if given is None else {"ORT_DISABLE_TELEMETRY": given}
    for use in ("import hf_lattice, onnxruntime", "from hf_lattice.cli.main import main; main(['tag', 'a'])"):
        script = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); {use}"
        assert (
            subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stdout == seen.encode()
        )


def test_threads_follow_the_cpu_quota(monkeypatch, tagger):
    chosen = []
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)  # It reads the container's cgroup.
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(torch, "set_num_threads", chosen.append)
    Tagger(tagger)
    assert (Tagger().workers, Tagger(threads=5).workers, chosen) == (3, 5, [3])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_adds_up_or_refuses_a_repeat(command):
    import_module(f"hf_lattice.cli.{command}").add_arguments(parser := argparse.ArgumentParser())
    actions = [action for action in parser._actions if action.option_strings]
    assert len(actions) > 2
    for action in actions:
        first, last = action.option_strings[-1], next(flag for flag in action.option_strings if flag[1] == "-")
        if isinstance(action, argparse._AppendAction):
            refuse_repeats(parser, [command, first, "a", last, "b"])
            continue
        assert action.nargs not in ("+", "*"), f"{first} takes a list, so it should add up"
        with pytest.raises(ValueError, match="only one can hold"):
            refuse_repeats(parser, [command, first, "a", f"{last}=b"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tag 京 --model starter --model=starter", "--model is given twice"),
        ("tag --input a --header --no-header", "--header and --no-header set the same thing"),
        ("train ner --output out --learning-rate 1 --learning_rate 2", "set the same thing"),
        ("match 京 京 --model base", "base: is a pretrained encoder, which has learned no task yet"),
        ("tag 京 --model base", "`hf-lattice train ner --from base`"),
    ],
)
def test_a_mistake_names_its_cause(cli, command, message):
    assert message in cli.fails(*command.split())


def test_the_batch_size_has_a_flag(cli, monkeypatch):
    sizes, run = [], OnnxGraph.__call__
    monkeypatch.setattr(OnnxGraph, "__call__", lambda *given: sizes.append(len(given[1]["input_ids"])) or run(*given))
    assert len(cli("tag", "--batch-size", 2, "北京", "上海", "天津")) == 3 and sizes == [2, 1]
    assert "batch size must be 1 or more" in cli.fails("match", "--batch-size", 0, "北京", "上海")


def test_texts_that_look_like_flags_are_no_repeat(cli):
    assert [record["text"] for record in cli("tag", "--", "--top", "--top")] == ["--top", "--top"]


def test_a_surrogate_that_cannot_be_encoded_is_named(cli, monkeypatch):
    monkeypatch.setattr(OnnxGraph, "__call__", lambda *_: "\ud800".encode())
    assert r"holds '\ud800', a lone surrogate" in cli.fails("tag", "北京")
