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
from tests.loopback_hub import LoopbackHub
from tests.tiny import save_tiny_bert
from tests.train.runs import Workplace

TEXTS, OTHERS = ["希尔顿离开北京机场了", "张三在北京工作"], ["如何还钱", "张三工作在北京"]


def run(folder, env, *arguments):
    """With an empty cache, so that no code or file can come from an earlier run."""
    env = (
        {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        | env
        | {"HF_HOME": str(folder / "cache")}
    )
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, env=env, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def check_stranger(folder, env, *names):
    seen = json.loads(
        run(folder, env, Path(__file__).with_name("stranger.py"), folder / "scratch", *names).splitlines()[-1]
    )
    pipe = load_pipeline(folder / "out", device="cpu")
    sides = [TEXTS] if pipe.model.config.model_type == "cgn" else [TEXTS, OTHERS]
    assert all(module.startswith("transformers_modules.") for module in seen["modules"])
    torch.testing.assert_close(
        torch.tensor(seen["logits"]), pipe.model(**pipe.tokenizer(*sides, padding=True, return_tensors="pt")).logits
    )
    assert seen["answers"] == pipe(TEXTS if len(sides) == 1 else list(zip(*sides, strict=True)))


@pytest.mark.parametrize("task", ["ner", "match"])
def test_a_folder_works_offline_without_the_package_or_its_encoder(tmp_path, task):
    place = Workplace(tmp_path)
    place.train(task, "--encoder", save_tiny_bert(tmp_path / "bert"))
    shutil.rmtree(tmp_path / "bert")
    for name in ("lexicon", f"{task}.jsonl"):
        (tmp_path / name).unlink()
    check_stranger(tmp_path, {"HF_HUB_OFFLINE": "1"}, tmp_path / "out")


@pytest.mark.oldest
@pytest.mark.parametrize("task", ["ner", "match"])
def test_a_pushed_model_works_without_the_package(tmp_path, task):
    place = Workplace(tmp_path)
    with LoopbackHub() as hub:
        run(tmp_path, hub.env(), "-m", "hf_lattice", "train", task, *place.flags(task, "--push-to-hub", "tiny"))
        pushed = hub.files("tester/tiny")
        files = filter(Path.is_file, (tmp_path / "out").rglob("*"))
        assert pushed == {path.relative_to(tmp_path / "out").as_posix(): path.read_bytes() for path in files}
        assert 'model="tester/tiny"' in pushed["README.md"].decode()
        assert not any(("gmn" if task == "ner" else "cgn") in name for name in pushed)
        check_stranger(tmp_path, hub.env(), "tester/tiny", "tester/tuned")


@pytest.mark.parametrize(
    "path", sorted(Path(hf_lattice.models.__file__).parent.glob("*.py")), ids=lambda path: path.name
)
def test_travelling_files_import_only_siblings_and_what_transformers_needs(path):
    allowed = {"torch", "transformers", "numpy", "safetensors", "tokenizers", *sys.stdlib_module_names}
    for module in re.findall(r"^\s*(?:from (\S+) import|import (\S+))", path.read_text("utf-8"), re.MULTILINE):
        name = "".join(module)
        assert name.split(".")[0] in allowed or (
            re.fullmatch(r"\.\w+", name) and path.with_name(f"{name[1:]}.py").exists()
        )
