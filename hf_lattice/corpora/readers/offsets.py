"""Texts with spans as a file states them, to records. Each span must lie in its text and hold what the file claims."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from hf_lattice.corpora.readers.tagged import entity_record
from hf_lattice.corpora.spans import UNKNOWN
from hf_lattice.io.reading import CHOICES, Reading, ReadOptions, Record, shown


class Span(NamedTuple):
    line: int
    start: int
    end: int
    label: Any  # a name, or a list of them
    stated: str | None = None  # the entity's text, where the file gives it
    inclusive: bool = False  # the format's convention, which --span-ends overrides
    unit: str | None = None  # what the format's offsets count, if that is known; --offset-unit overrides it


def _squeezed(text: str) -> str:
    """Tools state an entity's text with its white space changed. Label Studio spells a line break with a backslash."""
    return re.sub(r"\s+|\\[nr]", "", text)


@dataclass
class Document:
    line: int
    text: str
    spans: list[Span]
    tokens: Sequence[tuple[int, int]] | None = None  # each token's place in the text, if offsets count tokens
    unknown: Sequence[Span] = ()
    partial: bool = False
    is_native: bool = False  # whether it has the shape of our own records, which count code points

    @cached_property
    def second_halves(self) -> list[int]:
        """The UTF-16 offsets that fall inside a character."""
        return [match.end() + n for n, match in enumerate(re.finditer("[\U00010000-\U0010ffff]", self.text))]

    def locate(self, span: Span, options: ReadOptions) -> tuple[int, int] | str:
        """The span in code points with an exclusive end, or why it does not fit."""
        start, end = span.start, span.end + (options.span_ends == "inclusive" if options.span_ends else span.inclusive)
        if (options.offset_unit or span.unit) == "utf-16" and self.tokens is None:
            if start in self.second_halves or end in self.second_halves:
                return "cuts an emoji or rare character in two"
            start, end = (offset - bisect_left(self.second_halves, offset) for offset in (start, end))
        size, units = (len(self.text), "characters") if self.tokens is None else (len(self.tokens), "tokens")
        if start < 0 or end > size:
            return f"lies outside the text of {size} {units}"
        if self.tokens is not None and start < end:
            start, end = self.tokens[start][0], self.tokens[end - 1][1]
        if start >= end:
            return "is empty or ends before it starts"
        if span.stated not in (None, self.text[start:end]) and _squeezed(span.stated or "") != _squeezed(
            self.text[start:end]
        ):
            return f"holds {shown(self.text[start:end])}, not the stated {shown(span.stated)}"
        return start, end

    def misfits(self, options: ReadOptions) -> int:
        return sum(isinstance(self.locate(span, options), str) for span in self.spans)


def _proven_options(documents: Sequence[Document], options: ReadOptions) -> ReadOptions:
    """The kind of end and the unit that fit best, where most spans state their text and no flag has decided."""
    stated = [span.stated is not None for document in documents for span in document.spans]
    if 2 * sum(stated) <= len(stated) or not any(document.misfits(options) for document in documents):
        return options
    ends = [options.span_ends] if options.span_ends else [None, *CHOICES["span_ends"]]
    units = [options.offset_unit] if options.offset_unit else [None, *CHOICES["offset_unit"]]
    candidates = [replace(options, span_ends=end, offset_unit=unit) for end, unit in product(ends, units)]
    misfits = [sum(document.misfits(candidate) for document in documents) for candidate in candidates]
    return candidates[misfits.index(min(misfits))] if 2 * min(misfits) < sum(stated) else options


def _place(document: Document, span: Span, reading: Reading) -> tuple[int, int]:
    options = reading.options
    if not isinstance(cause := document.locate(span, options), str):
        unit_known = options.offset_unit or span.unit or span.stated or document.tokens
        other = (
            cause
            if unit_known or not document.second_halves
            else document.locate(span, replace(options, offset_unit="utf-16"))
        )
        if other != cause and not isinstance(other, str):
            words = " or ".join(shown(document.text[start:end]) for start, end in (cause, other))
            if not document.is_native:
                advice = "give --offset-unit code-point or utf-16"
                raise reading.error(f"after an emoji or rare character, the span is {words}; {advice}", span.line)
            message = "spans at or after an emoji or rare character, read as counting code points"
            reading.note("offset_unit", f"{message} (--offset-unit utf-16 or code-point settles it)", span.line)
        return cause
    for name in ("span_ends", "offset_unit"):
        for value in CHOICES[name]:
            if not isinstance(document.locate(span, replace(options, **{name: value})), str):  # type: ignore[arg-type]
                cause += f"; it fits with --{name.replace('_', '-')} {value}"
    if not isinstance(place := document.locate(span._replace(stated=None), options), str):
        if options.trust_offsets:
            message = "entities whose stated text differs from the text at their offsets, read by --trust-offsets"
            reading.note("stated_text", message, span.line)
            return place
        cause += "; if the offsets are right, give --trust-offsets"
    raise reading.error(f"the span from {span.start} to {span.end} {cause}", span.line)


def _record(document: Document, reading: Reading) -> Record:
    found: dict[tuple[int, int, str], None] = {}
    for span in document.spans:
        if span.stated == "" and span.end <= span.start:  # CMeEE has two.
            reading.note("empty_entities", "entities with no characters and no stated text, left out", span.line)
            continue
        place = _place(document, span, reading)
        for label in span.label if isinstance(span.label, list) and span.label else [span.label]:
            if isinstance(label, bool) or not isinstance(label, str | int) or not str(label).strip():
                raise reading.error(f"an entity's label must be a name, not {shown(label)}", span.line)
            if (key := (*place, str(label).strip())) in found:
                reading.note("repeated_entities", "entities stated twice, kept once", span.line)
            found[key] = None
    entities = sorted((entity for entity in found if entity[2] != UNKNOWN), key=lambda entity: entity[:2])
    gaps = [_place(document, span._replace(unit="code-point"), reading) for span in document.unknown]
    gaps = sorted([*gaps, *(entity[:2] for entity in found if entity[2] == UNKNOWN)])
    if document.partial:
        gaps, at = [], 0
        for start, end, _ in [*entities, (len(document.text), len(document.text), "")]:
            gaps += [(at, start)] if at < start else []
            at = max(at, end)
    return entity_record(document.text, entities, gaps, (reading.path, document.line))


def span_records(documents: Iterable[Document], reading: Reading) -> list[Record]:
    listed = list(documents)
    proven = replace(reading, options=_proven_options(listed, reading.options))
    # One span that only fits as code points settles the unit of all.
    utf16 = replace(proven.options, offset_unit="utf-16")
    if any(d.second_halves and d.misfits(utf16) > d.misfits(proven.options) for d in listed):
        proven.options = replace(proven.options, offset_unit=proven.options.offset_unit or "code-point")
    return [_record(document, proven) for document in listed]
