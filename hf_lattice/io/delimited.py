"""Lines of TSV or CSV to rows of cells. The delimiter and the meaning of `"` come from the content."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from hf_lattice.corpora.readers.pair_headers import names_pairs
from hf_lattice.corpora.readers.pair_labels import is_label
from hf_lattice.corpora.readers.reading import MAX_COLUMNS, MAX_TITLE_LINES, SAMPLE_LINES, Line, Reading, Row, peek
from hf_lattice.corpora.readers.tag_rows import tag_list_column
from hf_lattice.io.text_files import MAX_LINE_CHARS

_DELIMITERS = "\t,;|，； "
_NAMES = {"\t": "tsv", ",": "csv"}
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return re.split(" +", line.strip(" "), maxsplit=MAX_COLUMNS)
    return line.split(delimiter, MAX_COLUMNS)


def _csv_reader(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    spaced = delimiter == " "
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=strict, skipinitialspace=spaced)


def _usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest width above one, and the number of rows that have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def guess_delimiter(
    lines: Sequence[str], is_header: Callable[[list[str]], bool] = names_pairs, default: str = "\t"
) -> tuple[str, int]:
    """The delimiter that cuts most lines alike, and the width. A header or tag lists decide; tabs and labels favour.

    Spaces and full-width marks are common in text, so they need one of those signs or to be the `default`.
    """
    best, score, lines = (default, 0), 0.0, [line[:10_000] for line in lines[:300] if line.strip()]
    for delimiter in dict.fromkeys(default + _DELIMITERS):
        for rows in ([_split(line, delimiter) for line in lines], list(_csv_reader(lines, delimiter, strict=False))):
            width, count = _usual_width(rows)
            if delimiter != " " and tag_list_column(rows) is not None:
                return delimiter, width
            for row in rows[: MAX_TITLE_LINES + 1] if delimiter != " " else ():
                if len(row) > 1 and is_header(row[:MAX_COLUMNS]):
                    return delimiter, len(row)
            columns = zip(*(row for row in rows if len(row) == width), strict=True)
            labelled = width > 2 and any(2 * sum(map(is_label, cells)) >= count for cells in columns)
            weight = 3 if delimiter == "\t" else 1.5 if labelled else float(delimiter in ",;|" + default)
            if count * weight > score:
                best, score = (delimiter, width), count * weight
    return best


def _is_quoted(lines: Sequence[str], delimiter: str, width: int, more: bool) -> bool:
    """Whether `"` is CSV quoting here. In TSV it seldom is, and then only where a writer would have needed it."""
    bare = [_split(line, delimiter) for line in lines if line.strip()]
    rows: list[list[str]] = []
    try:
        rows.extend(row for row in _csv_reader(lines, delimiter) if "".join(row).strip())
        broken = False
    except csv.Error as error:
        broken = not (more and rows and "end of data" in str(error))
    bare_misfits = sum(len(row) != width for row in bare)
    misfits = math.inf if broken else sum(len(row) != width for row in rows)
    if misfits != bare_misfits:
        return misfits < bare_misfits or (delimiter != "\t" and bare_misfits > 0)
    if len(rows) < sum(bool("".join(row).strip()) for row in bare) and not misfits:
        return False
    if delimiter != "\t":
        return True
    marked = [cell for row in bare for cell in row if '"' in cell]
    needed = any('"' in cell[1:-1] or "," in cell for cell in marked)
    return all(map(_QUOTED.fullmatch, marked)) and (needed or len(marked) >= 2 * len(bare))


def _rows(lines: Iterator[Line], delimiter: str, width: int, reading: Reading) -> Iterator[Row]:
    """Quoting is judged from the first line that holds a quotation mark, however late it comes."""
    quoting = reading.options.quoting
    for first, text in lines:
        if '"' in text and quoting != "none":
            break
        yield first, _split(text, delimiter)
    else:
        return
    ahead, lines = peek(chain([(first, text)], lines))
    if not (quoting or _is_quoted([text for _, text in ahead], delimiter, width, len(ahead) == SAMPLE_LINES)):
        yield from ((number, _split(text, delimiter)) for number, text in lines)
        return
    reader, line = _csv_reader((text for _, text in lines), delimiter), first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise reading.error(f'broken quoting ({error}); if " is plain text, give --quoting none', line) from error


def delimited_rows(
    lines: Iterable[Line], reading: Reading, is_header: Callable[[list[str]], bool] = names_pairs
) -> Iterator[Row]:
    sample, lines = peek(lines)
    delimiter = reading.options.delimiter
    if sample and re.fullmatch(r'sep=[^"]', sample[0][1], re.IGNORECASE):  # Excel's hint
        hint, sample = next(lines)[1], sample[1:]
        delimiter = delimiter or hint[-1]
    texts = [line[:10_000] for _, line in sample[:300] if line.strip()]
    if delimiter is None:
        delimiter, width = guess_delimiter(texts, is_header)
    else:
        width = _usual_width(_csv_reader(texts, delimiter, strict=False))[0]
    reading.format = _NAMES.get(delimiter, "table")
    # `a, b, 1`: a space after nearly every delimiter belongs to the delimiter.
    cut = [line for line in texts if delimiter in line]
    padded = (
        delimiter != " " and 4 * sum(line.count(delimiter + " ") >= width - 1 > 0 for line in cut) >= 3 * len(cut) > 0
    )
    if not padded:
        return _rows(lines, delimiter, width, reading)
    lines = ((number, line.replace(f'{delimiter} "', f'{delimiter}"')) for number, line in lines)
    return ((number, [cell.strip(" ") for cell in cells]) for number, cells in _rows(lines, delimiter, width, reading))
