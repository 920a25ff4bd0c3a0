"""The Collaborative Graph Network (Sui et al., EMNLP 2019): encoder, three graph attention networks, and a decoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers.utils import ModelOutput, can_return_tuple

from .cgn_attention import GraphAttention
from .cgn_fusion import Fusion
from .cgn_graphs import Edges, Layout, read_layout
from .cgn_labels import BioView
from .configuration_cgn import CGNConfig
from .infer_entities import TaggingSettings
from .infer_spans import MIN_SCORE, choose, likely, permitted, score_at, spans_by_row
from .infer_tags import INSIDE, NOT_AN_EDGE, span_tags
from .layers_common import Words, group_sum
from .layers_crf import CRF
from .layers_encoder import build_encoder, run_encoder
from .layers_spans import ScoredSpans, SpanHead, SpanInputs
from .modeling_lattice import LatticePreTrainedModel, character_mask

if TYPE_CHECKING:  # Saving copies the files that this one imports, and a checkpoint needs its pipeline.
    from .pipeline_cgn import CGNPipeline  # noqa: F401


@dataclass
class CGNOutput(ModelOutput):
    """
    Args:
        loss: The mean over the batch of each sentence's loss.
        logits: `[batch, tokens, labels]`, whose argmax is the flat decoding. In training mode they are log
            marginals, so a loss of the caller's own, such as label smoothing, also trains the decoder.
        entities: `[entities, 4]`, from the span decoder of a model that is `nested`, outside training mode: the row,
            the start and end in tokens, and the index in `config.entity_types`.
        entity_scores: `[entities]`, their probabilities.
        last_hidden_state: `[batch, tokens, size]`, what the decoder reads.
        hidden_states: The encoder's input and each of its layers' output, and then `last_hidden_state`.
        attentions: `[edges, heads]` for each layer, with no gradient. The second has zeros on edges into words.
        edges: `[edges, 3]`: the index in `config.graphs`, the node that attends, and the node attended to.
        nodes: `[nodes, 3]`: the row, and the start and end in tokens. Characters come first, then words.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    last_hidden_state: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None
    edges: torch.Tensor | None = None
    nodes: torch.Tensor | None = None
    entities: torch.Tensor | None = None
    entity_scores: torch.Tensor | None = None


class Encoded(NamedTuple):
    """What a decoder reads. Tokens are counted along all rows laid end to end, and only the text's own matter."""

    tokens: torch.Tensor  # [tokens, hidden]
    graphs: torch.Tensor | None  # [tokens, graphs, size]
    word_vectors: torch.Tensor | None  # [words, hidden]
    words: Words
    is_char: torch.Tensor  # [batch, tokens]
    attentions: tuple[torch.Tensor, ...] = ()
    hidden_states: tuple[torch.Tensor, ...] = ()

    def states(self) -> torch.Tensor:
        """`[batch, tokens, size]`: the encoder's state, then each graph's output."""
        joined = self.tokens if self.graphs is None else torch.cat([self.tokens, self.graphs.flatten(1)], dim=1)
        return joined.view(*self.is_char.shape, -1)


