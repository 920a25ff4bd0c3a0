"""What search reads in a text: the form in which two texts count as one, and the terms that a text is found by."""

import re
import zlib
from functools import cache
from itertools import pairwise

import numpy as np

from hf_lattice.models.text_conflicts import values
from hf_lattice.models.text_encoder import read_json
from hf_lattice.models.text_folding import fold_words
from hf_lattice.models.text_lexicon import LEXICON_FILE, Lexicon
from hf_lattice.runtime.locating import BASE, BUNDLED, STARTER_MATCHER, ModelFiles

_VERSION = "1"
"""Raise it with any change to the terms, so that saved indexes compute theirs again."""
# Simplified script has these too, so the lexicon leaves them, but a conversion to traditional script writes them.
_VARIANTS = str.maketrans("覆著乾暱瞭藉衞敍枱帐", "复着干昵了借卫叙台账")
_SPACES = re.compile("[ \u200b-\u200d\ufeff]")
_MARKS = r""",!?;:。、…~"'“”‘’「」『』《》【】()\[\]"""
_PUNCTUATION = re.compile(rf"(?<![\d{_MARKS}])[{_MARKS}]++|[{_MARKS}]++(?!\d)|\.(?![0-9a-z])")
_UNITS = re.compile(r"[a-z]+|\d+|\w|[^\x00-\u25ff\u3000-\u303f]")
_SOUNDS = "sound_overlap.sounds"


@cache
def _script() -> dict[int, str]:
    return str.maketrans(Lexicon.load(BUNDLED / BASE / LEXICON_FILE).script_table)


@cache
def _sounds() -> dict[str, str]:
    """For each character, the first one of the bundled matcher's vocabulary that sounds the same."""
    files = ModelFiles(BUNDLED / STARTER_MATCHER)
    tokens = {id: token for token, id in read_json(f"{files.name}/tokenizer.json")["model"]["vocab"].items()}
    table = files.compact_weights([_SOUNDS])[_SOUNDS].tolist()
    return {tokens[id]: tokens[sound] for id, sound in enumerate(table) if sound}


@cache
def terms_fingerprint() -> int:
    return zlib.crc32(repr((_VERSION, sorted(_script().items()), _sounds())).encode())


def fold(text: str) -> str:
    """In simplified script, lower case and narrow."""
    return fold_words(text.translate(_script()), digits=False)


def normalise(text: str) -> str:
    """Without script, case, width, spaces or a sentence's punctuation. Signs stay, as in C++, -10, 2.5 and 3:15."""
    joined = _SPACES.sub("", fold(text).translate(_VARIANTS))
    return _PUNCTUATION.sub("", joined) or joined


def sound_alike(a: str, b: str) -> bool:
    """Whether two texts differ only in characters of the same sound."""
    return len(a) == len(b) and all(_sounds().get(x, x) == _sounds().get(y, y) for x, y in zip(a, b, strict=True))


def copy_term(normalised: str) -> int:
    """The term that all spellings of a text have."""
    return zlib.crc32(f"\n{normalised}".encode()) | 1


def terms(text: str) -> np.ndarray:
    """The sorted 32-bit hashes of a text's terms, each once.

    Characters, Latin words and the canonical forms of numbers and codes are even. Pairs of neighbours are odd, and go
    by sound, so that a wrong character with the right sound keeps them.
    """
    folded, sounds = fold(text), _sounds()
    units = _UNITS.findall(folded)
    singles = {*units, *(f"={value.prefix}{value.number}" for value in values(folded) if value.certain)}
    hashes = {zlib.crc32(single.encode()) & ~1 for single in singles}
    hashes.update(zlib.crc32(f"{a} {b}".encode()) | 1 for a, b in pairwise(map(sounds.get, units, units)))
    return np.array(sorted({*hashes, copy_term(normalise(text))}), np.uint32)
