"""The models behind the routes: those that were given, or else the bundled ones, each loaded on first use."""

import logging
import os
import threading
from collections.abc import Sequence
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from hf_lattice.runtime.locating import STARTER, STARTER_MATCHER
from hf_lattice.runtime.masker import Masker
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.runtime.threads import thread_count
from hf_lattice.search.index import SearchIndex

logger = logging.getLogger(__name__)

Served = Tagger | Matcher | Masker
Model = TypeVar("Model", Tagger, Matcher, Masker)


class Models:
    """With an index and no matcher, the index's matcher is served. `options` are for the bundled models."""

    def __init__(self, given: Sequence[Served], index: SearchIndex | None, **options: Any) -> None:
        self.names = {"tagger": STARTER, "matcher": STARTER_MATCHER, "masker": STARTER}
        self.index, self.workers, self._options, self._failure = index, thread_count(), options, ""
        self._models: dict[type, Any] = {}
        self._locks = {kind: threading.Lock() for kind in (Tagger, Matcher, Masker, None)}
        for model in given:
            kind = next(kind for kind in (Tagger, Matcher, Masker) if isinstance(model, kind))
            role, predictor = kind.__name__.lower(), model.tagger if isinstance(model, Masker) else model
            if kind in self._models:
                raise ValueError(f"a server has one {role}, and was given {self.names[role]} and {predictor.name}")
            self._models[kind], self.names[role] = model, _short(predictor.name)
            self.workers = min(self.workers, predictor.workers)
        self.is_for_pairs = Matcher in self._models and Tagger not in self._models
        if index is not None:
            self.names["index"] = _short(index.matcher.name)
            self.names["matcher"] = _short(self._models.setdefault(Matcher, index.matcher).name)

    def get(self, kind: type[Model]) -> Model:
        """The first call may load the model, so no call belongs in the event loop."""
        with self._locks[kind]:
            if kind not in self._models:
                unused = ("words", "patterns") if kind is Matcher else ()
                try:
                    self._models[kind] = kind(
                        **{key: value for key, value in self._options.items() if key not in unused}
                    )
                except (ValueError, OSError, ImportError) as error:
                    logger.error("The %s cannot be loaded: %s", role := kind.__name__.lower(), error)
                    raise HTTPException(503, f"the {role} cannot be loaded; the server's log has the cause") from error
            return self._models[kind]

    def current_index(self) -> SearchIndex:
        """As it now is on disk. While that is missing or damaged, the last one that opened."""
        with self._locks[None]:
            assert self.index is not None
            try:
                self.index, self._failure = self.index.reloaded(), ""
            except (ValueError, OSError) as error:
                if str(error) != self._failure:
                    logger.warning("The index is served as it last was: %s", error)
                self._failure = str(error)
            self.names["index"] = _short(self.index.matcher.name)
            return self.index


def _short(name: str) -> str:
    """Clients are not told the server's paths."""
    return os.path.basename(os.path.abspath(name)) if os.path.isdir(name) else name
