"""The fixed-width fields that carry a lattice: the id and length of each word that starts at a position."""

from collections.abc import Sequence

import numpy as np

from .text_lexicon import ADDED_WORD_ID, Lexicon
from .text_segmenters import segment
from .text_trie import GAP, Trie

Piece = tuple[int, str]
"""A text and the position of its first character, counted along all rows of a batch laid end to end."""


def lay_out(pieces: Sequence[Piece], joined: np.ndarray, size: int, fill: int) -> np.ndarray:
    """The code points of the pieces' joined (and folded) texts, each at its position among `size`."""
    lengths = np.array([len(text) for _, text in pieces], dtype=np.int64)
    shifts = np.array([at for at, _ in pieces], dtype=np.int64) - (lengths.cumsum() - lengths)
    codes = np.full(size, fill, dtype=np.int64)
    codes[np.arange(len(joined)) + shifts.repeat(lengths)] = joined
    return codes


def lattice_fields(
    pieces: Sequence[Piece], size: int, lexicon: Lexicon, added: Trie, segmenters: Sequence[str]
) -> dict[str, np.ndarray]:
    """`lattice_ids` and `lattice_lengths`, both `[size, width]`, with 0 in unused slots."""
    # Pieces may touch, so they are matched with a gap between them and moved back afterwards.
    spread = [(at + index, text) for index, (at, text) in enumerate(pieces)]
    codes = lay_out(spread, lexicon.folded_codes("".join(text for _, text in pieces)), size + len(pieces), GAP)
    shifts = np.bincount([at for at, _ in spread[1:]], minlength=len(codes)).cumsum()

    width = max(1, lexicon.width + added.width)
    ids, lengths = np.zeros((2, size, width), dtype=np.int64)
    for source in (lexicon, added) if added.width else (lexicon,):
        starts, word_lengths, words, slots = source.match(codes)
        starts = starts - shifts[starts]
        if source is not lexicon:
            slots, words = slots + (lengths[starts] > 0).sum(1), np.full_like(words, ADDED_WORD_ID)
        ids[starts, slots], lengths[starts, slots] = words, word_lengths
    if segmenters:
        ids, lengths = _keep_paths([(at, lexicon.fold_text(text)) for at, text in pieces], ids, lengths, segmenters)
    return {"lattice_ids": ids, "lattice_lengths": lengths}


def _keep_paths(
    pieces: Sequence[Piece], ids: np.ndarray, lengths: np.ndarray, segmenters: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The segmenters' words in place of the lexicon's, with the lexicon's ids where it knows them."""
    paths = np.zeros((len(ids), len(segmenters)), dtype=np.int64)
    for slot, name in enumerate(segmenters):
        for at, text in pieces:
            for start, end in segment(name, text):
                paths[at + start, slot] = end - start
        paths[(paths[:, :slot] == paths[:, slot, None]).any(1), slot] = 0
    known = (ids[:, None, :] * (lengths[:, None, :] == paths[:, :, None])).max(2)
    return np.maximum(known, ADDED_WORD_ID) * (paths > 0), paths
