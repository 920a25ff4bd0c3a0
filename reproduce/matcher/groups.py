"""The model-labelled question groups, and the lines of business that are kept out of training."""

from pathlib import Path
from typing import Literal, NamedTuple

_FOLDER = Path(__file__).parents[1] / "question_groups"
_KEPT_OUT = {
    **dict.fromkeys(("hotel", "insurance", "hr", "cars"), "test"),
    **dict.fromkeys(("gym", "courier", "utilities", "museums_parks", "property_management"), "dev"),
}
Split = Literal["train", "dev", "test"]


class Group(NamedTuple):
    question: str
    close: str
    colloquial: str
    loose: str
    near_miss_1: str
    near_miss_1_reworded: str
    near_miss_2: str
    near_miss_2_reworded: str


MEANINGS = (0, 0, 0, 0, 1, 1, 2, 2)
"""Which of a group's texts mean the same."""


def read_groups(split: Split) -> dict[str, list[Group]]:
    """By line of business."""
    files = [file for file in sorted(_FOLDER.glob("*.txt")) if _KEPT_OUT.get(file.stem, "train") == split]
    return {file.stem: [Group(*line.split("|")) for line in file.read_text("utf-8").splitlines()] for file in files}


def texts_of(businesses: dict[str, list[Group]]) -> list[str]:
    return [text for groups in businesses.values() for group in groups for text in group]


def chatter(split: Split) -> list[str]:
    """Messages that no FAQ answers. Of every four, one is dev and one is test."""
    lines = Path(__file__).with_name("chatter.txt").read_text("utf-8").splitlines()
    return [line for at, line in enumerate(lines) if ("train", "dev", "train", "test")[at % 4] == split]
