"""The lines of a CSV or TSV file, split into cells."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from audio_interference.storage.jsonl import MAX_ROW_LENGTH, open_text
from audio_interference.tasks.names import Naming
from audio_interference.terminal.errors import UserError

Line = tuple[str, list[str]]  # its place in the file, and its cells

TOP_ROWS = 30  # among which the header must be
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w])"?[,;\t]*\n?', re.IGNORECASE)  # Excel's way to name it


def csv_lines(path: Path, naming: Naming) -> tuple[list[Line], str]:
    """With the separator."""
    texts = _texts(path)
    if texts and (named := _SEPARATOR_LINE.fullmatch(texts[0])):
        separator, texts[0] = named[1], ""
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(_top_rows(texts, each), naming))
    top = _top_rows(texts, separator)
    header = next(filter(naming.is_header, top), top[0] if top else [])
    is_spaced = any(cell.startswith(" ") for cell in header[1:])
    dialect = {"delimiter": separator, "skipinitialspace": is_spaced}
    return (_split_tsv if separator == "\t" else _split)(path, texts, **dialect), separator


def _texts(path: Path) -> list[str]:
    csv.field_size_limit(MAX_ROW_LENGTH)
    with suppress(UnicodeError), open_text(path) as file:
        texts = list(file)
        if "\0" not in "".join(texts[:2]):
            return texts
    raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as CSV UTF-8, or as .xlsx")


def _fit(rows: list[list[str]], naming: Naming) -> tuple[bool, int, int]:
    """The right separator gives a header, or else the most rows of one width."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return width == len(naming.header) > 0 or any(map(naming.is_header, rows)), count, width


def _top_rows(texts: list[str], separator: str) -> list[list[str]]:
    with suppress(csv.Error):
        filled = (cells for cells in csv.reader(texts, delimiter=separator) if any(map(str.strip, cells)))
        return list(islice(filled, TOP_ROWS))
    return []


def _split_tsv(path: Path, texts: list[str], **dialect: Any) -> list[Line]:
    """Excel quotes a TSV's cells. Most programs do not, and then a quote is part of the text."""
    unquoted = _split(path, texts, quoting=csv.QUOTE_NONE, **dialect)
    try:
        quoted = _split(path, texts, **dialect)
    except UserError:
        return unquoted
    every_line_is_a_row = len({len(cells) for _, cells in unquoted if cells}) == 1
    return unquoted if every_line_is_a_row and len(quoted) < len(unquoted) else quoted


def _split(path: Path, texts: list[str], **dialect: Any) -> list[Line]:
    lines, number = [], 1
    reader = csv.reader(texts, strict=True, **dialect)
    try:
        for cells in reader:
            lines.append((f"line {number}", cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {number}: a quote is out of place ({error}). Save the file again as CSV"
        ) from None
    return lines
