"""Word segmenters, for checkpoints whose lattice is the union of their paths. Each is imported on first use."""

import importlib
import logging
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache
from types import ModuleType

Cut = Callable[[str], Iterable[str]]


def _jieba(module: ModuleType) -> Cut:
    module.setLogLevel(logging.WARNING)
    return module.Tokenizer().cut


def _thulac(module: ModuleType) -> Cut:
    segmenter = module.thulac(seg_only=True)
    return lambda text: [word for word, _ in segmenter.cut(text)]


SEGMENTERS: dict[str, Callable[[ModuleType], Cut]] = {"jieba": _jieba, "thulac": _thulac}


@cache
def _load(name: str) -> Cut:
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            return SEGMENTERS[name](importlib.import_module(name))
    except ImportError as error:
        raise ImportError(f"this checkpoint segments text with {name}; install it with `pip install {name}`") from error


def segment(name: str, text: str) -> list[tuple[int, int]]:
    """One segmenter's path as spans that tile the text. What it skips or rewrites becomes single characters."""
    spans, reached = [], 0
    for word in _load(name)(text):
        start = text.find(word, reached) if word else -1
        if start >= 0:
            spans += [(at, at + 1) for at in range(reached, start)]
            reached = start + len(word)
            spans.append((start, reached))
    return spans + [(at, at + 1) for at in range(reached, len(text))]
