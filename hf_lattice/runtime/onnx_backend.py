"""Running a model's graph with ONNX Runtime, on the CPU. Neither torch nor transformers is imported."""

import os
from collections.abc import Mapping
from functools import partial

import numpy as np

from hf_lattice.io.errors import InputError
from hf_lattice.models.infer_batching import Backend
from hf_lattice.models.text_encoder import TextEncoder
from hf_lattice.runtime.locating import GRAPH_FILE, ModelFiles
from hf_lattice.runtime.threads import thread_count

# A small model's batch should stay in the processor's cache. A pretrained encoder is busy with fewer tokens still.
_TOKENS, _ENCODER_TOKENS = 2048, 768


def is_cpu(device: object) -> bool:
    return str(device) in ("None", "cpu")


class OnnxGraph:
    """A graph, given as a file's name or its bytes, whose operators may each use `threads`.

    Args:
        weights: The initializers that the graph names but does not hold.
    """

    def __init__(self, graph: str | bytes, threads: int = 1, weights: Mapping[str, np.ndarray] | None = None) -> None:
        import onnxruntime

        if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
            onnxruntime.disable_telemetry_events()  # For its builds that ignore the variable, and for earlier imports.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # It would warn that `entity_bias` is an input with a default.
        if weights:
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
            options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        inputs = [*self._session.get_inputs(), *self._session.get_overridable_initializers()]
        self._accepted = {field.name for field in inputs}

    def __call__(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The graph's outputs for the tokenizer's arrays."""
        fields = {"forced_tags": np.zeros_like(arrays["input_ids"]), **arrays}
        if "entity_bias" in arrays and "entity_bias" not in self._accepted:  # A tagger that the first release exported.
            if arrays["entity_bias"]:
                raise ValueError("this ONNX export has no input for entity_bias; make it again: `hf-lattice export`")
            fields["forced_tags"] = fields["forced_tags"].clip(min=0)
        return self._session.run(None, {name: field for name, field in fields.items() if name in self._accepted})


def open_graph(files: ModelFiles, device: object, threads: int) -> OnnxGraph:
    if not is_cpu(device):
        raise ValueError(f"an ONNX export runs on the CPU; for {device}, use the checkpoint that it was made from")
    file, weights = files.find(GRAPH_FILE), files.graph_weights()
    try:
        return OnnxGraph(str(file), threads, weights)
    except Exception as error:  # ONNX Runtime's errors have no other base in common.
        raise InputError(f"ONNX Runtime cannot load this; copy or export it again ({error})", file) from error


def onnx_backend(files: ModelFiles, device: object, threads: int | None) -> Backend:
    """A small model's operators are too short to split, so its threads take a batch each. An encoder's share one."""
    encoder = TextEncoder.from_files(lambda name: files.find(name) or os.path.join(files.name, name))
    if files.config.get("encoder_config") is not None:
        return Backend(encoder, open_graph(files, device, thread_count(threads)), _ENCODER_TOKENS)
    return Backend(encoder, open_graph(files, device, 1), _TOKENS, workers=partial(thread_count, threads))
