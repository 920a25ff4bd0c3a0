"""Checks that a stated span lies in its text and says what the file claims."""

import re
from bisect import bisect_left
from functools import cached_property

from hf_lattice.data.readers.reading import Reading, Record, shown
from hf_lattice.data.spans import Entity


class Document:
    """A text that gathers checked entities."""

    def __init__(self, text: str, reading: Reading) -> None:
        self.text, self.reading = text, reading
        self._entities: dict[tuple[int, int, str], None] = {}

    @cached_property
    def _second_halves(self) -> list[int]:
        """The UTF-16 offsets that fall inside a character."""
        return [match.end() + n for n, match in enumerate(re.finditer("[\U00010000-\U0010ffff]", self.text))]

    def _convert(self, start: int, end: int, inclusive: bool, utf16: bool) -> tuple[int, int]:
        end += inclusive
        if utf16:
            return start - bisect_left(self._second_halves, start), end - bisect_left(self._second_halves, end)
        return start, end

    def _number(self, value: object, line: int) -> int:
        if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,12}\s*", value):
            return int(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
            return int(value)
        raise self.reading.error(f"an offset must be a whole number, not {shown(value)}", line)

    def span(
        self, start: object, end: object, line: int, stated: str | None = None, inclusive: bool = False
    ) -> tuple[int, int]:
        """The span in code points with an exclusive end. `inclusive` is the format's habit, which options override."""
        options, given = self.reading.options, (self._number(start, line), self._number(end, line))
        inclusive = options.span_ends == "inclusive" if options.span_ends else inclusive
        utf16 = options.offset_unit == "utf-16"

        def fits(first: int, last: int) -> bool:
            return 0 <= first < last <= len(self.text) and stated in (None, self.text[first:last])

        first, last = self._convert(*given, inclusive, utf16)
        if fits(first, last):
            return first, last
        if first < 0 or last > len(self.text):
            cause = f"lies outside the text of {len(self.text)} characters"
        elif first >= last:
            cause = "is empty or ends before it starts"
        else:
            cause = f"holds {shown(self.text[first:last])}, not the stated {shown(stated)}"
        if fits(*self._convert(*given, not inclusive, utf16)):
            cause += f"; it fits with --span-ends {'exclusive' if inclusive else 'inclusive'}"
        elif fits(*self._convert(*given, inclusive, True)):
            cause += "; it fits with --offset-unit utf-16"
        raise self.reading.error(f"the span from {given[0]} to {given[1]} {cause}", line)

    def add(self, span: tuple[int, int], label: object, line: int) -> None:
        if isinstance(label, bool) or not isinstance(label, str | int) or not str(label).strip():
            raise self.reading.error(f"an entity's label must be a name, not {shown(label)}", line)
        key = (*span, str(label).strip())
        if key in self._entities:
            self.reading.note("repeated_entities", "entities stated twice, kept once", line)
        self._entities[key] = None

    def record(self) -> Record:
        entities: list[Entity] = [
            {"start": start, "end": end, "label": label}
            for start, end, label in sorted(self._entities, key=lambda entity: entity[:2])
        ]
        return {"text": self.text, "entities": entities}
