"""What every writer shares: the fields that a record carries along, and a tally of what a format could not hold."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from hf_lattice.corpora.readers.reading import Record

_OWN_FIELDS = ("text", "entities", "unknown")


@dataclass
class Writing:
    """One output being written.

    Attributes:
        model: The name of the model that found the entities, or None for a corpus's own.
        to_file: Whether the output is a named file, not standard output.
        notes: How often each thing had to be changed or left out.
    """

    model: str | None = None
    to_file: bool = False
    notes: Counter[str] = field(default_factory=Counter)

    def kept_fields(self, record: Record, reserved: Collection[str] = ()) -> Record:
        """The fields beside the text and its spans. One whose name the format needs gets the prefix `input_`."""
        kept = {}
        for name, value in record.items():
            if name in reserved and name not in _OWN_FIELDS:
                new_name = f"input_{name}"
                while new_name in record:
                    new_name = f"input_{new_name}"
                self.notes[f"values of {name} written as {new_name}, since the format uses that name"] += 1
                kept[new_name] = value
            elif name not in _OWN_FIELDS:
                kept[name] = value
        return kept

    def drop_unknown(self, record: Record) -> None:
        if spans := record.get("unknown"):
            self.notes["spans of unknown tags, which this format shows as holding no entity"] += len(spans)
