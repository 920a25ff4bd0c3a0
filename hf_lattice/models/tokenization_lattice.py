"""A tokenizer with one position for each character, which also says which lexicon words start there."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partialmethod
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import AddedToken, Encoding, Regex, Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import BatchEncoding, PreTrainedTokenizerFast

# An older transformers copies only a file's direct imports, and needs the unused ones to reach the version message.
from .configuration_version import OLDEST_TRANSFORMERS  # noqa: F401
from .infer_tags import forced_tags
from .text_added_words import AddedWords
from .text_conflicts import canonical_order
from .text_encoder import ADDED_WORDS_FILE, SPECIAL_TOKENS, TextEncoder, Words, open_lexicon, read_json, row_pieces
from .text_folding import fold_characters
from .text_lattice_fields import Piece
from .text_lexicon import LEXICON_FILE, Lexicon
from .text_segmenters import SEGMENTERS  # noqa: F401
from .text_trie import Trie  # noqa: F401


class LatticeTokenizer(PreTrainedTokenizerFast):
    """Encodes `[CLS] text [SEP]` or `[CLS] a [SEP] b [SEP]`, and adds these fields to the usual ones:

    - `lattice_ids`, `lattice_lengths`: `[tokens, width]`, the words that start at each position; 0 in unused slots.
      The first id at [CLS] is 1 if an exact rule says that the texts of a pair conflict.
    - `forced_tags`: `[tokens]`, only once words with labels have been added.

    Args:
        lexicon: The words to match.
        vocab: The characters, or a map from token to id that includes the special tokens.
        fold_digits: Whether the encoder sees every digit as 0. Matching always folds them.
        segmenters: Names of segmenters whose paths make the lattice, in place of every lexicon match.
        entity_types: The model's types, in order, so that labelled words can be turned into its tags.
        symmetric_pairs: Whether pairs are stripped and put in one canonical order, as the pipeline does it. It belongs
            to the model's config, so a loaded tokenizer reads `symmetric` from the config.json beside its files.
    """

    vocab_files_names = {
        "tokenizer_file": "tokenizer.json",
        "lexicon_file": LEXICON_FILE,
        "added_words_file": ADDED_WORDS_FILE,
        "model_config_file": "config.json",  # Only read: for its lexicon's fingerprint, and `symmetric`.
    }
    model_input_names = ["input_ids", "token_type_ids", "attention_mask", "lattice_ids", "lattice_lengths"]
    _auto_class = "AutoTokenizer"
    push_to_hub = partialmethod(PreTrainedTokenizerFast.push_to_hub, private=True)  # It may hold a user's words.

    def __init__(
        self,
        lexicon: Lexicon | None = None,
        vocab: Iterable[str] | Mapping[str, int] = (),
        *,
        fold_digits: bool = False,
        segmenters: Sequence[str] = (),
        entity_types: Sequence[str] = (),
        symmetric_pairs: bool = False,
        lexicon_file: str | None = None,
        added_words_file: str | None = None,
        model_config_file: str | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs = {**SPECIAL_TOKENS, "clean_up_tokenization_spaces": False, **kwargs, "split_special_tokens": True}
        specials, added_words = [str(kwargs[name]) for name in SPECIAL_TOKENS], {}
        if lexicon is None:
            if not (origin := kwargs.get("name_or_path")) and lexicon_file is None:
                raise ValueError("LatticeTokenizer needs a lexicon")
            files = {LEXICON_FILE: lexicon_file, "tokenizer.json": kwargs.get("tokenizer_file")}
            for name, file in (files | {ADDED_WORDS_FILE: added_words_file}).items():
                if file is None:
                    raise ValueError(f"{origin}: {name} is missing, so the tokenizer is not whole")
            model_config = read_json(model_config_file) if model_config_file else {}
            lexicon = open_lexicon(str(lexicon_file), tokenizer=kwargs, model=model_config)
            added_words = read_json(str(added_words_file))
            symmetric_pairs = model_config.get("symmetric", symmetric_pairs)
        elif not kwargs.get("tokenizer_file"):
            characters = vocab if isinstance(vocab, Mapping) else lexicon.fold_script("".join(vocab))
            kwargs["tokenizer_object"] = _character_backend(characters, specials, fold_digits)
        self.entity_types, self.symmetric_pairs = list(entity_types), symmetric_pairs
        saved = {"fold_digits": fold_digits, "segmenters": list(segmenters), "entity_types": self.entity_types}
        super().__init__(**kwargs | saved | {"lexicon_fingerprint": lexicon.fingerprint})
        self.text_encoder = TextEncoder(
            lexicon.without_vectors(), self.get_vocab(), specials, fold_digits=fold_digits, segmenters=segmenters
        )
        self.text_encoder.add_words(added_words)

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: object) -> dict[str, object]:
        # The inherited method would rebuild the backend as a BPE that drops unknown characters.
        return kwargs

    @property
    def lexicon(self) -> Lexicon:
        return self.text_encoder.lexicon

    @property
    def fold_digits(self) -> bool:
        return self.text_encoder.fold_digits

    @property
    def segmenters(self) -> list[str]:
        return self.text_encoder.segmenters

    @property
    def added_words(self) -> dict[str, str | None]:
        return self.text_encoder.added_words

    def add_words(self, words: Words, label: str | None = None) -> int:
        """Adds words to the lattice, with or without entity labels. See `TextEncoder.add_words`."""
        return self.text_encoder.add_words(words, label)

    def encode_rows(self, rows: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
        """What a call with `padding=True` gives for rows of one or two texts, as arrays and several times faster."""
        added = self.text_encoder.snapshot()
        batch = self.text_encoder.encode_rows(rows, added)
        ids = batch["input_ids"]
        forced = self._forced(row_pieces(rows, ids.shape[1]), ids.size, added)
        return batch | {name: field.reshape(ids.shape) for name, field in forced.items()}

    def _forced(self, pieces: Sequence[Piece], size: int, added: AddedWords) -> dict[str, np.ndarray]:
        if not (added.labels and self.entity_types):
            return {}
        spans = [(at + start, at + end, label) for at, text in pieces for start, end, label in added.entities(text)]
        return {"forced_tags": forced_tags(spans, size, self.entity_types)}

    def _fields(self, pieces: Sequence[Piece], size: int) -> dict[str, np.ndarray]:
        added = self.text_encoder.snapshot()
        return self.text_encoder.lattice(pieces, size, added) | self._forced(pieces, size, added)

    def _add_tokens(self, new_tokens: list[str | AddedToken], special_tokens: bool = False) -> int:
        for token in new_tokens:
            if len(str(token)) > 1 and not (special_tokens or getattr(token, "special", False)):
                raise ValueError(f"a token is one character here; use add_words for {str(token)!r}")
        count = super()._add_tokens(new_tokens, special_tokens=special_tokens)
        if "text_encoder" in vars(self):  # The inherited constructor adds the special tokens before there is one.
            self.text_encoder.set_vocab(self.get_vocab())
        return count

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> BatchEncoding:
        self._require_right_padding(kwargs.get("padding_side"))
        tensor_type, split = kwargs.pop("return_tensors", None), kwargs.get("is_split_into_words", False)
        listed = isinstance(text, list | tuple)
        batched = bool(listed and text and isinstance(text[0], list | tuple)) if split else listed
        if batched and not text:
            return BatchEncoding({name: [] for name in self.model_input_names})
        if not batched:
            text, text_pair = [text], None if text_pair is None else [text_pair]
        rows = text if text_pair is None else list(zip(text, text_pair, strict=True))
        if self.symmetric_pairs and not split:
            rows = [row if isinstance(row, str) else canonical_order(*map(str.strip, row)) for row in rows]
            text, text_pair = rows, None
        encoded = super()._encode_plus(self._fold(text), self._fold(text_pair), **kwargs)

        samples = encoded.get("overflow_to_sample_mapping", range(len(rows)))
        bounds = [0, *accumulate(map(len, encoded["input_ids"]))]
        pieces = [
            piece
            for at, sample, encoding in zip(bounds, samples, encoded.encodings, strict=False)
            for piece in _pieces(encoding, rows[sample], at, split)
        ]
        data, fields = dict(encoded), self._fields(pieces, bounds[-1])
        if not split:
            self.text_encoder.mark_conflicts(fields, (rows[sample] for sample in samples), bounds)
        for name, field in fields.items():
            data[name] = [field[start:end].tolist() for start, end in pairwise(bounds)]
        if not batched and tensor_type is None and "overflow_to_sample_mapping" not in data:
            data = {name: values[0] for name, values in data.items()}
        return BatchEncoding(data, encoded.encodings, tensor_type=tensor_type)

    def _fold(self, texts: object) -> object:
        if isinstance(texts, list | tuple):
            return type(texts)(map(self._fold, texts))
        return self.text_encoder.fold(texts) if isinstance(texts, str) else texts

    def _require_right_padding(self, side: str | None) -> None:
        if (side or self.padding_side) != "right":
            raise ValueError("lattice models take padding on the right only")

    def _pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        self._require_right_padding(kwargs.get("padding_side"))
        padded = super()._pad(encoded_inputs, *args, **kwargs)
        for name in ("lattice_ids", "lattice_lengths", "forced_tags"):
            if name in padded and (missing := len(padded["input_ids"]) - len(padded[name])):
                rows = list(padded[name])
                width = len(rows[0]) if rows and name != "forced_tags" else self._fields([], 0)["lattice_ids"].shape[1]
                padded[name] = rows + [0 if name == "forced_tags" else [0] * width] * missing
        if "nested_spans" in padded:  # `NerPreprocessor` gives it a row for each token.
            spans = list(padded["nested_spans"])
            padded["nested_spans"] = spans + [[0, 0, 0]] * (len(padded["input_ids"]) - len(spans))
        return padded

    def _save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        file_names: tuple[str, ...],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
    ) -> tuple[str, ...]:
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        file_names = super()._save_pretrained(save_directory, file_names, legacy_format, filename_prefix)
        stem = os.path.join(save_directory, f"{filename_prefix}-" if filename_prefix else "")
        self.lexicon.save(stem + LEXICON_FILE)
        Path(stem + ADDED_WORDS_FILE).write_text(json.dumps(self.added_words, ensure_ascii=False, indent=0), "utf-8")
        return (*file_names, stem + LEXICON_FILE, stem + ADDED_WORDS_FILE)


def _character_backend(vocab: Iterable[str] | Mapping[str, int], specials: list[str], fold_digits: bool) -> Tokenizer:
    if not isinstance(vocab, Mapping):
        tokens = dict.fromkeys([*specials, *fold_characters("".join(vocab), digits=fold_digits)])
        vocab = {token: index for index, token in enumerate(tokens)}
    _, unk, cls, sep = specials
    backend = Tokenizer(models.WordLevel(dict(vocab), unk_token=unk))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    backend.decoder = decoders.Fuse()
    backend.post_processor = processors.TemplateProcessing(
        single=[cls, "$A", sep],
        pair=[cls, "$A", sep, "$B:1", f"{sep}:1"],
        special_tokens=[(cls, vocab[cls]), (sep, vocab[sep])],
    )
    return backend


def _pieces(encoding: Encoding, row: Any, at: int, split: bool) -> Iterable[Piece]:
    """The stretches of a row's texts that an encoding holds, after truncation."""
    sides = row if encoding.n_sequences == 2 or not isinstance(row[0] if split and row else row, str) else [row]
    sides = sides or [row]
    offsets, words, token = encoding.offsets, encoding.word_ids, 0
    for side, run in groupby(zip(encoding.sequence_ids, encoding.special_tokens_mask, strict=True)):
        count = len(list(run))
        if not side[1]:
            text, start = sides[side[0] or 0], offsets[token][0]
            if split:
                text, start = "".join(text), start + sum(map(len, text[: words[token]]))
            yield at + token, text[start : start + count]
        token += count
