"""Finding the table of questions in a CSV, TSV or Excel file, among its titles, totals and other sheets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from audio_interference.storage.jsonl import Row
from audio_interference.tasks.csv_files import TOP_ROWS, Line, csv_lines
from audio_interference.tasks.names import ONE_OPTION, Naming, plain_name
from audio_interference.tasks.workbooks import Carried, Reformatted, visible_sheets
from audio_interference.terminal.errors import UserError, shorten

SUFFIXES = (".csv", ".tsv", ".xlsx")
_LETTER = re.compile(r"\s*\(?[A-Ja-j]\)?\s*")
_ONE_WORD = re.compile(r"[A-Za-z]+:?")
_FEW_WORDS = re.compile(r"(?:[^\W\d]{1,12}\b[ :]*){1,3}")
_NUMBER = re.compile(r"[-\s$€£¥]*\d[\d.,]*[\s%€]*")
_KEY = re.compile(f"{_LETTER.pattern}|{_NUMBER.pattern}|(?i:yes|no|true|false)")
_SUM = re.compile(r"\d ?[+*×÷=] ?\d|\d [-/x] \d")
_TOTAL = re.compile(
    r"\W*(?:(?:grand |sub-?)?total[se]?|sum|count|average|mean|number of questions|summe|gesamt|anzahl|totaal"
    r"|итого|合[计計])(?: (?:number )?(?:of )?(?:questions|items|rows|marks|points|score|answers|correct))?"
    r"(?:\s*[:：=]\s*\d*)?[\s*]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class FileRows:
    rows: list[tuple[str, Row]] = field(default_factory=list)  # each with its place in the file
    left_out: list[str] = field(default_factory=list)  # the places that hold text and no question
    separator: str = ""  # of a CSV or TSV file


class MissingHeaderError(UserError):
    def __init__(self, message: str, width: int) -> None:
        super().__init__(message)
        self.width = width


def read_spreadsheet(path: Path, naming: Naming) -> FileRows:
    if path.suffix.lower() == ".xlsx":
        sheets, separator = visible_sheets(path), ""
    else:
        lines, separator = csv_lines(path, naming)
        sheets = {"": lines}
    sheets = {title: [line for line in lines if _filled(line[1])] for title, lines in sheets.items()}
    chosen = _sheets_with_questions(path, sheets, naming)
    left_out = [f"sheet {title}" for title, lines in sheets.items() if lines and title not in chosen]
    rows = []
    spellings: dict[str, str] = {}  # one sheet's Question is another's question
    for title in chosen:
        titles, names, body = _around_header(path, sheets[title], naming)
        left_out += [place for place, _ in titles]
        header = [spellings.get(plain_name(name), name) or f"column {n}" for n, name in enumerate(names, 1)]
        spellings = {plain_name(name): name for name in names if plain_name(name)} | spellings
        _check_last_row(path, names, body, naming)
        for place, cells in body:
            if _is_total(names, cells, naming):
                left_out.append(place)
            elif not _continues_row_above(names, cells, naming):
                _check_cells(f"{path}, {place}", names, cells, naming)
                rows.append((place, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))))
    return FileRows(rows, left_out, separator)


def _sheets_with_questions(path: Path, sheets: dict[str, list[Line]], naming: Naming) -> list[str]:
    if not any(sheets.values()):
        raise UserError(f"{path} is empty. Check the path, or save the file again")
    tables = [title for title, lines in sheets.items() if any(len(_filled(cells)) > 1 for _, cells in lines)]
    if not tables:
        place, cells = next(lines[0] for lines in sheets.values() if lines)
        raise UserError(
            f"{path}, {place}: {shorten(repr(_filled(cells)[0]))} is no header, and no row has two cells. "
            "Give the questions and the keys a column each"
        )
    if naming.header:
        return tables
    headed = [title for title in tables if _header_row(sheets[title], naming) is not None]
    unheaded = [title for title in tables if title not in headed and _may_be_questions(sheets[title])]
    if headed and unheaded:
        raise UserError(
            f"{path}: the sheet {unheaded[0]} seems to hold questions, and lacks a header like that of {headed[0]}. "
            "Give it one, or hide the sheet"
        )
    return headed or unheaded or tables


def _may_be_questions(lines: list[Line]) -> bool:
    rows = [cells for _, all_cells in lines if len(cells := _filled(all_cells)) > 1]
    return 2 * sum(map(_may_be_question, rows)) >= len(rows)


def _may_be_question(cells: list[str]) -> bool:
    if any(map(_asks, cells)) or (len(cells) > 3 and any(map(_LETTER.fullmatch, cells))):
        return True
    has_problem = any(len(cell.split()) > 3 or _SUM.search(cell) for cell in cells[:-1])
    return has_problem and bool(_KEY.fullmatch(cells[-1])) and not _TOTAL.match(cells[0])


def _asks(cell: str) -> bool:
    return cell.rstrip().endswith(("?", "？"))


def _header_row(lines: list[Line], naming: Naming) -> int | None:
    return next((row for row, (_, cells) in enumerate(lines[:TOP_ROWS]) if naming.is_header(cells)), None)


def _around_header(path: Path, lines: list[Line], naming: Naming) -> tuple[list[Line], list[str], list[Line]]:
    """The lines above it, its names, and the lines below it."""
    if naming.header:
        has_it_already = list(map(plain_name, _filled(lines[0][1]))) == list(map(plain_name, naming.header))
        return [], list(naming.header), lines[1:] if has_it_already else lines
    row = _header_row(lines, naming)
    if row is None:
        row = next(row for row, (_, cells) in enumerate(lines) if len(_filled(cells)) > 1)
    place, names = lines[row][0], [cell.strip() for cell in lines[row][1]]
    if _is_like_the_rows_below([cells for _, cells in lines[row:]]):
        problem = f"{path}, {place} reads like a question, so the header may be missing. Add one, or set header = [...]"
        raise MissingHeaderError(problem, len(names))
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise UserError(
            f"{path}, {place}: two columns are called {shorten(repeated)}. Rename one, or add a missing header"
        )
    for above, cells in lines[:row]:
        if _fills_the_columns(names, cells, naming):
            raise UserError(
                f"{path}, {above} is above the header, and may be a question. "
                "Move it below the header, or delete it if it is a title"
            )
    return lines[:row], names, lines[row + 1 :]


def _is_like_the_rows_below(rows: list[list[str]]) -> bool:
    """Whether the first row has a sentence, and ends in a key as they all do."""
    has_sentence = any(_asks(cell) or len(cell.split()) > 2 for cell in rows[0])
    keys = [_filled(cells)[-1] for cells in rows if not _TOTAL.fullmatch(_filled(cells)[0])]
    return has_sentence and any(all(map(kind.fullmatch, keys)) for kind in (_LETTER, _NUMBER))


def _fills_the_columns(names: list[str], cells: list[str], naming: Naming) -> bool:
    question, key = (_cell_for(part, names, cells, naming) for part in ("question", "answer"))
    if not question or not key or _ONE_WORD.fullmatch(question):
        return False
    is_as_wide = len(_filled(cells)) >= len(_filled(names)) > 2
    return is_as_wide or _asks(question) or bool(_KEY.fullmatch(key))


def _cell_for(part: str, names: list[str], cells: list[str], naming: Naming) -> str:
    position = naming.position(names[: len(cells)], part)
    return "" if position is None else cells[position].strip()


def _is_total(names: list[str], cells: list[str], naming: Naming) -> bool:
    """Whether its first words are Total or the like, and nothing else in it would be asked."""
    worded = [(name, cell) for name, cell in zip(names, cells, strict=False) if cell.strip() and not _is_figure(cell)]
    if not worded or not _TOTAL.fullmatch(worded[0][1]):
        return False
    return not any(
        naming.is_for(name, "question", "passage", "choices", "audio")
        or ONE_OPTION.fullmatch(plain_name(name))
        or _LETTER.fullmatch(cell)
        for name, cell in worded[1:]
    )


def _check_last_row(path: Path, names: list[str], body: list[Line], naming: Naming) -> None:
    """A total in words that we do not know: a few of them, beside the count or the sum of the keys."""
    if len(body) < 2 or _is_total(names, (cells := body[-1][1]), naming):
        return
    words = [cell for cell in _filled(cells) if not _is_figure(cell)]
    if len(words) != 1 or not _FEW_WORDS.fullmatch(words[0]):
        return
    *keys, last = (_cell_for("answer", names, row, naming) for _, row in body)
    total = sum(int(key) for key in keys if key.isdecimal() and len(key) < 50)
    if last in (str(len(keys)), str(total)) or words[0].lower().startswith("total"):
        raise UserError(
            f"{path}, {body[-1][0]}: {words[0]!r} may be a total. Delete the row, or end its question with a ?"
        )


def _is_figure(cell: str) -> bool:
    return isinstance(cell, Reformatted) or cell.startswith("=") or bool(_NUMBER.fullmatch(cell))


def _continues_row_above(names: list[str], cells: list[str], naming: Naming) -> bool:
    """Whether all that we would use of it is merged with the row above."""
    if Carried not in map(type, cells):
        return False
    own = [name for name, cell in zip(names, cells, strict=False) if cell.strip() and not isinstance(cell, Carried)]
    return not any(map(naming.is_known, own))


def _check_cells(place: str, names: list[str], cells: list[str], naming: Naming) -> None:
    if len(cells) < len(names) and _lacks_a_needed_cell(names, cells, naming):
        raise UserError(
            f"{place}: the row has {len(cells)} cells, and the header {len(names)}. "
            "Give it a separator for each column, an empty one too"
        )
    if _filled(cells[len(names) :]):
        raise UserError(
            f"{place}: the row has more cells than the header's {len(names)}. "
            "Put quotes around a cell that holds the separator, or name every column in the header"
        )
    if [cell.strip() for cell in cells] == names:
        raise UserError(f"{place}: the header is repeated here. Delete this row")


def _lacks_a_needed_cell(names: list[str], cells: list[str], naming: Naming) -> bool:
    if naming.position(names[len(cells) :], "question", "passage", "answer", "audio") is not None:
        return True
    # If an option was left out, a number from the next column would pass for the key.
    has_options = any(ONE_OPTION.fullmatch(plain_name(name)) for name in names)
    return has_options and _cell_for("answer", names, cells, naming).isdigit()


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]
