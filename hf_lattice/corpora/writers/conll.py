"""CoNLL columns: a character, a tab and its BIO tag on each line, and a blank line after each text."""

import re
from collections.abc import Iterable, Iterator

from hf_lattice.corpora.readers.reading import Record
from hf_lattice.corpora.spans import UNKNOWN, flatten
from hf_lattice.corpora.writers.writing import Writing
from hf_lattice.io.output import json_line

# A tab, whatever `str.splitlines` breaks at, and what readers take for the start or end of a file.
_UNWRITABLE = re.compile("[\t\n\v\f\r\0\x1a\x1c-\x1e\x85\u2028\u2029\ufeff]")


def conll_lines(records: Iterable[Record], writing: Writing) -> Iterator[str]:
    """Kept fields become `# name = value` comments, as in CoNLL-U."""
    for record in records:
        text, replaced = _UNWRITABLE.subn(" ", record["text"])
        if not text:
            writing.notes["empty texts, left out"] += 1
            continue
        entities, overlapping = flatten(record["entities"])
        writing.notes["tabs, line breaks and control characters, each written as a space"] += replaced
        writing.notes["entities that overlap a longer or earlier one, left out"] += len(overlapping)
        tags = ["O"] * len(text)
        for span in record.get("unknown", ()):
            tags[span["start"] : span["end"]] = [UNKNOWN] * (span["end"] - span["start"])
        for entity in entities:
            start, end, label = entity["start"], entity["end"], _UNWRITABLE.sub(" ", entity["label"])
            tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
        for name, value in writing.kept_fields(record).items():
            plain = isinstance(value, str) and not _UNWRITABLE.search(value)
            yield f"# {_UNWRITABLE.sub(' ', name)} = " + (f"{value}\n" if plain else json_line(value))
        yield "".join(f"{character}\t{tag}\n" for character, tag in zip(text, tags, strict=True)) + "\n"
