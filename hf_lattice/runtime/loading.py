"""A transformers pipeline for a checkpoint or an ONNX export, and through it the PyTorch backend."""

import os
from dataclasses import dataclass

import torch

from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.infer_batching import Backend, RunBatch
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.checkpoints import load_checkpoint, make_pipeline
from hf_lattice.runtime.devices import choose_device
from hf_lattice.runtime.locating import ModelFiles, ModelName
from hf_lattice.runtime.onnx_backend import open_graph
from hf_lattice.runtime.threads import thread_count
from hf_lattice.runtime.word_files import read_words


@dataclass(eq=False)
class OnnxModel:
    """A graph, with the attributes that a pipeline reads of its model."""

    graph: RunBatch
    config: LatticeConfig
    device = torch.device("cpu")
    input_modalities = "text"

    def can_generate(self) -> bool:
        return False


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
        graph = open_graph(files, device, min(torch.get_num_threads(), thread_count()))
        with quiet_loading():
            tokenizer = LatticeTokenizer.from_pretrained(files.name)
        pipe = make_pipeline(OnnxModel(graph, files.load_config()), tokenizer, "cpu")  # type: ignore[arg-type]
    else:
        device = choose_device(device)
        pipe = make_pipeline(*load_checkpoint(files.name), device)
    if words is not None:
        pipe.tokenizer.add_words(read_words(words))
    return pipe


def torch_backend(files: ModelFiles, device: str | int | None, threads: int | None) -> Backend:
    """PyTorch has one number of threads for the whole process, so `threads` sets that."""
    torch.set_num_threads(threads or min(torch.get_num_threads(), thread_count()))  # PyTorch ignores CPU quotas.
    return load_pipeline(files.name, device=device).backend()
