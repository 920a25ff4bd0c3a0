"""Opening a BERT-like encoder with all its weights and the vocabulary that they were trained with."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, BertTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import cached_file

from hf_lattice.io.errors import InputError
from hf_lattice.io.quiet_loading import quiet_loading


def load_encoder(name: str, **config: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """The model in fp32, and its tokenizer, whose `model_max_length` is at most what the model takes."""
    with quiet_loading():
        model, report = AutoModel.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True, **config
        )
        tokenizer = _tokenizer(name)
    fresh = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if missing := sorted(key for key in fresh if not key.startswith("pooler.")):
        raise InputError(
            f"{len(missing)} weights of a {model.config.model_type} model are missing or have another shape, such as "
            f"{missing[0]}, so they would be random. Are the model_type and the sizes in its config.json right?",
            name,
        )
    vocab, rows = tokenizer.get_vocab(), len(model.get_input_embeddings().weight)
    if 2 * len(vocab) < rows or any(index >= rows for token, index in vocab.items() if len(token) == 1):
        raise InputError(
            f"its vocabulary has {len(vocab)} tokens and its embeddings have {rows} rows, so they were not trained "
            "together; it needs its own vocab.txt or tokenizer.json",
            name,
        )
    if positions := getattr(model.config, "max_position_embeddings", None):
        # RoBERTa and its kin count positions from after the padding index.
        table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        tokenizer.model_max_length = min(
            tokenizer.model_max_length, positions - (0 if padding is None else padding + 1)
        )
    return model, tokenizer


def _tokenizer(name: str) -> PreTrainedTokenizerBase:
    """Chinese ALBERT and RoBERTa models come with BERT's vocab.txt, which their own tokenizer classes ignore."""
    vocab = cached_file(name, "vocab.txt", _raise_exceptions_for_missing_entries=False)
    is_wordpiece = vocab is not None and b"[CLS]" in Path(vocab).read_bytes().split()
    return (BertTokenizer if is_wordpiece else AutoTokenizer).from_pretrained(name)
