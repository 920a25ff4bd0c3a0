"""What both models share: initialisation, saving, adapters, the masks, and the small encoder with its word layers."""

import os
import shutil
from functools import partialmethod
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel

from .configuration_lattice import LatticeConfig
from .layers_bilstm import BiLSTM
from .layers_common import Words, group_sum, span_members
from .layers_word_embeddings import WordEmbeddings


class LatticePreTrainedModel(PreTrainedModel):
    """The small encoder's layers are its direct children, so they have the same state-dict keys in each model."""

    config: LatticeConfig
    embeddings: nn.Embedding  # Only with the BiLSTM. Other encoders have their own.
    encoder: Any  # A `BiLSTM` or a `PreTrainedModel`.
    words: WordEmbeddings | None
    # The losses are means over a batch, so Trainer must divide them when it accumulates gradients.
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    push_to_hub = partialmethod(PreTrainedModel.push_to_hub, private=True)  # As the tokenizer's.
    _ddp_params_and_buffers_to_ignore = ["words.vectors", "words.vector_rows", "words.tag_ids", "words.frequency_ranks"]

    def _init_weights(self, module: nn.Module) -> None:
        # Only functions of nn.init may write here: transformers makes them skip the tensors it has loaded.
        if hasattr(module, "initialise"):
            module.initialise()  # type: ignore[operator]
        elif isinstance(module, nn.Linear | nn.LSTM | nn.LayerNorm):
            module.reset_parameters()
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.5)

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | os.PathLike[str] | None, *args: Any, **kwargs: Any
    ) -> Self:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        except SafetensorError as error:
            raise OSError(
                f"{pretrained_model_name_or_path}: the weights file is cut short or damaged; copy it again ({error})"
            ) from error

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """safetensors makes its files private. They get the config's mode, which follows the umask."""
        super().save_pretrained(save_directory, *args, **kwargs)
        if self.should_save_on_this_rank(kwargs.get("is_main_process", True)):
            for config in Path(save_directory).glob("config.json"):  # An adapter is saved without one.
                for weights in config.parent.glob("model*.safetensors"):
                    shutil.copymode(config, weights)

    def __setattr__(self, name: str, value: Any) -> None:
        # Given a task type, PEFT trains and saves the layer named "classifier". It sets this just before it looks.
        if name == "peft_config" and not getattr(self, "_hf_peft_config_loaded", False):
            for adapter in value.values():
                if adapter.task_type in ("TOKEN_CLS", "SEQ_CLS") and not adapter.inference_mode:
                    adapter.modules_to_save = list(dict.fromkeys([*(adapter.modules_to_save or ()), *self._head()]))
        super().__setattr__(name, value)

    def _head(self) -> list[str]:
        """The layers beside the encoder that have weights and no adapter. The frozen word tables are left out."""
        layers = {name: layer for name, layer in self.named_children() if name not in ("encoder", "embeddings")}
        for group in {"words", "steps", "spans"} & layers.keys():  # PEFT cannot save a layer inside a saved one.
            layers |= {f"{group}.{name}": layer for name, layer in layers.pop(group).named_children()}
        return sorted(
            name
            for name, layer in layers.items()
            if list(layer.parameters())
            and not any(type(part).__module__.startswith("peft.") for part in layer.modules())
        )

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings if hasattr(self, "embeddings") else self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        if hasattr(self, "embeddings"):
            self.embeddings = value
        else:
            self.encoder.set_input_embeddings(value)
        self.config.vocab_size = value.weight.shape[0]
        if self.config.encoder_config is not None:
            self.config.encoder_config = self.config.encoder_config | {"vocab_size": self.config.vocab_size}

    def _word_table(self, *, hidden: int, project: bool, dropout: float) -> WordEmbeddings:
        return WordEmbeddings(
            words=self.config.num_words,
            vectors=self.config.num_word_vectors,
            shared=self.config.shared_word_vectors,
            vector_size=self.config.word_vector_size,
            tags=self.config.num_word_tags,
            hidden=hidden,
            features=self.config.word_features,
            project=project,
            word_dropout=self.config.word_dropout,
            vector_dropout=dropout,
        )

    def _build_bilstm(self, *, vocab_size: int, embedding_size: int, hidden: int) -> None:
        self.embeddings = nn.Embedding(vocab_size, embedding_size)
        self.encoder = BiLSTM(inputs=embedding_size, hidden=hidden)

    def _build_word_layers(self, table: WordEmbeddings, *, embedding_size: int, word_input: bool) -> None:
        self.words = table
        self.compose = nn.Linear(3 * embedding_size, table.hidden)
        self.word_input = nn.Linear(table.hidden, 3 * embedding_size, bias=False) if word_input else None

    def _embed_words(self, table: WordEmbeddings, embedded: torch.Tensor, words: Words) -> torch.Tensor:
        """Equation 5: `[words, hidden]`. A word with no vector is composed from `[batch, tokens, size]` embeddings."""
        ids = table.drop_words(words.ids)
        vectors, lacking = table(ids, words.lengths, embedded.dtype), table.lacks_vector(ids)
        if self.training:  # No shape may depend on the dropout.
            return vectors + self._compose(table, embedded, words).to(vectors.dtype) * lacking[:, None]
        (chosen,) = lacking.nonzero(as_tuple=True)
        starts, lengths = words.starts[chosen], words.lengths[chosen]
        composed = self._compose(table, embedded, Words(ids[chosen], starts, lengths, *span_members(starts, lengths)))
        return vectors.index_add(0, chosen, composed.to(vectors.dtype))

    def _compose(self, table: WordEmbeddings, embedded: torch.Tensor, words: Words) -> torch.Tensor:
        """A layer over each word's first, last and mean character embeddings."""
        first, last, members = (
            embedded.flatten(0, 1).index_select(0, tokens)
            for tokens in (words.starts, words.starts + words.lengths - 1, words.members)
        )
        mean = group_sum(members, words.owners, words.ids.shape[0]) / words.lengths[:, None]
        features = torch.cat([first, last, mean], dim=1)
        if not isinstance(self.encoder, BiLSTM):  # A pretrained encoder's embeddings have a scale of their own.
            features = functional.layer_norm(features, (self.compose.in_features,))
        return self.compose(functional.dropout(features, table.vector_dropout, self.training))

    def _add_word_input(self, embedded: torch.Tensor, words: Words, vectors: torch.Tensor) -> torch.Tensor:
        """Each word sends one message to its first character, one to its last, and one to those between."""
        if self.word_input is None:
            return embedded
        offsets, tokens = words.members - words.starts[words.owners], embedded.shape[0] * embedded.shape[1]
        roles = (offsets > 0).long() + (offsets == words.lengths[words.owners] - 1).long()
        messages = self.word_input(vectors).view(-1, embedded.shape[2]).index_select(0, words.owners * 3 + roles)
        counts = group_sum(torch.ones_like(messages[:, :1]), words.members, tokens)
        return embedded + (group_sum(messages, words.members, tokens) * counts.clamp(min=1).rsqrt()).view_as(embedded)

    def _read_masks(
        self,
        input_ids: torch.Tensor | None,
        inputs_embeds: torch.Tensor | None,
        attention_mask: torch.Tensor | None,
        token_type_ids: torch.Tensor | None,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The attention mask, and the character mask. With no ids, the special tokens are known by their positions."""
        if input_ids is not None:
            attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
            return attention_mask, character_mask(self.config, input_ids, attention_mask)
        if inputs_embeds is None:
            raise ValueError("pass input_ids or inputs_embeds")
        if attention_mask is None:
            attention_mask = torch.ones_like(inputs_embeds[:, :, 0], dtype=torch.int64)
        segments = attention_mask if token_type_ids is None else attention_mask * (token_type_ids + 1)
        is_char = torch.zeros_like(segments, dtype=torch.bool)
        is_char[:, 1:-1] = (segments[:, 1:-1] != 0) & (segments[:, 1:-1] == segments[:, 2:])
        return attention_mask, is_char


def character_mask(config: LatticeConfig, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    """`[batch, tokens]`: true at the text's own characters."""
    mask = attention_mask != 0
    for special in config.special_token_ids:
        mask = mask & (input_ids != special)
    return mask
