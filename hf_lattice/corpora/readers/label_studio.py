"""Label Studio's JSON and JSON-MIN exports, and its tasks with pre-annotations. Offsets count code points."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hf_lattice.corpora.readers import entity_objects
from hf_lattice.corpora.readers.entity_objects import SPANS, TEXT_KEYS, first, folded, parse_span
from hf_lattice.corpora.readers.pair_labels import number
from hf_lattice.io.reading import Reading, Record, fold, shown

_MIN_KEYS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime"}


class _Task(NamedTuple):
    """Annotations and predictions have an `id`, perhaps `ground_truth`, and their `regions`."""

    line: int
    data: dict[str, Any]
    annotations: list[dict[str, Any]]
    predictions: list[dict[str, Any]]


def _is_full(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("data"), dict) and bool(fields.keys() & {"annotations", "completions", "predictions"})


def _min_regions(fields: dict[str, Any]) -> list[Any]:
    """JSON-MIN keeps regions under whatever names the project gave its controls."""
    lists = [item for item in fields.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return [region for item in lists if {"start", "end", "labels"} <= item[0].keys() for region in item]


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    return any(_is_full(fields) or _min_regions(fields) for fields in (folded(value) for _, value in sample))


def _results(listed: list[Any] | None, line: int, reading: Reading) -> list[dict[str, Any]]:
    done = [item for item in listed or () if isinstance(item, dict) and not item.get("was_cancelled")]
    for item in done:
        if not isinstance(results := item.get("result"), list):
            raise reading.error(f"an annotation's result must be a list, not {shown(results)}", line)
        item["regions"] = [region for result in results if "labels" in (region := folded(folded(result).get("value")))]
    return done


def _tasks(values: Iterable[tuple[int, Any]], reading: Reading) -> list[_Task]:
    """JSON-MIN has a row for each annotation, and one with no `annotation_id` for a task that has none."""
    rows, tasks = [(line, value, folded(value)) for line, value in values], {}
    numbered = any("annotationid" in fields for _, _, fields in rows)
    for index, (line, value, fields) in enumerate(rows):
        if not isinstance(value, dict):
            raise reading.error(f"expected a Label Studio task, found {shown(value)}", line)
        if isinstance(fields.get("data"), dict):
            lists = (first(fields, keys, list) for keys in (("annotations", "completions"), ("predictions",)))
            tasks[str(index)] = _Task(line, folded(fields["data"]), *(_results(item, line, reading) for item in lists))
            continue
        data = {key: item for key, item in fields.items() if key not in _MIN_KEYS and isinstance(item, str)}
        key = (
            repr((str(fields["id"]).removesuffix(".0"), first(data, TEXT_KEYS)))
            if numbered and "id" in fields
            else str(index)
        )
        task, regions = tasks.setdefault(key, _Task(line, data, [], [])), _min_regions(fields)
        if regions or not numbered or fields.get("annotationid", "") != "":
            task.annotations.append({"id": fields.get("annotationid"), "regions": regions})
    return list(tasks.values())


def _rank(annotation: dict[str, Any]) -> tuple[bool, float]:
    return bool(annotation.get("ground_truth")), number(str(annotation.get("id"))) or 0


def _objects(tasks: Sequence[_Task], reading: Reading) -> Iterator[tuple[int, Any]]:
    keys, annotated = [*map(fold, reading.options.columns or ()), *TEXT_KEYS], any(task.annotations for task in tasks)
    for line, data, annotations, predictions in tasks:
        if not (versions := annotations if annotated else predictions):
            reading.note("unannotated", "tasks with no annotation, left out", line)
            continue
        if not annotated:
            reading.note("predictions", "tasks read from their predictions, as no task has an annotation", line)
        if len(versions) > 1:
            message = "tasks with several annotations; the ground truth or else the latest is used"
            reading.note("annotations", message, line)
        strings = [item for item in data.values() if isinstance(item, str)]
        text = strings[0] if len(strings) == 1 else first(data, keys)
        spans = [parse_span(span, line, reading) for span in max(reversed(versions), key=_rank)["regions"]]
        fields = data if text is None else {keys[0]: text}
        yield line, {**fields, SPANS: [span._replace(unit="code-point") for span in spans]}


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    reading.format = "label-studio"
    return entity_objects.read(_objects(_tasks(values, reading), reading), reading)
