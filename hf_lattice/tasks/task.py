"""What a task provides. Its module imports torch, transformers and the metrics only inside methods."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from transformers import Pipeline

    from hf_lattice.corpora.corpus import Records
    from hf_lattice.models.configuration_cgn import CGNConfig
    from hf_lattice.models.configuration_lattice import LatticeConfig
    from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
    from hf_lattice.models.tokenization_lattice import LatticeTokenizer
    from hf_lattice.tasks.preprocessors import Example

Config = TypeVar("Config", bound="LatticeConfig")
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


class Task(ABC, Generic[Config]):
    name: str
    model_type: str
    pipeline_tag: str
    purpose: str  # Completes "this model ...".
    contents: str  # Completes "the corpus holds ...".
    text_keys: tuple[str, ...]
    summary: str  # For the model card, as is the sample.
    sample: str | dict[str, str]
    can_search: bool = False

    @abstractmethod
    def model_class(self) -> type[LatticePreTrainedModel]: ...

    def texts(self, records: Records) -> Iterator[str]:
        return (record[key] for record in records for key in self.text_keys)

    @abstractmethod
    def labels_in(self, records: Records) -> list[Any]:
        """The distinct labels, sorted. Raises if nothing could be learned from them."""

    @abstractmethod
    def parse_labels(self, labels: Sequence[Any] | str | None) -> list[Any]:
        """The labels that a caller of `from_base` named, as `with_labels` takes them."""

    @abstractmethod
    def with_labels(
        self, labels: Sequence[Any], given: Mapping[str, Any], inherited: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The config's fields: those `given`, over those that follow from the labels, over a checkpoint's."""

    def corpus_settings(self, records: Records) -> dict[str, Any]:
        """The config's fields that follow from the training corpus, beyond its labels."""
        return {}

    @abstractmethod
    def rename_labels(self, records: Records, names: Mapping[str, str]) -> tuple[list[dict[str, Any]], set[str]]:
        """The records with their labels mapped, and the labels that they had."""

    @abstractmethod
    def labels(self, config: Config) -> list[str]:
        """The model's labels, as a corpus names them."""

    @abstractmethod
    def missing_labels(self, config: Config, records: Records) -> set[str]:
        """The records' labels that the model cannot give. Raises if it cannot be scored on them at all."""

    @abstractmethod
    def model_settings(
        self, settings: Mapping[str, Any], tokenizer_settings: Mapping[str, Any], limit: int | None
    ) -> dict[str, Any]:
        """The config's fields that follow from the tokenizer, and from the most tokens that the encoder takes."""

    @abstractmethod
    def tokenizer_settings(self, config: Config) -> dict[str, Any]:
        """The tokenizer's arguments that follow from the config."""

    @abstractmethod
    def fixed_by_base(self, base: CGNConfig) -> dict[str, Any]:
        """The config's fields that a start from this base decides. Those that are None must not be set."""

    def fixed_by(self, start: LatticeConfig) -> dict[str, Any]:
        """The same for any model that a run starts from by default."""
        return self.fixed_by_base(start)

    @abstractmethod
    def unsupported(self, config: Config) -> dict[str, str]:
        """The training arguments that this model cannot take, each with the reason."""

    @abstractmethod
    def named_axes(self, config: Config) -> dict[str, Axes]:
        """For the weights that depend on labels or graphs. Fine-tuning keeps the entries whose names are unchanged."""

    @abstractmethod
    def examples(self, config: Config, tokenizer: LatticeTokenizer, records: Records) -> list[Example]: ...

    @abstractmethod
    def stream(self, pipe: Pipeline, records: Records, batch_size: int | None = None) -> Iterable[Any]:
        """A prediction for each record, made as it is for users."""

    def predict(self, pipe: Pipeline, records: Records, batch_size: int | None = None) -> list[Any]:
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
    def score(self, config: Config, records: Records, predictions: Sequence[Any]) -> dict[str, Any]: ...

    @abstractmethod
    def metrics(self, config: Config) -> tuple[str, ...]:
        """The keys in `score` that can choose a checkpoint, the default one first."""

    def main_metric(self, config: Config) -> str:
        return self.metrics(config)[0]

    def tune_threshold(self, pipe: Pipeline, records: Records, predictions: Sequence[Any]) -> list[Any] | None:
        """Sets the config's threshold to the best for these records, and gives their predictions under it.

        None if the model has no threshold.
        """
        return None

    def is_match(self, record: Mapping[str, Any]) -> bool:
        """Whether the record's label plainly says that its texts mean the same."""
        return False

    def match_labels(self, config: Config, records: Records) -> tuple[Any, Any] | None:
        """The records' labels for a match and for a mismatch, if the model has two labels and knows which is which."""
        return None

    @abstractmethod
    def check_teacher(self, teacher: Config, gold: Records) -> None:
        """Raises unless the teacher's labels fit the corpus's."""

    @abstractmethod
    def teacher_inputs(
        self, gold: Records, texts: Sequence[str], count: int | None, usable: Usable
    ) -> list[dict[str, Any]]:
        """The records for a teacher to label: of the extra `texts`, and `count` that are made and `usable`."""

    @abstractmethod
    def teacher_labelled(
        self, config: Config, teacher: Config, records: Records, predictions: Sequence[Any], min_confidence: float
    ) -> list[dict[str, Any]]:
        """Training records for a model with `config`, from the teacher's predictions as JSON holds them."""
