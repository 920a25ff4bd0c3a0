"""A lexicon from word lists, vector files, a pretrained encoder, or any mix of them."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath
from hf_lattice.lexicon.word2vec import is_vector_file, read_vectors
from hf_lattice.lexicon.word_lists import WordEntry, jieba_entries, read_word_list
from hf_lattice.models.text_folding import fold_characters, fold_words
from hf_lattice.models.text_lexicon import LEXICON_FILE, Lexicon

JIEBA = "jieba"


def build_lexicon(
    words: FilePath | Sequence[FilePath] = (),
    *,
    vectors: FilePath | Sequence[FilePath] = (),
    character_vectors: FilePath | None = None,
    encoder: str | None = None,
    encoder_layers: int | None = None,
    encoder_words: int | None = 100_000,
    encoder_bf16: bool = True,
    use_cpu: bool = False,
    size: int = 300,
    character_size: int = 128,
    encoding: str | None = None,
    word_columns: str | Sequence[str] | None = None,
    word_tags: str | None = None,
) -> Lexicon:
    """Builds a lexicon. With neither `words` nor `vectors`, its words are jieba's dictionary.

    Args:
        words: Word lists, or "jieba". Where a word repeats, its first entry counts.
        vectors: word2vec files, text or binary. Their words join the lexicon; several sources are laid side by side.
        character_vectors: A word2vec file whose single characters start the small encoder's embeddings.
        encoder: A BERT-like model to draw word and character vectors from.
        encoder_layers: How many of its layers to run; all by default.
        encoder_words: How many of the most frequent words it encodes; None for all.
        encoder_bf16: Whether it runs in bf16 on a CPU that has native bf16.
        use_cpu: Whether it runs on the CPU even if there is a GPU.
        size: The numbers in one of its word vectors.
        character_size: The numbers in one of its character vectors.
        encoding: That of the text files, where detection fails.
        word_columns: What each column of the word lists holds, such as "skip,word,pos", where detection fails.
        word_tags: Whether their tags are "pos", parts of speech, or entity "labels", which a lexicon leaves out.
    """
    lists, tables = ([paths] if isinstance(paths, str | os.PathLike) else [*paths] for paths in (words, vectors))
    if not lists and not tables:
        lists = [JIEBA]
    read = partial(read_word_list, encoding=encoding, columns=word_columns, tags=word_tags, keep="pos")
    entries = [entry for source in lists for entry in (jieba_entries() if source == JIEBA else read(source))]
    sources = ["jieba's dictionary" if source == JIEBA else Path(source).name for source in [*lists, *tables]]
    blocks = [_read_block(path, encoding) for path in tables]
    characters, character_table = "", None
    if encoder is not None:
        from hf_lattice.lexicon.encoder_vectors import EncoderVectors

        drawn = EncoderVectors(encoder, encoder_layers, bf16=encoder_bf16, use_cpu=use_cpu)
        ranked = [entry.word for entry in sorted(entries, key=lambda entry: -(entry.frequency or 0))]
        ranked += [word for block_words, _ in blocks for word in block_words]
        chosen = list(dict.fromkeys(fold_words(word) for word in ranked if len(word) > 1))[:encoder_words]
        if chosen:
            blocks.append((chosen, drawn.words(chosen, size)))
        characters, character_table = drawn.characters(character_size)
        sources.append(f"vectors from {Path(encoder).name if Path(encoder).exists() else encoder}")
    if character_vectors is not None:
        characters, character_table = _read_characters(character_vectors, encoding)
        sources.append(Path(character_vectors).name)

    with_vectors, table = _join(blocks)
    known: dict[str, WordEntry] = {}
    for entry in entries:
        known.setdefault(fold_words(entry.word), entry)
    ordered = [known.pop(fold_words(word), WordEntry(word, None, None)) for word in with_vectors]
    ordered += known.values()
    files = ", ".join(map(str, lists + tables))
    try:
        lexicon = Lexicon(
            [entry.word for entry in ordered],
            frequencies=[entry.frequency for entry in ordered],
            tags=[entry.tag for entry in ordered],
            vectors=table,
            characters=characters,
            character_vectors=character_table,
            source=", ".join(sources),
        )
        width = lexicon.width
    except ValueError as error:
        raise InputError(str(error), files) from error
    if not width:
        raise InputError("no word of two or more characters to build a lexicon from", files)
    return lexicon


def load_lexicon(source: FilePath | None = None, encoding: str | None = None) -> Lexicon:
    """Opens a built lexicon, a checkpoint's lexicon, a word list or a vector file; jieba's dictionary by default."""
    if source is None or source == JIEBA:
        return build_lexicon()
    path = Path(source) / LEXICON_FILE if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise InputError("no such lexicon file", path)
    with path.open("rb") as file:
        head = file.read(24)
    if head[8:].startswith(b'{"__metadata__"') or path.suffix == ".safetensors":
        return Lexicon.load(path)
    if is_vector_file(path, encoding):
        return build_lexicon(vectors=path, encoding=encoding)
    return build_lexicon(path, encoding=encoding)


def _read_block(path: FilePath, encoding: str | None) -> tuple[list[str], np.ndarray]:
    """A vector file with rows scaled to unit mean square, so that no source outweighs another."""
    words, table = read_vectors(path, encoding)
    for start in range(0, len(table), 16_384):
        rows = table[start : start + 16_384].astype(np.float32)
        table[start : start + 16_384] = rows / np.sqrt(np.square(rows).mean(1, keepdims=True)).clip(1e-12)
    return words, table


def _read_characters(path: FilePath, encoding: str | None) -> tuple[str, np.ndarray]:
    words, table = _read_block(path, encoding)
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        if len(word) == 1:
            rows.setdefault(fold_characters(word), row)
    if not rows:
        raise InputError("holds no vector for a single character", path)
    return "".join(rows), table[list(rows.values())]


def _join(blocks: list[tuple[list[str], np.ndarray]]) -> tuple[list[str], np.ndarray | None]:
    """Tables side by side, with zeros where one lacks a word."""
    if len(blocks) < 2:
        return blocks[0] if blocks else ([], None)
    row_of: dict[str, int] = {}
    targets = [[row_of.setdefault(fold_words(word), len(row_of)) for word in words] for words, _ in blocks]
    joined = np.zeros((len(row_of), sum(table.shape[1] for _, table in blocks)), np.float16)
    column = 0
    for rows, (_, table) in zip(targets, blocks, strict=True):
        distinct, first = np.unique(rows, return_index=True)
        joined[distinct, column : column + table.shape[1]] = table[first]
        column += table.shape[1]
    return list(row_of), joined
