"""`SearchIndex`: the entries of a FAQ, or plain texts, that are nearest to a query."""

import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from hf_lattice.corpora.faq import read_faq
from hf_lattice.corpora.faq_entries import Entry, EntryId, as_entries, numbered
from hf_lattice.search import storage
from hf_lattice.search.embedder import Embedder
from hf_lattice.search.reranking import SHORTLIST, Reranker, matcher_scores, rerank
from hf_lattice.search.shortlist import Hit, Shortlist
from hf_lattice.search.word_table import bundled_table

logger = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]
Items = Iterable[str | Mapping[str, Any] | Entry]
Result = dict[str, Any]


class _Contents(NamedTuple):
    """Replaced whole by `add` and `remove`, so a search sees the index before the change or after it."""

    entries: list[Entry]
    next_id: int
    shortlist: Shortlist | None


class SearchIndex:
    """Made by `build` or `load`, and safe to share between threads.

    Example:
        >>> index = SearchIndex.build(["怎么还款", {"id": "limit", "text": "额度是多少", "answer": "见额度页"}])
        >>> index.search("如何还款", top=1)[0]["text"]
        '怎么还款'
    """

    def __init__(
        self,
        *,
        model: FilePath | None = None,
        embedder: FilePath | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._reranker = None if model is None else Reranker(os.fspath(model), device=device, threads=threads)
        self._embedder = None if embedder is None else Embedder(os.fspath(embedder), device)
        self._table = bundled_table()
        self._contents = _Contents([], 0, None)
        self._lock = threading.Lock()

    @classmethod
    def build(
        cls,
        texts: Items | FilePath,
        *,
        model: FilePath | None = None,
        embedder: FilePath | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> "SearchIndex":
        """
        Args:
            texts: A file for `read_faq`, or a list for `add`.
            model: The folder or Hub id of a matcher or its ONNX export, which reranks the shortlist.
            embedder: A sentence-transformers model, whose vectors take the place of the bundled word vectors.
        """
        entries = read_faq(texts) if isinstance(texts, str | os.PathLike) else as_entries(texts)
        index = cls(model=model, embedder=embedder, device=device, threads=threads)
        index.add(entries)
        return index

    def __len__(self) -> int:
        return len(self._contents.entries)

    @property
    def entries(self) -> list[Entry]:
        return list(self._contents.entries)

    def add(self, texts: Items, *, replace: bool = False) -> list[EntryId]:
        """Adds texts, or objects with `text` and optionally `id`, `similar` and `answer`, and returns their ids.

        Those with no id are numbered on from 0, and no number is given twice. An id that the index has is an error,
        unless `replace`. The term weights of the whole index are computed again, so add many at a time.
        """
        given = as_entries(texts)
        with self._lock:
            added, next_id = numbered(given, self._contents.entries, self._contents.next_id)
            ids = {str(entry.id) for entry in added}
            kept = [entry for entry in self._contents.entries if str(entry.id) not in ids]
            if len(kept) < len(self) and not replace:
                taken = next(entry.id for entry in self._contents.entries if str(entry.id) in ids)
                raise ValueError(
                    f"the index already has the id {taken!r}; give --overwrite (replace=True) to replace it"
                )
            self._rebuild([*kept, *added], next_id)
        return [entry.id for entry in added if entry.id is not None]

    def remove(self, ids: Iterable[EntryId] | EntryId) -> None:
        """Removes all of these entries, or none if an id is unknown. 7 and "7" are the same id."""
        unwanted = {str(ids)} if isinstance(ids, str | int) else set(map(str, ids))
        with self._lock:
            entries, next_id, _ = self._contents
            if unknown := sorted(unwanted - {str(entry.id) for entry in entries}):
                raise ValueError(f"the index has no entry with the id {', '.join(map(repr, unknown[:5]))}")
            self._rebuild([entry for entry in entries if str(entry.id) not in unwanted], next_id)

    def _rebuild(self, entries: list[Entry], next_id: int) -> None:
        arrays, old = {}, self._contents.shortlist
        if self._embedder is not None and old is not None and entries:
            texts = [text for entry in entries for text in entry.texts]
            known = dict(zip(old.texts, old.vectors, strict=True))
            if new := [text for text in texts if text not in known]:
                known.update(zip(new, self._embedder(new), strict=True))
            arrays["vectors"] = np.stack([known[text] for text in texts], dtype=np.float16)
        self._set(entries, next_id, arrays)

    def _set(self, entries: list[Entry], next_id: int, arrays: Mapping[str, np.ndarray]) -> None:
        phrasings = [entry.texts for entry in entries]
        shortlist = Shortlist(phrasings, self._table, self._embedder, arrays) if entries else None
        self._contents = _Contents(entries, next_id, shortlist)

    @overload
    def search(self, query: str, top: int = 5, *, threshold: float | None = None) -> list[Result]: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, query: Iterable[str], top: int = 5, *, threshold: float | None = None) -> list[list[Result]]: ...
    def search(self, query: str | Iterable[str], top: int = 5, *, threshold: float | None = None) -> list[Any]:
        """Up to `top` of `{"id", "text", "score"}`, best first; a list of queries gives a list of these.

        `text` is the entry's standard question. A result also has `answer` if its entry has one, and `matched`, the
        nearest phrasing, if it has several. Scores run from 0 to 1, and those below `threshold` are left out, so `[]`
        means no match. The default is the model's `search_threshold`.
        """
        queries = [query] if isinstance(query, str) else list(query)
        check_limits(top, threshold)
        for text in queries:
            if not isinstance(text, str):
                raise TypeError(f"a query must be a str, not {type(text).__name__}")
        entries, _, shortlist = self._contents
        if shortlist is None:
            return [] if isinstance(query, str) else [[] for _ in queries]
        count = top if self._reranker is None else max(top, SHORTLIST)
        found = [shortlist.search(encoded, count) for encoded in shortlist.queries(queries)]
        if self._reranker is not None:
            scores = matcher_scores(queries, found, shortlist.texts, self._reranker)
            found = [rerank(hits, own, self._reranker.weight) for hits, own in zip(found, scores, strict=True)]
            threshold = self._reranker.threshold if threshold is None else threshold
        results = [
            [_result(hit, entries[hit.entry], shortlist.texts) for hit in hits[:top] if hit.score >= (threshold or 0)]
            for hits in found
        ]
        return results[0] if isinstance(query, str) else results

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a folder. The model and the embedder are named in it, not copied."""
        folder, (entries, next_id, shortlist) = Path(path), self._contents
        header = {
            "model": storage.model_reference(self._reranker.name if self._reranker else None, folder),
            "embedder": storage.model_reference(self._embedder.name if self._embedder else None, folder),
            "word_table": self._table.fingerprint,
            "next_id": next_id,
            "entries": entries,
        }
        storage.write_index(folder, header, shortlist.arrays() if shortlist else {}, overwrite)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        model: FilePath | None = None,
        embedder: FilePath | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> "SearchIndex":
        """Opens a saved index. `model` and `embedder` take the place of those that it was built with."""
        folder = Path(path)
        header, arrays = storage.read_index(folder)
        index = cls(
            model=model or storage.find_model(header["model"], folder, "--model"),
            embedder=embedder or storage.find_model(header["embedder"], folder, "--embedder"),
            device=device,
            threads=threads,
        )
        entries = [Entry(id, tuple(texts), answer) for id, texts, answer in header["entries"]]
        if header["word_table"] != index._table.fingerprint:
            logger.info("%s: built with other word tables, so its texts are indexed again as it opens", folder)
            arrays = {name: arrays[name] for name in ("vectors", "graph") if header["embedder"] and name in arrays}
        if index._embedder is not None and entries:
            probe = index._embedder(entries[0].texts[:1])[0]
            saved = arrays["vectors"][0] if header["embedder"] else np.zeros(0)
            if saved.shape != probe.shape or saved @ probe < 0.99:
                logger.warning("%s: built with another embedder, so its texts are embedded again", folder)
                arrays = {}
        index._set(entries, header["next_id"], arrays)
        return index


def check_limits(top: int, threshold: float | None) -> None:
    if top < 1:
        raise ValueError(f"top must be 1 or more, not {top}")
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"the threshold must be from 0 to 1, not {threshold}")


def _result(hit: Hit, entry: Entry, texts: Sequence[str]) -> Result:
    result: Result = {"id": entry.id, "text": entry.texts[0], "score": hit.score}
    if len(entry.texts) > 1:
        result["matched"] = texts[hit.rows[0]]
    if entry.answer is not None:
        result["answer"] = entry.answer
    return result
