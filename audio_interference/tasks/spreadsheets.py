"""Rows from CSV, TSV and Excel files. Every cell is the text that was typed."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from audio_interference.storage.jsonl import MAX_ROW_LENGTH, Row, open_text
from audio_interference.terminal.errors import UserError, describe, shorten
from audio_interference.terminal.messages import warn_once

SUFFIXES = (".csv", ".tsv", ".xlsx")
_NO_TITLE = "The first row must name the columns: delete any title or other line above it"
_PLAIN_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?")
_Lines = Iterable[tuple[str, list[str]]]  # each with its place in the file


def read_spreadsheet(path: Path) -> Iterator[tuple[str, Row]]:
    lines = _excel_lines(path) if path.suffix.lower() == ".xlsx" else _csv_lines(path)
    filled = ((place, cells) for place, cells in lines if any(map(str.strip, cells)))
    place, names = next(filled, ("", []))
    if not names:
        raise UserError(f"{path} is empty. Check the path, or save the file again")
    header = [name.strip() for name in names]
    if sum(map(bool, header)) < 2:
        raise UserError(f"{path}, {place}: {shorten(repr(' '.join(header).strip()))} is no header. {_NO_TITLE}")
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise UserError(f"{path}, {place}: two columns are called {shorten(repeated)}. {_NO_TITLE}, or rename one")
    header = [name or f"column {number}" for number, name in enumerate(header, 1)]
    for place, cells in filled:
        if len(cells) < len(header) and any(map(str.strip, names[len(cells) :])):
            raise UserError(
                f"{path}, {place}: the row has {len(cells)} cells, and the header {len(header)}. "
                "Give it a separator for each column, an empty one too"
            )
        if any(map(str.strip, cells[len(header) :])):
            raise UserError(
                f"{path}, {place}: the row has more cells than the header's {len(header)}. "
                f"Put quotes around a cell that holds the separator. {_NO_TITLE}"
            )
        if [cell.strip() for cell in cells] == [name.strip() for name in names]:
            raise UserError(f"{path}, {place}: the header is repeated here. Delete this row")
        yield place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _csv_lines(path: Path) -> _Lines:
    csv.field_size_limit(MAX_ROW_LENGTH)
    line = 1
    try:
        with open_text(path) as file:
            header = next((text for text in file if text.strip(' ,;|"\t\n')), "")
            if "\0" in header:
                raise UnicodeError
            file.seek(0)
            separator = max(",;\t|", key=header.count)
            reader = csv.reader(file, delimiter=separator, skipinitialspace=f"{separator} " in header, strict=True)
            for cells in reader:
                yield f"line {line}", cells
                line = reader.line_num + 1
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as CSV UTF-8, or as .xlsx") from None
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quote is out of place ({error}). Save the file again as CSV") from None


def _excel_lines(path: Path) -> _Lines:
    rows = _first_sheet(path, results=False)
    has_formulas = any(cell.data_type == "f" for row in rows for cell in row)
    results = _first_sheet(path, results=True) if has_formulas else rows
    for number, (row, computed) in enumerate(zip(rows, results, strict=True), 1):
        # A formula that was never computed is text that starts with =, as pandas writes it.
        cells = [cell if result.value is None else result for cell, result in zip(row, computed, strict=True)]
        yield f"row {number}", [_as_typed(cell) for cell in cells]


def _first_sheet(path: Path, results: bool) -> list[list[Any]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it passes over
            book = load_workbook(path, data_only=results, rich_text=True)
    except Exception as error:
        raise UserError(f"{path} is not a readable Excel file ({describe(error)}). Save it again as .xlsx") from None
    sheets = [sheet for sheet in book.worksheets if sheet.max_row > 1] or book.worksheets
    if others := [sheet.title for sheet in sheets[1:]]:
        warn_once(f"only the sheet {sheets[0].title} of {path} is read, and not {', '.join(others)}")
    rows = [list(row) for row in sheets[0].iter_rows()]
    for merged in sheets[0].merged_cells.ranges:  # such as one passage beside several questions
        for row in rows[merged.min_row : merged.max_row] if merged.min_row > 1 else ():
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _as_typed(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, list):  # text in several fonts
        if any(
            getattr(getattr(part, "font", None), "vertAlign", None) in ("superscript", "subscript") for part in value
        ):
            return Reformatted(
                f"cell {cell.coordinate} has raised or lowered characters, and would read {str(value)!r}"
            )
        value = str(value)
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(unescape(str(value))).replace("\r\n", "\n")
    if isinstance(value, int | float) and cell.number_format in ("General", "@"):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, date | time | timedelta) or not (form := _PLAIN_FORMAT.fullmatch(cell.number_format)):
        return Reformatted(f"cell {cell.coordinate} holds {value} in the format {cell.number_format}")
    decimals = len(form["decimals"] or "")
    width = len(form["whole"]) + (decimals + 1 if decimals else 0)
    number = 100 * value if form["percent"] else value
    shown = f"{number:0{width}{',' if form['grouped'] else ''}.{decimals}f}"
    if abs(float(shown.replace(",", "")) - number) > 1e-9:
        return Reformatted(f"cell {cell.coordinate} holds {value} and shows {shown}")
    return shown + (form["percent"] or "")


class Reformatted(str):
    """In place of a cell that Excel has turned into something else, such as 1/2 into a date. It says which."""
