"""The neural Graph Matching Network (Chen et al., ACL 2020), on a pretrained encoder or a small one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_gmn import GMNConfig
from .gmn_graphs import PairLattice, across, character_overlap, forward_reach, read_pair_lattice, word_overlap
from .gmn_layers import Classifier, GraphPooling, LocalContext, MatchingStep, NodePooling, encode_apart, shared_dropout
from .gmn_reranker import save_reranker_modules
from .gmn_sentences import CosineScore, SentencePooling, SoundOverlap
from .infer_pairs import PairSettings
from .layers_common import ZeroEmbedding
from .layers_encoder import build_encoder, run_encoder
from .modeling_lattice import LatticePreTrainedModel, character_mask

if TYPE_CHECKING:  # Saving copies the files that this one imports, and a checkpoint needs its pipeline.
    from .pipeline_gmn import GMNPipeline  # noqa: F401


@dataclass
class GMNOutput(ModelOutput):
    """
    Args:
        loss: The mean over the batch.
        logits: `[batch, labels]`. With two labels they are `[0, z]`, so that their softmax is the paper's sigmoid.
        last_hidden_state: `[batch, tokens, size]`, the encoder's states.
        hidden_states: The encoder's input, and each of its layers' output.
        attentions: For each step, `[batch, forward or backward, own or other lattice, nodes, nodes]`.
        nodes: `[batch, nodes, 3]`: the start and end in tokens, and 0 or 1 for the text or -1 for padding.
        embeddings: `[batch, 2, size]`, each text's unit sentence vector, if the model has one.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    last_hidden_state: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None
    nodes: torch.Tensor | None = None
    embeddings: torch.Tensor | None = None


