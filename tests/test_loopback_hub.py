import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import HfApi, close_session, constants, hf_hub_url
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, RepositoryNotFoundError

from tests.loopback_hub import TOKEN, LoopbackHub

FILES = {
    "README.md": b"---\nlanguage: zh\n---\nA card.\n",
    "model.safetensors": bytes(range(256)) * 20,
    "words/词 表.txt": "北京\n".encode(),
}


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    with LoopbackHub() as hub:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.endpoint)
        if kept := sys.modules.get("transformers.utils.hub"):  # It keeps a client, with the endpoint of its first use.
            monkeypatch.setattr(kept, "_hf_api", None, raising=False)
        assert hf_hub_url("team/tiny", "a.txt").startswith(hub.endpoint)
        for name, value in hub.env().items():
            monkeypatch.setenv(name, value)
        close_session()  # The next session takes the proxy settings, so no request can reach another host.
        yield hub
        close_session()


@pytest.fixture
def api(hub):
    return HfApi(endpoint=hub.endpoint, token=TOKEN)


@pytest.mark.parametrize("repo_type", ["model", "dataset"])
def test_a_folder_goes_up_and_comes_back(hub, api, tmp_path, repo_type):
    (tmp_path / "up" / "words").mkdir(parents=True)
    for name, content in FILES.items():
        (tmp_path / "up" / name).write_bytes(content)
    repo = api.create_repo("tiny", repo_type=repo_type).repo_id
    api.upload_folder(repo_id=repo, folder_path=tmp_path / "up", repo_type=repo_type)
    assert hub.files("tester/tiny", repo_type) == FILES
    folder = Path(api.snapshot_download(repo, repo_type=repo_type, cache_dir=tmp_path / "cache"))
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES


def test_commits_are_kept(hub, api, tmp_path):
    api.create_repo("team/tiny")
    first = api.upload_file(path_or_fileobj=b"one", path_in_repo="a.txt", repo_id="team/tiny")
    api.create_repo("team/tiny", exist_ok=True)
    api.delete_file("a.txt", "team/tiny")
    assert hub.files("team/tiny") == {}
    with pytest.raises(EntryNotFoundError):
        api.hf_hub_download("team/tiny", "a.txt", cache_dir=tmp_path)
    assert Path(api.hf_hub_download("team/tiny", "a.txt", revision=first.oid, cache_dir=tmp_path)).read_text() == "one"


def test_refusals(api):
    api.create_repo("team/secret", private=True)
    with pytest.raises(RepositoryNotFoundError):
        api.model_info("team/secret", token=False)
    with pytest.raises(HfHubHTTPError, match="409"):
        api.create_repo("team/secret")
    with pytest.raises(HfHubHTTPError, match="401"):
        api.create_repo("team/other", token="hf_wrong")
    with pytest.raises(ValueError, match="Invalid metadata"):
        api.upload_file(path_or_fileobj=b"---\na: [\n---\n", path_in_repo="README.md", repo_id="team/secret")


def test_a_subprocess_pushes_through_the_environment(hub, tmp_path):
    code = (
        "import huggingface_hub as hub;"
        "hub.create_repo('team/tiny'); hub.ModelCard('---\\nlanguage: zh\\n---\\nHello').push_to_hub('team/tiny')"
    )
    subprocess.run([sys.executable, "-c", code], env=os.environ | hub.env() | {"HF_HOME": str(tmp_path)}, check=True)
    assert hub.files("team/tiny")["README.md"].endswith(b"Hello")
