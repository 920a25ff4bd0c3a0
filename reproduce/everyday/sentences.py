"""The sentences as records, with their slots filled at random. README.md has the markup."""

import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from reproduce.everyday.word_lists import goods, written_lists

Record = dict[str, Any]

_FOLDER = Path(__file__).parent
_CHOICE = re.compile("<([^<>]*)>")
_SLOT = re.compile(r"\{([^{}]+)\}")
_RANGE = re.compile(r"(zh )?(\d+)-(\d+)")
_WEIGHTED = re.compile(r"(?:(\d+)\* )?(.*)")
_BRACKET = re.compile(r"\[|\|([A-Z]+)\]")
_FIELDS = "fields"
_FORMS_PER_COPY = 120
_JOINED_SHARE = 0.2


def templates(split: str) -> dict[str, list[str]]:
    """The lines of each kind of text in "train", "dev" or "test"."""
    return {file.stem: file.read_text("utf-8").splitlines() for file in sorted((_FOLDER / split).glob("*.txt"))}


def held_out(split: str) -> list[Record]:
    """The sentences of dev or test, which have no slots."""
    return [parse(line) for lines in templates(split).values() for line in lines]


def parse(marked: str) -> Record:
    """`[text|LABEL]` is an entity, and may hold others."""
    text, reached = "", 0
    starts: list[int] = []
    entities = []
    for found in _BRACKET.finditer(marked):
        text, reached = text + marked[reached : found.start()], found.end()
        if found[1]:
            entities.append({"start": starts.pop(), "end": len(text), "label": found[1]})
        else:
            starts.append(len(text))
    if starts:
        raise ValueError(f"an entity has no label: {marked}")
    return {"text": text + marked[reached:], "entities": sorted(entities, key=lambda own: (own["start"], -own["end"]))}


def spelled(number: int) -> str:
    """From 1 to 999, in Chinese numerals."""
    hundreds, tens, ones = ("零一二三四五六七八九"[int(digit)] for digit in f"{number:03}")
    return (
        f"{hundreds}百{tens}十{ones}".replace("零百", "")
        .replace("零十", "零")
        .strip("零")
        .replace("一十", "十", number < 20)
    )


class Everyday:
    """Fills the sentences of train from `lists`, beside those of `names.yaml`."""

    def __init__(self, lists: Mapping[str, list[str]], seed: int) -> None:
        self.rng = random.Random(seed)
        self._goods = goods()
        self._lists = {**written_lists(), **lists}
        self._patterns: dict[str, list[str]] = {}
        for slot, lines in yaml.safe_load((_FOLDER / "slots.yaml").read_bytes()).items():
            weighted = (found.groups("1") for found in map(_WEIGHTED.fullmatch, lines.splitlines()) if found)
            self._patterns[slot] = [pattern for weight, pattern in weighted for _ in range(int(weight))]

    def records(self, copies: int) -> Iterator[Record]:
        """Each sentence that many times, filled anew, and some joined to another of their kind.

        One that cannot vary comes a third as often. The lines of `fields.txt` are joined into forms.
        """
        kinds = templates("train")
        fields = kinds.pop(_FIELDS)
        for copy in range(copies):
            for lines in kinds.values():
                for line in lines:
                    if "{" in line or copy % 3 == 0:
                        yield parse(self._with_another(line, lines))
            for _ in range(_FORMS_PER_COPY):
                separator = self.rng.choice((" ", " ", "\n", "\n", "，", "；", "  ", "\t", " | "))
                yield parse(separator.join(map(self.fill, self.rng.sample(fields, self.rng.randint(1, 5)))))

    def fill(self, template: str) -> str:
        """The text with its markup of entities, and no choice or slot left."""
        return self._expand(template, {})

    def _with_another(self, line: str, lines: list[str]) -> str:
        first = self.fill(line)
        if self.rng.random() >= _JOINED_SHARE:
            return first
        stop = "" if first[-1] in "。？！" else self.rng.choice("，，。 \n")
        return first + stop + self.fill(self.rng.choice(lines))

    def _expand(self, pattern: str, numbered: dict[str, str]) -> str:
        changed = 1
        while changed:
            pattern, changed = _CHOICE.subn(lambda found: self.rng.choice(found[1].split("/")), pattern)
        return _SLOT.sub(lambda found: self._slot(found[1], numbered), pattern)

    def _slot(self, name: str, numbered: dict[str, str]) -> str:
        if found := _RANGE.fullmatch(name):
            number = self.rng.randint(int(found[2]), int(found[3]))
            return spelled(number) if found[1] else str(number).zfill(len(found[2]))
        if name == "A-Z":
            return chr(self.rng.randint(ord("A"), ord("Z")))
        if name[-1].isdigit():
            if name not in numbered:
                numbered[name] = self._slot(name[:-1], numbered)
            return numbered[name]
        if name in self._lists:
            return self.rng.choice(self._lists[name])
        pattern = self.rng.choice(self._patterns[name])
        if name == "good":
            for part, words in zip(("MAKER", "SERIES", "KIND"), self.rng.choice(self._goods), strict=True):
                pattern = pattern.replace(part, self.rng.choice(words))
        return self._expand(pattern, numbered)
