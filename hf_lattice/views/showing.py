"""`show`: from a checkpoint or a pipeline, and an input, to the page for that kind of model."""

import os

import torch

from hf_lattice.io.errors import InputError
from hf_lattice.models.pipeline_lattice import LatticePipeline
from hf_lattice.runtime.loading import load_pipeline
from hf_lattice.tasks import TASK_NAMES
from hf_lattice.views.page import Page
from hf_lattice.views.view_cgn import view_cgn
from hf_lattice.views.view_gmn import view_gmn


def show(model_or_pipeline: str | os.PathLike[str] | LatticePipeline, text: str, text_b: str | None = None) -> Page:
    """What a model makes of a text or a pair, and where its attention goes.

    Args:
        model_or_pipeline: A checkpoint's folder or Hub id, or its pipeline. For several texts a pipeline is quicker.
        text: The text to tag, or the first of a pair.
        text_b: The second text, for a model that matches pairs.

    Returns:
        A page that a notebook displays inline, and that `save(path)` writes as one HTML file.
    """
    for name, value in {"the text": text, **({} if text_b is None else {"the second text": text_b})}.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if not value.strip():
            raise InputError(f"{name} is empty")
    pipe = load_pipeline(model_or_pipeline) if isinstance(model_or_pipeline, str | os.PathLike) else model_or_pipeline
    # A pipeline from `trust_remote_code` has classes of its own, so it is known by what it holds.
    model_type = getattr(getattr(getattr(pipe, "model", None), "config", None), "model_type", None)
    if model_type not in TASK_NAMES or not hasattr(pipe, "stream"):
        raise TypeError(
            "show takes a CGN or GMN checkpoint's name, or the pipeline that "
            f"pipeline(task, model=name, trust_remote_code=True) gives, not a {type(pipe).__name__}"
        )
    if not isinstance(pipe.model, torch.nn.Module):
        raise InputError("an ONNX export gives no attention; show the checkpoint that it was exported from")
    if model_type == "cgn" and text_b is not None:
        raise InputError("this model finds entities in one text, but two were given")
    if model_type == "gmn" and text_b is None:
        raise InputError("this model matches pairs, so it needs a second text")
    return view_cgn(pipe, text) if text_b is None else view_gmn(pipe, text, text_b)
