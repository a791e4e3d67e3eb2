"""The visible sheets of an Excel file. Every cell is the text that was typed."""

import re
import warnings
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from audio_interference.tasks.csv_files import Line
from audio_interference.terminal.errors import UserError, describe

_PLAIN_FORMAT = re.compile(
    r"(?P<before>[^\d#?@]*)(?P<grouped>#,##)?(?P<whole>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?(?P<after>[^\d#?@,%]*)"
)
# In a number format: a currency with its locale, which leaves the currency, then colours, spacers and quoting.
_FORMAT_MARKUP = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[A-Za-z]+\]|[_*].|["\\]')
_NEAR_COLUMNS = 100  # an empty one among them keeps its place, which a given header counts on


class Reformatted(str):
    """In place of a cell that Excel has turned into something else, such as 1/2 into a date. It says which."""


class Carried(str):
    """The text of a cell that is merged with the one above it."""


def visible_sheets(path: Path) -> dict[str, list[Line]]:
    book = _open(path, results=False)
    has_formulas = any(cell.data_type == "f" for sheet in book.worksheets for cell in _filled_cells(sheet).values())
    results = _open(path, results=True) if has_formulas else book
    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            # A formula that was never computed is text that starts with =, as pandas writes it.
            cells = _filled_cells(sheet) | _filled_cells(results[sheet.title])
            prefix = f"sheet {sheet.title}, " if len(book.worksheets) > 1 else ""
            sheets[sheet.title] = [(f"{prefix}row {number}", texts) for number, texts in _rows(sheet, cells).items()]
    return sheets


def _open(path: Path, results: bool) -> Any:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it passes over
            return load_workbook(path, data_only=results, rich_text=True)
    except Exception as error:
        raise UserError(f"{path} is not a readable Excel file ({describe(error)}). Save it again as .xlsx") from None


def _filled_cells(sheet: Any) -> dict[tuple[int, int], Any]:
    """By row and column. `iter_rows` would create every cell up to the last one that has so much as a format."""
    return {place: cell for place, cell in sheet._cells.items() if cell.value is not None}


def _rows(sheet: Any, cells: dict[tuple[int, int], Any]) -> dict[int, list[str]]:
    """Those with a cell of their own, all of one width."""
    texts = {place: _as_typed(cell) for place, cell in cells.items()}
    numbers, columns = sorted({row for row, _ in texts}), {column for _, column in texts}
    if not texts:
        return {}
    for merged in sheet.merged_cells.ranges:  # such as one passage beside several questions
        text = texts.get((merged.min_row, merged.min_col), "")
        for number in range(merged.min_row + 1, min(merged.max_row, numbers[-1]) + 1):
            texts[number, merged.min_col] = text if isinstance(text, Reformatted) else Carried(text)
    kept = sorted(columns.union(range(min(columns), min(max(columns), _NEAR_COLUMNS))))
    return {number: [texts.get((number, column), "") for column in kept] for number in numbers}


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
    if isinstance(value, str | bool):
        return str(unescape(str(value))).replace("\r\n", "\n")
    if isinstance(value, int | float) and cell.number_format in ("General", "@"):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    for_positives = _FORMAT_MARKUP.sub(r"\1", cell.number_format).partition(";")[0]
    if isinstance(value, date | time | timedelta) or not (form := _PLAIN_FORMAT.fullmatch(for_positives)):
        return Reformatted(f"cell {cell.coordinate} holds {value} in the format {cell.number_format}")
    decimals = len(form["decimals"] or "")
    width = len(form["whole"]) + (decimals + 1 if decimals else 0)
    size = abs(100 * value if form["percent"] else value)
    digits = f"{size:0{width}{',' if form['grouped'] else ''}.{decimals}f}"
    shown = f"{'-' if value < 0 else ''}{form['before'].lstrip()}{digits}{form['percent'] or ''}{form['after']}".strip()
    if abs(float(digits.replace(",", "")) - size) > 1e-9:
        return Reformatted(f"cell {cell.coordinate} holds {value} and shows {shown}")
    return shown
