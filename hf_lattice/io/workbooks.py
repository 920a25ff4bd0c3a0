"""One sheet of an xlsx workbook as rows of text."""

import io
import warnings
import zipfile
from itertools import islice
from typing import Any

from hf_lattice.corpora.readers.reading import MAX_COLUMNS, Reading, Row, cell_text, filled_width
from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import MAX_BYTES

_EXCEL_ROWS = 2**20


def _sheet_rows(sheet: Any, reading: Reading) -> list[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a size that is too small, which would cut the table.
    rows: list[Row] = []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _EXCEL_ROWS:
            raise reading.error(f"the sheet is over Excel's limit of {_EXCEL_ROWS:,} rows", number)
        # A cell that is only formatted pads its row with None, as far as the sheet's last column.
        filled = islice((i for i, value in enumerate(values) if value is not None), len(values) - values.count(None))
        cells = [unescape(cell_text(value)) for value in values[: max(filled, default=-1) + 1]]
        if (width := filled_width(cells)) > MAX_COLUMNS:
            raise reading.error(f"the row is over the limit of {MAX_COLUMNS:,} columns", number)
        if width:
            rows.extend((blank, []) for blank in range(len(rows) + 1, number))
            rows.append((number, cells[:width]))
    return rows


def _chosen_rows(book: Any, reading: Reading) -> list[Row]:
    sheets, wanted = {sheet.title: sheet for sheet in book.worksheets}, reading.options.sheet
    if wanted is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
        if (sheet := sheets.get(wanted, numbered.get(str(wanted)))) is None:
            raise reading.error(f"has no sheet {wanted!r}; --sheet takes one of {', '.join(sheets)}")
        return _sheet_rows(sheet, reading)
    read = {name: _sheet_rows(sheet, reading) for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    tables = [name for name, rows in read.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)]
    tables = tables or [name for name, rows in read.items() if any(cells for _, cells in rows)]
    if len(tables) > 1:
        raise reading.error(f"the sheets {', '.join(tables)} all hold tables; choose one with --sheet")
    return read[tables[0]] if tables else []


def workbook_rows(content: bytes, reading: Reading) -> list[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise reading.error(f"decompresses to over the limit of {MAX_BYTES:,} bytes")
            if "[Content_Types].xml" not in archive.namelist():
                raise reading.error("is a zip archive, not an xlsx workbook; unzip it and name the file inside")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which are not read
            rows = _chosen_rows(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True), reading)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise.
        raise reading.error(f"is not a readable xlsx workbook ({error})") from error
    width = max((len(cells) for _, cells in rows), default=0)
    return [(number, cells + [""] * (width - len(cells)) if cells else cells) for number, cells in rows]
