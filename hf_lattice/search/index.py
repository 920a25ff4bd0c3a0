"""`SearchIndex`: the entries of a FAQ, or plain texts, that are nearest to a query."""

import logging
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from hf_lattice.corpora.faq import read_faq
from hf_lattice.corpora.faq_entries import Entry, EntryId, as_entries
from hf_lattice.io.reading import Record
from hf_lattice.io.text_files import FilePath
from hf_lattice.runtime.inputs import checked_texts
from hf_lattice.search import storage
from hf_lattice.search.bm25 import Bm25
from hf_lattice.search.changes import with_entries
from hf_lattice.search.scoring import Scorer
from hf_lattice.search.shortlist import Hit, Shortlist, embed_all
from hf_lattice.search.terms import terms_fingerprint

logger = logging.getLogger(__name__)

Items = Iterable[str | Mapping[str, object] | Entry]


class Options(TypedDict, total=False):
    model: FilePath | None  # The folder or Hub id of a matcher or its ONNX export. By default, starter-matcher.
    embedder: FilePath | None  # A sentence-transformers model, whose vectors take the place of the matcher's.
    device: str | None
    threads: int | None


class _Contents(NamedTuple):
    """Replaced whole by `add` and `remove`, so a search sees the index before the change or after it."""

    entries: list[Entry]
    next_id: int
    shortlist: Shortlist | None


