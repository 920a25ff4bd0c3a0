"""Settings of the Collaborative Graph Network (Sui et al., EMNLP 2019)."""

from typing import Any

from .configuration_lattice import LatticeConfig
from .configuration_version import OLDEST_TRANSFORMERS  # noqa: F401
from .infer_tags import bio_labels, entity_types_of

GRAPHS = ("containing", "transition", "lattice")
FUSIONS = ("hidden", "weighted_scores", "linear_scores")
DECODERS = ("crf", "span")


class CGNConfig(LatticeConfig):
    """Labels are BIO: `id2label` holds O, and B-X and I-X for each type. See also `LatticeConfig`.

    Args:
        graphs: Any subset of the three. With none, no word is used, and the model is its encoder and its decoder.
        decoder: "crf" is the paper's. "span" classifies spans in place of fusion and the CRF, so entities may nest.
        span_size, boundary_smoothing: The size of a span's vector, and the share of an entity that its neighbours get.
        nested: Whether entities inside others are given by default. Training sets it from the corpus.
        outer_types: The types that may hold other entities, also from the corpus. With none, all may if `nested`.
        entity_bias: Added to the score of each entity, as is a caller's own. Training chooses it on dev.
        repeat_threshold: For spans: the probability that one needs if its text has a sure entity of that word and type.
        embedding_size: The size of the BiLSTM's character embeddings.
        hidden_size: The size of a node: both directions of the BiLSTM together, and a word.
        gat_heads, gat_head_size: The first attention layer, whose heads are joined (equation 7).
        gat_output_heads, gat_output_size: The second, whose heads are averaged (equation 9).
        fusion: "hidden" is equations 14 and 15. The others are the authors' released forms: each graph gives tag
            scores, which are added under learned scalars or mixed by a linear layer.
        word_projection: Whether word vectors pass through a learned layer. They must if their size is not a node's.
        word_input: Whether the words that start at, end at and span a character are also added to the BiLSTM's input.
        embedding_dropout, word_vector_dropout, hidden_dropout: On characters, on words, and on what is fused.
        character_dropout: The share of characters that training replaces with the unknown token.
        window_size, window_overlap: In characters. A longer text is read in windows that overlap by that much.
        white_space_in_entities: What an entity may hold: a space if it may span spaces between Chinese characters,
            and a newline if it may span line breaks. Training sets it from the corpus.
        pretraining_only: Whether this is a base, whose decoder is untrained.
    """

    model_type = "cgn"
    _auto_class = "AutoConfig"
    keys_to_ignore_at_inference = [*LatticeConfig.keys_to_ignore_at_inference, "entities", "entity_scores"]

    graphs: tuple[str, ...] | list[str] = GRAPHS
    decoder: str = "crf"
    span_size: int = 128
    boundary_smoothing: float = 0.1
    nested: bool = False
    outer_types: tuple[str, ...] | list[str] = ()
    entity_bias: float = 0.0
    repeat_threshold: float | None = None
    embedding_size: int = 128
    hidden_size: int = 192
    gat_heads: int = 3
    gat_head_size: int = 32
    gat_output_heads: int = 1
    gat_output_size: int = 64
    fusion: str = "hidden"
    word_projection: bool = True
    word_input: bool = True
    embedding_dropout: float = 0.5
    word_vector_dropout: float = 0.4
    hidden_dropout: float = 0.3
    character_dropout: float = 0.05
    window_size: int = 510
    window_overlap: int = 128
    white_space_in_entities: str = " "
    pretraining_only: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        self.graphs = [self.graphs] if isinstance(self.graphs, str) else list(self.graphs)
        self._require_choice("graphs", self.graphs, GRAPHS)
        self._require_choice("fusion", [self.fusion], FUSIONS)
        self._require_choice("decoder", [self.decoder], DECODERS)
        self.outer_types = list(self.outer_types)
        if self.decoder == "crf" and self.nested:
            raise ValueError("a CRF cannot give nested entities; set decoder=span")
        if self.decoder == "span" and self.fusion != "hidden":
            raise ValueError(f"fusion={self.fusion} gives the scores of a CRF's tags; set decoder=crf")
        if not 0 <= self.boundary_smoothing < 0.5:
            raise ValueError(f"boundary_smoothing must be at least 0 and under 0.5, not {self.boundary_smoothing}")
        if not 0 < 2 * self.window_overlap <= self.window_size:
            raise ValueError(f"window_overlap must be from 1 to half of window_size, not {self.window_overlap}")
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size must be even, not {self.hidden_size}")
        if not getattr(self, "id2label", None):
            self.id2label = dict(enumerate(bio_labels(["PER", "LOC", "ORG"])))
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in self.id2label.items()}
        self._declare_code(
            "configuration_cgn.CGNConfig",
            "modeling_cgn.CGNModel",
            "modeling_cgn.CGNForTokenClassification",
            "pipeline_cgn.CGNPipeline",
            "token-classification",
        )

    def get_text_config(self, decoder: bool | None = None, encoder: bool | None = None) -> "CGNConfig":
        """transformers would take the field `decoder` for the config of a text decoder."""
        return self

    @property
    def entity_types(self) -> list[str]:
        return entity_types_of(self.id2label)
