"""What a result was measured on, with nothing private in it."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from hf_lattice import __version__


def public_name(source: Any) -> str | None:
    """A Hub id as it is, and of a local path only the last part."""
    if not isinstance(source, str | os.PathLike):
        return None
    return Path(source).resolve().name if Path(source).exists() else os.fspath(source)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def environment(args: Any) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("torch", "transformers", "accelerate")}
    device = torch.cuda.get_device_name() if args.device.type == "cuda" else processor()
    return {
        "versions": {"hf-lattice": __version__, "python": platform.python_version(), **libraries},
        "hardware": {"device": device, "threads": torch.get_num_threads(), "processes": args.world_size},
    }
