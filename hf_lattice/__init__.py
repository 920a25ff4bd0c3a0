"""Word-lattice models for Chinese. Names load on first use, so that importing the package does not import torch."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# ONNX Runtime reads this when it is first imported, by this package or by a library that it uses.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Lexicon": "models.text_lexicon",
    "LatticeTokenizer": "models.tokenization_lattice",
    "CGNConfig": "models.configuration_cgn",
    "CGNModel": "models.modeling_cgn",
    "CGNForTokenClassification": "models.modeling_cgn",
    "GMNConfig": "models.configuration_gmn",
    "GMNModel": "models.modeling_gmn",
    "GMNForSequenceClassification": "models.modeling_gmn",
    "load_corpus": "corpora.corpus",
    "read_corpus": "corpora.corpus",
    "build_lexicon": "lexicon.building",
    "NerPreprocessor": "tasks.preprocessors",
    "PairPreprocessor": "tasks.preprocessors",
    "load_pipeline": "runtime.loading",
    "load_patterns": "lexicon.pattern_files",
    "Tagger": "runtime.tagger",
    "Masker": "runtime.masker",
    "MaskKey": "runtime.mask_key",
    "Matcher": "runtime.matcher",
    "SearchIndex": "search.index",
    "from_base": "train.transfer",
    "save_bundled": "runtime.checkpoints",
    "show": "views.showing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
