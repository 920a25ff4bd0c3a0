"""CGN's encoder and graphs, rearranged for ONNX Runtime. Every export is checked against the model's own."""

from typing import cast

import torch
from torch import nn

from hf_lattice.export.buckets import Bucket, attend, bucket_edges, scaled_sums
from hf_lattice.models.cgn_attention import _NEGATIVE_SLOPE, GraphAttention
from hf_lattice.models.cgn_graphs import Edges, read_layout
from hf_lattice.models.layers_common import Words
from hf_lattice.models.layers_word_embeddings import WordEmbeddings
from hf_lattice.models.modeling_cgn import CGNModel, Encoded

# Most nodes have two to five edges, and most characters are in one word or two.
_EDGE_WIDTHS, _WORD_WIDTHS = (3, 5, 12), (2,)


class _Attention(nn.Module):
    """A `GraphAttention` with its heads joined. The scores come from one product with block-diagonal matrices."""

    weight: torch.Tensor
    scoring: torch.Tensor

    def __init__(self, layer: GraphAttention, *, shared_input: bool) -> None:
        super().__init__()
        self.graphs, self.heads, self.size = layer.graphs, layer.heads, layer.size
        stack = layer.weight.detach().transpose(1, 2)  # [graphs, inputs, heads * size]
        self.register_buffer("weight", torch.cat([*stack], dim=1) if shared_input else stack.contiguous())
        halves = layer.attention.detach().reshape(2, -1, layer.size, 1)
        self.register_buffer("scoring", torch.stack([torch.block_diag(*half) for half in halves]))

    def forward(self, nodes: torch.Tensor, buckets: list[Bucket], targets: int) -> torch.Tensor:
        if nodes.dim() == 2:
            projected = nodes @ self.weight
        else:
            projected = torch.bmm(nodes.transpose(0, 1), self.weight).transpose(0, 1).flatten(1)
        values, scores = projected.reshape(-1, self.heads, self.size), (projected @ self.scoring).flatten(1)
        sums = attend(values, scores, buckets, targets * self.graphs, _NEGATIVE_SLOPE)
        return sums.view(-1, self.graphs, self.heads * self.size)


def _elu(states: torch.Tensor) -> torch.Tensor:
    """ONNX Runtime's own Elu is not vectorized, and takes several times as long."""
    return torch.maximum(states, states.clamp(max=0).exp() - 1)


class BiLstmStates(nn.Module):
    """For a CGN with graphs and the BiLSTM. Beside a pretrained encoder, the rest takes too little time to matter."""

    def __init__(self, model: CGNModel) -> None:
        super().__init__()
        self.model, self.first = model, _Attention(model.first_layer, shared_input=True)
        self.last = _Attention(model.last_layer, shared_input=False)

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        lattice_ids: torch.Tensor,
        lattice_lengths: torch.Tensor,
        is_char: torch.Tensor,
    ) -> Encoded:
        model, graphs = self.model, self.first.graphs
        lattice = read_layout(is_char, lattice_ids, lattice_lengths, model.config.graphs)
        embedded = model.embeddings(input_ids)
        words = model._embed_words(cast(WordEmbeddings, model.words), embedded, lattice.words)
        encoded = model.encoder(self._add_word_input(embedded, lattice.words, words), attention_mask.sum(1))
        chars = encoded.flatten(0, 1).index_select(0, lattice.chars)

        nodes = torch.cat([chars, words])
        buckets = bucket_edges(Edges(lattice.targets, lattice.sources), nodes.shape[0] * graphs, _EDGE_WIDTHS)
        nodes = _elu(self.first(nodes, buckets, nodes.shape[0]))
        nodes = self.last(nodes, [bucket.below(chars.shape[0] * graphs) for bucket in buckets], chars.shape[0])
        if self.last.heads > 1:
            nodes = nodes.view(-1, graphs, self.last.heads, self.last.size).mean(2)
        return Encoded(chars, _elu(nodes), words, lattice, (), ())

    def _add_word_input(self, embedded: torch.Tensor, words: Words, vectors: torch.Tensor) -> torch.Tensor:
        if self.model.word_input is None:
            return embedded
        offsets, tokens = words.members - words.starts[words.owners], embedded.shape[0] * embedded.shape[1]
        roles = (offsets > 0).long() + (offsets == words.lengths[words.owners] - 1).long()
        messages = self.model.word_input(vectors).view(-1, int(embedded.shape[2]))
        buckets = bucket_edges(Edges(words.members, words.owners * 3 + roles), tokens, _WORD_WIDTHS)
        return embedded + scaled_sums(messages, buckets, tokens).view_as(embedded)