class CGNModel(LatticePreTrainedModel):
    """The whole tagger, decoder included."""

    config: CGNConfig
    config_class = CGNConfig
    base_model_prefix = "cgn"
    _auto_class = "AutoModel"

    def __init__(self, config: CGNConfig) -> None:
        super().__init__(config)
        self.bio = BioView(config.id2label)
        hidden, graphs, tags = config.hidden_size, len(config.graphs), len(self.bio.label_of_tag)
        if config.encoder_config is None:
            self._build_bilstm(vocab_size=config.vocab_size, embedding_size=config.embedding_size, hidden=hidden)
            encoded = hidden
        else:
            self.encoder = build_encoder(config.encoder_config, pooler=False)
            encoded = self.encoder.config.hidden_size
        size = config.gat_output_size if config.fusion == "hidden" else tags
        self.words = None
        if graphs:
            self._build_word_layers(
                self._word_table(hidden=hidden, project=config.word_projection, dropout=config.word_vector_dropout),
                embedding_size=self.get_input_embeddings().embedding_dim,
                word_input=config.word_input and config.encoder_config is None,
            )
            self.to_node = nn.Identity() if encoded == hidden else nn.Linear(encoded, hidden)
            joined = config.gat_heads * config.gat_head_size
            self.first_layer = GraphAttention(
                graphs=graphs, inputs=hidden, heads=config.gat_heads, size=config.gat_head_size
            )
            self.last_layer = GraphAttention(graphs=graphs, inputs=joined, heads=config.gat_output_heads, size=size)
        if config.decoder == "span":
            self.spans = SpanHead(
                inputs=encoded + graphs * size,
                word_size=hidden if graphs else 0,
                size=config.span_size,
                types=len(config.entity_types),
                smoothing=config.boundary_smoothing,
            )
        else:
            self.fusion = Fusion(
                form=config.fusion, hidden=encoded, graphs=graphs, size=size, tags=tags, dropout=config.hidden_dropout
            )
            self.crf = CRF(types=len(config.entity_types))
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        lattice_ids: torch.Tensor | None = None,
        lattice_lengths: torch.Tensor | None = None,
        forced_tags: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        layout: Mapping[str, torch.Tensor] | None = None,
        inputs_embeds: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        nested_spans: torch.Tensor | None = None,
        unknown_types: torch.Tensor | None = None,
    ) -> CGNOutput:
        """Takes the tokenizer's fields, and `[batch, tokens]` BIO labels in which -100 is a label not known.

        Args:
            layout: For a caller that has already run `read_layout` on the lattice fields.
            nested_spans: `[batch, any, 3]`, for the span decoder: the start, end and type of each entity that
                `labels` cannot hold, padded with zeros.
            unknown_types: `[batch, types]`: 1 for a type that the row does not label.
        """
        config = self.config
        attention_mask, is_char = self._read_masks(input_ids, inputs_embeds, attention_mask, token_type_ids)
        all_states = config.output_hidden_states if output_hidden_states is None else output_hidden_states
        lattice = Layout(**layout) if layout else self._read_layout(is_char, lattice_ids, lattice_lengths)
        embedded = self._embed(input_ids, is_char) if inputs_embeds is None else inputs_embeds
        encoded = self._encode(embedded, attention_mask, token_type_ids, lattice, is_char, all_states)
        if config.decoder == "span":
            fields = self._run_spans(encoded, input_ids, forced_tags, labels, unknown_types, nested_spans)
        else:
            fields = self._run_crf(encoded, forced_tags, labels, unknown_types)
        if encoded.attentions and (config.output_attentions if output_attentions is None else output_attentions):
            fields |= self._explain(lattice, encoded.attentions, is_char)
        states = (*encoded.hidden_states, fields["last_hidden_state"]) if all_states else None
        return CGNOutput(**fields, hidden_states=states)

    def _run_crf(
        self, encoded: Encoded, forced_tags: torch.Tensor | None, labels: torch.Tensor | None, *partial: Any
    ) -> dict[str, Any]:
        is_char = encoded.is_char
        emissions, states = (part.view(*is_char.shape, -1) for part in self.fusion(encoded.tokens, encoded.graphs))
        allowed, fields = self.allowed_tags(is_char), {"last_hidden_state": states * is_char[:, :, None]}
        gold = allowed if labels is None else self.bio.gold_tags(labels, is_char, *partial)
        if self.training or labels is not None:
            loss, marginals = self.crf.loss_and_marginals(emissions, allowed, gold)
            fields |= {} if labels is None else {"loss": loss.mean()}
        if self.training:
            return fields | {"logits": self.bio.log_marginals(marginals)}
        decoded = self.crf.decode(_biased(emissions, self.config.entity_bias), self.allowed_tags(is_char, forced_tags))
        return fields | {"logits": self.bio.logits(decoded.tags, decoded.marginals)}

    def _run_spans(
        self,
        encoded: Encoded,
        input_ids: torch.Tensor | None,
        forced_tags: torch.Tensor | None,
        labels: torch.Tensor | None,
        *partial: torch.Tensor | None,
    ) -> dict[str, Any]:
        inputs, is_char = self._span_inputs(encoded), encoded.is_char
        fields = {"last_hidden_state": inputs.states}
        if self.training or labels is not None:
            gold = None if labels is None else self.bio.gold_spans(labels, is_char, *partial)
            loss, scored = self.spans(inputs, gold)
            fields |= {} if loss is None else {"loss": loss.mean()}
        if self.training:
            return fields | {"logits": self.bio.log_marginals(self.bio.span_marginals(scored, *is_char.shape))}
        scored = self.spans.decode(inputs, self.config.entity_bias)
        forced = torch.zeros_like(is_char, dtype=torch.int64) if forced_tags is None else forced_tags
        ids = torch.arange(is_char.shape[1]).expand_as(is_char) if input_ids is None else input_ids
        tags, entities = self._choose_spans(scored, ids.tolist(), forced.cpu().numpy())
        marginals = self.bio.span_marginals(scored, *is_char.shape)
        fields["logits"] = self.bio.logits(torch.from_numpy(tags).to(is_char.device), marginals)
        if self.config.nested:
            found = marginals.new_tensor(entities).view(-1, 5)
            fields |= {"entities": found[:, :4].long(), "entity_scores": found[:, 4].clamp(max=1)}
        return fields

    def _choose_spans(
        self, scored: ScoredSpans, ids: list[list[int]], forced: np.ndarray
    ) -> tuple[np.ndarray, list[tuple[float, ...]]]:
        """The flat decoding in the CRF's tags, and the nested one with each entity's row before it."""
        outer_types = TaggingSettings.from_config(vars(self.config)).outer_types
        spans, probabilities = (part.detach().cpu().numpy() for part in _by_row(scored, forced.shape[1]))
        tags, thresholds = (forced - 1).clip(min=0), (score_at(self.config.entity_bias), self.config.repeat_threshold)
        entities: list[tuple[float, ...]] = []
        for row, found in enumerate(spans_by_row(spans, probabilities, len(forced), MIN_SCORE)):
            chosen = choose(likely(permitted(found, forced[row]), ids[row], *thresholds), outer_types, nested=True)
            entities += [(row, *span) for span in chosen]
            for start, end, entity_type, _ in reversed(chosen):  # An outer one is written over those inside it.
                tags[row, start:end] = span_tags(entity_type, end - start)
        return tags, entities

    def decode(
        self, forced_tags: torch.Tensor | None = None, entity_bias: torch.Tensor | None = None, **fields: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """What an ONNX export gives for the tokenizer's fields: the CRF's `Decoded`, or `score_spans`.

        `entity_bias` is a scalar that replaces the config's. Only the CRF reads `forced_tags`.
        """
        encoded, bias = self.encode(**fields), self.config.entity_bias if entity_bias is None else entity_bias
        if self.config.decoder == "span":
            return self.score_spans(encoded, bias)
        return self.crf.decode(_biased(self.emit(encoded), bias), self.allowed_tags(encoded.is_char, forced_tags))

    def score_spans(self, encoded: Encoded, bias: torch.Tensor | float) -> tuple[torch.Tensor, ...]:
        return _by_row(self.spans.decode(self._span_inputs(encoded), bias), encoded.is_char.shape[1])

    def allowed_tags(self, is_char: torch.Tensor, forced_tags: torch.Tensor | None = None) -> torch.Tensor:
        """`[batch, tokens, tags]`: O alone outside the text, and within it what `forced_tags` leaves."""
        tags = torch.arange(len(self.bio.label_of_tag), device=is_char.device)
        forced = torch.where(is_char, 0 if forced_tags is None else forced_tags, 1)[:, :, None]
        is_interior = (tags == 0) | (tags % 4 == 1 + INSIDE)
        return (forced == 0) | (forced == tags + 1) | ((forced == NOT_AN_EDGE) & is_interior)

    def emit(self, encoded: Encoded) -> torch.Tensor:
        """The CRF's `[batch, tokens, tags]` emissions."""
        return self.fusion(encoded.tokens, encoded.graphs)[0].view(*encoded.is_char.shape, -1)

    def node_states(self, *fields: torch.Tensor, **named: torch.Tensor) -> torch.Tensor:
        """The decoder's input, `[batch, tokens, size]`, from `encode`'s arguments. It is zero outside the text.

        Pretraining fits these states, since they do not depend on the labels.
        """
        return self.encode(*fields, **named).states()

    def _span_inputs(self, encoded: Encoded) -> SpanInputs:
        states = functional.dropout(encoded.states(), self.config.hidden_dropout, self.training)
        return SpanInputs(states, encoded.is_char, encoded.words, encoded.word_vectors)

    def encode(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor | None = None,
        lattice_ids: torch.Tensor | None = None,
        lattice_lengths: torch.Tensor | None = None,
    ) -> Encoded:
        is_char = character_mask(self.config, input_ids, attention_mask)
        lattice = self._read_layout(is_char, lattice_ids, lattice_lengths)
        return self._encode(self._embed(input_ids, is_char), attention_mask, token_type_ids, lattice, is_char)

    def _embed(self, input_ids: torch.Tensor | None, is_char: torch.Tensor) -> torch.Tensor:
        if input_ids is not None and self.training and self.config.character_dropout:
            dropped = torch.rand(input_ids.shape, device=input_ids.device) < self.config.character_dropout
            input_ids = input_ids.masked_fill(dropped & is_char, self.config.unk_token_id)
        return self.get_input_embeddings()(input_ids)

    def _encode(
        self,
        embedded: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor | None,
        lattice: Layout,
        is_char: torch.Tensor,
        all_states: bool = False,
    ) -> Encoded:
        words = None if self.words is None else self._embed_words(self.words, embedded, lattice.words)
        if self.config.encoder_config is None:
            embedded = embedded if words is None else self._add_word_input(embedded, lattice.words, words)
            embedded = functional.dropout(embedded, self.config.embedding_dropout, self.training)
            states = self.encoder(embedded, attention_mask.sum(1))
            hidden_states: Any = (embedded, states)
        else:
            output = run_encoder(self.encoder, embedded, attention_mask, token_type_ids, all_states)
            states, hidden_states = output.last_hidden_state, output.hidden_states
        chars = states.flatten(0, 1).index_select(0, lattice.chars)
        graphs, attentions = (None, ()) if words is None else self._attend(lattice, chars, words)
        count = states.shape[0] * states.shape[1]
        graphs = None if graphs is None else group_sum(graphs, lattice.chars, count)
        tokens = group_sum(chars, lattice.chars, count)
        return Encoded(tokens, graphs, words, lattice.words, is_char, attentions, hidden_states)

    def _read_layout(self, is_char: torch.Tensor, ids: torch.Tensor | None, lengths: torch.Tensor | None) -> Layout:
        if ids is None or lengths is None:
            if self.words is not None:
                raise ValueError("this model needs lattice_ids and lattice_lengths; pass all its tokenizer's fields")
            ids = lengths = torch.zeros_like(is_char, dtype=torch.int64)[:, :, None]
        return read_layout(is_char, ids, lengths, self.config.graphs)

    def _attend(
        self, lattice: Layout, chars: torch.Tensor, words: torch.Tensor
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """Equations 6 to 13: `[chars, graphs, size]`, and both layers' attention. The last layer updates no word."""
        nodes = torch.cat([self.to_node(chars), words])
        nodes, first = self.first_layer(nodes, Edges(lattice.targets, lattice.sources), nodes.shape[0])
        into_chars = Edges(lattice.targets[lattice.inward], lattice.sources[lattice.inward])
        nodes, last = self.last_layer(functional.elu(nodes).flatten(2), into_chars, chars.shape[0])
        return functional.elu(nodes.mean(2)), (first, last)

    def _explain(self, lattice: Layout, attentions: tuple[torch.Tensor, ...], is_char: torch.Tensor) -> dict[str, Any]:
        graphs, tokens, (first, last) = len(self.config.graphs), is_char.shape[1], attentions
        starts = torch.cat([lattice.chars, lattice.starts])
        lengths = torch.cat([torch.ones_like(lattice.chars), lattice.lengths])
        return {
            "attentions": (first, group_sum(last, lattice.inward, first.shape[0])),
            "edges": torch.stack([lattice.targets % graphs, lattice.targets // graphs, lattice.sources // graphs], 1),
            "nodes": torch.stack([starts // tokens, starts % tokens, starts % tokens + lengths], 1),
        }


class CGNForTokenClassification(CGNModel):
    """`CGNModel`, under the name that task loaders look for."""

    _auto_class = "AutoModelForTokenClassification"


def _by_row(spans: ScoredSpans, tokens: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`[spans, 3]`, each one's row and its start and end in tokens, and the `[spans, types]` probabilities."""
    rows = torch.div(spans.first, tokens, rounding_mode="trunc")
    return torch.stack([rows, spans.first.fmod(tokens), spans.last.fmod(tokens) + 1], 1), spans.probabilities


def _biased(emissions: torch.Tensor, entity_bias: torch.Tensor | float) -> torch.Tensor:
    tags = torch.arange(emissions.shape[2], device=emissions.device)
    return emissions.float() + entity_bias * ((tags > 0) & (tags % 4 < 2))  # Begin and single.
