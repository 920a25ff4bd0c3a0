"""From raw texts to a model's input arrays, with numpy alone. `LatticeTokenizer` wraps one of these."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import StringIO
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from .text_added_words import AddedWords
from .text_conflicts import conflict
from .text_folding import Folding, fold_characters
from .text_lattice_fields import Piece, lattice_fields, lay_out
from .text_lexicon import LEXICON_FILE, MAX_MATCHES, MAX_WORD_LENGTH, Lexicon
from .text_segmenters import SEGMENTERS

ADDED_WORDS_FILE = "added_words.json"
SPECIAL_TOKENS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}

Words = str | Iterable[str] | Mapping[str, str | None]
File = str | os.PathLike[str]

_WORDS_LOCK = threading.Lock()  # One for all encoders, since they are copied and pickled.


class TextEncoder:
    """Gives each character one position, and says which words start there. Safe to share between threads.

    Args:
        vocab: From token to id.
        special_tokens: The padding, unknown, first and separating tokens, in that order.
        fold_digits: Whether the model's encoder sees every digit as 0. Matching always folds them.
        segmenters: Names of segmenters whose paths make the lattice, in place of every lexicon match.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        vocab: Mapping[str, int],
        special_tokens: Iterable[str] = tuple(SPECIAL_TOKENS.values()),
        *,
        fold_digits: bool = False,
        segmenters: Sequence[str] = (),
    ) -> None:
        if unknown := set(segmenters) - set(SEGMENTERS):
            raise ValueError(f"unknown segmenter {sorted(unknown)}; choose from {sorted(SEGMENTERS)}")
        self.lexicon, self.fold_digits, self.segmenters = lexicon, fold_digits, list(segmenters)
        self._folded_codes = Folding(lexicon.script_table, words=False, digits=fold_digits)
        self._pad, self._unk, self._cls, self._sep = (vocab[token] for token in special_tokens)
        self._words: dict[str, str | None] = {}
        self._word_lengths: list[int] = []
        self._snapshot: AddedWords | None = None
        self.set_vocab(vocab)

    def __getstate__(self) -> dict[str, object]:
        # datasets hashes this state, and must get the same hash after any call.
        return {**vars(self), "_words": self.added_words, "_snapshot": None}

    @classmethod
    def from_files(cls, locate: Callable[[str], File]) -> "TextEncoder":
        """Opens a checkpoint's tokenizer files, wherever a function of their names puts them."""

        def find(name: str) -> File:
            if not os.path.isfile(file := locate(name)):
                raise ValueError(f"{file} is missing, so the tokenizer is not whole")
            return file

        settings, backend = read_json(find("tokenizer_config.json")), read_json(find("tokenizer.json"))
        specials = [settings.get(name, default) for name, default in SPECIAL_TOKENS.items()]
        encoder = cls(
            open_lexicon(find(LEXICON_FILE), tokenizer=settings, model=read_json(find("config.json"))),
            backend["model"]["vocab"] | {token["content"]: token["id"] for token in backend["added_tokens"]},
            [token if isinstance(token, str) else token["content"] for token in specials],
            fold_digits=settings.get("fold_digits", False),
            segmenters=settings.get("segmenters", ()),
        )
        encoder.add_words(read_json(find(ADDED_WORDS_FILE)))
        return encoder

    def set_vocab(self, vocab: Mapping[str, int]) -> None:
        known = {ord(token): index for token, index in vocab.items() if len(token) == 1}
        table = np.full(max(known, default=0) + 2, self._unk, dtype=np.int64)
        table[list(known)] = list(known.values())
        self._id_of_code = table  # The last entry stands for all higher code points.

    def knows(self, characters: Iterable[str]) -> bool:
        """Whether all are in the vocabulary."""
        return self._unk not in self._id_of_code.take([ord(character) for character in characters], mode="clip")

    @property
    def added_words(self) -> dict[str, str | None]:
        """A copy of the added words, folded, each with its label or None."""
        with _WORDS_LOCK:
            return dict(self._words)

    def add_words(self, words: Words, label: str | None = None) -> int:
        """Adds words to the lattice, with no change to the model, and returns how many were new or changed label.

        With a label, each occurrence comes back as an entity of that label, whether or not the model knows it.
        A mapping gives each word its own label, or None. Texts that are already being read are not affected.
        """
        words = [words] if isinstance(words, str) else words
        pairs = words.items() if isinstance(words, Mapping) else zip(words, repeat(None))
        given = [(word, listed if label in (None, "") else label) for word, listed in pairs]
        for word, new_label in given:
            if not isinstance(word, str) or not word.strip():
                raise ValueError(f"a word must be a string with some text in it, not {word!r}")
            if len(word) > MAX_WORD_LENGTH:
                raise ValueError(f"the word {word[:20]!r}... is over the limit of {MAX_WORD_LENGTH} characters")
            if not isinstance(new_label, str | None):
                raise ValueError(f"the label of {word!r} must be a string or None, not {new_label!r}")
        # Folding moves no offset, so the words are folded as one text, which is quicker.
        folded = StringIO(self.lexicon.fold_text("".join(word.strip() for word, _ in given)))
        with _WORDS_LOCK:
            changes: dict[str, str | None] = {}
            for text, new_label in given:
                word = folded.read(len(text.strip()))
                is_new = word not in self._words and word not in changes
                if is_new or (new_label and new_label != self._words.get(word)):
                    changes[word] = new_label
            if changes:
                self._commit(changes)
        return len(changes)

    def _commit(self, changes: dict[str, str | None]) -> None:
        """The index is built on first use, so that many calls cost no more than one, unless it might be too wide."""
        lengths, snapshot = sorted({*self._word_lengths, *map(len, changes)}), None
        if self.lexicon.width + len(lengths) > MAX_MATCHES:
            snapshot = AddedWords(self._words | changes, self.lexicon)
            if self.lexicon.width + snapshot.trie.width > MAX_MATCHES:
                raise ValueError(f"with these words, more than {MAX_MATCHES} could start at one position")
        self._words |= changes
        self._word_lengths, self._snapshot = lengths, snapshot

    def snapshot(self) -> AddedWords:
        """The added words as they are now. Later additions leave it as it is."""
        if (snapshot := self._snapshot) is None:
            with _WORDS_LOCK:
                snapshot = self._snapshot = self._snapshot or AddedWords(self._words, self.lexicon)
        return snapshot

    def fold(self, text: str) -> str:
        """The characters that are looked up in the vocabulary."""
        return fold_characters(self.lexicon.fold_script(text), digits=self.fold_digits)

    def lattice(self, pieces: Sequence[Piece], size: int, added: AddedWords) -> dict[str, np.ndarray]:
        return lattice_fields(pieces, size, self.lexicon, added.trie, self.segmenters)

    def mark_conflicts(
        self, lattice: dict[str, np.ndarray], rows: Iterable[Sequence[str]], starts: Iterable[int]
    ) -> None:
        """Sets the first lattice id at the [CLS] of each pair whose texts conflict. No word starts there."""
        for row, start in zip(rows, starts, strict=False):
            if not isinstance(row, str) and len(row) == 2 and conflict(*map(self.lexicon.fold_text, row)):
                lattice["lattice_ids"][start, 0] = 1

    def encode_rows(self, rows: Sequence[Sequence[str]], added: AddedWords | None = None) -> dict[str, np.ndarray]:
        """Rows of one or two texts as a padded batch: `[CLS] a [SEP]` or `[CLS] a [SEP] b [SEP]`, with the lattice."""
        ends = np.array([sum(map(len, row)) + len(row) + 1 for row in rows], dtype=np.int64)
        first_ends = np.array([len(row[0]) + 2 for row in rows], dtype=np.int64)
        width, lines = int(ends.max(initial=2)), np.arange(len(rows))
        pieces = row_pieces(rows, width)
        codes = lay_out(pieces, self._folded_codes("".join(text for _, text in pieces)), len(rows) * width, 0)
        ids = self._id_of_code.take(codes, mode="clip").reshape(-1, width)
        inside = np.arange(width) < ends[:, None]
        ids[~inside], ids[:, 0] = self._pad, self._cls
        ids[lines, first_ends - 1] = ids[lines, ends - 1] = self._sep
        lattice = self.lattice(pieces, ids.size, added or self.snapshot())
        self.mark_conflicts(lattice, rows, lines * width)
        return {
            "input_ids": ids,
            "token_type_ids": (inside & (np.arange(width) >= first_ends[:, None])).astype(np.int64),
            "attention_mask": inside.astype(np.int64),
            **{name: field.reshape(*ids.shape, field.shape[1]) for name, field in lattice.items()},
        }


def row_pieces(rows: Sequence[Sequence[str]], width: int) -> list[Piece]:
    """Where each text lies in a batch of that width."""
    return [
        (line * width + (len(row[0]) + 2 if side else 1), text)
        for line, row in enumerate(rows)
        for side, text in enumerate(row)
    ]


def read_json(file: File) -> dict[str, Any]:
    try:
        return json.loads(Path(file).read_bytes())
    except ValueError as error:
        raise ValueError(f"{file}: not JSON, so it may be cut short; copy it again ({error})") from error


def open_lexicon(file: File, **configs: Mapping[str, Any]) -> Lexicon:
    """The lexicon in a file, which must be the one that each of these saved configs names."""
    lexicon = Lexicon.load(file)
    for owner, config in configs.items():
        if (expected := config.get("lexicon_fingerprint")) not in (None, lexicon.fingerprint):
            raise ValueError(
                f"{file}: this is not the lexicon that the {owner} was saved with "
                f"({lexicon.fingerprint}, not {expected})"
            )
    return lexicon
