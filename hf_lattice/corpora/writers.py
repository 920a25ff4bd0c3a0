"""Records in the format that the next tool reads. What a format cannot hold is counted in a warning."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

from hf_lattice.corpora.readers.columns import SPACE
from hf_lattice.corpora.readers.entity_rows import ENTITY_COLUMNS
from hf_lattice.corpora.spans import UNKNOWN, Entity, flatten
from hf_lattice.io.output import json_line
from hf_lattice.io.reading import Record
from hf_lattice.io.table_output import TABLE_FORMATS, encodable, record_rows, write_rows
from hf_lattice.io.tables import suffix

logger = logging.getLogger(__name__)

# White space, and what readers take for the start or end of a file.
_NO_TOKEN = re.compile("[\\s\0\x1a\ufeff]")


@dataclass
class _Writing:
    """`model` names the one that found the entities. `notes` counts what had to be changed or left out."""

    model: str | None
    notes: Counter[str] = field(default_factory=Counter)

    def kept_fields(self, record: Record, reserved: Collection[str] = ()) -> Record:
        """The fields beside the text and its spans. One whose name the format needs gets the prefix `input_`."""
        kept = {}
        for name in (name for name in record if name not in ("text", "entities", "unknown", "labelled_types")):
            new_name = name
            while new_name in reserved or (new_name != name and new_name in record):
                new_name = f"input_{new_name}"
            self.notes[f"values of {name} written as {new_name}, since the format uses that name"] += new_name != name
            kept[new_name] = record[name]
        return kept

    def spans(self, record: Record) -> list[Entity]:
        """The entities, and under the label ? the spans that were not labelled, which must not pass for none."""
        if record.get("labelled_types") is not None:
            raise ValueError("these records label only some types (labelled_types), which only --to jsonl can say")
        unknown = [{**span, "label": UNKNOWN} for span in record.get("unknown", ())]
        self.notes[f"spans that are not labelled, written with the label {UNKNOWN}"] += len(unknown)
        return [*unknown, *record["entities"]]


def _conll_lines(records: Iterable[Record], writing: _Writing) -> Iterator[str]:
    """A character and its BIO tag on each line. Kept fields become `# name = value` comments, as in CoNLL-U."""
    notes = writing.notes
    for record in records:
        text, replaced = _NO_TOKEN.subn(SPACE, encodable(record["text"], notes))
        notes["tabs, line breaks and other blanks, each written as a space"] += replaced - record["text"].count(" ")
        notes["empty texts, left out"] += not text
        entities, overlapping = flatten(record["entities"])
        notes["nested or overlapping entities, left out for a longer or earlier one"] += len(overlapping)
        tags = ["O"] * len(text)
        for span in writing.spans({**record, "entities": entities}):
            start, end, label = span["start"], span["end"], _NO_TOKEN.sub("_", span["label"])
            notes["labels with a space, written with _"] += label != span["label"]
            run = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
            tags[start:end] = [UNKNOWN] * len(run) if label == UNKNOWN else run
        for name, value in writing.kept_fields(record).items() if text else ():
            notes["kept values, written as comments, which spaCy's converter does not read"] += 1
            plain = isinstance(value, str) and value.isprintable()
            yield f"# {_NO_TOKEN.sub(' ', name)} = " + (f"{value}\n" if plain else json_line(value))
        yield "".join(f"{character}\t{tag}\n" for character, tag in zip(text, tags, strict=True)) + "\n" * bool(text)


def _doccano_lines(records: Iterable[Record], writing: _Writing) -> Iterator[str]:
    """Its editor counts UTF-16 units. Its exports have the key `Comments`, by which a reader can tell that."""
    for record in records:
        if not (text := record["text"]):
            writing.notes["empty texts, which doccano refuses, left out"] += 1
            continue
        spans = [[_utf16(text[: s["start"]]), _utf16(text[: s["end"]]), s["label"]] for s in writing.spans(record)]
        kept = writing.kept_fields(record, ("label", "Comments", "filename", "upload_name"))
        yield json_line({**kept, "text": text, "label": spans, "Comments": []})


def _utf16(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _label_studio_lines(records: Iterable[Record], writing: _Writing) -> Iterator[str]:
    """Pre-annotations for its Named Entity Recognition template. A task's score is its least certain entity's."""
    yield "["
    for index, record in enumerate(records):
        regions: list[Record] = []
        for number, span in enumerate(writing.spans(record), 1):
            start, end = span["start"], span["end"]
            value = {"start": start, "end": end, "text": record["text"][start:end], "labels": [span["label"]]}
            region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            regions.append(region | {"score": span["score"]} if "score" in span else region)
        scores = [region["score"] for region in regions if "score" in region]
        prediction = {"model_version": writing.model or "hf-lattice"} | ({"score": min(scores)} if scores else {})
        data = {"text": record["text"], **writing.kept_fields(record)}
        task = {"data": data, "predictions": [{**prediction, "result": regions}]}
        yield (",\n" if index else "\n") + json_line(task).removesuffix("\n")
    yield "\n]\n"


def _entity_rows(records: Iterable[Record], writing: _Writing) -> Iterator[Record]:
    """A row for each entity, and one for a text with none. Programs read a cell's line breaks as LF, so write those."""
    for record in records:
        if "entities" not in record:
            yield record
            continue
        original = record["text"]
        text, replaced = re.subn("\r\n?", "\n", original)
        writing.notes["line breaks with a CR, written as LF (offsets count that)"] += replaced
        row = {**writing.kept_fields(record, ENTITY_COLUMNS), "text": text, **dict.fromkeys(ENTITY_COLUMNS)}
        yield from () if (spans := writing.spans(record)) else [row]
        for span in spans:
            start = span["start"] - (replaced and original.count("\r\n", 0, span["start"] + 1))
            end = span["end"] - (replaced and original.count("\r\n", 0, span["end"]))
            cells = start, end, span["label"], text[start:end], span.get("score")
            yield row | dict(zip(ENTITY_COLUMNS, cells, strict=True))