class SearchIndex:
    """Made by `build` or `load`, and safe to share between threads. It pickles with its models' names, not weights.

    Attributes:
        matcher: The `Matcher` that scores the results.
        threshold: The default of `search`.

    Example:
        >>> index = SearchIndex.build(["怎么还款", {"id": "limit", "text": "额度是多少", "answer": "见额度页"}])
        >>> index.search("如何还款", top=1)[0]["text"]
        '怎么还款'
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._options, self._scorer = _with_full_names(options), Scorer(**options)
        self.matcher, self.threshold = self._scorer.matcher, self._scorer.threshold
        self._contents, self._lock = _Contents([], 0, None), threading.Lock()
        self._checksums: dict[Path, bytes] = {}  # Of each folder, when this index was last read or written there.
        self._source: tuple[Path, Options] | None = None

    @classmethod
    def build(cls, texts: Items | FilePath, **options: Unpack[Options]) -> "SearchIndex":
        """From a file for `read_faq`, or a list for `add`, with any of `model`, `embedder`, `device` and `threads`."""
        entries = read_faq(texts) if isinstance(texts, str | os.PathLike) else as_entries(texts)
        index = cls(**options)
        index.add(entries)
        return index

    def __len__(self) -> int:
        return len(self._contents.entries)

    @property
    def entries(self) -> list[Entry]:
        return list(self._contents.entries)

    def add(self, texts: Items, *, replace: bool = False) -> list[EntryId]:
        """Adds texts, or objects with `text` and optionally `id`, `similar` and `answer`, and returns their ids.

        An entry is known by its id, or without one by its standard question. One that is there already changes
        nothing, and a change to one is an error unless `replace`. New entries with no id are numbered on from 0, and
        no number is given twice. The terms of the whole index are computed again, so add many at a time.
        """
        given = as_entries(texts)
        with self._lock:
            entries, ids, next_id = with_entries(self._contents.entries, given, self._contents.next_id, replace)
            if entries != self._contents.entries:
                self._rebuild(entries, next_id)
        return ids

    def remove(self, ids: Iterable[EntryId] | EntryId) -> None:
        """Removes all of these entries, or none if an id is unknown. 7 and "7" are the same id."""
        unwanted = {str(ids)} if isinstance(ids, str | int) else set(map(str, ids))
        with self._lock:
            entries, next_id, _ = self._contents
            if unknown := sorted(unwanted - {str(entry.id) for entry in entries}):
                raise ValueError(f"the index has no entry with the id {', '.join(map(repr, unknown[:5]))}")
            self._rebuild([entry for entry in entries if str(entry.id) not in unwanted], next_id)

    def _rebuild(self, entries: list[Entry], next_id: int) -> None:
        """Only new texts are embedded."""
        vectors, old = None, self._contents.shortlist
        if old is not None and entries:
            texts = [text for entry in entries for text in entry.texts]
            rows = {text: row for row, text in enumerate(old.texts)}
            new = [text for text in dict.fromkeys(texts) if text not in rows]
            rows.update((text, row) for row, text in enumerate(new, len(old.texts)))
            known = np.concatenate([old.vectors, embed_all(self._scorer.embed, new)]) if new else old.vectors
            vectors = known[[rows[text] for text in texts]]
        self._set(entries, next_id, vectors)

    def _set(self, entries: list[Entry], next_id: int, vectors: np.ndarray | None, bm25: Bm25 | None = None) -> None:
        phrasings, scorer = [entry.texts for entry in entries], self._scorer
        shortlist = Shortlist(phrasings, scorer.embed, scorer.cosine_share, vectors, bm25) if entries else None
        self._contents = _Contents(entries, next_id, shortlist)

    @overload
    def search(self, query: str, top: int = 5, *, threshold: float | None = None) -> list[Record]: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, query: Iterable[str], top: int = 5, *, threshold: float | None = None) -> list[list[Record]]: ...
    def search(self, query: str | Iterable[str], top: int = 5, *, threshold: float | None = None) -> object:
        """Up to `top` of `{"id", "text", "score"}`, best first; a list of queries gives a list of these.

        `text` is the entry's standard question. A result also has `answer` if its entry has one, and `matched`, the
        nearest phrasing, if it has several. Scores run from 0 to 1, and those below `threshold` are left out, so `[]`
        means no match. The default is the model's `search_threshold`; 0 lists the nearest entries, however far.
        """
        queries = [query] if isinstance(query, str) else list(checked_texts(query))
        check_limits(top, threshold)
        (entries, _, shortlist), least = self._contents, self.threshold if threshold is None else threshold
        found: dict[str, list[Hit]] = {}
        if shortlist is not None:
            distinct = list(dict.fromkeys(filter(str.strip, queries)))
            found.update(zip(distinct, self._scorer.search(shortlist, distinct, top), strict=True))
        texts = shortlist.texts if shortlist else ()
        results = [
            [_result(hit, entries[hit.entry], texts) for hit in found.get(text, ()) if hit.score >= least]
            for text in queries
        ]
        return results[0] if isinstance(query, str) else results

    def _state(self) -> tuple[Record, storage.Arrays]:
        entries, next_id, shortlist = self._contents
        header = {"vectors": self._scorer.embed.fingerprint, "terms": terms_fingerprint(), "next_id": next_id}
        return header | {"entries": entries}, shortlist.arrays() if shortlist else {}

    def _restore(self, header: Record, arrays: storage.Arrays, origin: object) -> None:
        """Vectors and terms are kept only if this index would compute the same."""
        entries = [Entry(id, tuple(texts), answer) for id, texts, answer in header["entries"]]
        vectors = arrays.get("vectors") if header.get("vectors") == self._scorer.embed.fingerprint else None
        has_terms = entries and header.get("terms") == terms_fingerprint()
        if entries and (vectors is None or not has_terms):
            message = "%s: built with other weights, so its texts are indexed again as it opens; save it to keep that"
            logger.warning(message, origin)
        bm25 = Bm25(arrays["postings"], arrays["lengths"]) if has_terms else None
        self._set(entries, header["next_id"], vectors, bm25)

    def __getstate__(self) -> tuple[object, ...]:
        return self._options, dict(self._checksums), self._source, *self._state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        SearchIndex.__init__(self, **state[0])
        _, self._checksums, self._source, header, arrays = state
        self._restore(header, arrays, "a pickled index")

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a folder. The model and the embedder are named in it, not copied.

        Not even `overwrite` replaces what another process has saved there since this index was loaded or saved.
        """
        folder = Path(path)
        names = {key: storage.model_reference(self._options[key], folder) for key in ("model", "embedder")}
        with self._lock:
            (header, arrays), expected = self._state(), self._checksums.get(folder.resolve())
            self._checksums[folder.resolve()] = storage.write_index(folder, names | header, arrays, overwrite, expected)

    @classmethod
    def load(cls, path: FilePath, **options: Unpack[Options]) -> "SearchIndex":
        """Opens a saved index. `model` and `embedder` take the place of those that it was built with."""
        folder, named = Path(path), options.copy()
        header, arrays, checksum = storage.read_index(folder)
        named["model"] = options.get("model") or storage.find_model(header["model"], folder, "--model")
        named["embedder"] = options.get("embedder") or storage.find_model(header["embedder"], folder, "--embedder")
        index = cls(**named)
        index._restore(header, arrays, folder)
        index._checksums[folder.resolve()], index._source = checksum, (folder.absolute(), _with_full_names(options))
        return index

    def reloaded(self) -> "SearchIndex":
        """What is now in the folder that this index was loaded from: itself, found out cheaply, unless that changed."""
        if self._source is None:
            return self
        folder, options = self._source
        is_same = self._checksums.get(folder.resolve(), b"") == storage.saved_checksum(folder)
        return self if is_same else self.load(folder, **options)


def check_limits(top: int, threshold: float | None) -> None:
    if top < 1:
        raise ValueError(f"top must be 1 or more, not {top}")
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"the threshold must be from 0 to 1, not {threshold}")


def _with_full_names(options: Options) -> Options:
    """A folder's name then holds in any working folder. A Hub id or a bundled model's name stays."""
    names = options.get("model"), options.get("embedder")
    model, embedder = (os.path.abspath(name) if name and os.path.isdir(name) else name for name in names)
    return {**options, "model": model, "embedder": embedder}


def _result(hit: Hit, entry: Entry, texts: Sequence[str]) -> Record:
    result: Record = {"id": entry.id, "text": entry.texts[0], "score": hit.score}
    if len(entry.texts) > 1:
        result["matched"] = texts[hit.rows[0]]
    if entry.answer is not None:
        result["answer"] = entry.answer
    return result
