"""Opening a checkpoint in PyTorch with this package's classes. No code from the checkpoint is run."""

import os
import shutil

import torch

from hf_lattice.io.errors import InputError
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.pipeline_cgn import CGNPipeline
from hf_lattice.models.pipeline_gmn import GMNPipeline
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.models.text_lexicon import LEXICON_FILE, Lexicon
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.locating import BUNDLED, BUNDLED_NAMES, ModelFiles, ModelName
from hf_lattice.tasks import model_class


def load_checkpoint(name: ModelName | None, task: str | None = None) -> tuple[LatticePreTrainedModel, LatticeTokenizer]:
    """The model and its tokenizer."""
    files = ModelFiles(name, task)
    if files.is_export:
        raise InputError("is an ONNX export, which has no PyTorch weights; name the checkpoint it was made from", name)
    cls = model_class(files.task)
    with quiet_loading():
        if files.is_compact:
            weights = {name: torch.from_numpy(weight) for name, weight in files.compact_weights().items()}
            config = cls.config_class.from_pretrained(files.name)
            model, report = cls.from_pretrained(None, config=config, state_dict=weights, output_loading_info=True)
            tokenizer = LatticeTokenizer.from_pretrained(
                files.name, lexicon=Lexicon.load(str(files.find(LEXICON_FILE)))
            )
        else:
            model, report = cls.from_pretrained(files.name, output_loading_info=True)
            tokenizer = LatticeTokenizer.from_pretrained(files.name)
    if report["missing_keys"]:
        raise InputError(f"the weights lack {', '.join(sorted(report['missing_keys'])[:5])}", files.name)
    return model, tokenizer


def save_bundled(name: str, folder: str | os.PathLike[str]) -> None:
    """Saves a bundled model in a new folder as an ordinary checkpoint, with its code, card and licence."""
    if name not in BUNDLED_NAMES:
        raise ValueError(f"the bundled models are {', '.join(BUNDLED_NAMES)}, not {name!r}")
    if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise InputError("already exists; name a new or empty folder", folder)
    for part in load_checkpoint(BUNDLED / name):
        with quiet_loading():
            part.save_pretrained(folder)
    for file in ("README.md", "LICENSE", "metrics.json"):
        if (BUNDLED / name / file).exists():
            shutil.copyfile(BUNDLED / name / file, os.path.join(folder, file))


def make_pipeline(
    model: LatticePreTrainedModel, tokenizer: LatticeTokenizer, device: torch.device | str | int | None = None
) -> LatticePipeline:
    """The pipeline for that kind of model, on `device` or else on a GPU if there is one."""
    cls = CGNPipeline if model.config.model_type == "cgn" else GMNPipeline
    return cls(model=model, tokenizer=tokenizer, device=device)
