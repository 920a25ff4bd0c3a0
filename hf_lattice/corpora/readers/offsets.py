"""Texts with spans as a file states them, to records. Each span must lie in its text and hold what the file claims."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from hf_lattice.corpora.readers.tagged import entity_record, join_tokens
from hf_lattice.corpora.spans import UNKNOWN
from hf_lattice.io.reading import CHOICES, Reading, ReadOptions, Record, shown

# Tools state an entity's text with its white space changed. Label Studio spells a line break with a backslash.
_BLANKS = re.compile(r"\s+|\\[nr]")


class Span(NamedTuple):
    line: int
    start: int
    end: int
    label: object  # a name, or a list of them
    stated: str | None = None  # the entity's text, where the file gives it


@dataclass
class Document:
    line: int
    text: str
    spans: list[Span]
    unit: str | None = None  # what the format's offsets count, if that is known; --offset-unit overrides it
    inclusive: bool = False  # the format's convention, which --span-ends overrides
    tokens: Sequence[tuple[int, int]] | None = None  # each token's place in the text, if offsets count tokens
    partial: bool = False
    is_native: bool = False  # whether it has the shape of our own records, which count code points

    @classmethod
    def of_tokens(cls, line: int, tokens: Sequence[str], spans: list[Span], inclusive: bool) -> "Document":
        text, places = join_tokens(tokens, any(len(token) > 1 for token in tokens))
        return cls(line, text, spans, "token", inclusive, places)

    @cached_property
    def second_halves(self) -> list[int]:
        """The UTF-16 offsets that fall inside a character."""
        return [match.end() + n for n, match in enumerate(re.finditer("[\U00010000-\U0010ffff]", self.text))]

    def locate(self, span: Span, options: ReadOptions) -> tuple[int, int] | str:
        """The span in code points with an exclusive end, or why it does not fit."""
        start, end = span.start, span.end + (options.span_ends == "inclusive" if options.span_ends else self.inclusive)
        if (options.offset_unit or self.unit) == "utf-16" and self.tokens is None:
            if start in self.second_halves or end in self.second_halves:
                return "cuts an emoji or rare character in two"
            start, end = (offset - bisect_left(self.second_halves, offset) for offset in (start, end))
        size, units = (len(self.text), "characters") if self.tokens is None else (len(self.tokens), "tokens")
        if start < 0 or end > size:
            return f"lies outside the text of {size} {units}"
        if self.tokens is not None and start < end:
            start, end = self.tokens[start][0], self.tokens[end - 1][1]
        if not (word := self.text[start:end]) or start >= end:
            return "is empty or ends before it starts"
        if span.stated not in (None, word) and _BLANKS.sub("", span.stated or "") != _BLANKS.sub("", word):
            return f"holds {shown(word)}, not the stated {shown(span.stated)}"
        return start, end

    def mismatches(self, options: ReadOptions) -> int:
        return sum(isinstance(self.locate(span, options), str) for span in self.spans)


def _proven_options(documents: Sequence[Document], options: ReadOptions) -> ReadOptions:
    """The kind of end and the unit that fit best, where most spans state their text and no flag has decided."""
    stated = [span.stated is not None for document in documents for span in document.spans]
    if 2 * sum(stated) <= len(stated) or not any(document.mismatches(options) for document in documents):
        return options
    ends = [options.span_ends] if options.span_ends else [None, *CHOICES["span_ends"]]
    units = [options.offset_unit] if options.offset_unit else [None, *CHOICES["offset_unit"]]
    candidates = [replace(options, span_ends=end, offset_unit=unit) for end, unit in product(ends, units)]
    mismatches = [sum(document.mismatches(candidate) for document in documents) for candidate in candidates]
    return candidates[mismatches.index(min(mismatches))] if 2 * min(mismatches) < sum(stated) else options


def _place(document: Document, span: Span, reading: Reading) -> tuple[int, int]:
    options = reading.options
    if not isinstance(cause := document.locate(span, options), str):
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
    spans, at, size = list(found), 0, len(document.text)
    for start, end, _ in [*sorted(found), (size, size, "")] if document.partial else ():
        spans += [(at, start, UNKNOWN)] if at < start else []
        at = max(at, end)
    return entity_record(document.text, spans, document.line, reading)


def _check_unit(documents: Sequence[Document], reading: Reading) -> None:
    """Where no flag or format says what offsets count, it takes a span that only fits as code points."""
    utf16 = replace(reading.options, offset_unit="utf-16")
    ambiguous = [document for document in documents if document.unit is None and document.second_halves]
    if reading.options.offset_unit or any(document.mismatches(utf16) for document in ambiguous):
        return
    for document, span in ((item, span) for item in ambiguous for span in item.spans):
        places = [document.locate(span, options) for options in (reading.options, utf16)]
        if span.stated is None and places[0] != places[1]:
            if not document.is_native:
                words = " or ".join(shown(document.text[slice(*place)]) for place in places)
                advice = "give --offset-unit code-point or utf-16"
                raise reading.error(f"after an emoji or rare character, the span is {words}; {advice}", span.line)
            message = "spans at or after an emoji or rare character, read as counting code points"
            reading.note("offset_unit", f"{message} (--offset-unit utf-16 or code-point settles it)", span.line)


def span_records(documents: Sequence[Document], reading: Reading) -> list[Record]:
    reading = replace(reading, options=_proven_options(documents, reading.options))
    records = [_record(document, reading) for document in documents]
    _check_unit(documents, reading)
    return records
