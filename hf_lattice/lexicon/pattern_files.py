"""Files of labelled regular expressions: a label and an expression on each line, or a JSON object."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from hf_lattice.io.delimited import delimited_rows
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading, ReadOptions
from hf_lattice.io.schema import Schema
from hf_lattice.io.text_files import FilePath, read_lines, read_text
from hf_lattice.models.text_pattern_sets import PATTERN_SETS
from hf_lattice.models.text_patterns import Patterns, set_names

_LABEL = re.compile(r"\w[\w.-]*")
_HEADER = re.compile("(label|type|标签|类型) (pattern|regexp?|expression|正则(表达式)?)", re.I)

Row = tuple[int | None, str, object]


def load_patterns(*sources: object, encoding: str | None = None) -> Patterns:
    """What `Patterns` takes, and also files. A string is a path unless it names built-in sets."""
    return Patterns([_loaded(source, encoding) for source in sources if source is not None])


def _loaded(source: object, encoding: str | None) -> object:
    if isinstance(source, list | tuple):
        return load_patterns(*source, encoding=encoding)
    is_file = isinstance(source, os.PathLike) or (isinstance(source, str) and set_names(source) is None)
    return _read(str(source), encoding) if is_file else source


def _read(path: str, encoding: str | None) -> list[Patterns]:
    if not os.path.exists(path):
        raise InputError(f"is neither a file nor among the built-in patterns ({', '.join(PATTERN_SETS)}, all)", path)
    reader = {".json": _json_rows, ".csv": _table_rows, ".tsv": _table_rows}.get(Path(path).suffix.lower(), _line_rows)
    patterns: list[Patterns] = []
    for line, label, expression in reader(path, encoding):
        if not patterns and _HEADER.fullmatch(f"{label} {expression}"):
            continue
        if not patterns and _HEADER.fullmatch(f"{expression} {label}"):
            raise InputError("the label must come before the expression; swap the columns", path, line)
        if not (_LABEL.fullmatch(label) and expression):
            raise InputError(rf"needs a label and then an expression, as in ORDER \d+; it has {label!r}", path, line)
        try:
            patterns.append(Patterns({label: expression}))
        except ValueError as error:
            raise InputError(str(error), path, line) from error
    if not patterns:
        raise InputError("holds no pattern", path)
    return patterns


def _lines(path: FilePath, encoding: str | None) -> Iterator[tuple[int, str]]:
    stripped = ((number, line.strip()) for number, line in read_lines(path, encoding))
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def _line_rows(path: FilePath, encoding: str | None) -> Iterator[Row]:
    for number, line in _lines(path, encoding):
        label, expression = [*line.split(maxsplit=1), ""][:2]
        if re.search(r"""^[=:]\s|^r?(["']).*\1$|\t|\s#\s""", expression):
            cause = "the rest of the line is the expression, with no =, quotes, further column or comment"
            raise InputError(f'{cause}; to match such a character, put it in brackets: ["]', path, number)
        yield number, label, expression


def _table_rows(path: FilePath, encoding: str | None) -> Iterator[Row]:
    reading = Reading(str(path), ReadOptions())
    for number, row in delimited_rows(_lines(path, encoding), Schema({}, _LABEL.fullmatch, "\t,;"), reading):
        cells, delimiter = [cell.strip() for cell in row], reading.options.delimiter
        if any(cells[2:]):
            raise InputError(f"has over two columns; quote an expression that holds {delimiter!r}", path, number)
        if any(cells):
            yield number, cells[0], "".join(cells[1:])


def _json_rows(path: FilePath, encoding: str | None) -> Iterator[Row]:
    try:
        # As pairs, so that a label that is given twice keeps both expressions.
        pairs = json.loads(read_text(path, encoding), object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise InputError(rf"is not JSON ({error.msg}); a backslash is written \\ there", path, error.lineno) from error
    if not isinstance(pairs, tuple):
        raise InputError('needs an object from label to expression, as in {"ORDER": "[0-9]+"}', path)
    for label, given in pairs:
        for expression in given if isinstance(given, list) else [given]:
            if isinstance(expression, str) and "\b" in expression:
                raise InputError(rf"the pattern for {label} holds a backspace; a word boundary is \\b in JSON", path)
            yield None, label, expression
