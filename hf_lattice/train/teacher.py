"""A teacher's predictions, cached on disk in chunks, so that a killed run or another student repeats none."""

import hashlib
import json
from functools import cached_property
from typing import Any

from accelerate.utils import gather_object
from tqdm.auto import tqdm
from transformers import TrainingArguments

from hf_lattice import __version__
from hf_lattice.corpora.corpus import Records
from hf_lattice.io.output import atomic_path
from hf_lattice.lexicon.encoder_vectors import cache_folder
from hf_lattice.runtime.loading import load_pipeline
from hf_lattice.runtime.locating import CONFIG_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelFiles
from hf_lattice.train.base import config_of
from hf_lattice.train.checkpointing import checksum

_CHUNK = 1000
_FILES = (CONFIG_FILE, WEIGHTS_FILE, GRAPH_FILE, f"{GRAPH_FILE}.data", "added_words.json", "tokenizer_config.json")


class Teacher:
    """A checkpoint or an export. Its weights are opened only if the cache lacks something."""

    def __init__(self, name: str, task: str) -> None:
        self._files = ModelFiles(name, task)
        self.config = config_of(self._files)

    @cached_property
    def checksum(self) -> str:
        """Of the files that its predictions depend on."""
        index = self._files.find(f"{WEIGHTS_FILE}.index.json")
        shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index else []
        digest = hashlib.sha256()
        for path in filter(None, map(self._files.find, [*_FILES, *shards])):
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()[:16]

    def predict(self, records: Records, args: TrainingArguments) -> list[Any]:
        """A prediction for each record, as JSON holds it. Distributed processes share the chunks."""
        task, pipe, device = self._files.task, None, "cpu" if self._files.is_export else args.device
        starts = range(0, len(records), _CHUNK)[args.process_index :: args.world_size]
        done: list[tuple[int, list[Any]]] = []
        total = sum(min(_CHUNK, len(records) - start) for start in starts)
        with tqdm(desc="Labelling", total=total, delay=2, disable=bool(args.process_index or args.disable_tqdm)) as bar:
            for start in starts:
                chunk = records[start : start + _CHUNK]
                path = (
                    cache_folder() / f"teacher-{self.checksum}" / f"{checksum([__version__, *task.texts(chunk)])}.json"
                )
                if not path.exists():
                    pipe = pipe or load_pipeline(self._files.name, device=device)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with atomic_path(path) as partial:
                        partial.write_text(json.dumps(list(task.stream(pipe, chunk)), default=float))
                done.append((start, json.loads(path.read_bytes())))
                bar.update(len(chunk))
        done = sorted(gather_object(done)) if args.world_size > 1 else done
        return [prediction for _, predictions in done for prediction in predictions]
