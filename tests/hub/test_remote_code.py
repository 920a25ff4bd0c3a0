import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import hf_lattice.models
from hf_lattice.runtime.loading import load_pipeline
from tests.test_loopback_hub import hub  # noqa: F401
from tests.tiny import save_tiny_bert
from tests.train.runs import Workplace

TASKS = ("ner", "match")
TEXTS, OTHERS = ["希尔顿离开北京机场了", "张三在北京工作"], ["如何还钱", "张三工作在北京"]


def check_stranger(folder, env, names):
    """One process, with an empty cache, takes the tagger and the matcher that were trained into these folders."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | env
    command, cache = [sys.executable, Path(__file__).with_name("stranger.py"), *names], str(folder / "cache")
    done = subprocess.run(command, cwd=folder, env=env | {"HF_HOME": cache}, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    for task, seen in zip(TASKS, json.loads((folder / "seen.json").read_bytes()), strict=True):
        pipe, sides = load_pipeline(folder / task, device="cpu"), [TEXTS] if task == "ner" else [TEXTS, OTHERS]
        assert all(module.startswith("transformers_modules.") for module in seen["modules"])
        logits = pipe.model(**pipe.tokenizer(*sides, padding=True, return_tensors="pt")).logits
        torch.testing.assert_close(torch.tensor(seen["logits"]), logits)
        assert seen["answers"] == pipe(TEXTS if task == "ner" else list(zip(*sides, strict=True)))


def test_a_folder_works_offline_without_the_package_or_its_encoder(tmp_path):
    place, encoder = Workplace(tmp_path), save_tiny_bert(tmp_path / "bert")
    for task in TASKS:
        place.train(task, "--encoder", encoder, output=task)
    shutil.rmtree(encoder)
    for file in (tmp_path / "lexicon", *tmp_path.glob("*.jsonl")):
        file.unlink()
    check_stranger(tmp_path, {"HF_HUB_OFFLINE": "1"}, [tmp_path / task for task in TASKS])


@pytest.mark.oldest
def test_a_pushed_model_works_without_the_package(tmp_path, hub):  # noqa: F811
    place = Workplace(tmp_path)
    for task in TASKS:
        place.train(task, "--push-to-hub", task, output=task)
        pushed, files = hub.files(f"tester/{task}"), filter(Path.is_file, (tmp_path / task).rglob("*"))
        assert pushed == {path.relative_to(tmp_path / task).as_posix(): path.read_bytes() for path in files}
        assert f'model="tester/{task}"' in pushed["README.md"].decode()
        assert not any(("gmn" if task == "ner" else "cgn") in name for name in pushed)
    check_stranger(tmp_path, hub.env(), [f"tester/{task}" for task in TASKS])


@pytest.mark.parametrize(
    "path", sorted(Path(hf_lattice.models.__file__).parent.glob("*.py")), ids=lambda path: path.name
)
def test_travelling_files_import_only_siblings_and_what_transformers_needs(path):
    allowed = {"torch", "transformers", "numpy", "regex", "safetensors", "tokenizers", *sys.stdlib_module_names}
    for module in re.findall(r"^\s*(?:from (\S+) import|import (\S+))", path.read_text("utf-8"), re.MULTILINE):
        name = "".join(module)
        assert name.split(".")[0] in allowed or (
            re.fullmatch(r"\.\w+", name) and path.with_name(f"{name[1:]}.py").exists()
        )
