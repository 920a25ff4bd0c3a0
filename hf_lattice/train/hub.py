"""Uploading a finished checkpoint to the Hub."""

import json
import logging
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, ModelCard
from transformers.dynamic_module_utils import get_relative_import_files

from hf_lattice.io.errors import InputError
from hf_lattice.train.card import dataset_id, literal
from hf_lattice.train.privacy import public_run, without_folders

logger = logging.getLogger(__name__)

_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json", "lexicon.safetensors")
_WEIGHTS = ("model*.safetensors", "*.onnx")
_OPTIONAL = ("model.safetensors.index.json", "*.onnx.data", "added_words.json", "README.md", "metrics.json", "LICENSE")
_CODE = ("configuration_*.py", "modeling_*.py", "tokenization_*.py", "pipeline_*.py")


@dataclass
class Repo:
    """A model repo that exists, and the branch to write to."""

    api: HfApi
    name: str
    private: bool | None
    revision: str | None

    def push(self, folder: Path) -> None:
        """Uploads the checkpoint's own files, in one commit."""
        files = checkpoint_files(folder)
        if others := sorted(entry.name for entry in folder.iterdir() if entry not in files and entry.is_file()):
            logger.info("Not part of the checkpoint, so not pushed: %s", ", ".join(others))
        operations = [CommitOperationAdd(file.name, self._content(file)) for file in files]
        try:
            self.api.create_commit(self.name, operations, commit_message="Upload the model", revision=self.revision)
        except Exception as error:  # The client has several transports, whose errors share no base.
            command = ["hf-lattice", "push", str(folder), self.name]
            command += ["--private"] * bool(self.private) + (["--revision", self.revision] if self.revision else [])
            raise OSError(
                f"the model is saved in {folder}, but could not be pushed ({_reason(error)}). "
                f"To push it: {shlex.join(command)}"
            ) from error
        logger.info("Pushed the model to %s/%s", self.api.endpoint, self.name)

    def _content(self, file: Path) -> Path | bytes:
        """The file as it is published. One that another program or the first release wrote may name folders."""
        if file.name == "README.md":
            return self._card(file.read_text("utf-8-sig")).encode()
        if file.name not in ("metrics.json", "config.json", "tokenizer_config.json"):
            return file
        try:
            content = json.loads(file.read_bytes())
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON ({error.msg})", file, error.lineno) from error
        public = dict(content)
        if "run" in content:
            public["run"] = public_run(content["run"])
        for key in content.keys() & {"encoder_config", "_name_or_path", "name_or_path"}:
            public[key] = without_folders(content[key])
        return file if public == content else (json.dumps(public, ensure_ascii=False, indent=2) + "\n").encode()

    def _card(self, text: str) -> str:
        """Its sample loads this repo, and its data sets have ids that the Hub takes. The user's edits stay."""
        place = literal(self.name) + (f", revision={literal(self.revision)}" if self.revision else "")
        text = re.sub(r'(?m)^(pipe = pipeline\("[\w-]+", model=)"[^"]*"', lambda found: found[1] + place, text)
        card = ModelCard(text, ignore_metadata_errors=True)
        refused = [
            row for row in card.data.get("eval_results") or () if row.dataset_type != dataset_id(row.dataset_type)
        ]
        for row in refused:
            row.dataset_type = dataset_id(row.dataset_type)
        return str(card) if refused else text


def open_repo(
    name: str | None, *, token: str | None = None, private: bool | None = None, revision: str | None = None
) -> Repo | None:
    """Creates the repo and its branch if they are missing. With no name, there is none."""
    if not name:
        if private or revision:
            raise InputError(f"{'hub_private_repo' if private else 'hub_revision'} needs --push-to-hub REPO")
        return None
    api = HfApi(token=token)
    try:
        name = api.create_repo(name, private=private, exist_ok=True).repo_id
        exposed = private and not api.model_info(name).private
        if revision and not exposed and not revision.startswith("refs/pr/"):
            api.create_branch(name, branch=revision, exist_ok=True)
    except Exception as error:
        raise OSError(
            f"{name}: could not be opened on the Hub ({_reason(error)}); check the connection and `hf auth login`"
        ) from error
    if exposed:
        raise InputError(
            "exists and is public, but a private repo was asked for; make it private or name another", name
        )
    return Repo(api, name, private, revision)


def checkpoint_files(folder: Path) -> list[Path]:
    """The files that make up the checkpoint or export. Raises if it is not complete."""

    def matching(*patterns: str) -> set[Path]:
        return {file for pattern in patterns for file in folder.glob(pattern)}

    if not folder.is_dir():
        raise InputError("no such folder", folder)
    missing = [name for name in _REQUIRED if not (folder / name).is_file()]
    if missing or not matching(*_WEIGHTS):
        hint = "; give its training command again to finish it" if (folder / "checkpoints").is_dir() else ""
        raise InputError(f"not a finished checkpoint: it lacks {', '.join(missing) or 'weights'}{hint}", folder)
    code = matching(*_CODE)
    imported = {folder / Path(name).name for file in code for name in get_relative_import_files(file)}
    return sorted(matching(*_REQUIRED, *_WEIGHTS, *_OPTIONAL) | code | imported)


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
