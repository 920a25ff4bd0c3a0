"""What the tasks share. It imports nothing heavy."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from hf_lattice.corpora.corpus import Records

Label = str | int | float
"""An entity type, a class of pairs, or a grade."""
Prediction = Any
"""For one record, whatever its task's `stream` gives."""
Settings = Mapping[str, Any]
"""Fields of a config or of other arguments, by name."""
Report = dict[str, Any]
"""Scores or facts as JSON holds them, such as a part of `metrics.json`."""
Axes = dict[int, Sequence[Hashable]]
"""For some axes of a weight, a name for each index."""
Usable = Callable[..., bool]
"""Whether a record with the given texts may be trained on."""

TEXT_KEYS = ("text", "text_a", "text_b")


def text_key(text: str) -> str:
    """Equal for two texts that differ only in spaces, punctuation, case and width."""
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold()) or text.strip()


def default_count(gold: Records) -> int:
    """How many records to make for a teacher, unless the user says."""
    return min(8 * len(gold), 50_000)


def texts_of(records: Records) -> Iterator[str]:
    return (record[key] for record in records for key in TEXT_KEYS if key in record)
