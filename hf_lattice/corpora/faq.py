"""A FAQ as people keep it, or a plain list of texts, as entries."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hf_lattice.corpora.faq_entries import Entry, EntryId
from hf_lattice.corpora.faq_rows import FaqRow, faq_rows, names_faq, open_faq, parse_columns, strip
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading, ReadOptions, shown

_SEPARATORS = re.compile(r"[|｜]+|#{2,}|&{2,}")
_SEMICOLONS = re.compile("[;；]")


@dataclass
class _Draft:
    line: int
    id: EntryId | None
    answer: str = ""
    texts: list[str] = field(default_factory=list)


def read_faq(
    path: str | os.PathLike[str],
    *,
    columns: str | None = None,
    separator: str | None = None,
    grouped: bool = True,
    **options: Any,
) -> list[Entry]:
    """The entries of a text file, CSV, TSV, xlsx, JSON or YAML. See docs/data-formats.md for the layouts.

    Args:
        columns: The heading, key or number from 1 for any of question, similar, answer, intent and id.
        separator: What separates similar questions in a cell, besides a line break.
        grouped: Whether rows of one entry are joined. If not, each row is an entry, whose id is the row's own or
            else its place among the rows, from 0, with blank ones counted.
        options: format, encoding, header, delimiter, quoting and sheet, as for a corpus. The format may be "lines".
    """
    reading = Reading(os.fspath(path), ReadOptions(**options))
    rows = _split_cells(faq_rows(reading, parse_columns(columns), grouped), separator, reading)
    entries = _join_rows(rows, reading) if grouped else _single_rows(rows)
    reading.warn()
    if not entries:
        raise reading.error("holds no texts")
    return entries


def is_faq(source: object, *, columns: Any = None, separator: str | None = None, **options: Any) -> bool:
    """Whether a corpus is a file of a FAQ or of texts grouped by intent, by its headings or the options for it."""
    if not (isinstance(source, str | os.PathLike) and os.path.isfile(source)):
        return False
    if separator is not None or columns is not None:
        return separator is not None or "=" in str(columns)
    try:
        return names_faq(open_faq(Reading(os.fspath(source), ReadOptions(**options))).header or ())
    except InputError:  # The reader of corpora will say what is wrong, if anything is.
        return False


def _split_cells(rows: list[FaqRow], separator: str | None, reading: Reading) -> list[FaqRow]:
    """A semicolon may be part of a question, so it separates only in a file that has no other separator."""
    cells = [cell for row in rows for cell in row.similar or ()]
    has_several = any(len(row.similar or ()) > 1 for row in rows)
    if separator is not None:
        pattern = re.compile(re.escape(separator.replace("\\n", "\n") or "\n"))
    elif has_several or any("\n" in cell or _SEPARATORS.search(cell) for cell in cells):
        pattern = _SEPARATORS
    else:
        pattern = _SEMICOLONS
        if count := sum(bool(pattern.search(cell)) for cell in cells):
            reading.note("semicolons", "cells of questions split at semicolons (see --separator)", count=count)

    def split(own: list[str]) -> list[str]:
        parts = (part for cell in own for line in re.split("[\r\n]", cell) for part in pattern.split(line))
        return list(filter(None, map(strip, parts)))

    return [row._replace(similar=split(row.similar)) if row.similar else row for row in rows]


def _texts(row: FaqRow) -> list[str]:
    """An export may list the answer among the texts by which an entry is found."""
    return [*([row.question] if row.question else []), *(text for text in row.similar or () if text != row.answer)]


def _single_rows(rows: Iterable[FaqRow]) -> list[Entry]:
    numbered = ((number if row.id in (None, "") else row.id, row) for number, row in enumerate(rows))
    return [Entry(id, tuple(texts), row.answer or None) for id, row in numbered if (texts := _texts(row))]


def _join_rows(rows: list[FaqRow], reading: Reading) -> list[Entry]:
    drafts: dict[object, _Draft] = {}
    draft = None
    for row in rows:
        if not (texts := _texts(row)):
            if row.answer:
                raise reading.error(f"the answer {shown(row.answer)} has no question", row.line)
            if row.id not in (None, "") or row.intent:
                reading.note("empty", "rows with no text, skipped", row.line)
            continue
        name = row.id if row.intent is None else row.intent
        name = None if name == "" else name
        if draft is None or (name is not None and str(name) in drafts) or not _continues(draft, row, reading):
            if row.intent == "" or (name is None and row.question == ""):
                raise reading.error(f"the first row has no {'intent' if row.intent == '' else 'question'}", row.line)
            # A plain list keeps its repeated texts, each with its own number.
            in_faq = row.question and (row.similar is not None or row.answer is not None)
            key: object = str(name) if name is not None else ("question", row.question) if in_faq else len(drafts)
            if name is None and key in drafts and _disagree(drafts[key], row):
                reading.note("repeated", "questions repeated with another answer, kept as other entries", row.line)
                key = ("question", row.question, row.answer)
            draft = drafts.setdefault(key, _Draft(row.line, name))
        if _disagree(draft, row):
            cause = f"the entry that starts on line {draft.line} has another answer already"
            raise reading.error(f"{cause}; fix the line, or see --columns", row.line)
        draft.answer = draft.answer or row.answer or ""
        draft.texts += texts
    if any(draft.answer for draft in drafts.values()):
        for line in (draft.line for draft in drafts.values() if not draft.answer):
            reading.note("unanswered", "entries with no answer", line)
    return [Entry(draft.id, tuple(dict.fromkeys(draft.texts)), draft.answer or None) for draft in drafts.values()]


def _continues(draft: _Draft, row: FaqRow, reading: Reading) -> bool:
    """Whether a row adds to the entry above it: it lies below a merged cell, or repeats the standard question."""
    if row.intent is not None:
        if not row.intent:
            reading.note("continued", "rows with no intent, given that of the row above", row.line)
        return not row.intent
    repeats = row.question == draft.texts[0] and bool(row.similar) and not _disagree(draft, row)
    if (continues := row.question == "" or repeats) and row.id not in (None, ""):
        reading.note("numbered", "ids left out, since their rows only add similar questions", row.line)
    return continues


def _disagree(draft: _Draft, row: FaqRow) -> bool:
    return bool(draft.answer and row.answer and draft.answer != row.answer)
