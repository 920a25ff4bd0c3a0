"""Words that a user adds to a finished tokenizer, with or without an entity label."""

from collections.abc import Iterable, Mapping

import numpy as np

from .text_folding import code_points, fold_words
from .text_lexicon import Lexicon
from .text_trie import Trie

LabelledSpan = tuple[int, int, str]


class AddedWords:
    """An immutable index. `labels` maps each word, folded but for its digits, to its entity label or to None."""

    def __init__(self, labels: Mapping[str, str | None], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        words = [word for word in labels if len(word) > 1]
        codes, lengths = code_points(fold_words("".join(words))), _lengths(words)
        is_new = ~lexicon.contains(codes, lengths)
        self.trie = Trie(codes[is_new.repeat(lengths)], lengths[is_new])
        """Those that the lexicon lacks."""
        # Digits are not folded here: a label on A380 says nothing of A320.
        labelled = {word: label for word, label in labels.items() if label}
        self.labels = list(labelled.values())
        self._labelled = Trie(code_points("".join(labelled)), _lengths(labelled))

    def entities(self, text: str) -> list[LabelledSpan]:
        """`(start, end, label)` of the labelled words in a text. Of two that overlap, the first wins, then the longer.

        A word does not match part of a run of Latin letters and digits: AI is not found in MAIL.
        """
        if not self.labels:
            return []
        text = self._lexicon.fold_text(text)
        starts, lengths, words, _ = (column.tolist() for column in self._labelled.match(code_points(text)))
        return without_overlaps(
            (start, start + length, self.labels[word])
            for start, length, word in zip(starts, lengths, words, strict=True)
            if not _inside_run(text, start) and not _inside_run(text, start + length)
        )


def without_overlaps(spans: Iterable[LabelledSpan]) -> list[LabelledSpan]:
    """In order. Of two that overlap, the one that starts first is kept, then the longer, then the one given first."""
    kept: list[LabelledSpan] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def _lengths(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(len, words), np.int64)


def _inside_run(text: str, cut: int) -> bool:
    around = text[cut - 1 : cut + 1] if cut else ""
    return len(around) == 2 and around.isascii() and around.isalnum()
