"""Tags a folder of Parquet files on a Dask cluster, and writes each again with a column of entities.

    pip install "dask[distributed]"
    python examples/tag_with_dask.py texts/ tagged/

It starts a cluster on this machine. For several machines, give --scheduler; each needs hf_lattice and both folders.
"""

import argparse
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hf_lattice import Tagger

# Spelled out, since Arrow cannot infer it from a file that has no entity.
FIELDS = {"start": pa.int64(), "end": pa.int64(), "label": pa.string(), "word": pa.string(), "score": pa.float64()}


def tag_file(path: Path, tagger: Tagger, column: str, output: Path) -> int:
    table = pq.read_table(path)
    entities = pa.array(tagger([text or "" for text in table[column].to_pylist()]), pa.list_(pa.struct(FIELDS)))
    pq.write_table(table.append_column("entities", entities), output / path.name)
    return len(table)


def main() -> None:
    from dask.distributed import Client

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--column", default="text")
    parser.add_argument("--model", help="by default, the starter")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    args = parser.parse_args()
    if not (files := sorted(args.input.absolute().glob("*.parquet"))):
        parser.error(f"{args.input} holds no .parquet file")
    args.output.mkdir()

    tagger = Tagger(args.model, threads=1)  # Dask runs a process on each core. Each opens the model once.
    local = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with Client(args.scheduler) if args.scheduler else Client(**local) as client:
        tasks = client.map(tag_file, files, tagger=tagger, column=args.column, output=args.output.absolute())
        print(f"Tagged {sum(client.gather(tasks))} rows in {len(files)} files")


if __name__ == "__main__":
    main()
