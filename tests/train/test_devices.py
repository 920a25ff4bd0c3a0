"""The choice of device and precision, on imitated hardware."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from accelerate.state import AcceleratorState
from transformers import Trainer

from hf_lattice.lexicon.encoder_vectors import EncoderVectors
from hf_lattice.runtime.devices import choose_device
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.gpu.replay import can_replay
from hf_lattice.train.provenance import describe_training
from tests.tiny import save_tiny_bert, tiny_cgn
from tests.train.runs import fitted


@pytest.fixture
def gpus(monkeypatch):
    """Imitates `count` GPUs of one generation. torch's own `is_bf16_supported` runs on top of that."""

    def imitate(count=1, major=8):
        properties = SimpleNamespace(major=major, minor=0, name="Imitated GPU")
        answers = {"is_available": True, "device_count": count, "current_device": 0, "set_device": None}
        answers |= {"get_device_properties": properties, "_check_bf16_tensor_supported": True}
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, Mock(return_value=answer))
        monkeypatch.setattr(torch.version, "cuda", "12.8")
        for name in ("is_torch_bf16_gpu_available", "is_torch_tf32_available"):  # transformers caches its answers.
            monkeypatch.setattr(f"transformers.training_args.{name}", lambda: True)

    yield imitate
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize(
    ("major", "settings", "precision"),
    [
        (7, {}, "fp16"),
        (8, {}, "bf16"),
        (8, {"fp16": True}, "fp16"),
        (8, {"bf16": False}, "no"),
        (7, {"bf16": True}, "bf16"),
    ],
)
def test_a_gpu_gets_the_precision_that_it_has_natively(gpus, caplog, major, settings, precision):
    gpus(major=major)
    assert torch.cuda.is_bf16_supported()
    args = training_arguments(settings, "unused")
    assert (args.device.type, args.mixed_precision) == ("cuda", precision) and args.dataloader_pin_memory
    assert ("only emulates bf16" in caplog.text) == (major == 7 and precision == "bf16")
    assert describe_training(args, Mock(epoch=1), 0)["hardware"]["device"] == "Imitated GPU"


def test_the_launchers_precision_holds(gpus, monkeypatch):
    gpus()
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    assert training_arguments({}, "unused").mixed_precision == "fp16"


def test_several_gpus_without_a_launcher_train_on_one_and_say_how_to_use_all(gpus, caplog):
    gpus(count=2)
    args, model = training_arguments({"per_device_train_batch_size": 4, "cuda_graphs": True}, "unused"), tiny_cgn()[0]
    trainer = Mock(args=args, is_fsdp_xla_enabled=False, accelerator=Mock(unwrap_model=lambda model, **_: model))
    assert Trainer._wrap_model(trainer, model) is model
    assert (str(args.device), args.train_batch_size) == ("cuda:0", 4) and can_replay(model.config, args)
    assert "2 GPUs are visible, and one is used. For all: torchrun --nproc-per-node 2" in caplog.text


@pytest.mark.parametrize("launcher", [False, True])
def test_the_cpu_can_be_chosen_beside_a_gpu(gpus, monkeypatch, launcher):
    gpus(major=7)
    monkeypatch.setenv("ACCELERATE_USE_CPU", str(launcher))
    args = training_arguments({} if launcher else {"use_cpu": True}, "unused")
    assert (args.device.type, args.mixed_precision, args.dataloader_pin_memory) == ("cpu", "no", False)


def test_mps_is_used_only_where_it_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    assert (choose_device().type, choose_device("mps").type) == ("cpu", "mps")
    monkeypatch.setattr("hf_lattice.train.arguments.LatticeTrainingArguments.__post_init__", lambda self: None)
    assert training_arguments({}, "unused").use_cpu and not training_arguments({"use_cpu": False}, "unused").use_cpu


def test_use_cpu_holds_for_encoder_vectors(place, monkeypatch):
    devices = []
    monkeypatch.setattr("hf_lattice.lexicon.encoder_vectors.torch", Mock(wraps=torch, float32=torch.float32))
    monkeypatch.setattr("hf_lattice.lexicon.encoder_vectors.torch.cuda", Mock(is_available=lambda: True))
    monkeypatch.setattr(EncoderVectors, "words", lambda self, *given: devices.append(self.device) or 1 / 0)
    (place.folder / "words.txt").write_text("北京\n", "utf-8")
    lexicon = [f"lexicon.encoder={save_tiny_bert(place.folder / 'bert')}", f"lexicon.words={place.folder}/words.txt"]
    with pytest.raises(ZeroDivisionError):
        place.train("ner", "--use-cpu", "--set", *lexicon, lexicon=False)
    assert devices == ["cpu"] and EncoderVectors(str(place.folder / "bert")).device == "cuda"


def test_tf32_is_switched_as_asked(gpus, monkeypatch):
    gpus()
    monkeypatch.setattr("transformers.training_args.enable_tf32", switch := Mock())
    training_arguments({"tf32": True}, "unused")
    switch.assert_called_once_with(True)


@pytest.mark.parametrize(
    ("native", "pretrained", "settings", "precision"),
    [(True, True, {}, "bf16"), (True, True, {"bf16": False}, "no"), (True, False, {}, "no"), (False, True, {}, "no")],
)
def test_a_cpu_uses_native_bf16_for_a_pretrained_encoder(monkeypatch, native, pretrained, settings, precision):
    monkeypatch.setattr("hf_lattice.train.arguments.cpu_has_bf16", lambda: native)
    args = training_arguments(settings | {"use_cpu": True}, "unused", has_bert=pretrained)
    assert args.mixed_precision == precision


def test_a_run_in_bf16_says_so_and_saves_full_precision(place, monkeypatch):
    monkeypatch.setattr("hf_lattice.train.arguments.cpu_has_bf16", lambda: True)
    run = place.train("ner", "--encoder", save_tiny_bert(place.folder / "bert"), "--max-steps", 1)["run"]
    assert run["precision"] == "bf16" and place.weights()["fusion.emit.weight"].dtype == torch.float32


@pytest.mark.parametrize("task", ["ner", "match"])
def test_a_trainer_leaves_nothing_on_the_model(trainer, task):
    def attributes(model):
        return [set(vars(part)) for part in (model.config, *model.modules())]

    made = fitted(trainer(task, bf16=True, adversarial=0.1, average_weights=True))
    assert attributes(made.model) == attributes(type(made.model)(made.model.config))
    assert "use_cache" not in made.model.config.to_dict()
    assert not any(module._forward_hooks for module in made.model.modules())
