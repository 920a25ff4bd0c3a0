"""From a checkpoint to a folder that holds its ONNX graph, tokenizer and config."""

import logging
import os
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import onnx
import torch

from hf_lattice.export.quantization import quantize
from hf_lattice.export.sentence_branch import SentencePart, join_branches
from hf_lattice.export.traced_parts import TracedPart, traced_part
from hf_lattice.export.tracing import input_tensors, trace
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_folder
from hf_lattice.models.layers_spans import MAX_EXTRA_DOUBT
from hf_lattice.models.modeling_gmn import GMNModel
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.locating import GRAPH_FILE, WEIGHTS_FILE, ModelFiles
from hf_lattice.runtime.onnx_backend import OnnxGraph

logger = logging.getLogger(__name__)

# The most that a graph's output may differ from PyTorch's, as a share of its norm. An unrelated output differs by 1.
_TOLERANCE, _INT8_TOLERANCE = 1e-3, 0.3


def export_checkpoint(
    name: str | os.PathLike[str], output: str | os.PathLike[str], *, int8: bool = False, overwrite: bool = False
) -> None:
    """`output` must be new or empty or, with `overwrite`, an earlier export. Other files in that one are kept."""
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file; --output names a folder", output)
    if folder.exists() and any(folder.iterdir()):
        if not (folder / GRAPH_FILE).is_file() or any(folder.glob(f"{WEIGHTS_FILE}*")):
            raise InputError("is not empty, and not an earlier export; give --output a new folder", output)
        if not overwrite:
            raise InputError("already holds an export; give --overwrite to replace it", output)
    if ModelFiles(name).is_export:
        raise InputError("is already an export; --model names the checkpoint that it was made from", name)
    model, tokenizer = load_checkpoint(name)
    model.config.check_tokenizer(tokenizer)
    graph = build_graph(model.float(), tokenizer, int8=int8)
    with atomic_folder(folder, last=GRAPH_FILE) as staging:
        onnx.save(graph, staging / GRAPH_FILE)
        tokenizer.save_pretrained(staging)
        model.config.save_pretrained(staging)
    logger.info("Wrote %s (%.1f MB)", folder / GRAPH_FILE, (folder / GRAPH_FILE).stat().st_size / 1e6)


def build_graph(
    model: LatticePreTrainedModel, tokenizer: LatticeTokenizer, *, int8: bool = False, fold: bool = True
) -> onnx.ModelProto:
    """The whole graph of a model that is on the CPU in single precision, checked against that model."""
    graph = _part_graph(traced_part(model, tokenizer), tokenizer, int8, fold)
    if isinstance(model, GMNModel) and model.config.sentence_size:
        return join_branches(graph, _part_graph(SentencePart(model).eval(), tokenizer, int8, fold))
    return graph


def _part_graph(part: TracedPart, tokenizer: LatticeTokenizer, int8: bool, fold: bool) -> onnx.ModelProto:
    try:
        graph = trace(part, _batch(part, tokenizer, [8]), fold=fold)
    except RuntimeError as error:
        raise ValueError(f"this model cannot be exported: {str(error).strip().splitlines()[0]}") from error
    probe = _batch(part, tokenizer, part.checked_lengths)
    _check(graph, part, probe, _TOLERANCE)
    if int8:
        graph = quantize(graph, _batch(part, tokenizer, [128] * 16))
        _check(graph, part, probe, _INT8_TOLERANCE)
    part.finish(graph)
    return graph


def _batch(part: TracedPart, tokenizer: LatticeTokenizer, lengths: list[int]) -> dict[str, np.ndarray]:
    """Rows of so many tokens, or as many as the model takes, made of words from all over the lexicon."""
    words = tokenizer.lexicon.words
    characters = cycle("".join(words[:: len(words) // 1000 + 1]) + "。")
    sizes = map(part.text_lengths, lengths)
    batch = tokenizer.encode_rows([["".join(islice(characters, size)) for size in row] for row in sizes])
    bias = {"entity_bias": np.array(MAX_EXTRA_DOUBT, dtype=np.float32)}  # So that many spans are scored.
    return batch | bias if "entity_bias" in part.inputs else batch


def _check(graph: onnx.ModelProto, part: TracedPart, arrays: dict[str, np.ndarray], tolerance: float) -> None:
    """An encoder's code may take a branch by the example's size, and a trace would keep that branch silently."""
    shape, message = (
        arrays["input_ids"].shape,
        "the exported graph does not give PyTorch's results, so it was not saved",
    )
    with torch.no_grad():
        expected = part.comparable([output.numpy() for output in part.reference(*input_tensors(part, arrays))], shape)
    try:
        found = part.comparable(OnnxGraph(graph.SerializeToString())(arrays), shape)
        difference = np.max([*map(_difference, found, expected)])
    except Exception as error:  # ONNX Runtime's errors have no other base in common.
        raise ValueError(f"{message}: {error}") from error
    logger.debug("The graph's output differs from PyTorch's by %.2g", difference)
    if not difference <= tolerance:
        advice = "; export it without --int8" * (tolerance == _INT8_TOLERANCE)
        raise ValueError(f"{message}: its output differs by {difference:.1%}{advice}")


def _difference(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.linalg.norm(found - expected)) / max(1.0, float(np.linalg.norm(expected)))
