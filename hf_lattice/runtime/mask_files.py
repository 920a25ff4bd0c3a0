"""Masking a file's texts for `rewrite_texts`. Plain lines are one document, and the cells of a row are one text."""

from collections.abc import Iterable, Iterator
from itertools import tee

from hf_lattice.runtime.mask_findings import Finding
from hf_lattice.runtime.mask_key import MaskKey
from hf_lattice.runtime.masker import Masker

_PART = 1_000_000  # A longer document is read in parts of about so many characters.
_SHORT_CELL = 24  # One that is no longer is read after its heading: only that shows 10203040 to be a QQ number.


def mask_file(
    masker: Masker, key: MaskKey | None, texts: Iterator[str], headings: list[str] | None, *, has_header: bool = False
) -> Iterator[str]:
    """A header is copied as it is, so one that the user has not confirmed with `has_header` is checked."""
    if headings is None:
        for masked in masker.stream(_parts(texts), key or MaskKey()):
            yield from masked["text"].split("\n")
        return
    for heading, findings in masker.find(() if has_header else headings):
        if any(span.score > 0.8 for span in findings) and not (heading.isascii() and heading.isalpha()):
            raise ValueError(
                "the first row looks like a header, but holds a personal detail; give --no-header or --header"
            )
    cues = [f"{heading}：" if heading not in ("", "text") else "" for heading in headings]
    kept, read = tee(
        [(cue if 0 < len(cell) <= _SHORT_CELL else "", cell) for cue, cell in zip(cues, row, strict=True)]
        for row in zip(*[texts] * len(cues), strict=True)
    )
    joined = ("\n".join(map("".join, row)) for row in read)
    for (text, findings), row in zip(masker.find(joined), kept, strict=True):
        row_key, end = key or MaskKey(), -1
        row_key.reserve(text)
        for cue, cell in row:
            start, end = end + 1 + len(cue), end + 1 + len(cue) + len(cell)
            cut = (Finding(max(a, start) - start, min(b, end) - start, label, score) for a, b, label, score in findings)
            yield row_key.hide(cell, [span for span in cut if span.start < span.end])["text"]


def restore_file(key: MaskKey, texts: Iterator[str], headings: list[str] | None) -> Iterator[str]:
    if headings is None:
        return (line for part in key.restore_each(_parts(texts)) for line in part.split("\n"))
    return key.restore_each(texts)


def _parts(lines: Iterable[str]) -> Iterator[str]:
    """A part ends where no name can be wrapped, unless there is no such line for long."""
    held, size = [], 0
    for line in lines:
        held.append(line)
        if (size := size + len(line) + 1) > _PART * (2 if line[-1:].isalnum() else 1):
            yield "\n".join(held)
            held, size = [], 0
    yield from ["\n".join(held)] if held else ()
