"""Labelled regular expressions, whose matches become entities."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import regex

from .text_added_words import LabelledSpan, without_overlaps
from .text_pattern_sets import NARROW, PATTERN_SETS

# A user's expression gets a second for a text, and another for each so many characters.
_CHARACTERS_A_SECOND = 100_000


class Rule(NamedTuple):
    """A built-in expression takes linear time, and is `re`'s. A user's is `regex`'s, which has a time limit."""

    label: str
    expression: "re.Pattern[str] | regex.Pattern[str]"

    def spans(self, text: str, narrowed: str) -> Iterator[LabelledSpan]:
        expression, seconds = self.expression, 1 + len(text) // _CHARACTERS_A_SECOND
        group = expression.groupindex.get("entity", 0)
        try:
            for match in (
                expression.finditer(narrowed)
                if isinstance(expression, re.Pattern)
                else expression.finditer(text, timeout=seconds, concurrent=True)
            ):
                if word := (match[group] or "").strip():
                    start = match.start(group) + match[group].index(word)
                    yield start, start + len(word), self.label
        except TimeoutError:
            raise ValueError(
                f"the pattern for {self.label}, {expression.pattern}, took over {seconds} s on a text of {len(text):,} "
                "characters; a repeat inside a repeat, as in (a+)+, is the usual cause"
            ) from None


class Patterns:
    """Called with a text, gives `(start, end, label)` for each match, or for its group `entity` if it has one.

    Of two matches that overlap, the one that starts first wins, then the longer, then the one given first.

    Args:
        sources: Names of built-in sets ("date,phone", or "all"), mappings from a label to one or more regular
            expressions, other `Patterns`, or lists of these.
    """

    def __init__(self, *sources: object) -> None:
        self.rules: tuple[Rule, ...] = tuple(_rules(sources))

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(rule.label for rule in self.rules))

    def __call__(self, text: str) -> list[LabelledSpan]:
        return without_overlaps(self.matches(text, text.translate(NARROW)))

    def matches(self, text: str, narrowed: str) -> list[LabelledSpan]:
        """Those of every rule, though they overlap. The built-in ones read `narrowed`."""
        return [span for rule in self.rules for span in rule.spans(text, narrowed)]


def set_names(source: str) -> list[str] | None:
    """The built-in sets that a string names, or None if it is no list of them."""
    names = [name.strip() for name in source.lower().split(",")]
    if not set(names) <= {*PATTERN_SETS, "all"}:
        return None
    return list(PATTERN_SETS) if "all" in names else names


def _rules(source: object) -> Iterator[Rule]:
    if hasattr(source, "rules"):  # A checkpoint's own code has its own copy of the class.
        yield from source.rules
    elif isinstance(source, str):
        if (names := set_names(source)) is None:
            raise ValueError(
                f"{source!r} is not among the built-in patterns ({', '.join(PATTERN_SETS)}, all); give your own as "
                "a mapping from label to regular expression, or a file's through hf_lattice.load_patterns"
            )
        for name in names:
            yield from (
                Rule(name.upper(), re.compile(expression, re.ASCII | re.I)) for expression in PATTERN_SETS[name]
            )
    elif isinstance(source, Mapping):
        for label, given in source.items():
            yield from (
                _rule(label, expression) for expression in (given if isinstance(given, list | tuple) else [given])
            )
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        for part in source:
            yield from _rules(part)
    else:
        raise TypeError(f"patterns are names of built-in sets or a mapping from label to expression, not {source!r}")


def _rule(label: object, expression: object) -> Rule:
    flags = 0
    if isinstance(expression, re.Pattern):  # The two libraries number their flags differently.
        flags = sum(getattr(regex, name) for name in "AIMSX" if expression.flags & getattr(re, name))
        expression = expression.pattern
    if not (isinstance(label, str) and label.strip() and isinstance(expression, str | regex.Pattern) and expression):
        raise ValueError(f"a pattern needs a label and a regular expression, not {label!r} and {expression!r}")
    try:
        return Rule(label, regex.compile(expression, flags))
    except regex.error as error:
        raise ValueError(f"the pattern for {label} is not a regular expression: {error}") from error
