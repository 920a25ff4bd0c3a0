"""One sheet of an xlsx workbook, read and written as rows of cells."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING

from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import MAX_COLUMNS, Cell, Reading, Row
from hf_lattice.io.text_files import MAX_BYTES

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet.worksheet import Worksheet

_EXCEL_ROWS, _EXCEL_CHARACTERS = 2**20, 32_767
# What XML cannot hold, and an underscore that would be taken for the start of such an escape.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _shown(cell: "ReadOnlyCell", saved: "ReadOnlyCell", reading: Reading) -> str:
    """A number keeps the zeros that its format puts in front, and a date has no time of day unless it holds one.

    `saved` is the same cell, with its result in place of a formula.
    """
    from openpyxl.utils.escape import unescape

    if cell.data_type == "f" and saved.value is None and saved.data_type == "n":
        text = Cell(cell.value)
        cause = f"the cell {cell.coordinate} is a formula with no saved result, {text:.30}"
        text.fault = reading.error(f"{cause}; open and save the workbook, or store the cell as text", cell.row)
        return text
    if isinstance(value := saved.value, str | None):
        return unescape(value or "")
    is_day = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    digits = 0 if cell.number_format.strip("0") else len(cell.number_format)
    text = Cell(value.date() if is_day else str(value).zfill(digits))
    text.value, text.number_format = value, cell.number_format
    return text


def _sheet_rows(sheet: "Worksheet", results: "Worksheet", reading: Reading) -> list[Row]:
    sheet.reset_dimensions()  # Some writers state a size that is too small, which would cut the table.
    results.reset_dimensions()
    rows, later = list[Row](), enumerate(results.iter_rows(), 1)
    for number, row in enumerate(sheet.iter_rows(), 1):
        # A cell that is only formatted pads its row as far as the sheet's last column.
        width = max((cell.column for cell in row if cell.value is not None), default=0)
        if number > _EXCEL_ROWS or width > MAX_COLUMNS:
            raise reading.error(f"is over the limit of {_EXCEL_ROWS:,} rows or {MAX_COLUMNS:,} columns", number)
        has_formula = any(cell.data_type == "f" for cell in row)
        saved = next(cells for at, cells in later if at == number) if has_formula else row
        rows.append((number, [_shown(row[place], saved[place], reading) for place in range(width)]))
    return rows


def _chosen_rows(content: bytes, reading: Reading) -> list[Row]:
    from openpyxl import load_workbook

    book, results = (load_workbook(io.BytesIO(content), read_only=True, data_only=saved) for saved in (False, True))
    names = [sheet.title for sheet in book.worksheets]
    if (wanted := reading.options.sheet) is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if (name := wanted if wanted in names else numbered.get(str(wanted))) is None:
            raise reading.error(f"has no sheet {wanted!r}; --sheet takes one of {', '.join(names)}")
        return _sheet_rows(book[name], results[name], reading)
    read = {tab: _sheet_rows(book[tab], results[tab], reading) for tab in names if book[tab].sheet_state == "visible"}
    tables = [name for name, rows in read.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)]
    tables = tables or [name for name, rows in read.items() if any(cells for _, cells in rows)]
    if len(tables) > 1:
        raise reading.error(f"the sheets {', '.join(tables)} all hold tables; choose one with --sheet")
    return read[tables[0]] if tables else []


def workbook_rows(content: bytes, reading: Reading) -> list[Row]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise reading.error(f"decompresses to over the limit of {MAX_BYTES:,} bytes")
            if "[Content_Types].xml" not in archive.namelist():
                raise reading.error("is a zip archive, not an xlsx workbook; unzip it and name the file inside")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which are not read
            rows = _chosen_rows(content, reading)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise.
        raise reading.error(f"is not a readable xlsx workbook ({error})") from error
    width = max((len(cells) for _, cells in rows), default=0)
    return [(number, cells + [""] * (width - len(cells)) if cells else cells) for number, cells in rows]


def write_workbook(rows: Iterable[Iterable[object]], file: IO[bytes]) -> None:
    """A string is stored as text, so that it is never run as a formula or rounded as a number."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def stored(value: object, number: int) -> object:
        if isinstance(value, Cell) and not value.fault:
            cell = WriteOnlyCell(sheet, value.value)
            cell.number_format = value.number_format
            return cell
        if not (isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**11)):
            return value
        if len(text := _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))) > _EXCEL_CHARACTERS:
            raise ValueError(f"row {number} has a text over Excel's {_EXCEL_CHARACTERS:,} characters; write .jsonl")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell if text else None

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        for number, values in enumerate(rows, 1):
            if number > _EXCEL_ROWS:
                raise ValueError(f"the result is over Excel's limit of {_EXCEL_ROWS:,} rows; write .csv or .jsonl")
            sheet.append([stored(value, number) for value in values])
    except BaseException:
        sheet.close()
        raise
    book.save(content := io.BytesIO())
    file.write(content.getbuffer())
