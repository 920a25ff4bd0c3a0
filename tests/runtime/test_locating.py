import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import HfApi, constants

from hf_lattice import load_pipeline
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.runtime.locating import ModelFiles
from tests.loopback_hub import TOKEN
from tests.runtime.conftest import close_to
from tests.test_loopback_hub import hub  # noqa: F401

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORTS = FIXTURES / "exports-1"


@pytest.mark.oldest
@pytest.mark.parametrize("name", ["cgn", "gmn"])
def test_an_old_export_gives_its_old_answers(name):
    expected, pipe = json.loads((EXPORTS / name / "expected.json").read_text("utf-8")), load_pipeline(EXPORTS / name)
    assert pipe(expected["input"], **expected["options"]) == close_to(expected["output"])
    assert isinstance(pipe, LatticePipeline) and name.upper() in repr(pipe)
    assert (pipe.device.type, pipe.model.config.model_type) == ("cpu", name)


def test_weights_make_a_folder_a_checkpoint(tmp_path):
    folder = shutil.copytree(EXPORTS / "cgn", tmp_path / "model")
    assert ModelFiles(folder).is_export
    shutil.copy(FIXTURES / "format-1/cgn/model.safetensors", folder)
    assert not ModelFiles(folder).is_export


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "holds no config.json"),
        ('{\n"model_type"', r"config.json:2: not valid JSON"),
        ("[]", "config.json: not a model's config"),
        ('{"model_type": "bert"}', "holds a bert model"),
        ('{"model_type": "gmn"}', "matches pairs; one that finds entities"),
    ],
)
def test_a_wrong_folder_gets_its_cause(tmp_path, config, message):
    if config is not None:
        (tmp_path / "config.json").write_text(config)
    with pytest.raises(ValueError, match=message):
        ModelFiles(tmp_path, "ner")


def test_a_hub_model_is_found_again_offline(hub, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    api = HfApi(endpoint=hub.endpoint, token=TOKEN)
    api.create_repo("team/matcher")
    api.upload_folder(repo_id="team/matcher", folder_path=EXPORTS / "gmn")
    assert ModelFiles("team/matcher").is_export
    with pytest.raises(OSError, match="team/typo: no such folder, and no such model on the Hub"):
        ModelFiles("team/typo")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert ModelFiles("team/matcher").is_export
    with pytest.raises(OSError, match="cannot be reached"):
        ModelFiles("team/other")
