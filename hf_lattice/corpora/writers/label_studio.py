"""Label Studio's JSON array of tasks, with the entities as pre-annotations. Its offsets count code points.

The names `label` and `text` are those of the `Labels` and `Text` tags in its Named Entity Recognition template.
"""

from collections.abc import Iterable, Iterator

from hf_lattice.corpora.readers.reading import Record
from hf_lattice.corpora.writers.writing import Writing
from hf_lattice.io.output import json_line


def label_studio_lines(records: Iterable[Record], writing: Writing) -> Iterator[str]:
    """Kept fields go into the task's `data`."""
    yield "["
    for index, record in enumerate(records):
        writing.drop_unknown(record)
        task = {
            "data": {"text": record["text"], **writing.kept_fields(record)},
            "predictions": [_prediction(record, writing.model)],
        }
        yield (",\n" if index else "\n") + json_line(task).removesuffix("\n")
    yield "\n]\n"


def _prediction(record: Record, model: str | None) -> Record:
    """Its score is that of the least certain entity, so that sorting by it puts doubtful tasks first."""
    regions: list[Record] = []
    for number, entity in enumerate(record["entities"], 1):
        start, end = entity["start"], entity["end"]
        value = {"start": start, "end": end, "text": record["text"][start:end], "labels": [entity["label"]]}
        region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        regions.append(region | {"score": entity["score"]} if "score" in entity else region)
    scores = [region["score"] for region in regions if "score" in region]
    return {"model_version": model or "hf-lattice", **({"score": min(scores)} if scores else {}), "result": regions}