class GMNModel(LatticePreTrainedModel):
    """The whole matcher, classifier included."""

    config: GMNConfig
    config_class = GMNConfig
    base_model_prefix = "gmn"
    _auto_class = "AutoModel"

    def __init__(self, config: GMNConfig) -> None:
        super().__init__(config)
        hidden, encoded, settings = config.hidden_size, config.encoder_hidden_size, config.encoder_settings()
        if settings is None:
            self._build_bilstm(vocab_size=config.vocab_size, embedding_size=config.embedding_size, hidden=encoded)
        else:
            self.encoder = build_encoder(settings, pooler=config.use_cls)
            encoded = self.encoder.config.hidden_size
        outputs = 1 if config.kind == "binary" else config.num_labels
        uses_words = config.graph_layers > 0 and config.nodes != "characters"
        embedded = self.get_input_embeddings().embedding_dim
        # A sentence vector must not depend on the other text, so there the overlap goes in after the encoder.
        overlapped = hidden if config.sentence_size else embedded
        self.character_overlap = ZeroEmbedding(8, overlapped) if config.overlap_features else None
        self.sound_overlap = SoundOverlap(tokens=config.num_sounds, size=overlapped) if config.num_sounds else None
        self.word_overlap = ZeroEmbedding(3, hidden) if config.overlap_features and uses_words else None
        self.local_context = LocalContext(size=embedded) if config.local_context else None
        self.words = None
        if config.word_embeddings and uses_words and settings is None:
            table = self._word_table(hidden=encoded, project=True, dropout=config.dropout)
            self._build_word_layers(table, embedding_size=embedded, word_input=True)
            self.word_to_node = nn.Linear(encoded, hidden, bias=False)
        elif config.word_embeddings and uses_words:
            self.words = self._word_table(hidden=hidden, project=True, dropout=config.dropout)
        if config.graph_layers:
            self.to_node = nn.Identity() if encoded == hidden else nn.Linear(encoded, hidden)
            self.node_pooling = NodePooling(hidden=hidden, words=uses_words)
            self.steps = nn.ModuleList(
                MatchingStep(
                    hidden=hidden, perspectives=config.perspectives, residual=config.residual, dropout=config.dropout
                )
                for _ in range(config.graph_layers)
            )
            self.graph_pooling = GraphPooling(hidden=hidden)
            self.classifier = Classifier(hidden=hidden, outputs=outputs, zero_init=config.zero_init_head)
        if config.sentence_size:
            self.sentence_pooling = SentencePooling(
                inputs=embedded + encoded, hidden=config.sentence_hidden_size, size=config.sentence_size
            )
            self.cosine_score = CosineScore(outputs=outputs)
        self.conflict_score = ZeroEmbedding(2, outputs) if config.conflict_rules else None
        self.cls_classifier = nn.Linear(encoded, outputs) if config.use_cls else None
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        lattice_ids: torch.Tensor | None = None,
        lattice_lengths: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        layout: Mapping[str, torch.Tensor] | None = None,
        inputs_embeds: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
    ) -> GMNOutput:
        """Takes the tokenizer's fields for pairs, and labels as `problem_type` has them.

        Soft labels are floats: `[batch, labels]` probabilities or, with two labels, `[batch]` of the second.

        `layout` is for a caller that has already run `read_pair_lattice` on the lattice fields.
        """
        config = self.config
        if token_type_ids is None:
            raise ValueError("this model needs token_type_ids; pass all its tokenizer's fields")
        attention_mask, is_char = self._read_masks(input_ids, inputs_embeds, attention_mask, token_type_ids)
        lattice = None
        if config.graph_layers:
            fields = (is_char, token_type_ids, lattice_ids, lattice_lengths)
            lattice = PairLattice(**layout) if layout else read_pair_lattice(*fields, config.nodes)
        embedded = self.get_input_embeddings()(input_ids) if inputs_embeds is None else inputs_embeds
        sides, features = token_type_ids.masked_fill(~is_char, -1), embedded
        overlap = self._overlap(input_ids, embedded, sides)
        if not config.sentence_size:
            features = features + overlap
        if self.local_context is not None:
            features = self.local_context(features, attention_mask)
        all_states = config.output_hidden_states if output_hidden_states is None else output_hidden_states
        if config.encoder_type == "bilstm":
            features, words = self._read_words(embedded, features, lattice)
            features = functional.dropout(features, config.encoder_dropout, self.training)
            states = encode_apart(self.encoder, features, attention_mask, token_type_ids, trim=not layout)
            encoded = BaseModelOutputWithPooling(states, _difference(states, sides), (features, states))
        else:
            encoded, words = run_encoder(self.encoder, features, attention_mask, token_type_ids, all_states), None
        output = GMNOutput(
            last_hidden_state=encoded.last_hidden_state, hidden_states=encoded.hidden_states if all_states else None
        )

        scores = []
        if self.cls_classifier is not None:
            pooled = getattr(encoded, "pooler_output", None)
            pooled = encoded.last_hidden_state[:, 0] if pooled is None else pooled
            scores.append(self.cls_classifier(functional.dropout(pooled, config.dropout, self.training)))
        if config.sentence_size:
            texts = torch.stack([sides == 0, sides == 1], dim=1)
            output.embeddings = self.sentence_pooling(features, encoded.last_hidden_state, texts)
            scores.append(self.cosine_score(output.embeddings))
        if lattice is not None:
            chars = self.to_node(encoded.last_hidden_state)
            score, attentions = self._match(chars + overlap if config.sentence_size else chars, words, lattice)
            scores.append(score)
            if config.output_attentions if output_attentions is None else output_attentions:
                output.attentions = attentions
                output.nodes = torch.stack([lattice.starts, lattice.starts + lattice.lengths, lattice.sides], dim=2)
        if self.conflict_score is not None and lattice_ids is not None:
            scores.append(self.conflict_score(lattice_ids[:, 0, 0]))
        logits = sum(scores[1:], scores[0])
        if config.kind == "binary":
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        return GMNOutput(loss=None if labels is None else self._loss(logits.float(), labels), logits=logits, **output)

    def embed(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor,
        lattice_ids: torch.Tensor,
        lattice_lengths: torch.Tensor,
    ) -> torch.Tensor:
        """`[batch, size]` unit sentence vectors, from the tokenizer's fields for single texts."""
        if not self.config.sentence_size:
            raise ValueError("this model has no sentence vector; starter-matcher and those trained from it have one")
        is_char, embedded = character_mask(self.config, input_ids, attention_mask), self.embeddings(input_ids)
        lattice = read_pair_lattice(is_char, token_type_ids, lattice_ids, lattice_lengths, self.config.nodes)
        features = self._read_words(embedded, embedded, lattice)[0]
        features = functional.dropout(features, self.config.encoder_dropout, self.training)
        return self.sentence_pooling(features, self.encoder(features, attention_mask.sum(1)), is_char[:, None])[:, 0]

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, *args, **kwargs)
        if self.should_save_on_this_rank(kwargs.get("is_main_process", True)) and self.config.kind == "binary":
            save_reranker_modules(Path(save_directory), PairSettings.from_config(vars(self.config)).threshold_index)

    def _overlap(
        self, input_ids: torch.Tensor | None, embedded: torch.Tensor, sides: torch.Tensor
    ) -> torch.Tensor | float:
        """`[batch, tokens, size]`: what each character is told of its like in the other text."""
        if self.character_overlap is None:
            return 0.0
        ids, unknown = self._nearest_ids(embedded) if input_ids is None else input_ids, self.config.unk_token_id
        overlap = self.character_overlap(character_overlap(ids, sides, unknown))
        return overlap if self.sound_overlap is None else overlap + self.sound_overlap(ids, sides, unknown)

    def _nearest_ids(self, embedded: torch.Tensor) -> torch.Tensor:
        """For `inputs_embeds`: the token whose embedding is closest in direction to each vector."""
        table = functional.normalize(self.get_input_embeddings().weight.detach().float(), dim=1)
        return torch.stack([(row @ table.T).argmax(1) for row in embedded.detach().float()])

    def _read_words(
        self, embedded: torch.Tensor, features: torch.Tensor, lattice: PairLattice | None
    ) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The BiLSTM's input with the words added as in CGN, and the same words as `[words, hidden]` for the nodes."""
        if self.words is None or lattice is None:
            return features, None
        words = lattice.words(embedded.shape[1])
        vectors = self._embed_words(self.words, embedded, words)
        return self._add_word_input(features, words, vectors), self.word_to_node(vectors)

    def _match(
        self, chars: torch.Tensor, vectors: torch.Tensor | None, lattice: PairLattice
    ) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        """Sections 3.1 to 3.3: `[batch, outputs]` scores, and each step's attention."""
        config = self.config
        nodes = self.node_pooling(chars, lattice)
        if vectors is None and self.words is not None:
            words = lattice.words(chars.shape[1])
            vectors = self.words(self.words.drop_words(words.ids), words.lengths, nodes.dtype)
        if vectors is not None:
            nodes = nodes.flatten(0, 1).index_add(0, lattice.word_nodes, vectors.to(nodes.dtype)).view_as(nodes)
        if self.word_overlap is not None:
            nodes = nodes + self.word_overlap(word_overlap(lattice))
        nodes = shared_dropout(nodes, config.dropout, self.training)

        reach = forward_reach(lattice, has_gaps=config.nodes == "segments", longest=config.max_length)
        other = across(lattice.sides)
        attention_mask = torch.stack([torch.stack([within, other], 1) for within in (reach, reach.transpose(1, 2))], 1)
        attentions = []
        for step in self.steps:
            nodes, weights = step(nodes, attention_mask)
            attentions.append(weights)
        a, b = self.graph_pooling(nodes, lattice.sides).unbind(1)
        features = functional.dropout(torch.cat([a, b, a * b, (a - b).abs()], dim=1), config.dropout, self.training)
        return self.classifier(features), tuple(attentions)

    def _loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        kind = self.config.kind
        if kind == "regression":
            return functional.mse_loss(logits, labels.view_as(logits).float())
        if kind == "multi_label":
            return functional.binary_cross_entropy_with_logits(logits, labels.float())
        if labels.is_floating_point() and labels.shape == logits.shape:
            return functional.cross_entropy(logits, labels.float())
        if kind == "binary" and labels.is_floating_point():
            return functional.binary_cross_entropy_with_logits(logits[:, 1], labels.flatten().float())
        return functional.cross_entropy(logits, labels.flatten())


class GMNForSequenceClassification(GMNModel):
    """`GMNModel`, under the name that task loaders look for."""

    _auto_class = "AutoModelForSequenceClassification"


def _difference(states: torch.Tensor, sides: torch.Tensor) -> torch.Tensor:
    """`[batch, hidden]`: the distance in each feature between the texts' max-pooled states, which exceed -1."""
    a, b = (states.masked_fill((sides != side)[:, :, None], -1.0).amax(1) for side in (0, 1))
    return (a - b).abs()
