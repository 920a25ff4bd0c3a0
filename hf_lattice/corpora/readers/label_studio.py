"""Label Studio's JSON and JSON-MIN exports, and its tasks with pre-annotations. Offsets count code points."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hf_lattice.corpora.readers.entity_objects import TEXT_KEYS, first, folded, parse_span
from hf_lattice.corpora.readers.offsets import Document, span_records
from hf_lattice.corpora.readers.pair_labels import number
from hf_lattice.io.reading import Reading, Record, fold, shown

_MIN_KEYS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime"}
_VERSIONS = {"annotations", "completions", "predictions"}


class _Version(NamedTuple):
    """An annotation or a prediction. Of a task's, the greatest `rank` counts: the ground truth, or else the latest."""

    rank: tuple[bool, float]
    regions: Sequence[object]
    is_prediction: bool = False


def _min_regions(fields: Record) -> list[object]:
    """JSON-MIN keeps regions under whatever names the project gave its controls."""
    lists = [item for item in fields.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return [region for item in lists if {"start", "end", "labels"} <= item[0].keys() for region in item]


def recognises(sample: Sequence[tuple[int, object]], reading: Reading) -> bool:
    tasks = (folded(value) for _, value in sample)
    return any((first(task, ["data"], dict) and task.keys() & _VERSIONS) or _min_regions(task) for task in tasks)


def _versions(fields: Record, line: int, reading: Reading) -> list[_Version]:
    versions = []
    for key in _VERSIONS:
        for item in map(folded, first(fields, [key], list) or ()):
            if not item.get("wascancelled"):
                if not isinstance(results := item.get("result"), list):
                    raise reading.error(f"an annotation's result must be a list, not {shown(results)}", line)
                regions = [value for result in results if "labels" in (value := folded(folded(result).get("value")))]
                rank = bool(item.get("groundtruth")), number(str(item.get("id"))) or 0
                versions.append(_Version(rank, regions, key == "predictions"))
    return versions


def _tasks(values: Iterable[tuple[int, object]], reading: Reading) -> Iterable[tuple[int, str, list[_Version]]]:
    """JSON-MIN has a row for each annotation, and one with no `annotation_id` for a task that has none."""
    rows, tasks = [(line, folded(value)) for line, value in values], dict[object, tuple[int, str, list[_Version]]]()
    numbered = any("annotationid" in fields for _, fields in rows)
    for index, (line, fields) in enumerate(rows):
        data = folded(fields.get("data")) or {key: item for key, item in fields.items() if key not in _MIN_KEYS}
        strings = [item for item in data.values() if isinstance(item, str)]
        keys = [*map(fold, reading.options.columns or ()), *TEXT_KEYS]
        if (text := strings[0] if len(strings) == 1 else first(data, keys, str)) is None:
            raise reading.error(f"found no text among the keys {shown(list(data))}; see --columns TEXT,ENTITIES", line)
        key = (str(fields["id"]).removesuffix(".0"), text) if numbered and "id" in fields else index
        versions, id = tasks.setdefault(key, (line, text, []))[2], str(fields.get("annotationid", ""))
        if isinstance(fields.get("data"), dict):
            versions += _versions(fields, line, reading)
        elif (regions := _min_regions(fields)) or id or not numbered:
            versions.append(_Version((False, number(id) or 0), regions))
    return tasks.values()


def read(values: Iterable[tuple[int, object]], reading: Reading) -> list[Record]:
    tasks, documents = _tasks(values, reading), []
    predicted = all(version.is_prediction for *_, versions in tasks for version in versions)
    for line, text, versions in tasks:
        if not (versions := [version for version in versions if version.is_prediction == predicted]):
            reading.note("unannotated", "tasks with no annotation, left out", line)
            continue
        if predicted:
            reading.note("predictions", "tasks read from their predictions, as no task has an annotation", line)
        if len(versions) > 1:
            reading.note("annotations", "tasks with several annotations, read by the ground truth or the latest", line)
        regions = max(reversed(versions), key=lambda version: version.rank).regions
        documents.append(Document(line, text, [parse_span(span, line, reading) for span in regions], "code-point"))
    return span_records(documents, reading)
