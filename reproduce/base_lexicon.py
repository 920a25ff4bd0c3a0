"""The base's lexicon: open word lists of both scripts, with vectors small enough for a wheel.

A frequent word has its own vector, reduced by PCA from three: spaCy's, a word2vec from Wikipedia, and the teacher's
states for the word alone. A rarer word shares one of spaCy's 20,000 vectors, if spaCy knows it.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from hf_lattice import Lexicon
from hf_lattice.lexicon.encoder_vectors import EncoderVectors, Reduction
from hf_lattice.lexicon.word2vec import read_vectors
from hf_lattice.lexicon.word_lists import jieba_entries, read_word_list
from hf_lattice.models.text_folding import fold_words
from hf_lattice.train.pretraining.teacher import Teacher
from reproduce.base_text import script_table

TEACHER, TEACHER_LAYERS = "google-bert/bert-base-chinese", (4, 6)
_OWN_VECTORS, _SIZE, _CHARACTER_SIZE = 130_000, 128, 256
_LEVELS = 31  # Six bits a number, which a wheel's compression then finds.
_ZIPF = 4e6  # A rank among spaCy's words times this word's count in jieba's dictionary.
_CHINESE, _LATIN = re.compile(r"[\u3400-\u9fff]{2,10}"), re.compile(r"[a-z]{3,12}")
_LATIN_RANKS = 60_000
_SPAM = re.compile("娱乐城|娱乐场|时时彩|博彩|六合彩|赌场|赌博|棋牌|开奖|彩票|百家乐|老虎机|色情|成人片")
_THUOCL = ("diming", "lishimingren", "caijing", "car", "IT", "food", "medical", "animal", "law", "chengyu")


def base_lexicon(data: Path) -> Lexicon:
    table = script_table()
    translation = str.maketrans(table)

    def ranks(words: Iterable[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for rank, word in enumerate(words):
            word = fold_words(word).translate(translation)
            if _CHINESE.fullmatch(word) or (rank < _LATIN_RANKS and _LATIN.fullmatch(word)):
                found.setdefault(word, rank)
        return found

    def listed(name: str) -> dict[str, int]:
        return ranks(entry.word for entry in read_word_list(data / "lexicons" / name))

    entries = sorted(jieba_entries(), key=lambda entry: -(entry.frequency or 0))
    spacy_file = np.load(data / "vectors/spacy_zh_md_vectors.npz")
    wiki_words, wiki_vectors = read_vectors(data / "vectors/synonyms_wiki_100d.bin")
    jieba, wiki = ranks(entry.word for entry in entries), ranks(wiki_words)
    spacy = ranks(spacy_file["words"].tobytes().decode().split("\n"))
    spacy = {word: rank for word, rank in spacy.items() if len(word) < 3 or not _SPAM.search(word)}
    brands, places = listed("company_short_names.txt"), listed("china_divisions.txt")
    domains = {word: name for name in reversed(_THUOCL) for word in listed(f"thuocl/THUOCL_{name}.txt")}
    # Two characters spell some company's name so often that it says little, unless they are a word as well.
    words = sorted({*jieba, *wiki, *spacy, *places, *domains, *(word for word in brands if 2 < len(word) < 6)})

    def tag(word: str) -> str:
        own = entries[jieba[word]].tag if word in jieba else domains.get(word)
        return (own or "web") + ("+place" if word in places else "+brand" if word in brands else "")

    def frequency(word: str) -> int:
        count = max(
            (entries[jieba[word]].frequency or 0) if word in jieba else 0, _ZIPF // (spacy.get(word, _ZIPF) + 1)
        )
        return 2 ** int(np.log2(count + 1)) - 1  # A model sees no more than this.

    by_rank = sorted(words, key=lambda word: min(source.get(word, 1 << 30) for source in (jieba, wiki, spacy)))
    frequent, clusters = by_rank[:_OWN_VECTORS], spacy_file["rows"]
    shared = _centred(spacy_file["vectors"])
    blocks = [
        _rows(shared, [clusters[spacy[word]] if word in spacy else -1 for word in frequent]),
        0.7 * _rows(_centred(wiki_vectors), [wiki.get(word, -1) for word in frequent]),
        _centred(_teacher_vectors(frequent)),
    ]
    own = torch.cat(blocks, dim=1)
    vectors = Reduction(own, _SIZE)(torch.cat([own, functional.pad(shared, (0, own.shape[1] - shared.shape[1]))]))
    row_of = {word: len(own) + clusters[rank] for word, rank in spacy.items()}
    row_of |= {word: row for row, word in enumerate(frequent)}
    characters, character_vectors = EncoderVectors(TEACHER, 1).characters(_CHARACTER_SIZE)
    simplified = [row for row, character in enumerate(characters) if character not in table]
    return Lexicon(
        words,
        frequencies=[frequency(word) for word in words],
        tags=[tag(word) for word in words],
        vectors=np.round(vectors / np.abs(vectors).max(1, keepdims=True) * _LEVELS),
        vector_rows=[row_of.get(word, -1) for word in words],
        script_table=table,
        characters="".join(characters[row] for row in simplified),
        character_vectors=character_vectors[simplified],
        source="the base's word lists and vectors",
    )


def _teacher_vectors(words: list[str]) -> np.ndarray:
    teacher = Teacher(TEACHER, torch.device("cuda" if torch.cuda.is_available() else "cpu"), layers=TEACHER_LAYERS)
    targets = teacher.targets(words, teacher.fit_projection(words[:: len(words) // 4000]))
    lengths = np.array([len(word) for word in words])
    return np.add.reduceat(targets.astype(np.float32), lengths.cumsum() - lengths) / lengths[:, None]


def _centred(vectors: np.ndarray) -> torch.Tensor:
    rows = functional.normalize(torch.tensor(vectors).float(), dim=1)
    return functional.normalize(rows - rows.mean(0), dim=1)


def _rows(table: torch.Tensor, rows: list[int]) -> torch.Tensor:
    """Zeros for -1."""
    return functional.pad(table, (0, 0, 0, 1))[torch.tensor(rows, dtype=torch.int64)]
