"""Lines of TSV or CSV to rows of cells. The delimiter and the meaning of `"` come from the content."""

import _csv
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee

from hf_lattice.io.reading import MAX_COLUMNS, MAX_TITLE_LINES, SAMPLE_LINES, Line, Reading, Row, peek
from hf_lattice.io.schema import Schema, usual_width
from hf_lattice.io.text_files import MAX_LINE_CHARS

NO_DELIMITER = "\x1f"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return re.split(" +", line.strip(" "), maxsplit=MAX_COLUMNS)
    return line.split(delimiter, MAX_COLUMNS)


def _csv_reader(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> _csv.Reader:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    spaced = delimiter == " "
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=strict, skipinitialspace=spaced)


def find_delimiter(lines: Sequence[str], schema: Schema, default: str = NO_DELIMITER) -> str:
    """The delimiter that cuts most lines alike. A header decides; tabs and a column of values favour.

    Under a lone heading, a comma separates nothing.
    """
    best, score, lines = default, (0, 0.0), [line[:10_000] for line in lines[:300] if line.strip()]
    for delimiter in schema.delimiters:
        for rows in ([_split(line, delimiter) for line in lines], list(_csv_reader(lines, delimiter, strict=False))):
            headings = max((schema.score(row) for row in rows[: MAX_TITLE_LINES + 1] if len(row) > 1), default=0)
            width, count = usual_width(map(len, rows))
            columns = zip(*(row for row in rows if len(row) == width), strict=True)
            evident = any(2 * sum(bool(schema.is_value(cell.strip())) for cell in cells) >= count for cells in columns)
            evident &= delimiter in ",;|" + default or (2 * count >= len(lines) - MAX_TITLE_LINES * (width > 2))
            weight = 2.5 if delimiter == "\t" else 1.5 if evident else float(delimiter in ",;|" + default)
            if (found := (headings if headings > 1 and delimiter != " " else 0, count * weight)) > score:
                best, score = delimiter, found
    is_lone = lines and not score[0] and best != "\t" and best not in lines[0] and schema.score(lines[:1])
    return NO_DELIMITER if is_lone and default == NO_DELIMITER and not schema.has_full_rows else best


def _is_quoted(lines: Sequence[str], delimiter: str, width: int, more: bool) -> bool:
    """Whether `"` is CSV quoting here. In TSV it seldom is, and then only where a writer would have needed it."""
    bare = [_split(line, delimiter) for line in lines if line.strip()]
    rows: list[list[str]] = []
    try:
        rows.extend(row for row in _csv_reader(lines, delimiter) if "".join(row).strip())
        broken = False
    except csv.Error as error:
        broken = not (more and rows and "end of data" in str(error))
    bare_mismatches = sum(len(row) != width for row in bare)
    mismatches = len(lines) + 1 if broken else sum(len(row) != width for row in rows)
    if delimiter != "\t":
        return bare_mismatches > 0 or mismatches == 0
    if mismatches != bare_mismatches:
        return mismatches < bare_mismatches
    marked = [cell for row in bare for cell in row if '"' in cell]
    needed = any('"' in cell[1:-1] or "," in cell for cell in marked)
    return all(map(_QUOTED.fullmatch, marked)) and (needed or len(marked) >= 2 * len(bare))


def _rows(lines: Iterator[Line], delimiter: str, width: int, reading: Reading) -> Iterator[Row]:
    """Quoting is judged from the first line that holds a quotation mark, however late it comes."""
    for first, text in lines:
        if '"' in text:
            break
        yield first, _split(text, delimiter)
    else:
        return
    ahead, lines = peek(chain([(first, text)], lines))
    # A writer that quotes every cell leaves no stray mark.
    may_be_stray = not (reading.options.quoting or all(map(_QUOTED.fullmatch, _split(text, delimiter))))
    if not reading.options.quoting:
        is_quoted = _is_quoted([text for _, text in ahead], delimiter, width, len(ahead) == SAMPLE_LINES)
        reading.options.quoting = "csv" if is_quoted else "none"
    if reading.options.quoting == "none":
        yield from ((number, _split(text, delimiter)) for number, text in lines)
        return
    parsed, saved = tee(lines)
    reader, line, done = _csv_reader((text for _, text in parsed), delimiter), first, 0
    try:
        for cells in reader:
            spanned, done = [next(saved) for _ in range(reader.line_num - done)], reader.line_num
            counts = [text.count(delimiter) + 1 for _, text in spanned if text.strip()]
            if may_be_stray and width > 1 and set(counts) == {width} and sum(counts) > len(cells):
                advice = 'give --quoting none if " is plain text, or --quoting csv if the cell is meant'
                raise reading.error(f"a quoted cell joins what look like separate rows or cells; {advice}", line)
            yield spanned[0][0], cells
            line = spanned[-1][0] + 1
    except csv.Error as error:
        raise reading.error(f'broken quoting ({error}); if " is plain text, give --quoting none', line) from error


def delimited_rows(lines: Iterable[Line], schema: Schema, reading: Reading) -> Iterator[Row]:
    """The delimiter and the quoting that are found go into `reading.options`."""
    sample, lines = peek(lines, 300)
    if sample and re.fullmatch(r'sep=[^"]', sample[0][1], re.IGNORECASE):  # Excel's hint
        hint, sample = next(lines)[1], sample[1:]
        reading.options.delimiter = reading.options.delimiter or hint[-1]
    texts = [line[:10_000] for _, line in sample if line.strip()]
    delimiter = reading.options.delimiter = reading.options.delimiter or find_delimiter(texts, schema)
    width = usual_width(map(len, _csv_reader(texts, delimiter, strict=False)))[0] or 1
    # `a, b, 1`: a space after nearly every delimiter belongs to the delimiter.
    cut = [line for line in texts if delimiter in line and delimiter != " "]
    if not 4 * sum(line.count(delimiter + " ") >= width - 1 > 0 for line in cut) >= 3 * len(cut) > 0:
        return _rows(lines, delimiter, width, reading)
    lines = ((number, line.replace(f'{delimiter} "', f'{delimiter}"')) for number, line in lines)
    return ((number, [cell.strip(" ") for cell in cells]) for number, cells in _rows(lines, delimiter, width, reading))
