"""What the tasks share. Beyond this, mypy checks at each call that `Ner` and `Match` both have the method.

Their modules import torch, transformers and the metrics only inside methods.
"""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from transformers import Pipeline

    from hf_lattice.corpora.corpus import Records
    from hf_lattice.models.configuration_lattice import LatticeConfig

Label = str | int | float
"""An entity type, a class of pairs, or a grade."""
Prediction = Any
"""For one record, whatever its task's `stream` gives."""
Settings = Mapping[str, Any]
"""Fields of a config or of other arguments, by name."""
Axes = dict[int, Sequence[Hashable]]
"""For some axes of a weight, a name for each index."""
Usable = Callable[..., bool]
"""Whether a record with the given texts may be trained on."""


def text_key(text: str) -> str:
    """Equal for two texts that differ only in spaces, punctuation, case and width."""
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold()) or text.strip()


def default_count(gold: Records) -> int:
    """How many records to make for a teacher, unless the user says."""
    return min(8 * len(gold), 50_000)


class Task(ABC):
    name: str
    model_type: str
    pipeline_tag: str
    purpose: str  # Completes "this model ...".
    contents: str  # Completes "the corpus holds ...".
    text_keys: tuple[str, ...]
    summary: str  # For the model card, as is the sample.
    sample: str | dict[str, str]

    def texts(self, records: Records) -> Iterator[str]:
        return (record[key] for record in records for key in self.text_keys)

    @abstractmethod
    def stream(self, pipe: Pipeline, records: Records, batch_size: int | None = None) -> Iterable[Prediction]:
        """A prediction for each record, made as it is for users."""

    def predict(self, pipe: Pipeline, records: Records, batch_size: int | None = None) -> list[Prediction]:
        """`stream` as a list, with a progress bar. Distributed processes share the work."""
        from accelerate.utils import gather_object
        from torch import distributed
        from tqdm.auto import tqdm

        rank, world = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
        share = records[len(records) * rank // world : len(records) * (rank + 1) // world]
        results = self.stream(pipe, share, batch_size)
        done = list(tqdm(results, "Predicting", len(share), leave=False, delay=2, disable=bool(rank) or None))
        return gather_object(done) if world > 1 else done

    @abstractmethod
    def metrics(self, config: LatticeConfig) -> tuple[str, ...]:
        """The keys in `score` that can choose a checkpoint, the default one first."""

    def main_metric(self, config: LatticeConfig) -> str:
        return self.metrics(config)[0]
