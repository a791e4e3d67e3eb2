"""Deciding once for a whole file whether its keys have decimal points or decimal commas."""

import re
from collections.abc import Sequence
from typing import Any

from audio_interference.tasks.keys import AmbiguousKeysError, Keyed
from audio_interference.terminal.errors import UserError, shorten

POINT, COMMA = DECIMAL_WAYS = "decimal_point", "decimal_comma"
_MARKED_NUMBER = re.compile(r"[^\w.,]*+(?P<digits>\d*[.,][\d.,]*\d)[^\w.,]*")
# Excel separates by semicolons where the comma is the decimal mark, and by tabs in every language.
_DOUBTFUL_MARKS = {";": ".,", "\t": ","}
_FORMS = {
    POINT: re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?"),
    COMMA: re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d+)?"),
}


def with_decimal_points(rows: Sequence[Keyed], way: str | None, separator: str) -> list[Keyed]:
    """`separator` is that of a CSV file, which hints at the language that it was saved in."""
    if _decimal_way(rows, way, separator) == POINT:
        return list(rows)
    return [
        row._replace(answer=row.answer.replace(".", "").replace(",", ".")) if _fitting_ways(row.answer) else row
        for row in rows
    ]


def _decimal_way(rows: Sequence[Keyed], way: str | None, separator: str) -> str:
    fitting = [(row, ways) for row in rows if (ways := _fitting_ways(row.answer))]
    only = {each: next((row for row, ways in fitting if ways == {each}), None) for each in DECIMAL_WAYS}
    if way:
        if misfit := only[COMMA if way == POINT else POINT]:
            raise UserError(f'{_name(misfit)} does not fit keys = "{way}". Write every key in the same way')
        return way
    if (point := only[POINT]) and (comma := only[COMMA]):
        raise UserError(
            f"{_name(comma)} has a decimal comma, and the key {shorten(repr(point.answer))} has not. "
            "Write every key in the same way"
        )
    if (comma := only[COMMA]) and separator not in _DOUBTFUL_MARKS:
        raise AmbiguousKeysError(
            f'{_name(comma)} may have a decimal comma or be a list. Set keys = "{COMMA}" or answer_type = "latex"',
            DECIMAL_WAYS,
        )
    marks = set(_DOUBTFUL_MARKS.get(separator, ""))
    # GSM8K's "#### 2,125" is English, however the file was saved.
    doubtful = next((row for row, _ in fitting if marks & set(row.answer) and "###" not in row.answer), None)
    if doubtful and not any(only.values()):
        raise AmbiguousKeysError(
            f'{_name(doubtful)} may have decimals or thousands. Set keys = "{POINT}" or keys = "{COMMA}"', DECIMAL_WAYS
        )
    return COMMA if only[COMMA] else POINT


def _fitting_ways(answer: Any) -> set[str]:
    """None for a key that has neither mark."""
    found = isinstance(answer, str) and _MARKED_NUMBER.fullmatch(answer.rpartition("###")[2].strip()[:200])
    digits = found["digits"] if found else ""
    return {way for way, form in _FORMS.items() if digits and form.fullmatch(digits)}


def _name(row: Keyed) -> str:
    return f"{row.place}: the key {shorten(repr(row.answer.rpartition('###')[2].strip()))}"
