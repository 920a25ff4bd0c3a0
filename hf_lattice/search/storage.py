"""An index on disk: a folder with one safetensors file, which takes its name only when it is whole."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_path
from hf_lattice.io.reading import Record
from hf_lattice.runtime.locating import ModelName

INDEX_FORMAT = 2
INDEX_FILE = "index.safetensors"
_LOCK_FILE = ".lock"

Arrays = dict[str, np.ndarray]


def check_target(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file, and an index is a folder", folder)
    if (folder / INDEX_FILE).exists():
        if not overwrite:
            raise InputError("already holds an index; give --overwrite (overwrite=True) to replace it", folder)
    elif not overwrite and any(file.name != _LOCK_FILE and file.suffix != ".partial" for file in folder.glob("*")):
        raise InputError("holds other files; give --overwrite (overwrite=True) to put the index beside them", folder)


def locked(folder: Path) -> FileLock:
    """Held by whoever writes the index. Its holder may take it again."""
    return FileLock(folder.resolve() / _LOCK_FILE, is_singleton=True)


def _checksum(arrays: Arrays) -> np.ndarray:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].data)
    return np.frombuffer(digest.digest(), np.uint8)


def saved_checksum(folder: Path) -> bytes | None:
    """Tells one saved state from another, without reading the index. None if no whole index is there."""
    try:
        with safe_open(folder / INDEX_FILE, "numpy") as file:
            return file.get_tensor("checksum").tobytes()
    except (SafetensorError, FileNotFoundError):
        return None


def write_index(folder: Path, header: Record, arrays: Arrays, overwrite: bool, expected: bytes | None) -> bytes:
    """Returns the checksum. With `expected`, only an index with that checksum is replaced."""
    check_target(folder, overwrite)
    text = json.dumps({"format_version": INDEX_FORMAT, **header}, ensure_ascii=False).encode(errors="surrogatepass")
    content = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    content["header"] = np.frombuffer(text, np.uint8)
    checksum = _checksum(content)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        check_target(folder, overwrite)
        if expected and saved_checksum(folder) not in (expected, None):
            raise InputError("was changed since this copy was loaded or saved; load it and repeat the change", folder)
        with atomic_path(folder / INDEX_FILE) as partial:
            save_file({**content, "checksum": checksum}, partial)
    return checksum.tobytes()


def index_file(folder: Path) -> Path:
    if not (folder / INDEX_FILE).is_file():
        cause = f"is not a folder that holds {INDEX_FILE}" if folder.exists() else "no such folder"
        raise InputError(f"{cause}; `hf-lattice index` builds an index", folder)
    return folder / INDEX_FILE


def read_index(folder: Path) -> tuple[Record, Arrays, bytes]:
    """The header, the arrays and their checksum."""
    path = index_file(folder)
    try:
        arrays = load_file(path)
        header = json.loads(arrays["header"].tobytes())
        version, checksum = header["format_version"], arrays.pop("checksum", np.zeros(0))
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"is not a whole index; it may be cut short ({error})", path) from error
    if version > INDEX_FORMAT:
        raise InputError(f"has format {version}, and this code reads up to {INDEX_FORMAT}; upgrade hf-lattice", path)
    if not np.array_equal(checksum, _checksum(arrays)):
        raise InputError("does not match its checksum, so it is damaged; build it again", path)
    del arrays["header"]
    return header, arrays, checksum.tobytes()


def model_reference(name: ModelName | None, folder: Path) -> list[str]:
    """How an index names a model: by its Hub id, or by its folder both from the index's and in full."""
    if name is None:
        return []
    if not os.path.isdir(name):
        return [os.fspath(name)]
    path = Path(name).resolve()
    relative = [os.path.relpath(path, folder.resolve())] if path.anchor == folder.resolve().anchor else []
    return [*(Path(part).as_posix() for part in relative), str(path)]


def find_model(reference: list[str], folder: Path, flag: str) -> str | None:
    """The folder is found whether it was moved together with the index, or only the index was moved."""
    if not reference or not (len(reference) > 1 or os.path.isabs(reference[0])):
        return reference[0] if reference else None
    for name in reference:
        if (folder / name).is_dir():
            return str((folder / name).resolve())
    raise InputError(f"was built with {reference[-1]}, which is no longer there; name it with {flag}", folder)
