"""What the labels of pairs mean: which of two is a match, and whether the order of the texts matters."""

import re
from collections.abc import Sequence
from typing import Any

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.readers.pair_labels import binary
from hf_lattice.io.errors import InputError
from hf_lattice.models.configuration_gmn import GMNConfig
from hf_lattice.models.infer_pairs import PairSettings
from hf_lattice.tasks.task import Label

_DIRECTIONAL = re.compile("entail|impl[iy]|contradict|answer|蕴[含涵]|蘊[含涵]|矛盾|推出|答", re.IGNORECASE)


def match_among(labels: Sequence[Label]) -> int | None:
    """Which of two labels is the match, if one plainly says yes and the other no."""
    meanings = [binary(str(label)) for label in labels]
    return meanings.index(1) if meanings in ([0, 1], [1, 0]) else None


def match_index(config: GMNConfig) -> int | None:
    """The id of the label that means a match, for a model with two labels. None if that is not known."""
    return PairSettings.from_config(vars(config)).match_index if config.kind == "binary" else None


def name_classes(labels: Sequence[Label], match_label: object) -> tuple[list[str], str | None]:
    """The classes' names and that of the match. `match_label` is the user's word for it, if any."""
    numbered, requested = not isinstance(labels[0], str), None if match_label is None else str(match_label)
    names = [str(label) for label in labels]
    if numbered and names == ["0", "1"]:
        if requested is None or binary(requested) == 1:
            return ["different", "same"], "same"
        requested = "0" if binary(requested) == 0 else requested
    if requested is None:
        index = match_among(names)
        return names, None if index is None else names[index]
    if len(names) != 2 or requested not in names:
        raise InputError(f"--match-label names one of two labels, but it is {requested!r} and the labels are {names}")
    return names, requested


def is_directional(names: Sequence[str]) -> bool:
    """Whether a pair may have another label when its texts are swapped, as in entailment."""
    return len(names) > 2 or any(map(_DIRECTIONAL.search, names))


def gold_labels(config: GMNConfig, records: Records) -> list[Any]:
    """The pairs' labels as the model numbers them. A class that the model lacks gets a number of its own."""
    labels = [record["label"] for record in records]
    if config.kind == "regression":
        if unknown := [label for label in labels if isinstance(label, str)]:
            raise InputError(f"the model gives graded similarity, but a label is {unknown[0]!r}; see --label-type")
        return labels
    known, match = dict(config.label2id), match_index(config)
    unknown = sorted({str(label) for label in labels} - set(known))
    if config.kind == "classes":
        known |= {label: index for index, label in enumerate(unknown, config.num_labels)}
    elif match is not None and (theirs := match_among(unknown)) is not None:
        known |= {unknown[theirs]: match, unknown[1 - theirs]: 1 - match}
    elif match is not None and set(unknown) <= {"0", "1"}:
        known = {"1": match, "0": 1 - match} | known
    elif unknown:
        raise InputError(
            f"the model knows the labels {list(known)}, but the corpus has {unknown[0]!r}; see --label-map"
        )
    return [known[str(label)] for label in labels]


def match_labels(config: GMNConfig, records: Records) -> tuple[Label, Label] | None:
    """The records' labels for a match and for a mismatch, if the model has two labels and knows which is which."""
    if config.model_type != "gmn" or (match := match_index(config)) is None:
        return None
    label_of = {gold: record["label"] for record, gold in zip(records, gold_labels(config, records), strict=True)}
    return label_of.get(match, config.id2label[match]), label_of.get(1 - match, config.id2label[1 - match])
