"""What a GMN needs to be used with no training: a sentence vector, and an ear for homophones. Not in the paper."""

import torch
from torch import nn
from torch.nn import functional

from .gmn_graphs import character_overlap
from .gmn_layers import ZeroLinear, masked_softmax
from .layers_common import ZeroEmbedding


class SentencePooling(nn.Module):
    """One wide layer on each character's input and state, attention pooling, and a projection."""

    def __init__(self, *, inputs: int, hidden: int, size: int) -> None:
        super().__init__()
        self.expand = nn.Linear(inputs, hidden)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.project = nn.Linear(hidden, size)

    def forward(self, features: torch.Tensor, states: torch.Tensor, texts: torch.Tensor) -> torch.Tensor:
        """Two of `[batch, tokens, ...]`, and a `[batch, texts, tokens]` mask, to unit `[batch, texts, size]`."""
        wide = functional.gelu(self.expand(torch.cat([features, states], dim=2)))
        weights = masked_softmax(self.score(wide).transpose(1, 2), texts, 2)
        return functional.normalize(self.project(weights.to(wide.dtype) @ wide).float(), dim=2)


class CosineScore(ZeroLinear):
    """From `[batch, 2, size]` unit vectors to `[batch, outputs]`, through their cosine."""

    scale = 10.0  # So that the weight can grow at an ordinary learning rate.

    def __init__(self, *, outputs: int) -> None:
        super().__init__(1, outputs)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        cosines = (input[:, 0] * input[:, 1]).sum(1, keepdim=True)
        return self.scale * (cosines - 0.5) * self.weight.T + self.bias  # Autocast would round a product to 8 bits.


class SoundOverlap(nn.Module):
    """`character_overlap` by pronunciation. `sounds` has, for each token, the first token that sounds the same."""

    sounds: torch.Tensor

    def __init__(self, *, tokens: int, size: int) -> None:
        super().__init__()
        self.register_buffer("sounds", torch.zeros(tokens, dtype=torch.int32))
        self.embedding = ZeroEmbedding(8, size)

    def initialise(self) -> None:
        nn.init.zeros_(self.sounds)

    def forward(self, ids: torch.Tensor, sides: torch.Tensor, unk_token_id: int) -> torch.Tensor:
        """Two of `[batch, tokens]` to `[batch, tokens, size]`. A token with no entry sounds like itself alone."""
        sounds = self.sounds[ids.masked_fill(ids >= self.sounds.shape[0], 0)].long()
        return self.embedding(character_overlap(torch.where(sounds == 0, ids, sounds), sides, unk_token_id))
