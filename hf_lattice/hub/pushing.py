"""Uploading a finished checkpoint or export to the Hub."""

import json
import logging
import re
import shlex
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from transformers.dynamic_module_utils import get_relative_import_files

from hf_lattice.hub.card import literal
from hf_lattice.hub.privacy import public_run, without_folders
from hf_lattice.io.errors import InputError

logger = logging.getLogger(__name__)

_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json", "lexicon.safetensors")
_WEIGHTS = ("model*.safetensors", "*.onnx")
_OF_ONE_MODEL = (
    *(*_WEIGHTS, "model.safetensors.index.json", "*.onnx.data", "added_words.json", "metrics.json"),
    *("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", "1_Dense/*"),
)
_CODE = ("configuration_*.py", "modeling_*.py", "tokenization_*.py", "pipeline_*.py")


def belongs_to_a_model(name: str) -> bool:
    """Whether the file at this relative path holds weights, words or scores, and so goes when its model is replaced."""
    return any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in (*_OF_ONE_MODEL, "pytorch_model*.bin"))


class Repo:
    """A model repo and the branch to write to. Making one creates both if they are missing.

    Args:
        private: A new repo is private unless this is false. If it is true, one that is public already is refused.
    """

    def __init__(self, name: str, token: str | None, private: bool | None, revision: str | None) -> None:
        self.api, self.private, self.revision = HfApi(token=token), private, revision
        try:
            self.name = self.api.create_repo(name, private=private is not False, exist_ok=True).repo_id
            self.is_private = self.api.model_info(self.name).private
            if revision and (self.is_private or not private) and not revision.startswith("refs/pr/"):
                self.api.create_branch(self.name, branch=revision, exist_ok=True)
        except Exception as error:  # The client has several transports, whose errors share no base.
            raise OSError(
                f"{name}: could not be opened on the Hub ({_reason(error)}); check the connection and `hf auth login`"
            ) from error
        if private and not self.is_private:
            raise InputError("exists and is public; make it private, or name another", self.name)
        if private is False and self.is_private:
            logger.warning("%s exists and stays private; its settings on the Hub make it public", self.name)

    def push(self, folder: Path) -> None:
        """Uploads the model's own files and removes those of the model before it, in one commit."""
        files = {file.relative_to(folder).as_posix(): self._content(file) for file in checkpoint_files(folder)}
        if others := sorted(entry.name for entry in folder.iterdir() if entry.name not in files and entry.is_file()):
            logger.info("Not part of the checkpoint, so not pushed: %s", ", ".join(others))
        try:
            there = self.api.list_repo_files(self.name, revision=self.revision)
            stale = [CommitOperationDelete(name) for name in there if name not in files and belongs_to_a_model(name)]
            added = [CommitOperationAdd(name, content) for name, content in files.items()]
            message = "Upload the model"
            self.api.create_commit(self.name, [*stale, *added], commit_message=message, revision=self.revision)
        except Exception as error:
            command = ["hf-lattice", "push", str(folder), self.name]
            command += ["--private"] * bool(self.private) + (["--revision", self.revision] if self.revision else [])
            raise OSError(
                f"the model is saved in {folder}, but could not be pushed ({_reason(error)}). "
                f"To push it: {shlex.join(command)}"
            ) from error
        visibility = "private" if self.is_private else "public"
        logger.info("Pushed the model to %s/%s, which is %s", self.api.endpoint, self.name, visibility)

    def _content(self, file: Path) -> Path | bytes:
        """The file as it is published: the card's sample loads this repo, and no setting names a folder."""
        if file.name == "README.md":
            place = literal(self.name) + (f", revision={literal(self.revision)}" if self.revision else "")
            sample = r'(?m)^(pipe = pipeline\("[\w-]+", model=)"[^"]*"'
            return re.sub(sample, lambda found: found[1] + place, file.read_text("utf-8-sig")).encode()
        if file.name not in ("metrics.json", "config.json", "tokenizer_config.json"):
            return file
        try:
            content = json.loads(file.read_bytes())
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON ({error.msg})", file, error.lineno) from error
        public = content | ({"run": public_run(content["run"])} if "run" in content else {})
        for key in content.keys() & {"encoder_config", "_name_or_path", "name_or_path"}:
            public[key] = without_folders(content[key])
        return file if public == content else (json.dumps(public, ensure_ascii=False, indent=2) + "\n").encode()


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
    return sorted(matching(*_REQUIRED, *_OF_ONE_MODEL, "README.md", "LICENSE") | code | imported)


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
