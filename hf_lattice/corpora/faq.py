"""A FAQ as people keep it, or a plain list of texts, as entries."""

import os
import re
from dataclasses import replace
from typing import Any

from hf_lattice.corpora.faq_entries import Entry
from hf_lattice.corpora.faq_rows import FaqRow, faq_rows, names_faq, open_faq, parse_columns, strip
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading, ReadOptions, shown
from hf_lattice.io.text_files import FilePath

_SEPARATORS = re.compile(r"[|｜]+|#{2,}|&{2,}")
_SEMICOLONS = re.compile("[;；]")


def read_faq(
    path: FilePath, *, columns: str | None = None, separator: str | None = None, grouped: bool = True, **options: Any
) -> list[Entry]:
    """The entries of a text file, CSV, TSV, xlsx, JSON or YAML. See docs/data-formats.md for the layouts.

    Args:
        columns: ROLE=NAME,... with a heading, key or number from 1 for question, similar, answer, intent or id.
        separator: What separates similar questions in a cell, besides a line break.
        grouped: Whether rows of one entry are joined. If not, each row is an entry, whose id is the row's own or
            else its place among the rows, from 0, with blank ones counted.
        options: format, encoding, header, delimiter, quoting and sheet, as for a corpus. The format may be "lines".
    """
    reading = Reading(os.fspath(path), ReadOptions(**options))
    _split_cells(rows := faq_rows(reading, parse_columns(columns), grouped), separator, reading)
    if grouped:
        rows = _join_rows(rows, reading)
    else:
        rows = [replace(row, id=number) if row.id in (None, "") else row for number, row in enumerate(rows)]
    entries = [Entry(row.id, tuple(dict.fromkeys(row.texts)), row.answer or None) for row in rows if row.texts]
    reading.warn()
    if not entries:
        raise reading.error("holds no texts")
    return entries


def is_faq(source: object, *, columns: object = None, separator: str | None = None, **options: Any) -> bool:
    """Whether a corpus is a file of a FAQ or of texts grouped by intent, by its headings or the options for it."""
    if not (isinstance(source, str | os.PathLike) and os.path.isfile(source)):
        return False
    if separator is not None or columns is not None:
        return separator is not None or "=" in str(columns)
    try:
        return names_faq(open_faq(Reading(os.fspath(source), ReadOptions(**options))).header or ())
    except InputError:  # The reader of corpora will say what is wrong, if anything is.
        return False


def _split_cells(rows: list[FaqRow], separator: str | None, reading: Reading) -> None:
    """A semicolon may be part of a question, so it separates only in a file that has no other separator."""
    cells = [cell for row in rows for cell in row.similar]
    has_several = any(len(row.similar) > 1 for row in rows)
    if separator is not None:
        pattern = re.compile(re.escape(separator.replace("\\n", "\n") or "\n"))
    elif has_several or any("\n" in cell or _SEPARATORS.search(cell) for cell in cells):
        pattern = _SEPARATORS
    else:
        pattern = _SEMICOLONS
        if count := sum(bool(pattern.search(cell)) for cell in cells):
            reading.note("semicolons", "cells of questions split at semicolons (see --separator)", count=count)
    for row in rows:
        parts = (strip(part) for line in re.split("[\r\n]", "\n".join(row.similar)) for part in pattern.split(line))
        row.similar = [text for text in parts if text not in ("", row.answer)]  # An export may list the answer too.


def _join_rows(rows: list[FaqRow], reading: Reading) -> list[FaqRow]:
    """A row for each entry."""
    entries, entry = dict[object, FaqRow](), None
    for row in rows:
        if not row.texts:
            if row.answer:
                raise reading.error(f"the answer {shown(row.answer)} has no question", row.line)
            if row.id not in (None, "") or row.intent:
                reading.note("empty", "rows with no text, skipped", row.line)
            continue
        name = row.id if row.intent is None else row.intent
        name = None if name == "" else name
        if entry is None or (name is not None and str(name) in entries) or not _continues(entry, row, reading):
            if row.intent == "" or (name is None and row.question == ""):
                raise reading.error(f"the first row has no {'intent' if row.intent == '' else 'question'}", row.line)
            # A plain list keeps its repeated texts, each with its own number.
            in_faq = row.question and row.answer is not None
            key: object = str(name) if name is not None else ("question", row.question) if in_faq else len(entries)
            if name is None and key in entries and _disagree(entries[key], row):
                reading.note("repeated", "questions repeated with another answer, kept as other entries", row.line)
                key = ("question", row.question, row.answer)
            entry = entries.setdefault(key, FaqRow(row.line, row.texts[0], id=name))
        if _disagree(entry, row):
            cause = f"the entry that starts on line {entry.line} has another answer already"
            raise reading.error(f"{cause}; fix the line, or see --columns", row.line)
        entry.answer = entry.answer or row.answer
        entry.similar += row.texts
    if any(entry.answer for entry in entries.values()):
        for line in (entry.line for entry in entries.values() if not entry.answer):
            reading.note("unanswered", "entries with no answer", line)
    return list(entries.values())


def _continues(entry: FaqRow, row: FaqRow, reading: Reading) -> bool:
    """Whether a row adds to the entry above it: it lies below a merged cell, or repeats the standard question."""
    if row.intent == "":
        reading.note("continued", "rows with no intent, given that of the row above", row.line)
    if row.intent is not None:
        return not row.intent
    repeats = row.question == entry.question and bool(row.similar) and not _disagree(entry, row)
    if (continues := row.question == "" or repeats) and row.id not in (None, ""):
        reading.note("numbered", "ids left out, since their rows only add similar questions", row.line)
    return continues


def _disagree(entry: FaqRow, row: FaqRow) -> bool:
    return bool(entry.answer and row.answer and entry.answer != row.answer)
