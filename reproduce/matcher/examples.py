"""Draws of training examples: classes of texts for the sentence vector, and pairs for the matching layers."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from reproduce.base_text import HeldOut
from reproduce.matcher.edits import Editor, words_of
from reproduce.matcher.fitting import Pair
from reproduce.matcher.groups import MEANINGS, Group, chatter, read_groups, texts_of
from reproduce.matcher.texts import frequent_words, json_lines

_SLOT = re.compile(r"\[(\w+) : ([^]]+)\]")
_LONGEST = 30
_VERBS = "change cancel find reset delete update export share print track renew return add check lock".split()  # noqa: SIM905
_THINGS = "password order invoice account address photo plan card email report ticket parcel name file".split()  # noqa: SIM905
_FORMS = (
    *("How do I {} my {}?", "how can i {} my {}", "{} {}", "I want to {} the {}", "How to {} a {}"),
    *("Can you {} my {}", "please {} this {}", "Where do I {} the {}?", "need to {} {}"),
)


def _nearest(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the `count` nearest others and their cosines."""
    rows, cosines = [], []
    for start in range(0, len(vectors), 2000):
        scores = vectors[start : start + 2000] @ vectors.T
        scores[np.arange(len(scores)), np.arange(len(scores)) + start] = -1
        rows.append(np.argpartition(-scores, count, axis=1)[:, :count].copy())  # A view would keep all columns.
        cosines.append(np.take_along_axis(scores, rows[-1], 1))
    return np.concatenate(rows), np.concatenate(cosines)


def english_groups(rng: random.Random) -> list[Group]:
    """Any two English texts share most of their letters, which the model must learn to discount."""
    groups = []
    for _ in range(100):
        (verb, other_verb), (thing, other_thing) = rng.sample(_VERBS, 2), rng.sample(_THINGS, 2)
        meanings = [(verb, thing), (other_verb, thing), (verb, other_thing)]
        forms = rng.sample(_FORMS, len(MEANINGS))
        groups.append(Group(*(form.format(*meanings[at]) for form, at in zip(forms, MEANINGS, strict=True))))
    return groups


