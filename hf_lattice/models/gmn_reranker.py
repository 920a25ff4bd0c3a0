"""The files that make sentence-transformers' `CrossEncoder` read a two-label GMN as a reranker, with one score."""

import json
from pathlib import Path

import torch
from safetensors.torch import save

_MODULES = "sentence_transformers.base.modules"
_FOLDER = "1_Dense"


def save_reranker_modules(folder: Path, match_index: int) -> None:
    """A fixed layer turns the two logits into the log odds of a match, to which `CrossEncoder` applies a sigmoid."""
    modules = [("", f"{_MODULES}.transformer.Transformer"), (_FOLDER, f"{_MODULES}.dense.Dense")]
    settings = {
        "modules.json": [
            {"idx": index, "name": str(index), "path": path, "type": name} for index, (path, name) in enumerate(modules)
        ],
        "config_sentence_transformers.json": {"model_type": "CrossEncoder"},
        "sentence_bert_config.json": {"transformer_task": "sequence-classification"},
        f"{_FOLDER}/config.json": {
            "in_features": 2,
            "out_features": 1,
            "bias": False,
            "activation_function": "torch.nn.Identity",
            "module_input_name": "scores",
        },
    }
    (folder / _FOLDER).mkdir(exist_ok=True)
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content, indent=2), "utf-8")
    weight = torch.tensor([[-1.0, 1.0] if match_index else [1.0, -1.0]])
    (folder / _FOLDER / "model.safetensors").write_bytes(save({"linear.weight": weight}))
