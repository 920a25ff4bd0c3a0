"""doccano's JSON Lines for a sequence labelling project. Its editor counts offsets in UTF-16 units."""

from collections.abc import Iterable, Iterator

from hf_lattice.corpora.readers.reading import Record
from hf_lattice.corpora.writers.writing import Writing
from hf_lattice.io.output import json_line


def doccano_lines(records: Iterable[Record], writing: Writing) -> Iterator[str]:
    """Kept fields become the example's metadata.

    `Comments` is the key by which doccano's exports are known, so a reader can tell what the offsets count.
    """
    for record in records:
        writing.drop_unknown(record)
        text = record["text"]
        if not text:
            writing.notes["empty texts, which doccano refuses, left out"] += 1
            continue
        spans = [[_utf16(text, e["start"]), _utf16(text, e["end"]), e["label"]] for e in record["entities"]]
        kept = writing.kept_fields(record, ("label", "Comments", "filename", "upload_name"))
        yield json_line({**kept, "text": text, "label": spans, "Comments": []})


def _utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2
