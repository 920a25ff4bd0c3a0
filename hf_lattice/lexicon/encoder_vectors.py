"""Word and character vectors drawn from a pretrained encoder.

A word is encoded alone. Its vector is the mean over its characters of three evenly spaced layers, joined, and reduced
by PCA. A character's vector is its input embedding, reduced alike.
"""

import copy
import hashlib
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub.constants import HF_HOME
from tqdm.auto import tqdm
from transformers import PreTrainedModel

from hf_lattice.io.output import atomic_path
from hf_lattice.io.pretrained_encoders import load_encoder
from hf_lattice.models.text_folding import fold_characters

logger = logging.getLogger(__name__)

_METHOD = 1  # Part of the cache's key: raise it when the vectors change.
_PCA_SAMPLE = 16_384
_TOKENS_PER_BATCH = 2048


class Reduction:
    """PCA with half whitening, fitted to a sample. Rows come out with unit mean square."""

    def __init__(self, sample: torch.Tensor, size: int) -> None:
        self.mean = sample.mean(0)
        centred = sample - self.mean
        variances, axes = torch.linalg.eigh((centred.T @ centred).double() / len(sample))
        variances, axes = variances.flip(0)[:size], axes.flip(1)[:, :size]
        self.axes = (axes * variances.clamp_min(variances[0] * 1e-6 + 1e-12) ** -0.25).float()

    def __call__(self, rows: torch.Tensor) -> np.ndarray:
        reduced = torch.nn.functional.normalize((rows - self.mean) @ self.axes, dim=1)
        return (reduced * reduced.shape[1] ** 0.5).half().numpy()


def cache_folder() -> Path:
    return Path(os.environ.get("HF_LATTICE_CACHE", Path(HF_HOME) / "hf_lattice"))


def cpu_has_bf16() -> bool:
    """Whether the CPU multiplies in bf16 natively. Emulated bf16 is slower than fp32."""
    if not hasattr(torch.cpu, "get_capabilities"):  # Older PyTorch reports only this one.
        return bool(torch.cpu._is_avx512_bf16_supported())
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


class EncoderVectors:
    """Vectors from the encoder called `name`, of which only the first `layers` layers are run.

    With `bf16`, a CPU that has native bf16 encodes the words in it. A GPU always uses fp32.
    """

    def __init__(self, name: str, layers: int | None = None, *, bf16: bool = True, use_cpu: bool = False) -> None:
        self.device = "cuda" if not use_cpu and torch.cuda.is_available() else "cpu"
        self.dtype = torch.bfloat16 if bf16 and self.device == "cpu" and cpu_has_bf16() else torch.float32
        self.model, self.tokenizer = load_encoder(name, **{} if layers is None else {"num_hidden_layers": layers})
        self.vocab: dict[str, int] = self.tokenizer.get_vocab()

    def characters(self, size: int) -> tuple[str, np.ndarray]:
        """Every single character of the vocabulary, and their vectors."""
        known = sorted(token for token in self.vocab if len(token) == 1 and fold_characters(token) == token)
        table = self.model.get_input_embeddings().weight.detach().cpu()[[self.vocab[token] for token in known]]
        table = torch.nn.functional.normalize(table, dim=1)
        return "".join(known), Reduction(table, size)(table)

    def words(self, words: Sequence[str], size: int) -> np.ndarray:
        """`[words, size]` in half precision. It is cached on disk under the weights, the words and the dtype."""
        key = hashlib.sha256(json.dumps([_METHOD, size, list(words)]).encode())
        key.update(b"bf16" if self.dtype == torch.bfloat16 else b"")
        for name, weight in self.model.named_parameters():
            if weight.ndim == 2 and not name.startswith("pooler"):  # A pooler may have been initialised at random.
                key.update(weight.detach().cpu()[::7].numpy().tobytes())
        cached = cache_folder() / f"words-{key.hexdigest()[:24]}.npy"
        if cached.exists():
            logger.info("Word vectors from the cache: %s", cached)
            return np.load(cached)
        vectors = self._compute(words, size)
        cached.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(cached) as partial, partial.open("wb") as file:
            np.save(file, vectors)
        return vectors

    def _compute(self, words: Sequence[str], size: int) -> np.ndarray:
        model = copy.deepcopy(self.model).to(self.device, self.dtype)  # The key and the characters need fp32.
        order = np.random.default_rng(0).permutation(len(words))
        reduction, parts = None, []
        with tqdm(total=len(words), desc="Encoding words", unit="word", disable=None) as progress:
            for start in range(0, len(words), _PCA_SAMPLE):
                pooled = self._encode(model, [words[row] for row in order[start : start + _PCA_SAMPLE]], progress)
                reduction = reduction or Reduction(pooled, size)
                parts.append(reduction(pooled))
        return np.concatenate(parts)[order.argsort()]

    @torch.inference_mode()
    def _encode(self, model: PreTrainedModel, words: list[str], progress: tqdm) -> torch.Tensor:
        """Words of one length share a batch, so nothing is padded."""
        config, tokenizer, unknown = self.model.config, self.tokenizer, self.tokenizer.unk_token_id
        depths = sorted({-(-config.num_hidden_layers * third // 3) for third in (1, 2, 3)})
        lengths = np.minimum([len(word) for word in words], config.max_position_embeddings - 4)
        pooled = torch.empty(len(words), len(depths) * config.hidden_size)
        for length in np.unique(lengths).tolist():
            rows = torch.from_numpy(np.flatnonzero(lengths == length))
            for batch in rows.split(max(1, _TOKENS_PER_BATCH // (length + 2))):
                known = ([self.vocab.get(char, unknown) for char in words[row][:length]] for row in batch.tolist())
                ids = [[tokenizer.cls_token_id, *inner, tokenizer.sep_token_id] for inner in known]
                states = model(torch.tensor(ids, device=self.device), output_hidden_states=True).hidden_states
                pooled[batch] = torch.cat([states[depth][:, 1:-1].float().mean(1) for depth in depths], dim=1).cpu()
                progress.update(len(batch))
        return pooled
