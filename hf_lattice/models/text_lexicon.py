"""The words that a lattice is made of, with what is known about each."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from .text_folding import Folding, fold_words
from .text_trie import GAP, Matches, Trie

logger = logging.getLogger(__name__)

LEXICON_FORMAT = 2
LEXICON_FILE = "lexicon.safetensors"
MAX_MATCHES = 64
"""The most words that may start at one position."""
MAX_WORD_LENGTH = 1000

# Word ids: 0 pads, 1 is any word that was added later, and entry i has the id i + 2.
ADDED_WORD_ID = 1
FIRST_WORD_ID = 2

_COLUMNS = {"lengths": np.int32, "frequencies": np.int64, "tag_ids": np.int32}
_CACHED = ("_trie", "_script", "folded_codes", "fingerprint")


class Lexicon:
    """Words of two or more characters, folded by `fold_words`. Of entries that fold alike, the first is kept.

    Args:
        words: The entries. Shorter ones are left out, since every character is a node already.
        frequencies: A count or None for each word.
        tags: A part of speech or None for each word.
        vectors: `[rows, size]`, for the first `rows` words. A model composes the others from their characters.
        vector_rows: Lets words share vectors: for each word its row of `vectors`, or -1 for none.
        script_table: Characters that are read as others, one for one, such as traditional as simplified ones.
        characters: The characters that `character_vectors` has rows for.
        character_vectors: `[characters, size]`, from which a small encoder's embeddings start.
        source: Where all this came from, for model cards.
    """

    def __init__(
        self,
        words: Iterable[str] = (),
        *,
        frequencies: Sequence[int | None] | None = None,
        tags: Sequence[str | None] | None = None,
        vectors: np.ndarray | None = None,
        vector_rows: Sequence[int] | np.ndarray | None = None,
        script_table: Mapping[str, str] | None = None,
        characters: str = "",
        character_vectors: np.ndarray | None = None,
        source: str = "a word list",
    ) -> None:
        if isinstance(words, str | os.PathLike):
            raise TypeError("Lexicon takes a list of words; use hf_lattice.build_lexicon(path) to read a file")
        given = list(words)
        for name, column in (("frequencies", frequencies), ("tags", tags), ("vector_rows", vector_rows)):
            if column is not None and len(column) != len(given):
                raise ValueError(f"{len(given)} words need {len(given)} {name}, but {len(column)} came")
        if vectors is not None and (vectors.ndim != 2 or (vector_rows is None and len(vectors) > len(given))):
            raise ValueError(f"vectors must be a table of at most {len(given)} rows, not of shape {vectors.shape}")
        if len(characters) != (0 if character_vectors is None else len(character_vectors)):
            raise ValueError(f"character_vectors must have a row for each of the {len(characters)} characters")

        if vector_rows is not None and (vectors is None or np.max(vector_rows, initial=-1) >= len(vectors)):
            raise ValueError("vector_rows must name rows of vectors")
        self.script_table = dict(script_table or {})
        if any(len(old) != 1 or len(new) != 1 or new in self.script_table for old, new in self.script_table.items()):
            raise ValueError("script_table must map single characters to single characters that it leaves as they are")

        first: dict[str, int] = {}
        for row, word in enumerate(given):
            if len(word) > MAX_WORD_LENGTH:
                raise ValueError(f"the word {word[:20]!r}... is over the limit of {MAX_WORD_LENGTH} characters")
            if len(word) > 1:
                first.setdefault(fold_words(self.fold_script(word)), row)
        if len(first) < len(given):
            logger.info(
                "Lexicon: %d words; %d single characters and repeats left out", len(first), len(given) - len(first)
            )
        rows = np.fromiter(first.values(), np.int64, len(first))

        self._text = "".join(first).encode()
        self.lengths = np.fromiter(map(len, first), np.int32, len(first))
        self.frequencies = np.zeros(len(rows), np.int64)
        if frequencies is not None:
            self.frequencies[:] = [frequencies[row] or 0 for row in first.values()]
        self.tag_names: list[str] = []
        self.tag_ids = np.zeros(len(rows), np.int32)
        if tags is not None:
            self.tag_names = sorted({tag for row in first.values() if (tag := tags[row])})
            tag_id: dict[str | None, int] = {tag: index for index, tag in enumerate(self.tag_names, 1)}
            self.tag_ids[:] = [tag_id.get(tags[row], 0) for row in first.values()]
        self.vector_rows = None if vector_rows is None else np.asarray(vector_rows, np.int32)[rows]
        if vectors is not None and vector_rows is None:
            vectors = vectors[rows[rows < len(vectors)]]
        self.vectors = None if vectors is None else vectors.astype(np.float16, copy=False)
        self.characters = characters
        self.character_vectors = None if character_vectors is None else character_vectors.astype(np.float16)
        self.source = source

    def __len__(self) -> int:
        return len(self.lengths)

    def __contains__(self, word: str) -> bool:
        return bool(self.contains(self.folded_codes(word), np.array([len(word)]))[0])

    def __repr__(self) -> str:
        return f"Lexicon({len(self)} words, from {self.source})"

    def __getstate__(self) -> dict[str, object]:
        # Without what is cached, the state is a few flat buffers: quick to hash, and the same before and after use.
        return {name: value for name, value in vars(self).items() if name not in _CACHED}

    @property
    def words(self) -> list[str]:
        """The folded entries, in the order of their ids."""
        text, ends = self._text.decode(), np.cumsum(self.lengths).tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two lexicons exactly when they give the same words the same ids."""
        script = "".join(old + new for old, new in sorted(self.script_table.items())).encode()
        digest = hashlib.sha256(self._text)
        digest.update(self.lengths.astype("<i4").tobytes() + script)
        return digest.hexdigest()[:16]

    @cached_property
    def _script(self) -> dict[int, str]:
        return str.maketrans(self.script_table)

    def fold_script(self, text: str) -> str:
        """The text under `script_table`. No offset moves."""
        return text.translate(self._script) if self.script_table else text

    def fold_text(self, text: str) -> str:
        """As entries are folded, but with its digits kept."""
        return fold_words(self.fold_script(text), digits=False)

    @cached_property
    def folded_codes(self) -> Folding:
        """From raw text to what `match` takes."""
        return Folding(self.script_table, words=True, digits=True)

    def rows_of_words(self) -> np.ndarray:
        """`[words]`: each word's row of `vectors`, or -1."""
        if self.vector_rows is not None:
            return self.vector_rows
        rows = np.arange(len(self))
        return np.where(rows < (0 if self.vectors is None else len(self.vectors)), rows, -1)

    @cached_property
    def _trie(self) -> Trie:
        trie = Trie(np.frombuffer(self._text.decode().encode("utf-32-le"), "<u4"), self.lengths)
        if trie.width > MAX_MATCHES:
            raise ValueError(
                f"{trie.width} words of the lexicon are prefixes of {self.words[trie.deepest][:20]!r}..., "
                f"and at most {MAX_MATCHES} may start at one position; remove some of them"
            )
        return trie

    @property
    def width(self) -> int:
        """The most words that can start at one position."""
        return self._trie.width

    def match(self, codes: np.ndarray) -> Matches:
        """Every occurrence of a word in folded code points, with word ids."""
        matches = self._trie.match(codes)
        return matches._replace(words=matches.words + FIRST_WORD_ID)

    def contains(self, codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`[words]`: which of some words, given as joined folded code points and their lengths, are entries."""
        ends = lengths.cumsum()
        firsts = ends - lengths + np.arange(len(lengths))
        matches = self._trie.match(np.insert(codes, ends, GAP), firsts)
        owners = firsts.searchsorted(matches.starts)
        return np.bincount(owners[matches.lengths == lengths[owners]], minlength=len(lengths)) > 0

    def find(self, text: str) -> list[tuple[int, int, int]]:
        """`(start, end, word id)` for every occurrence of a word in raw text, in order."""
        starts, lengths, words, _ = self.match(self.folded_codes(text))
        return sorted(zip(starts.tolist(), (starts + lengths).tolist(), words.tolist(), strict=True))

    def coverage(self, texts: Iterable[str]) -> float:
        """The share of characters that lie inside some word."""
        pieces = [np.append(self.folded_codes(text), GAP) for text in texts]
        codes = np.concatenate([*pieces, [GAP]])
        starts, lengths, _, _ = self.match(codes)
        opened = np.bincount(starts, minlength=len(codes)) - np.bincount(starts + lengths, minlength=len(codes))
        return int((opened.cumsum() > 0).sum()) / max(1, len(codes) - len(pieces) - 1)

    def without_vectors(self) -> "Lexicon":
        """The part that a tokenizer carries. Vectors go into the model's weights."""
        bare = Lexicon.__new__(Lexicon)
        vars(bare).update(vars(self), vectors=None, vector_rows=None, characters="", character_vectors=None)
        return bare

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays = {
            "text": np.frombuffer(self._text, np.uint8),
            **{name: _narrowed(getattr(self, name)) for name in _COLUMNS},
            "vectors": self.vectors,
            "vector_rows": self.vector_rows,
            "character_vectors": self.character_vectors,
        }
        names = ("tag_names", "script_table", "characters", "source", "fingerprint")
        header = {name: getattr(self, name) for name in names}
        metadata = {"hf_lattice_lexicon": json.dumps({"format_version": LEXICON_FORMAT, **header})}
        # safetensors writes an array's memory as it lies, whatever its strides.
        present = {name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None}
        # A checkpoint carries this module without hf_lattice.io, so its atomic writer is out of reach.
        target = Path(path).resolve()
        with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            (partial := Path(folder, target.name)).write_bytes(save(present, metadata))
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Lexicon":
        """Opens a file that `save` wrote."""
        try:
            with safe_open(os.fspath(path), "numpy") as file:
                header = json.loads((file.metadata() or {})["hf_lattice_lexicon"])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError) as error:
            raise ValueError(f"{path}: not a whole lexicon file; it may be cut short ({error})") from error
        if (version := header.pop("format_version")) > LEXICON_FORMAT:
            raise ValueError(
                f"{path}: the lexicon has format {version}, and this code reads up to {LEXICON_FORMAT}; "
                "upgrade hf-lattice"
            )
        arrays |= {name: arrays[name].astype(dtype, copy=False) for name, dtype in _COLUMNS.items()}
        lexicon, fingerprint = cls(), header.pop("fingerprint")
        vars(lexicon).update(_text=arrays.pop("text").tobytes(), **arrays, **header)
        if lexicon.fingerprint != fingerprint:
            raise ValueError(f"{path}: the words do not match their checksum, so the file is damaged")
        return lexicon


def _narrowed(column: np.ndarray) -> np.ndarray:
    """In the smallest type of integer that holds all its values."""
    largest = max(int(column.max(initial=0)), -int(column.min(initial=0)))
    return column.astype(np.min_scalar_type(-1 - largest))
