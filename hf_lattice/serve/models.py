"""The models behind the routes: those that were given, or else the bundled ones, each loaded on first use."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hf_lattice.runtime.backend import default_threads
from hf_lattice.runtime.locating import STARTER, STARTER_MATCHER
from hf_lattice.runtime.masker import Masker
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.serve.limits import Refusal

if TYPE_CHECKING:
    from hf_lattice.search.index import SearchIndex

logger = logging.getLogger(__name__)

Served = Tagger | Matcher | Masker
Model = TypeVar("Model")


class Lazy(Generic[Model]):
    """Gives its model when it is called. The first call loads it, so no call belongs in the event loop."""

    def __init__(self, name: str, load: Callable[[], Model]) -> None:
        self.name, self._load, self._lock = _short(name), load, threading.Lock()
        self._model: Model | None = None

    def __call__(self) -> Model:
        with self._lock:
            if self._model is None:
                try:
                    self._model = self._load()
                except (ValueError, OSError, ImportError) as error:
                    logger.error("%s cannot be loaded: %s", self.name, error)
                    raise Refusal(503, f"{self.name} cannot be loaded; the server's log has the cause") from error
            return self._model


class LiveIndex:
    """Gives the index as it now is on disk. While that is missing or damaged, it gives the last one that opened."""

    def __init__(self, index: SearchIndex) -> None:
        self.last, self._failure, self._lock = index, "", threading.Lock()

    def __call__(self) -> SearchIndex:
        with self._lock:
            try:
                self.last, self._failure = self.last.reloaded(), ""
            except (ValueError, OSError) as error:
                if str(error) != self._failure:
                    logger.warning("The index is served as it last was: %s", error)
                self._failure = str(error)
            return self.last


class Models:
    """`words` and `patterns` are for the bundled tagger and masker, and the other `options` for every bundled model.

    With an index and no matcher, the index's matcher is served.
    """

    def __init__(
        self,
        given: Sequence[Served],
        index: SearchIndex | None,
        words: object = None,
        patterns: object = None,
        **options: Any,
    ) -> None:
        added, kinds = {"words": words, "patterns": patterns, **options}, set(map(type, given))
        self.is_for_pairs = Matcher in kinds and Tagger not in kinds
        self.workers = min([default_threads(), *(_predictor(model).workers for model in given)])
        self.index = None if index is None else LiveIndex(index)
        self.tagger = _given(given, Tagger) or Lazy(STARTER, lambda: Tagger(**added))
        self.masker = _given(given, Masker) or Lazy(STARTER, lambda: Masker(**added))
        matchers = _given(given, Matcher) or _given([] if index is None else [index.matcher], Matcher)
        self.matcher = matchers or Lazy(STARTER_MATCHER, lambda: Matcher(**options))

    def names(self) -> dict[str, str]:
        names = {"tagger": self.tagger.name, "matcher": self.matcher.name, "masker": self.masker.name}
        return names if self.index is None else names | {"index": _short(self.index.last.matcher.name)}


def _short(name: str) -> str:
    """Clients are not told the server's paths."""
    return os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name


def _predictor(model: Served) -> Tagger | Matcher:
    return model.tagger if isinstance(model, Masker) else model


def _given(models: Sequence[Served], kind: type[Model]) -> Lazy[Model] | None:
    names = [_predictor(model).name for model in models if isinstance(model, kind)]
    if len(names) > 1:
        raise ValueError(f"a server has one {kind.__name__.lower()}, and was given {' and '.join(names)}")
    return Lazy(names[0], lambda: next(model for model in models if isinstance(model, kind))) if names else None
