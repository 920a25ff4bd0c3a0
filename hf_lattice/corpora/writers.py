"""Records in the format that the next tool reads. What a format cannot hold is counted in a warning."""

import json
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import TextIO

from hf_lattice.corpora.readers.columns import SPACE
from hf_lattice.corpora.readers.entity_rows import ENTITY_COLUMNS
from hf_lattice.corpora.spans import UNKNOWN, Entity, flatten
from hf_lattice.io.output import json_line
from hf_lattice.io.reading import Record
from hf_lattice.io.table_output import TABLE_FORMATS, encodable, record_rows, write_rows
from hf_lattice.io.tables import suffix

logger = logging.getLogger(__name__)

FORMATS = ("jsonl", "conll", "doccano", "label-studio", *TABLE_FORMATS)
_BY_SUFFIX = {f".{name}": name for name in TABLE_FORMATS} | dict.fromkeys((".conll", ".bio", ".iob", ".iob2"), "conll")
# White space, and what readers take for the start or end of a file.
_NO_TOKEN = re.compile("[\\s\0\x1a\ufeff]")


def _kept_fields(record: Record, notes: Counter[str], reserved: Collection[str] = ()) -> Record:
    """The fields beside the text and its spans. One whose name the format needs gets the prefix `input_`."""
    kept = {}
    for name in (name for name in record if name not in ("text", "entities", "unknown", "labelled_types")):
        new_name = name
        while new_name in reserved or (new_name != name and new_name in record):
            new_name = f"input_{new_name}"
        notes[f"values of {name} written as {new_name}, since the format uses that name"] += new_name != name
        kept[new_name] = record[name]
    return kept


def _spans(record: Record, notes: Counter[str]) -> list[Entity]:
    """The entities, and under the label ? the spans that were not labelled, which must not pass for none."""
    if record.get("labelled_types") is not None:
        raise ValueError("these records label only some types (labelled_types), which only --to jsonl can say")
    unknown = [{**span, "label": UNKNOWN} for span in record.get("unknown", ())]
    notes[f"spans that are not labelled, written with the label {UNKNOWN}"] += len(unknown)
    return [*unknown, *record["entities"]]


def _conll_lines(records: Iterable[Record], notes: Counter[str]) -> Iterator[str]:
    """A character and its BIO tag on each line.

    spaCy knows no comments, so kept fields are a JSON object in a third column, after an empty part of speech.
    """
    for record in records:
        text, replaced = _NO_TOKEN.subn(SPACE, encodable(record["text"], notes))
        notes["tabs, line breaks and other blanks, each written as a space"] += replaced - record["text"].count(" ")
        notes["empty texts, left out"] += not text
        entities, overlapping = flatten(record["entities"])
        notes["nested or overlapping entities, left out for a longer or earlier one"] += len(overlapping)
        tags = ["O"] * len(text)
        for span in _spans({**record, "entities": entities}, notes):
            start, end, label = span["start"], span["end"], _NO_TOKEN.sub("_", span["label"])
            notes["labels with a space, written with _"] += label != span["label"]
            run = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
            tags[start:end] = [UNKNOWN] * len(run) if label == UNKNOWN else run
        if kept := _kept_fields(record, notes):
            fields = json.dumps(kept, ensure_ascii=False, separators=(",", ":"))
            cell = _NO_TOKEN.sub(lambda blank: f"\\u{ord(blank[0]):04x}", encodable(fields, notes))
            tags = [f"-\t{'-' if at else cell}\t{tag}" for at, tag in enumerate(tags)]
        yield "".join(f"{character}\t{tag}\n" for character, tag in zip(text, tags, strict=True)) + "\n" * bool(text)


def _doccano_lines(records: Iterable[Record], notes: Counter[str]) -> Iterator[str]:
    """Its editor counts UTF-16 units. Its exports have the key `Comments`, by which a reader can tell that."""
    for record in records:
        if not (text := record["text"]):
            notes["empty texts, which doccano refuses, left out"] += 1
            continue
        spans = [[_utf16(text[: s["start"]]), _utf16(text[: s["end"]]), s["label"]] for s in _spans(record, notes)]
        kept = _kept_fields(record, notes, ("label", "Comments", "filename", "upload_name"))
        yield json_line({**kept, "text": text, "label": spans, "Comments": []})


def _utf16(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _label_studio_lines(records: Iterable[Record], notes: Counter[str], model: str | None) -> Iterator[str]:
    """Pre-annotations for its Named Entity Recognition template. A task's score is its least certain entity's."""
    yield "["
    for index, record in enumerate(records):
        regions: list[Record] = []
        for number, span in enumerate(_spans(record, notes), 1):
            start, end = span["start"], span["end"]
            value = {"start": start, "end": end, "text": record["text"][start:end], "labels": [span["label"]]}
            region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            regions.append(region | {"score": span["score"]} if "score" in span else region)
        scores = [region["score"] for region in regions if "score" in region]
        prediction = {"model_version": model or "hf-lattice"} | ({"score": min(scores)} if scores else {})
        data = {"text": record["text"], **_kept_fields(record, notes)}
        task = {"data": data, "predictions": [{**prediction, "result": regions}]}
        yield (",\n" if index else "\n") + json_line(task).removesuffix("\n")
    yield "\n]\n"


def _entity_rows(records: Iterable[Record], notes: Counter[str]) -> Iterator[Record]:
    """A row for each entity, and one for a text with none. Programs read a cell's line breaks as LF, so write those."""
    for record in records:
        if "entities" not in record:
            yield record
            continue
        original = record["text"]
        text, replaced = re.subn("\r\n?", "\n", original)
        notes["line breaks with a CR, written as LF (offsets count that)"] += replaced
        row = {**_kept_fields(record, notes, ENTITY_COLUMNS), "text": text, **dict.fromkeys(ENTITY_COLUMNS)}
        yield from () if (spans := _spans(record, notes)) else [row]
        for span in spans:
            start = span["start"] - (replaced and original.count("\r\n", 0, span["start"] + 1))
            end = span["end"] - (replaced and original.count("\r\n", 0, span["end"]))
            cells = start, end, span["label"], text[start:end], span.get("score")
            yield row | dict(zip(ENTITY_COLUMNS, cells, strict=True))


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
    name, notes, count = output_format(path, to), Counter[str](), 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for record in records:
            if "entities" not in record and name not in ("jsonl", *TABLE_FORMATS):
                raise ValueError(f"{name} holds entities, and these results have none; write jsonl, csv, tsv or xlsx")
            count += 1
            yield record

    if name in TABLE_FORMATS:
        write_rows(record_rows(_entity_rows(counted(), notes), notes), file, name, notes, named=path not in (None, "-"))
    elif name == "jsonl":
        file.writelines(map(json_line, counted()))
    else:
        lines = {"conll": _conll_lines, "doccano": _doccano_lines}.get(name, partial(_label_studio_lines, model=model))
        file.writelines(lines(counted(), notes))
    for note, times in (+notes).items():
        logger.warning("%s: %s: %d", name, note, times)
    return count
