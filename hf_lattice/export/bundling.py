"""Writing the base and the starters as the package ships them.

base/       An ordinary checkpoint without its code, in half precision. It holds the lexicon and the frozen tables.
starter*/   Its config, tokenizer and trained layers, and a graph that reads the large tensors from those files.
"""

import json
import os
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_file

from hf_lattice.export.export import build_graph
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_folder
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.text_lexicon import LEXICON_FILE
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import (
    BASE,
    GRAPH_FILE,
    GRAPH_PREFIX,
    GRAPH_WEIGHTS,
    LAYERS_FILE,
    SCALE_SUFFIX,
    STARTER,
    STARTER_MATCHER,
    WEIGHTS_FILE,
    ModelName,
)

_LARGE = 64  # A matrix with at least this many rows and columns is worth storing in int8.


def bundle(base: ModelName, starter: ModelName, folder: str | os.PathLike[str], *, int8: bool = True) -> None:
    """Writes two checkpoints to `folder`/base and `folder`/starter, in place of the models that are there.

    Other files, such as a card and a licence, are kept. Weights are rounded to half precision, so take a bundled
    model's scores from the bundle. With `int8`, the starter's graph is quantized, and PyTorch's weights are not.
    """
    base_model, base_tokenizer = load_checkpoint(base, "ner")
    with atomic_folder(folder) as scratch:
        _save_settings(base_model, base_tokenizer, Path(scratch, BASE))
        save_file(_half_precision(base_model), Path(scratch, BASE, WEIGHTS_FILE), {"format": "pt"})
        _save_compact(starter, "ner", base, Path(scratch, STARTER), int8=int8)
    for shared in (LEXICON_FILE, WEIGHTS_FILE):
        Path(folder, STARTER, shared).unlink(missing_ok=True)


def bundle_matcher(matcher: ModelName, folder: str | os.PathLike[str]) -> None:
    """Writes `folder`/starter-matcher, for the base that is in `folder`.

    Its large matrices are stored in int8, with a scale for each row. Both backends compute with the same floats.
    """
    with atomic_folder(Path(folder, STARTER_MATCHER)) as scratch:
        _save_compact(matcher, "match", Path(folder, BASE), scratch, int8=False)


def _save_compact(name: ModelName, task: str, base: ModelName, folder: Path, *, int8: bool) -> None:
    (model, tokenizer), (base_model, base_tokenizer) = load_checkpoint(name, task), load_checkpoint(base, "ner")
    weights, base_weights = _half_precision(model), base_model.state_dict()
    tables = [key for key, weight in weights.items() if key.startswith("words.") and not weight.is_floating_point()]
    if tokenizer.lexicon.fingerprint != base_tokenizer.lexicon.fingerprint or not all(
        key in base_weights and torch.equal(weights[key], base_weights[key]) for key in tables
    ):
        raise InputError(f"its lexicon or word tables are not those of {base}; fine-tune it from that base", name)
    if tokenizer.added_words:
        raise InputError("has added words, which a bundled model cannot keep", name)
    scales = {} if task == "ner" else {key: _row_scales(weight) for key, weight in weights.items() if _is_large(weight)}
    weights |= {key: (weights[key] / scale).round().to(torch.int8) for key, scale in scales.items()}
    model.float().load_state_dict(weights | {key: weights[key] * scale for key, scale in scales.items()})
    graph = build_graph(model, tokenizer, int8=int8, fold=task == "ner")
    held = {tensor.name.removeprefix(GRAPH_PREFIX) for tensor in graph.graph.initializer}
    left_out = [key for key in (GRAPH_WEIGHTS if task == "ner" else weights) if key in held]
    _leave_out(graph, left_out)
    _save_settings(model, tokenizer, folder)
    layers = {key: weight for key, weight in weights.items() if key not in tables}
    layers |= {key + SCALE_SUFFIX: scale for key, scale in scales.items()}
    save_file(layers, folder / LAYERS_FILE, {"tables": json.dumps(tables), "graph": json.dumps(left_out)})
    onnx.save(graph, folder / GRAPH_FILE)
    (folder / LEXICON_FILE).unlink(missing_ok=True)


def _half_precision(model: LatticePreTrainedModel) -> dict[str, torch.Tensor]:
    return {
        name: (weight.half() if weight.is_floating_point() else weight).contiguous()
        for name, weight in model.state_dict().items()
    }


def _is_large(weight: torch.Tensor) -> bool:
    return weight.is_floating_point() and weight.ndim == 2 and min(weight.shape) >= _LARGE


def _row_scales(weight: torch.Tensor) -> torch.Tensor:
    return weight.float().abs().amax(1, keepdim=True).clamp(min=1e-8) / 127


def _save_settings(model: LatticePreTrainedModel, tokenizer: LatticeTokenizer, folder: Path) -> None:
    """The config and the tokenizer, without their code. The config asks for single precision on loading."""
    model.config.dtype = torch.float32
    with quiet_loading():
        model.config.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)  # Indented, it is far larger.
    for code in folder.glob("*.py"):
        code.unlink()


def _leave_out(graph: onnx.ModelProto, keys: list[str]) -> None:
    """Marks these tensors of the state dict as external data. The backend gives them to ONNX Runtime by name."""
    initializers = {tensor.name: tensor for tensor in graph.graph.initializer}
    for key in keys:
        initializer = initializers[GRAPH_PREFIX + key]
        onnx.external_data_helper.set_external_data(initializer, location=LAYERS_FILE)
        initializer.ClearField("raw_data")
