"""The settings that both models share."""

from typing import Any

import transformers

from .configuration_version import OLDEST_TRANSFORMERS  # noqa: F401

CHECKPOINT_FORMAT = 3
_TASK_ALIASES = {"ner": "token-classification", "sentiment-analysis": "text-classification"}


class _Pipelines(dict[str, dict[str, object]]):
    """`custom_pipelines` that also answers to a task's alias, which `pipeline` looks up here before resolving it.

    An alias is no entry of its own, since `pipeline` can infer the task only while there is just one.
    """

    def __contains__(self, task: object) -> bool:
        return super().__contains__(_TASK_ALIASES.get(str(task), task))

    def __getitem__(self, task: str) -> dict[str, object]:
        return super().__getitem__(_TASK_ALIASES.get(task, task))


class LatticeConfig(transformers.PreTrainedConfig):
    """
    Args:
        encoder_config: The whole config of a BERT-like encoder, as a dict. None selects the model's small encoder.
        vocab_size: The number of tokens.
        special_token_ids: The ids that are not characters of the text: padding, [CLS] and [SEP].
        unk_token_id: The id of every character that the vocabulary lacks.
        lexicon_fingerprint: That of the tokenizer's lexicon, checked on loading.
        num_words: The lexicon's size.
        num_word_vectors: The rows in its table of frozen vectors.
        shared_word_vectors: Whether an index gives each word its row. Otherwise the first words have one each.
        word_vector_size: The numbers in one of those.
        num_word_tags: How many parts of speech the lexicon knows.
        word_features: Whether words get learned embeddings of part of speech, frequency and length.
        word_dropout: The share of words that training treats as added ones, with neither vector nor features.
    """

    keys_to_ignore_at_inference = ["last_hidden_state", "hidden_states", "attentions", "nodes", "edges", "embeddings"]

    format_version: int = CHECKPOINT_FORMAT
    encoder_config: dict[str, Any] | None = None
    vocab_size: int = 4
    special_token_ids: tuple[int, ...] | list[int] = (0, 2, 3)
    unk_token_id: int = 1
    lexicon_fingerprint: str | None = None
    num_words: int = 0
    num_word_vectors: int = 0
    shared_word_vectors: bool = False
    word_vector_size: int = 0
    num_word_tags: int = 0
    word_features: bool = True
    word_dropout: float = 0.1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > CHECKPOINT_FORMAT:
            raise ValueError(
                f"this checkpoint has format {self.format_version}, and this code reads up to {CHECKPOINT_FORMAT}; "
                "upgrade hf-lattice"
            )
        self.special_token_ids = list(self.special_token_ids)
        super().__post_init__(**kwargs)

    def encoder_settings(self) -> dict[str, Any] | None:
        """The config of the encoder, or None for the BiLSTM."""
        return self.encoder_config

    def _declare_code(self, config: str, model: str, task_model: str, pipeline: str, task: str) -> None:
        """Names every class for the Auto loaders. Saving alone would name only the class that was saved."""
        auto = "AutoModelFor" + task_model.rpartition("For")[2]
        self.auto_map = {"AutoConfig": config, "AutoModel": model, auto: task_model}
        self.custom_pipelines = _Pipelines({task: {"impl": pipeline, "pt": [auto], "type": "text"}})

    def _require_choice(self, name: str, values: list[str], choices: tuple[str, ...]) -> None:
        if any(value not in choices for value in values) or len(set(values)) < len(values):
            raise ValueError(f"{name} takes {', '.join(choices)}; it was given {getattr(self, name)!r}")

    def check_tokenizer(self, tokenizer: transformers.PreTrainedTokenizerBase) -> None:
        """Raises unless the tokenizer gives words the ids that this model knows them by."""
        if not hasattr(tokenizer, "lexicon"):
            raise ValueError(f"this model needs its LatticeTokenizer, not {type(tokenizer).__name__}")
        if self.lexicon_fingerprint not in (None, tokenizer.lexicon.fingerprint):
            raise ValueError(
                f"the tokenizer's lexicon ({tokenizer.lexicon.fingerprint}) is not the one that the model was "
                f"trained with ({self.lexicon_fingerprint})"
            )
