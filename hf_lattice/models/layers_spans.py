"""A decoder that classifies spans, so that entities may nest.

Each character has three logits: an entity starts here, ends here, or continues here from the character before.

    doubt(i, j)  = -log sigmoid(start[i]) - log sigmoid(end[j]) + sum over i < k <= j of max(0, -continues[k])
    vector(i, j) = ReLU(first(h[i]) + last(h[j]) + mean(h[i..j]) + width[j - i] + word(the lexicon's word there))
    P(type)      = softmax over "none" and the types of classifier(vector)

Only spans of little doubt are classified. A character that surely continues adds none, so no width is out of reach.
"""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from .layers_common import Words, ZeroEmbedding

MAX_DOUBT = 5.0
"""A span with more is not classified. An entity bias raises this, by up to `MAX_EXTRA_DOUBT`."""
MAX_EXTRA_DOUBT = 3.0
_NEVER = 20.0  # The doubt of a position outside the text.
_EDGE_PRIOR, _NONE_PRIOR = -2.0, 4.0  # Added to logits, so that an untrained head finds little.
_EDGE_WEIGHT = 0.2
_ENDS_PER_START = 12  # Keeps the number of spans linear, whatever the text.
_TRAINED_PER_CHARACTER = 4
_WIDTHS, _WORD_LENGTHS = 32, 16


class SpanInputs(NamedTuple):
    states: torch.Tensor  # [batch, tokens, inputs]
    is_char: torch.Tensor  # [batch, tokens]
    words: Words
    word_vectors: torch.Tensor | None  # [words, hidden]


class ScoredSpans(NamedTuple):
    """Tokens are counted along all rows laid end to end."""

    first: torch.Tensor  # [spans]
    last: torch.Tensor  # [spans]
    probabilities: torch.Tensor  # [spans, types]


class GoldSpans(NamedTuple):
    grid: torch.Tensor  # [batch, first token, last token]: one more than the entity's type, or 0
    outside: torch.Tensor  # [batch, tokens]: known to be in no entity of a labelled type
    unknown: torch.Tensor  # [batch, tokens]
    unknown_types: torch.Tensor  # [batch, types]: those that the row does not label


class TypeClassifier(nn.Module):
    """Not an `nn.Linear`: PEFT trains a layer named "classifier" whole, and fails if "all-linear" has adapted it."""

    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        linear = nn.Linear(size, classes)
        self.weight, self.bias = linear.weight, linear.bias

    def initialise(self) -> None:
        bound = self.weight.shape[1] ** -0.5
        nn.init.uniform_(self.weight, -bound, bound)
        nn.init.uniform_(self.bias, -bound, bound)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return functional.linear(vectors, self.weight, self.bias)


