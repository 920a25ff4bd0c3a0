"""Replayed steps train the weights that plain steps train. With no GPU, the graphs are imitated."""

import pytest
import torch

from hf_lattice.train.gpu.replay import Replay
from tests.tiny import save_tiny_bert
from tests.train.runs import Workplace, no_dropout
from tests.train.stand_in_graphs import imitate

HAS_GPU = torch.cuda.is_available()
DEVICE = ["--use-cpu", str(not HAS_GPU)]
STEPS = ["--epochs", "3", "--optim", "sgd", "--learning-rate", "0.1"]


@pytest.fixture
def recorded(monkeypatch):
    """One entry for each recording that was made."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    if not HAS_GPU:
        imitate(monkeypatch)
    calls, record = [], Replay._record
    monkeypatch.setattr(Replay, "_record", lambda *given: calls.append(1) or record(*given))
    return calls


@pytest.mark.parametrize(
    ("task", "extra"),
    [
        ("ner", ""),
        ("ner", "--adversarial 0.1"),
        ("ner", "--frozen-layers 1 --encoder"),
        ("match", ""),
        ("match", "--adversarial 0.1 --encoder"),
    ],
)
def test_the_weights_are_those_of_plain_steps(task, extra, tmp_path, recorded):
    place, flags = Workplace(tmp_path), [*DEVICE, *STEPS, "--bf16", "false", *no_dropout(task), *extra.split()]
    if "--encoder" in extra:
        flags.append(save_tiny_bert(tmp_path / "bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0))
    flags += ["--eval-strategy", "no", "--save-strategy", "no"]
    place.train(task, *flags, output="plain")
    assert not recorded
    steps = place.train(task, *flags, "--cuda-graphs")["run"]["steps"]
    assert 0 < len(recorded) < steps * (2 if "--adversarial" in extra else 1)
    torch.testing.assert_close(place.weights(), place.weights("plain"), atol=1e-4, rtol=1e-3)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("precision", ["--bf16", "--fp16"])
@pytest.mark.parametrize(("task", "metric"), [("ner", "f1"), ("match", "accuracy")])
def test_mixed_precision_with_dropout_learns_the_corpus(task, metric, precision, tmp_path, recorded):
    flags = [*DEVICE, "--cuda-graphs", precision, "--epochs", "60", "--eval-steps", "80", "--save-strategy", "no"]
    assert Workplace(tmp_path).train(task, *flags)["dev"][metric] > 0.9 and recorded


def test_a_run_that_cannot_be_replayed_says_so(tmp_path, caplog):
    Workplace(tmp_path).train("ner", "--cuda-graphs", "--epochs", "1", "--gradient-accumulation-steps", "2")
    assert "cuda_graphs has no effect" in caplog.text
