"""Keeping folders, and so user names, and tokens out of what a run records."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_lattice.tasks.task import Report

_ROOT = r"(?:[A-Za-z]:|~[\w.-]*|\.\.)?[/\\]"
_PATH_IN_LIST = re.compile(rf"(?<=[=\[,])\s*[\"']?({_ROOT}[^,\]\"']*)[\"']?")


def public_name(source: str | os.PathLike[str] | Sequence[str] | None) -> str | None:
    """A Hub id as it is, and of a local path only the last part. Several are joined."""
    if not isinstance(source, str | os.PathLike):
        return ", ".join(filter(None, map(public_name, source or ()))) or None
    return _last_part(os.path.abspath(source)) if os.path.exists(source) else without_folders(source)


def without_folders(value: Any) -> Any:
    """In any JSON value, cuts each path that leads out of the working folder to its last part."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(item) for item in value]
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        return _last_part(text) if re.match(rf"{_ROOT}.", text) else text
    return value


def public_command(command: str) -> str:
    """A shell command with no token, and with its paths cut likewise."""
    words: list[str] = []
    for word in shlex.split(command):
        flag, equals, value = word.partition("=")
        if re.search(r"hub[-_]token$", words[-1] if words else ""):
            words.append("...")
        elif equals and re.search(r"hub[-_]token$", flag):
            words.append(f"{flag}=...")
        elif re.match(_ROOT, word):
            words.append(without_folders(word))
        elif re.match(_ROOT, value):
            words.append(f"{flag}={without_folders(value)}")
        else:
            words.append(_PATH_IN_LIST.sub(lambda found: _last_part(found[1]), word))
    return shlex.join(words)


def public_run(run: Report) -> Report:
    """The `run` part of `metrics.json`, with its command and settings fit to be published."""
    settings = {
        name: without_folders(part) if name != "description" else part for name, part in run["settings"].items()
    }
    settings["training"].pop("hub_token", None)
    return run | {"command": public_command(run["command"]), "settings": settings}


def _last_part(path: str) -> str:
    return "~" if Path(path) == Path.home() else re.split(r"[/\\]", path.rstrip("/\\"))[-1]
