"""The checkpoints' own pipelines around an ONNX graph, which is what `load_pipeline` gives for an export."""

import numpy as np
import torch

from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.pipeline_cgn import CGNPipeline
from hf_lattice.models.pipeline_gmn import GMNPipeline
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.backend import default_threads
from hf_lattice.runtime.locating import ModelFiles
from hf_lattice.runtime.onnx_backend import OnnxGraph, open_graph


class OnnxModel:
    """A graph, with the attributes that a pipeline reads of its model."""

    device = torch.device("cpu")

    def __init__(self, graph: OnnxGraph, config: LatticeConfig) -> None:
        self.graph, self.config = graph, config

    def __call__(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self.graph(arrays)

    def can_generate(self) -> bool:
        return False


class _OnnxPipeline(LatticePipeline):
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.tokenizer.name_or_path!r})"

    def run_batch(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self.model(arrays)


class OnnxTagger(_OnnxPipeline, CGNPipeline):
    """`CGNPipeline` for an export."""


class OnnxMatcher(_OnnxPipeline, GMNPipeline):
    """`GMNPipeline` for an export."""


_PIPELINES = {"cgn": OnnxTagger, "gmn": OnnxMatcher}


def load_export(files: ModelFiles, device: object = None) -> LatticePipeline:
    """No code from the export is run."""
    graph = open_graph(files, device, min(torch.get_num_threads(), default_threads()))
    with quiet_loading():
        config = files.task.model_class().config_class.from_pretrained(files.name)
        tokenizer = LatticeTokenizer.from_pretrained(files.name)
    return _PIPELINES[config.model_type](model=OnnxModel(graph, config), tokenizer=tokenizer, device="cpu")
