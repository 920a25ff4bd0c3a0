"""Finding a model's files: in a folder, on the Hub or in this package. Neither torch nor transformers is imported."""

import hashlib
import json
import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import safe_open

from hf_lattice.io.errors import InputError
from hf_lattice.models.text_lexicon import LEXICON_FILE
from hf_lattice.tasks import TASK_NAMES, model_class

if TYPE_CHECKING:
    from hf_lattice.models.configuration_lattice import LatticeConfig

ModelName = str | os.PathLike[str]

BUNDLED = Path(__file__).parents[1] / "pretrained"
BUNDLED_NAMES = BASE, STARTER, STARTER_MATCHER = "base", "starter", "starter-matcher"
CONFIG_FILE, WEIGHTS_FILE, GRAPH_FILE = "config.json", "model.safetensors", "model.onnx"
LAYERS_FILE = "layers.safetensors"
"""In place of WEIGHTS_FILE in a compact model, whose lexicon and frozen tables are those of the base beside it."""
SCALE_SUFFIX = ".row_scales"
"""After an int8 matrix's name, it names that matrix's scales in the layers file."""
GRAPH_WEIGHTS = ("embeddings.weight", "words.vectors", "words.vector_rows", "words.tag_ids", "words.frequency_ranks")
"""What a compact model's graph reads from the weights files, unless its layers file lists more under "graph"."""
GRAPH_PREFIX = "model."
_PURPOSES = {"ner": "finds entities", "match": "matches pairs"}


def locate(name: ModelName | None, task: str | None = None) -> str:
    """A folder or a Hub id. None is the task's starter. A checkpoint in the working folder wins over a bundled name."""
    if name is None:
        return str(BUNDLED / (STARTER_MATCHER if task == "match" else STARTER))
    if isinstance(name, str) and name in BUNDLED_NAMES and not Path(name, CONFIG_FILE).exists():
        return str(BUNDLED / name)
    return os.fspath(name)


class ModelFiles:
    """The files of a checkpoint or an export. With `task`, "ner" or "match", it must be a model for that task.

    With `trained`, a base is refused too, since its head would give noise.

    Attributes:
        name: Its folder or Hub id.
        config: The contents of its config.json.
    """

    def __init__(self, name: ModelName | None, task: str | None = None, *, trained: bool = False) -> None:
        self.name = locate(name, task)
        self._on_hub = not Path(self.name).exists()
        if self._on_hub and (self.name.count("/") != 1 or self.name.startswith((".", "/"))):
            raise InputError("no such folder, and not a Hub id of the form owner/name", self.name)
        self.config = self._read_config()
        model_type = self.config.get("model_type")
        if not isinstance(model_type, str) or model_type not in TASK_NAMES:
            raise InputError(
                f"holds a {model_type} model, not CGN or GMN; to train on an encoder, use --encoder", self.name
            )
        self.task = TASK_NAMES[model_type]
        if trained and self.config.get("pretraining_only"):
            raise InputError(
                "is a pretrained encoder, which has learned no task yet; leave out --model to use a ready model, "
                f"or train one from it with `hf-lattice train {task} --from {name}`",
                str(name),
            )
        if task not in (None, self.task):
            raise InputError(f"this model {_PURPOSES[self.task]}; one that {_PURPOSES[str(task)]} is needed", self.name)

    def find(self, filename: str) -> Path | None:
        """The file on this machine, downloaded if need be, or None if the model has none of that name."""
        if self._on_hub:
            return _download(self.name, filename)
        path = Path(self.name, filename)
        if filename == LEXICON_FILE and self.is_compact:
            path = self._base / filename
        return path if path.is_file() else None

    def load_config(self) -> "LatticeConfig":
        """`config` as the model's class holds it. This imports transformers, and opens no weights."""
        return model_class(self.task).config_class.from_dict(dict(self.config))

    @property
    def portable_name(self) -> str:
        """A name that opens it from another working folder, and a bundled model on another machine too."""
        path = Path(self.name)
        return self.name if self._on_hub else path.name if path.parent == BUNDLED else str(path.absolute())

    def fingerprint(self) -> str:
        """A hash of its weights."""
        file = next(filter(None, map(self.find, (WEIGHTS_FILE, GRAPH_FILE, CONFIG_FILE))))
        with open(Path(self.name, LAYERS_FILE) if self.is_compact else file, "rb") as weights:
            return hashlib.file_digest(weights, "sha256").hexdigest()

    @property
    def is_compact(self) -> bool:
        """Whether it is laid out as the bundled starter is. Both backends run such a model."""
        return Path(self.name, LAYERS_FILE).is_file()

    @property
    def _base(self) -> Path:
        return Path(self.name).resolve().parent / BASE

    def compact_weights(self, keys: Collection[str] | None = None) -> dict[str, np.ndarray]:
        """A compact model's state dict, or these keys of it. Its layers file lists the tables that the base holds."""
        weights: dict[str, np.ndarray] = {}
        with safe_open(Path(self.name, LAYERS_FILE), "numpy") as layers:
            local, tables = layers.keys(), json.loads(layers.metadata()["tables"])
            with safe_open(self._base / WEIGHTS_FILE, "numpy") as base:
                for file, names in ((layers, local), (base, tables)):
                    weights |= {name: file.get_tensor(name) for name in names if keys is None or name in keys}
            for name in [name for name in weights if name + SCALE_SUFFIX in local]:
                weights[name] = weights[name] * layers.get_tensor(name + SCALE_SUFFIX)
                weights.pop(name + SCALE_SUFFIX, None)
        return {name: array.astype(np.float32) if array.dtype == "f2" else array for name, array in weights.items()}

    def graph_weights(self) -> dict[str, np.ndarray]:
        """The initializers that its graph names but does not hold."""
        if not self.is_compact:
            return {}
        with safe_open(Path(self.name, LAYERS_FILE), "numpy") as layers:
            keys = json.loads(layers.metadata().get("graph", "null")) or GRAPH_WEIGHTS
        return {GRAPH_PREFIX + key: weight for key, weight in self.compact_weights(keys).items()}

    @property
    def is_export(self) -> bool:
        """Whether it holds an ONNX graph and no weights for PyTorch."""
        has_weights = self.is_compact or self.find(WEIGHTS_FILE) or self.find(f"{WEIGHTS_FILE}.index.json")
        return not has_weights and self.find(GRAPH_FILE) is not None

    def _read_config(self) -> dict[str, Any]:
        file = self.find(CONFIG_FILE)
        if file is None:
            raise InputError(f"not a checkpoint: it holds no {CONFIG_FILE}", self.name)
        try:
            config = json.loads(file.read_bytes())
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON ({error.msg})", file, error.lineno) from error
        if not isinstance(config, dict):
            raise InputError("not a model's config, which is a JSON object", file)
        return config


def _download(repo: str, filename: str) -> Path | None:
    if find_spec("huggingface_hub") is None:
        raise OSError(f"{repo}: no such folder. To take it from the Hub, pip install huggingface-hub")
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repo, filename))
    except errors.RepositoryNotFoundError as error:
        raise OSError(
            f"{repo}: no such folder, and no such model on the Hub; for a private or gated one, run `hf auth login`"
        ) from error
    except errors.EntryNotFoundError as error:
        # Offline, a file that is not in the cache counts as absent, unless the whole model is.
        if filename == CONFIG_FILE and isinstance(error, errors.LocalEntryNotFoundError):
            raise OSError(f"{repo}: no such folder or cached model, and the Hub cannot be reached") from error
        return None