class SpanHead(nn.Module):
    """`smoothing` is the share of an entity's probability that its four nearest spans get (Zhu and Li, ACL 2022)."""

    def __init__(self, *, inputs: int, word_size: int, size: int, types: int, smoothing: float) -> None:
        super().__init__()
        self.smoothing = smoothing
        self.edges = nn.Linear(inputs, 3)
        self.first = nn.Linear(inputs, size)
        self.last = nn.Linear(inputs, size, bias=False)
        self.inner = nn.Linear(inputs, size // 2, bias=False)
        self.mean = nn.Linear(size // 2, size, bias=False)
        self.word = nn.Linear(word_size, size, bias=False) if word_size else None
        self.widths = ZeroEmbedding(_WIDTHS, size)
        self.classifier = TypeClassifier(size, 1 + types)

    def decode(self, inputs: SpanInputs, entity_bias: torch.Tensor | float) -> ScoredSpans:
        """The spans of little doubt, by their first token. The bias changes which those are, but no probability."""
        limit = MAX_DOUBT + torch.as_tensor(entity_bias).clamp(0, MAX_EXTRA_DOUBT)
        _, starting, opening, closing = self._doubts(inputs)
        rows, starts = (starting < limit).nonzero().unbind(1)
        offsets = rows * closing.shape[1]
        doubts = closing.index_select(0, rows) + opening.reshape(-1).gather(0, offsets + starts)[:, None]
        doubts = doubts.masked_fill(torch.arange(closing.shape[1], device=rows.device) < starts[:, None], _NEVER)
        doubts, ends = functional.pad(doubts, (0, _ENDS_PER_START), value=_NEVER).topk(_ENDS_PER_START, largest=False)
        kept = (doubts < limit).reshape(-1).nonzero().reshape(-1)
        first = (offsets + starts).gather(0, torch.div(kept, _ENDS_PER_START, rounding_mode="trunc"))
        last = (offsets[:, None] + ends).reshape(-1).gather(0, kept)
        probabilities = self._logits(inputs, first, last).softmax(1)[:, 1:]
        return ScoredSpans(first, last, probabilities / (1 - self.smoothing))

    def forward(self, inputs: SpanInputs, gold: GoldSpans | None) -> tuple[torch.Tensor | None, ScoredSpans]:
        """Each row's loss, over its gold spans and those of least doubt. No shape depends on the data."""
        edges, _, opening, closing = self._doubts(inputs)
        is_char, (batch, tokens) = inputs.is_char, opening.shape
        with torch.no_grad():
            doubts = opening[:, :, None] + closing[:, None, :]
            doubts.masked_fill_(~(is_char[:, :, None] & is_char[:, None, :]).triu(), torch.inf)
            if gold is not None:
                doubts.masked_fill_(gold.grid > 0, -1)
            doubts, cells = doubts.flatten(1).topk(tokens * min(tokens, _TRAINED_PER_CHARACTER), largest=False)
            ranks = torch.arange(cells.shape[1], device=cells.device)
            used = doubts.isfinite() & (ranks < _TRAINED_PER_CHARACTER * is_char.sum(1, keepdim=True))
            first, last = cells // tokens * used, cells % tokens * used
        offsets = torch.arange(batch, device=cells.device)[:, None] * tokens
        spans = (first + offsets).flatten(), (last + offsets).flatten()
        logits = self._logits(inputs, *spans)
        log_probabilities = logits.log_softmax(1).view(batch, cells.shape[1], -1)
        probabilities = log_probabilities[:, :, 1:].exp() * used[:, :, None]
        # Doubt takes up to half of each probability, so that a caller's own loss on them trains the edges too.
        doubts = (opening.gather(1, first) + closing.gather(1, last))[:, :, None]
        scored = ScoredSpans(*spans, (probabilities * (0.5 + 1 / (doubts + 2))).flatten(0, 1))
        if gold is None:
            return None, scored
        span_losses = self._span_losses(log_probabilities, first, last, gold) * used
        edge_losses = _edge_losses(edges, probabilities.detach(), first, last, gold) * (is_char & ~gold.unknown)
        return span_losses.sum(1) + _EDGE_WEIGHT * edge_losses.sum(1), scored

    def _doubts(self, inputs: SpanInputs) -> tuple[torch.Tensor, ...]:
        """The three logits, the doubt of a start, and two `[batch, tokens]` terms whose sum is a span's doubt."""
        edges = _precise(self.edges(inputs.states)) + _EDGE_PRIOR
        starts, ends, continues = torch.where(inputs.is_char[:, :, None], -edges, _NEVER).unbind(2)
        starting, broken = functional.softplus(starts), continues.clamp(0, _NEVER).cumsum(1)
        return edges, starting, starting - broken, functional.softplus(ends) + broken

    def _logits(self, inputs: SpanInputs, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
        """`[spans, 1 + types]`, with "none" first."""
        states, lengths = inputs.states.reshape(-1, self.first.in_features), last - first + 1
        totals = _precise(self.inner(inputs.states)).cumsum(1).reshape(-1, self.inner.out_features)
        before = (first - 1).clamp(min=0)  # A row opens with [CLS].
        mean = (totals.index_select(0, last) - totals.index_select(0, before)) / lengths[:, None]
        vectors = self._project(self.first, states, first) + self._project(self.last, states, last)
        vectors = vectors + self.mean(mean.to(states.dtype)) + self.widths((lengths - 1).clamp(max=_WIDTHS - 1))
        if self.word is not None and inputs.word_vectors is not None:
            words = functional.pad(inputs.word_vectors, (0, 0, 1, 0))
            vectors = vectors + self._project(self.word, words, _word_numbers(inputs.words, first, lengths, states))
        logits = _precise(self.classifier(vectors.relu()))
        return torch.cat([logits[:, :1] + _NONE_PRIOR, logits[:, 1:]], dim=1)

    def _project(self, layer: nn.Module, rows: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        """Training has more spans than rows, and prediction far fewer."""
        return layer(rows).index_select(0, index) if self.training else layer(rows.index_select(0, index))

    def _span_losses(
        self, log_probabilities: torch.Tensor, first: torch.Tensor, last: torch.Tensor, gold: GoldSpans
    ) -> torch.Tensor:
        """`[batch, spans]`: the divergence from the smoothed gold. What that leaves is "none" or an unknown type."""
        grid, size = functional.pad(gold.grid, (1, 1, 1, 1)).flatten(1), gold.grid.shape[1] + 2
        cells = (first + 1) * size + last + 1
        exact, *near = (grid.gather(1, cells + step) for step in (0, -1, 1, -size, size))
        shares = torch.zeros_like(log_probabilities)
        shares.scatter_add_(2, torch.stack(near, 2), shares.new_full((*cells.shape, 4), self.smoothing / 4))
        shares = shares.scatter_(2, exact[:, :, None], 1 - self.smoothing)[:, :, 1:]
        rest = (1 - shares.sum(2)).clamp(min=0)
        is_open = functional.pad(gold.unknown_types[:, None, :] & (exact == 0)[:, :, None], (1, 0), value=True)
        log_rest = log_probabilities.masked_fill(~is_open, -torch.inf).logsumexp(2)
        losses = (
            (shares.xlogy(shares) - shares * log_probabilities[:, :, 1:]).sum(2) + rest.xlogy(rest) - rest * log_rest
        )
        undecided = _holds(gold.unknown, first, last) & ~_holds(gold.outside, first, last) & (rest == 1)
        return losses * ~undecided


def _edge_losses(
    edges: torch.Tensor, probabilities: torch.Tensor, first: torch.Tensor, last: torch.Tensor, gold: GoldSpans
) -> torch.Tensor:
    """`[batch, tokens]`. The edges know no types, so for a type that is not labelled they follow the classifier."""
    is_gold = gold.grid.flatten(1).gather(1, first * edges.shape[1] + last) > 0
    beliefs = torch.where(is_gold, 1, (probabilities * gold.unknown_types[:, None, :]).sum(2))
    starts, ends = (beliefs.new_zeros(edges.shape[:2]).scatter_add_(1, tokens, beliefs) for tokens in (first, last))
    targets = torch.stack([starts, ends, (starts - ends).cumsum(1) - starts + ends], dim=2).clamp(0, 1)
    return functional.binary_cross_entropy_with_logits(edges, targets, reduction="none").sum(2)


def _holds(marked: torch.Tensor, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
    """Whether each of `[batch, spans]` holds a token that is marked in `[batch, tokens]`."""
    counts = marked.cumsum(1)
    return counts.gather(1, last) > (counts - marked.long()).gather(1, first)


def _word_numbers(words: Words, first: torch.Tensor, lengths: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    """`[spans]`: one more than the index of the word that is exactly this span, or 0."""
    slots = words.starts * (_WORD_LENGTHS + 1) + words.lengths.clamp(max=_WORD_LENGTHS)
    numbers = torch.arange(slots.shape[0], device=slots.device) + 1
    table = slots.new_zeros(tokens.shape[0] * (_WORD_LENGTHS + 1)).scatter(0, slots, numbers)
    return table.gather(0, first * (_WORD_LENGTHS + 1) + lengths * (lengths < _WORD_LENGTHS))


def _precise(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
