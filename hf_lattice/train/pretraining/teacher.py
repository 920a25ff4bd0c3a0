"""The pretraining targets: a teacher's hidden states, one short vector for each character.

Two middle layers are standardised, joined, and reduced by PCA with half whitening. The layers above them are never run.
A character takes the state of the token that covers it. White space, which no token covers, gets zeros.
"""

import hashlib
import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property

import numpy as np
import torch
from torch import nn
from transformers import AutoConfig, PreTrainedModel

from hf_lattice.io.errors import InputError
from hf_lattice.io.pretrained_encoders import load_encoder
from hf_lattice.runtime.onnx_backend import OnnxGraph

logger = logging.getLogger(__name__)

TARGET_SIZE = 256
_CPU_MAX_TOKENS, _GPU_MAX_TOKENS = 512, 32_768


class _TwoLayers(nn.Module):
    def __init__(self, encoder: PreTrainedModel, lower: int) -> None:
        super().__init__()
        self.encoder, self.lower = encoder, lower

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        states = self.encoder(input_ids, output_hidden_states=True).hidden_states
        return torch.cat([states[self.lower], states[-1]], dim=2)


class Teacher:
    """On a GPU it runs in mixed precision, and on a CPU in int8 under ONNX Runtime.

    `layers` count from 1. By default they lie a third and half of the way up, which halves the teacher's cost.
    """

    def __init__(self, name: str, device: torch.device, layers: Sequence[int] | None = None) -> None:
        self.device, depth = device, AutoConfig.from_pretrained(name).num_hidden_layers
        lower, upper = sorted(layers or (-(-depth // 3), -(-depth // 2)))
        if lower < 1 or upper > depth:
            raise InputError(f"has layers 1 to {depth}, so not {lower} and {upper}", name)
        encoder, self.tokenizer = load_encoder(name, num_hidden_layers=upper)
        if not self.tokenizer.is_fast:
            raise InputError("the teacher needs a fast tokenizer, which gives each token's offsets", name)
        encoder.pooler, self.layers = None, (lower, upper)
        self.model = _TwoLayers(encoder, lower).eval()
        digest = hashlib.sha256(str(lower).encode())
        for weight in self.model.parameters():
            digest.update(weight.detach().flatten()[::97].numpy().tobytes())
        self.fingerprint = digest.hexdigest()[:16]
        self.model.to(device)

    def fit_projection(self, texts: Sequence[str]) -> np.ndarray:
        """`[inputs + 1, size]`, an affine map with its bias last, under which targets have unit mean variance."""
        states = torch.cat(self._states(texts, lambda rows: rows))
        states = states[states.any(1)]
        mean, deviation = states.mean(0), states.std(0).clamp_min(1e-6)
        states = (states - mean) / deviation
        variances, axes = torch.linalg.eigh((states.T @ states).double() / len(states))
        variances, axes = variances.flip(0)[:TARGET_SIZE], axes.flip(1)[:, :TARGET_SIZE]
        scales = variances.clamp_min(variances[0] * 1e-6) ** -0.25
        weight = (axes * scales / (variances * scales**2).mean().sqrt()).float() / deviation[:, None]
        return torch.cat([weight, -(mean @ weight)[None]]).numpy()

    def targets(self, texts: Sequence[str], projection: np.ndarray) -> np.ndarray:
        """`[characters, size]` in half precision, for the texts laid end to end."""
        weight, bias = torch.tensor(projection[:-1]), torch.tensor(projection[-1])
        return torch.cat(self._states(texts, lambda rows: (rows @ weight + bias).half())).numpy()

    def _states(self, texts: Sequence[str], reduce: Callable[[torch.Tensor], torch.Tensor]) -> list[torch.Tensor]:
        """Each text's `[characters, size]`. Texts of equal token counts share a batch, so nothing is padded."""
        encoded = self.tokenizer(list(texts), return_offsets_mapping=True)
        lengths = np.array([len(ids) for ids in encoded["input_ids"]])
        max_tokens = _CPU_MAX_TOKENS if self.device.type == "cpu" else _GPU_MAX_TOKENS
        results = {}
        for length in np.unique(lengths).tolist():
            rows, size = np.flatnonzero(lengths == length).tolist(), max(1, max_tokens // length)
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                states = reduce(self._run(np.array([encoded["input_ids"][row] for row in batch])))
                for row, tokens in zip(batch, states, strict=True):
                    token_of = np.full(len(texts[row]), -1)
                    for token, (start, end) in enumerate(encoded["offset_mapping"][row]):
                        token_of[start:end] = token
                    results[row] = tokens[token_of] * torch.from_numpy(token_of >= 0)[:, None]
        return [results[row] for row in range(len(texts))]

    @cached_property
    def _run(self) -> Callable[[np.ndarray], torch.Tensor]:
        if self.device.type == "cpu":
            return _quantized(self.model)

        def run(input_ids: np.ndarray) -> torch.Tensor:
            with torch.no_grad(), torch.autocast(self.device.type):
                return self.model(torch.from_numpy(input_ids).to(self.device)).float().cpu()

        return run


def _quantized(model: nn.Module) -> Callable[[np.ndarray], torch.Tensor]:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    logger.info("Quantizing the teacher to int8")
    example, axes = (torch.ones(2, 8, dtype=torch.int64),), {"input_ids": [0, 1], "states": [0, 1]}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        # The quantizer logs to the root logger, which would give itself a handler and repeat all later messages.
        logging.root.addHandler(silent := logging.NullHandler())
        stack.callback(logging.root.removeHandler, silent)
        path = f"{folder}/teacher.onnx"
        torch.onnx.export(
            model, example, path, dynamo=False, input_names=["input_ids"], output_names=["states"], dynamic_axes=axes
        )
        # With all 8 bits, the sums overflow on an x86 CPU without VNNI, and the states are noise.
        quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        graph = OnnxGraph(path, torch.get_num_threads())
    return lambda input_ids: torch.from_numpy(graph({"input_ids": input_ids})[0])
