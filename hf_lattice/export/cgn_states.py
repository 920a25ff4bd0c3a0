"""CGN's small encoder and its graphs, rearranged for ONNX Runtime. Every export is checked against the model's own.

Starting an operator takes much of a short text's time, so this is written to trace to few of them.
"""

from typing import Any, cast

import torch
from torch import nn

from hf_lattice.export.cgn_bands import Band, BandAttention, read_band, sum_messages
from hf_lattice.export.operators import arange, pick, positions, reshape
from hf_lattice.models.layers_bilstm import BiLSTM
from hf_lattice.models.layers_common import Words
from hf_lattice.models.layers_word_embeddings import WordEmbeddings
from hf_lattice.models.modeling_cgn import CGNModel, Encoded
from hf_lattice.models.modeling_lattice import character_mask


class BiLstmStates(nn.Module):
    """For a CGN with graphs and the BiLSTM. Beside a pretrained encoder, the rest takes too little time to matter."""

    def __init__(self, model: CGNModel) -> None:
        super().__init__()
        self.model, self.first, self.last = model, BandAttention(model.first_layer), BandAttention(model.last_layer)
        first, last = model.first_layer.weight.detach(), model.last_layer
        self.first_weight = nn.Buffer(first.flatten(0, 1).T.contiguous())
        self.last_weight = nn.Buffer(last.weight.detach().unflatten(1, (last.heads, -1)).mT.contiguous())
        self.input_weights, self.state_weights, self.biases = map(nn.Buffer, _lstm_weights(model.encoder))

    def forward(self, *fields: torch.Tensor) -> Encoded:
        """As `CGNModel.encode`."""
        (input_ids, attention_mask, _, lattice_ids, lattice_lengths), model = fields, self.model
        config, is_char = model.config, character_mask(model.config, input_ids, attention_mask)
        slots = positions(lattice_lengths.reshape(-1))
        starts = torch.div(slots, lattice_lengths.shape[2], rounding_mode="trunc")
        ids, lengths = (pick(field.reshape(-1), slots) for field in (lattice_ids, lattice_lengths))
        steps = arange(lattice_lengths.max().clamp(min=1))
        words = Words(ids, starts, lengths, slots[:0], slots[:0])

        embedded = model.embeddings(input_ids)
        vectors = self._embed_words(embedded.reshape(-1, config.embedding_size), words, steps)
        if model.word_input is not None:
            messages = model.word_input(nn.functional.pad(vectors, (0, 0, 0, 1)))
            embedded = embedded + sum_messages(messages, starts, lengths, input_ids.numel()).view_as(embedded)
        weights = self.input_weights, self.state_weights, self.biases
        encoded = _Lstm.apply(embedded.transpose(0, 1), *weights, attention_mask.sum(1).int(), config.hidden_size // 2)
        chars = encoded.permute(2, 0, 1, 3).reshape(-1, config.hidden_size)
        band = read_band(attention_mask, is_char, lattice_lengths, config.graphs)
        return Encoded(chars, self._attend(chars, vectors, band), vectors, words, is_char)

    def _embed_words(self, embedded: torch.Tensor, words: Words, steps: torch.Tensor) -> torch.Tensor:
        table = cast(WordEmbeddings, self.model.words)
        vectors, chosen = table(words.ids, words.lengths, embedded.dtype), positions(table.lacks_vector(words.ids))
        starts, lengths = (pick(field, chosen).reshape(-1, 1, 1) for field in (words.starts, words.lengths))
        places = torch.minimum(steps, lengths - 1)
        shares = [(places == 0).float(), (steps == lengths - 1).float(), (steps < lengths).float() / lengths.float()]
        features = torch.cat(shares, dim=1) @ nn.functional.embedding((starts + places)[:, 0], embedded)
        composed = self.model.compose(features.reshape(-1, self.model.compose.in_features))
        return vectors.index_copy(0, chosen, vectors.index_select(0, chosen) + composed)

    def _attend(self, chars: torch.Tensor, words: torch.Tensor, band: Band) -> torch.Tensor:
        config = self.model.config
        graphs, size = len(config.graphs), self.last.size
        values = nn.functional.embedding(band.order, torch.cat([chars, words]) @ self.first_weight)
        values = reshape(values, 0, 0, graphs, config.gat_heads, -1).permute(2, 3, 0, 1, 4)
        joined = reshape(self.first(values, band), 0, 0, -1, config.gat_head_size).transpose(1, 2)
        values = _elu(joined).reshape(graphs, 1, -1, config.gat_heads * config.gat_head_size) @ self.last_weight
        sums = self.last(values.reshape(graphs, config.gat_output_heads, -1, band.order.shape[1], size), band)
        sums = (sums.mean(1) if config.gat_output_heads > 1 else sums).reshape(graphs, -1, size)
        return _elu(sums.transpose(0, 1).index_select(0, band.tokens))


def _elu(states: torch.Tensor) -> torch.Tensor:
    """ONNX Runtime's own Elu is not vectorized, and takes several times as long."""
    return torch.maximum(states, states.clamp(max=0).exp() - 1)


def _lstm_weights(encoder: BiLSTM) -> list[torch.Tensor]:
    """ONNX's W, R and B. Its gates are in the order input, output, forget, candidate."""
    w, r, *biases = (
        torch.stack(pair).detach().unflatten(1, (4, -1))[:, [0, 3, 1, 2]].flatten(1, 2)
        for pair in zip(encoder.rightward.parameters(), encoder.leftward.parameters(), strict=True)
    )
    return [w, r, torch.cat(biases, dim=1)]


class _Lstm(torch.autograd.Function):
    """The BiLSTM as one operator, from `[tokens, batch, inputs]` to `[tokens, 2, batch, hidden]`."""

    @staticmethod
    def forward(ctx: Any, embedded: torch.Tensor, *rest: Any) -> torch.Tensor:
        return embedded.new_zeros(embedded.shape[0], 2, embedded.shape[1], rest[-1])  # A trace needs only the shape.

    @staticmethod
    def symbolic(g: Any, *inputs: Any) -> Any:
        return g.op("LSTM", *inputs[:-1], direction_s="bidirectional", hidden_size_i=inputs[-1])