_LINES: dict[str, Callable[[Iterable[Record], _Writing], Iterable[str]]] = {
    "jsonl": lambda records, _: map(json_line, records),
    "conll": _conll_lines,
    "doccano": _doccano_lines,
    "label-studio": _label_studio_lines,
}
FORMATS = (*_LINES, *TABLE_FORMATS)
_BY_SUFFIX = {f".{name}": name for name in TABLE_FORMATS} | dict.fromkeys((".conll", ".bio", ".iob", ".iob2"), "conll")


def output_format(path: str | None, to: str | None = None) -> str:
    """The format that --to names, or else the file's name; JSON Lines by default."""
    if to is None and suffix(path) in (".xls", ".parquet", ".arrow", ".ann", ".bmes", ".conllu", ".xml", ".html"):
        raise ValueError(f"{path}: that format is not written; end the name in .jsonl, .csv, .tsv or .xlsx")
    return to or _BY_SUFFIX.get(suffix(path), "jsonl")


def write_records(
    records: Iterable[Record], file: TextIO, to: str | None = None, *, path: str | None = None, model: str | None = None
) -> int:
    """Streams records to a file and returns their count. In a table, a record without `entities` is one row.

    Args:
        to: One of `FORMATS`. By default the name decides.
        path: The file's name, if it has one.
        model: The name of the model that found the entities.
    """
    name, writing, count = output_format(path, to), _Writing(model), 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for record in records:
            if "entities" not in record and name not in ("jsonl", *TABLE_FORMATS):
                raise ValueError(f"{name} holds entities, and these results have none; write jsonl, csv, tsv or xlsx")
            count += 1
            yield record

    if name in TABLE_FORMATS:
        rows = record_rows(_entity_rows(counted(), writing), writing.notes)
        write_rows(rows, file, name, writing.notes, named=path not in (None, "-"))
    else:
        file.writelines(_LINES[name](counted(), writing))
    for note, times in (+writing.notes).items():
        logger.warning("%s: %s: %d", name, note, times)
    return count
