"""A transformers pipeline for a checkpoint or an ONNX export, with a user's words added."""

import os

import torch

from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.runtime.checkpoints import load_checkpoint, make_pipeline
from hf_lattice.runtime.devices import choose_device
from hf_lattice.runtime.locating import ModelFiles, ModelName
from hf_lattice.runtime.onnx_pipelines import load_export
from hf_lattice.runtime.word_files import add_word_file


def load_pipeline(
    name: ModelName | None = None,
    task: str | None = None,
    *,
    words: str | os.PathLike[str] | None = None,
    device: torch.device | str | int | None = None,
) -> LatticePipeline:
    """The pipeline of a checkpoint or an ONNX export, with this package's code and none of the checkpoint's.

    Args:
        name: A folder or a Hub id. By default, the starter model.
        task: "ner" or "match", if the model must be one for that task.
        words: A word list to add, whose words may have entity labels.
        device: By default a GPU, if there is one.
    """
    files = ModelFiles(name, task)
    if files.is_export:
        pipe = load_export(files, device)
    else:
        device = choose_device(device)
        pipe = make_pipeline(*load_checkpoint(files.name), device)
    if words is not None:
        add_word_file(pipe.tokenizer, words)
    return pipe
