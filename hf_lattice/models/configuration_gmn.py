"""Settings of the neural Graph Matching Network (Chen et al., ACL 2020)."""

from typing import Any

from .configuration_lattice import LatticeConfig
from .configuration_version import OLDEST_TRANSFORMERS  # noqa: F401
from .infer_label_kinds import label_kind

NODES = ("lattice", "segments", "characters")
ENCODER_TYPES = ("transformer", "bilstm")


class GMNConfig(LatticeConfig):
    """The task follows the labels and `problem_type`. See also `LatticeConfig`.

    Args:
        nodes: "lattice" is every character and lexicon word. "segments" is the words of the tokenizer's segmenters.
            "characters" uses no word.
        hidden_size: The size of a node, and of the small transformer.
        graph_layers: The update steps, L. With 0 there is no graph, and the model is the plain encoder.
        perspectives: The cosines that compare the two messages, P.
        dropout: On the nodes and the classifier's input.
        encoder_type: The small encoder, if no other is given. A "transformer" reads the pair as one sequence. A
            "bilstm" is CGN's encoder, and so the base's: it reads each text alone, with its lexicon words.
        encoder_layers, encoder_heads: Of the small transformer.
        embedding_size, encoder_hidden_size: Of the BiLSTM: its input, and both directions together.
        encoder_dropout: Within the small transformer, or on the BiLSTM's input.
        residual: Whether an update is added to the node and normalised. The paper replaces the node.
        use_cls: Whether a score from the encoder's [CLS] is added to that of the graphs. The BiLSTM has no state
            for the pair, so there it is read from the difference between the texts' max-pooled states.
        zero_init_head: Whether the graphs' classifier starts at zero, so that training begins with the other score.
        sentence_size: With the BiLSTM, the size of each text's sentence vector; 0 for none. The cosine of the two
            vectors is then added to the score.
        sentence_hidden_size: Of the layer that is pooled into that vector.
        num_sounds: How many of the first tokens have a known pronunciation, so that homophones count as overlap.
        conflict_rules: Whether the score is lowered where the tokenizer's exact rules find that the texts conflict.
        overlap_features: Whether characters and words are told that they also occur in the other text.
        word_embeddings: Whether a word's node also gets what the lexicon knows of it.
        local_context: Whether each character's embedding is mixed with its two neighbours' before the encoder.
        max_length: The most tokens in a pair. Longer ones are cut, and marked.
        symmetric: Whether pairs are put in one canonical order, so that swapping the texts changes nothing.
        threshold: The probability from which the pipeline calls a pair a match.
        match_label: The label that means that the texts match. None leaves it unsaid.
        search_threshold: The score below which search answers that nothing matches. None keeps every result.
        dedupe_threshold: The score from which `dedupe` joins two texts. None is 0.6.
        search_weight: The matcher's share of a search result's score; the rest is the shortlist's. None is all of it
            with a sentence vector, and else a half.
    """

    model_type = "gmn"
    _auto_class = "AutoConfig"

    nodes: str = "lattice"
    hidden_size: int = 128
    graph_layers: int = 2
    perspectives: int = 20
    dropout: float = 0.1
    encoder_type: str = "transformer"
    embedding_size: int = 192
    encoder_hidden_size: int = 256
    encoder_layers: int = 2
    encoder_heads: int = 4
    encoder_dropout: float = 0.1
    residual: bool = True
    use_cls: bool = True
    zero_init_head: bool = True
    sentence_size: int = 0
    sentence_hidden_size: int = 384
    num_sounds: int = 0
    conflict_rules: bool = False
    overlap_features: bool = True
    word_embeddings: bool = True
    local_context: bool = False
    max_length: int = 512
    symmetric: bool = False
    threshold: float = 0.5
    match_label: str | None = None
    search_threshold: float | None = None
    dedupe_threshold: float | None = None
    search_weight: float | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self._require_choice("nodes", [self.nodes], NODES)
        self._require_choice("encoder_type", [self.encoder_type], ENCODER_TYPES)
        if self.encoder_type == "bilstm" and self.encoder_config is not None:
            raise ValueError("encoder_type=bilstm and a pretrained encoder rule each other out")
        if self.sentence_size and not (self.encoder_type == "bilstm" and self.graph_layers):
            raise ValueError("a sentence vector needs encoder_type=bilstm and at least one graph layer")
        if self.encoder_hidden_size % 2:
            raise ValueError(f"encoder_hidden_size must be even, not {self.encoder_hidden_size}")
        if not (self.graph_layers or self.use_cls):
            raise ValueError("with no graph layers the score comes from [CLS] alone, so use_cls must be true")
        if self.max_length < 5:
            raise ValueError(
                f"max_length must leave room for two texts and three special tokens, not {self.max_length}"
            )
        if not getattr(self, "id2label", None) and kwargs.get("num_labels", 2) == 2:
            self.id2label = {0: "different", 1: "same"}
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in self.id2label.items()}
        self._declare_code(
            "configuration_gmn.GMNConfig",
            "modeling_gmn.GMNModel",
            "modeling_gmn.GMNForSequenceClassification",
            "pipeline_gmn.GMNPipeline",
            "text-classification",
        )

    @property
    def kind(self) -> str:
        """ "binary", "classes", "multi_label" or "regression"."""
        return label_kind(self.problem_type, self.num_labels)

    def encoder_settings(self) -> dict[str, Any] | None:
        if self.encoder_type == "bilstm":
            return None
        return self.encoder_config or {
            "model_type": "bert",
            "vocab_size": self.vocab_size,
            "hidden_size": self.hidden_size,
            "num_hidden_layers": self.encoder_layers,
            "num_attention_heads": self.encoder_heads,
            "intermediate_size": 2 * self.hidden_size,
            "max_position_embeddings": self.max_length,
            "hidden_dropout_prob": self.encoder_dropout,
            "attention_probs_dropout_prob": 0.0,
        }
