"""Parquet files and `datasets` data sets as `(row number, object)`, with class numbers turned into their names."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading, Record

if TYPE_CHECKING:
    from datasets import Dataset


def _named(value: object, feature: object) -> object:
    if names := getattr(feature, "names", None):
        if not isinstance(value, int) or value == -100:
            return value
        return names[value] if 0 <= value < len(names) else "-" if value == -1 else None  # -1 is "no label"
    if type(feature).__name__ == "Json" and isinstance(value, str):  # how `datasets` stores values of mixed types
        return json.loads(value)
    if isinstance(value, list):
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", None)
        return [_named(item, inner) for item in value]
    if isinstance(value, dict) and isinstance(feature, dict):
        fields = {key: _named(item, feature.get(key)) for key, item in value.items()}
        if fields and all(isinstance(item, list) for item in fields.values()):  # a list of objects, stored by field
            return [dict(zip(fields, items, strict=True)) for items in zip(*fields.values(), strict=True)]
        return fields
    return value


def _objects(batches: Iterable[Any], features: Mapping[str, object]) -> Iterator[tuple[int, Record]]:
    rows = (row for batch in batches for row in batch.to_pylist())
    return enumerate(({key: _named(value, features.get(key)) for key, value in row.items()} for row in rows), 1)


def dataset_objects(dataset: "Dataset") -> Iterator[tuple[int, Record]]:
    return _objects(dataset.with_format("arrow").iter(batch_size=1000), dataset.features or {})


def parquet_objects(stream: IO[bytes], reading: Reading, max_bytes: int | None) -> Iterator[tuple[int, Record]]:
    """Streamed, unless the file is a pipe or gzipped."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        path, features = Path(reading.path), dict[str, object]()
        file = ParquetFile(path if path.is_file() and path.suffix != ".gz" else io.BytesIO(stream.read()))
        batches = partial(file.iter_batches, batch_size=64, use_threads=False)
        # Repeated values are stored once, so the size that the file states says little.
        if max_bytes and any(size > max_bytes for size in accumulate(batch.nbytes for batch in batches())):
            raise reading.error(f"decompresses to over the limit of {max_bytes:,} bytes")
        if b"huggingface" in (file.schema_arrow.metadata or {}):
            from datasets import Features

            features = Features.from_arrow_schema(file.schema_arrow)
        yield from _objects(batches(), features)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, TypeError, KeyError) as error:
        raise reading.error(f"is not a readable Parquet file ({error})") from error


def open_splits(name: str, config: str | None) -> dict[str, "Dataset"]:
    """The splits of a Hub data set, or of a folder that `datasets` wrote or can load."""
    import datasets

    try:
        if any((Path(name) / file).is_file() for file in ("dataset_dict.json", "state.json")):
            saved = datasets.load_from_disk(name)
            return dict(saved) if isinstance(saved, dict) else {"train": saved}
        return {str(split): rows for split, rows in datasets.load_dataset(name, config).items()}
    except Exception as error:  # datasets, the Hub client and Arrow share no base class.
        kind = "no readable data set folder" if Path(name).is_dir() else "no file, and no readable Hub data set"
        hint = "; choose with --dataset-config" if "config" in str(error).lower() else ""
        raise InputError(f"is {kind} ({error}){hint}", name) from error