class Examples:
    """
    Args:
        open_texts: Texts whose neighbours by `teacher`, which embeds texts, become pairs with a soft label.
    """

    def __init__(
        self,
        data: Path,
        held_out: HeldOut,
        open_texts: Sequence[str],
        teacher: Callable[[Sequence[str]], np.ndarray],
        sounds: dict[str, int],
    ) -> None:
        self.rng = random.Random(0)
        # A group goes if a benchmark has one of its texts.
        self.businesses = {
            name: [group for group in groups if len(held_out.without(group)) == len(group)]
            for name, groups in read_groups("train").items()
        }
        self.businesses["english"] = english_groups(self.rng)
        self.groups = [(name, group) for name, groups in self.businesses.items() for group in groups]
        self.texts = {name: texts_of({name: groups}) for name, groups in self.businesses.items()}
        words = frequent_words()
        word_vectors = dict(zip(words, teacher(words), strict=True))
        self.editor = Editor((group for _, group in self.groups), sounds, word_vectors, self.rng)
        self.open_texts, self.chatter = open_texts, held_out.without(chatter("train"))
        self.near_texts = _nearest(teacher(open_texts[:35_000]), 2)
        self.near_groups = _nearest(teacher([group.question for _, group in self.groups]), 12)

        intents, same = defaultdict(list), defaultdict(list)
        for row in json_lines(data / "massive_slots/zh-CN.train.jsonl.gz"):
            for text in held_out.without([row["utt"]]):
                intents[row["intent"]].append(text)
                if slots := _SLOT.findall(row["annot_utt"]):
                    same[row["intent"], *sorted(slots)].append(text)
        for row in (row for file in sorted(data.glob("crosswoz_acts/*.jsonl.gz")) for row in json_lines(file)):
            if len(row["text"]) <= _LONGEST:
                same[row["role"], *sorted(map(tuple, row["acts"]))] += held_out.without([row["text"]])
        for line in (data / "tatoeba/paraphrases.tsv").read_text("utf-8").splitlines():
            same[(line,)] = held_out.without(text for text in line.split("\t")[:2] if len(text) <= _LONGEST)
        self.intents = [list(dict.fromkeys(texts)) for _, texts in sorted(intents.items()) if len(texts) > 3]
        self.paraphrases = [own for texts in same.values() if len(own := list(dict.fromkeys(texts))) > 1]
        self.naming: dict[str, list[str]] = defaultdict(list)
        for text in (*open_texts, *(text for _, group in self.groups for text in group)):
            for word in words_of(text) if len(text) <= 20 else ():
                if word in self.editor.siblings:
                    self.naming[word].append(text)

    def group_classes(self, count: int) -> tuple[list[str], list[int]]:
        """`count` groups, of two lines of business, and a number for each text's meaning."""
        texts, classes, rng = [], [], self.rng
        names = [rng.choice(self.groups)[0] for _ in range(2)]
        chosen = {group: name for name in names for group in rng.sample(self.businesses[name], count // 2)}
        for number, group in enumerate(chosen):
            texts += [self.editor.keep(text) if rng.random() < 0.3 else text for text in group]
            classes += [4 * number + meaning for meaning in MEANINGS]
            if flipped := self.editor.flip(rng.choice(group[:3]), self.texts[chosen[group]]):
                texts.append(flipped)
                classes.append(4 * number + 3)
        return texts, classes

    def intent_classes(self, count: int) -> tuple[list[str], list[int]]:
        """Three requests of each of `count` intents."""
        chosen = self.rng.sample(self.intents, count)
        return [text for own in chosen for text in self.rng.sample(own, 3)], np.arange(count).repeat(3).tolist()

    def siblings(self) -> tuple[str, str]:
        """A text that names a thing, and the same about another thing of that kind."""
        words = list(self.naming)
        text = self.rng.choice(self.naming[self.rng.choices(words, [len(self.naming[own]) ** 0.5 for own in words])[0]])
        return text, self.editor.sibling(text) or text

    def pair(self, *, lenient: bool) -> Pair:
        """In a group a near miss shares more characters than a rewording does. The other kinds undo that.

        `lenient` draws fewer small edits, more pairs that agree though one text says more, and more that name
        another thing.
        """
        kinds = {
            self._close: 12,
            self._reworded: 19,
            self._kept: 13,
            self._paraphrase: 3,
            self._near_miss: 11,
            self._reworded_miss: 9,
            self._flipped: 11,
            self._other_question: 12,
            self._unrelated: 5,
            self._neighbours: 4,
            self._intents: 4,
            self._roles: 1,
        }
        if lenient:
            kinds |= {self._kept: 8, self._flipped: 6, self._reworded: 22, self._neighbours: 7, self._uneven: 10}
            kinds[self._siblings] = 14
        a, b, label = self.rng.choices(list(kinds), list(kinds.values()))[0]()
        a, b = (self.editor.keep(text) if self.rng.random() < 0.2 else text for text in (a, b))
        if self.rng.random() < 0.04:  # What two long texts share must not drown what they differ in.
            background = self._group().loose
            a, b = f"{background}，{a}", f"{self.editor.keep(background)}，{b}"
        return a, b, label

    def _group(self) -> Group:
        return self.rng.choice(self.groups)[1]

    def _any_text(self) -> tuple[str, Sequence[str]]:
        """A text, and others on its subject."""
        name, group = self.rng.choice(self.groups)
        if self.rng.random() < 0.3:
            return self.rng.choice(self.open_texts), self.open_texts
        return self.rng.choice(group), self.texts[name]

    def _close(self) -> Pair:
        return *self._group()[:2], 1.0

    def _reworded(self) -> Pair:
        a, b = self.rng.choice(((0, 2), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (4, 5), (4, 5), (6, 7), (6, 7)))
        group = self._group()
        return group[a], group[b], 0.9 if b == 3 else 1.0

    def _uneven(self) -> Pair:
        """A text against two rewordings run together, or against one that has lost a word or two."""
        name, group = self.rng.choice(self.groups)
        a, b, c = self.rng.sample(group[:4], 3)
        if self.rng.random() < 0.5:
            b = b + self.rng.choice(("，", "", " ", "？")) + c
        elif len(words := words_of(b)) > 5:
            at = self.rng.randrange(len(words))
            b = "".join(words[:at] + words[at + self.rng.randint(1, 2) :])
        return (a, b, 0.9) if self.rng.random() < 0.7 else (self.rng.choice(self.texts[name]), b, 0.03)

    def _siblings(self) -> Pair:
        text, other = self.siblings()
        return (other, self.editor.keep(other), 1.0) if self.rng.random() < 0.25 else (text, other, 0.0)

    def _kept(self) -> Pair:
        text = self._any_text()[0]
        return text, self.editor.keep(self.editor.keep(text) if self.rng.random() < 0.4 else text), 1.0

    def _paraphrase(self) -> Pair:
        a, b = self.rng.sample(self.rng.choice(self.paraphrases), 2)
        return a, b, 0.9

    def _near_miss(self) -> Pair:
        group = self._group()
        return self.rng.choice(group[:2]), group[self.rng.choice((4, 6))], 0.02

    def _reworded_miss(self) -> Pair:
        a, b = self.rng.choice(((0, 5), (0, 7), (1, 5), (1, 7), (2, 4), (2, 6), (2, 5), (3, 4), (3, 6), (4, 6), (5, 6)))
        group = self._group()
        return group[a], group[b], 0.02

    def _flipped(self) -> Pair:
        text, others = self._any_text()
        flipped = self.editor.flip(text, others)
        if flipped is None:
            return self._flipped()
        return (self.rng.random() < 0.2 and self.editor.typo(text)) or text, flipped, 0.05

    def _other_question(self) -> Pair:
        at = self.rng.randrange(len(self.groups))
        (name, group), choice = self.groups[at], self.rng.randrange(12)
        other = self.groups[self.near_groups[0][at, choice]][1]
        if self.near_groups[1][at, choice] > 0.85 or self.rng.random() < 0.4:  # So near, it may mean the same.
            other = self.rng.choice([own for own in self.businesses[name] if own != group])
        return self.rng.choice(group[:4]), self.rng.choice(other[:4]), 0.0

    def _unrelated(self) -> Pair:
        pool = self.rng.choice((self.chatter, self.open_texts, self._group()))
        return self.rng.choice(self._group()), self.rng.choice(pool), 0.0

    def _neighbours(self) -> Pair:
        rows, cosines = self.near_texts
        at, choice = self.rng.randrange(len(rows)), self.rng.randrange(2)
        label = 1 / (1 + np.exp(-20 * (cosines[at, choice] - 0.87)))
        return self.open_texts[at], self.open_texts[rows[at, choice]], float(label)

    def _intents(self) -> Pair:
        """Requests of one intent often differ in a detail."""
        at = self.rng.randrange(len(self.intents) - 1)
        if self.rng.random() < 0.5:
            a, b = self.rng.sample(self.intents[at], 2)
            return a, b, 0.3
        return self.rng.choice(self.intents[at]), self.rng.choice(self.intents[at + 1]), 0.0

    def _roles(self) -> Pair:
        text, same, swapped = self.editor.roles()
        return (text, same, 1.0) if self.rng.random() < 0.4 else (self.rng.choice((text, same)), swapped, 0.0)
