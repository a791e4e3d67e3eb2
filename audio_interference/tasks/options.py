"""A row's options, from a list, a list that a spreadsheet holds as text, or a column for each."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from audio_interference.storage.jsonl import Row
from audio_interference.tasks.columns import is_blank
from audio_interference.tasks.names import plain_name
from audio_interference.terminal.errors import UserError, shorten

_STRING = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""", re.DOTALL)


def read_options(row: Row, columns: Sequence[str]) -> Any:
    """As a result row's `choices`: a list, a `text` and a `label` list, or an empty string."""
    values = [row.get(column) for column in columns]
    if len(values) > 1 and not plain_name(columns[0]).endswith("choicestext"):
        if re.search("(?:incorrect|wrong|distractor).*s$", plain_name(columns[-1])):  # a list of the wrong ones
            wrong = _parse(values[-1]) if isinstance(values[-1], str) else values[-1]
            return _without_padding([*values[:-1], *(wrong if isinstance(wrong, list) else [wrong])])
        texts = _without_padding(values)
        if gap := next((column for column, text in zip(columns, texts, strict=False) if is_blank(text)), None):
            raise UserError(f"the option {gap} is empty, and a later one is not. Fill it, or move the others up")
        return texts or ""
    if not values or is_blank(values[0]):
        return ""
    parsed = [_parse(value) if isinstance(value, str) else value for value in values]
    value = parsed[0] if len(parsed) == 1 else {"text": parsed[0], "label": parsed[1]}
    if isinstance(value, list) and all(isinstance(item, dict) and "text" in item and "label" in item for item in value):
        value = {part: [item[part] for item in value] for part in ("text", "label")}
    if isinstance(value, dict) and "text" not in value:  # {"A": ..., "B": ...}
        value = {"text": list(value.values()), "label": list(value)}
    if isinstance(value, dict) and isinstance(value["text"], list):
        texts = _without_padding(value["text"])
        if len(texts) < len(value["text"]):
            return {part: items[: len(texts)] for part, items in value.items() if isinstance(items, list)}
    return _without_padding(value) if isinstance(value, list) else value


def _without_padding(options: list[Any]) -> list[Any]:
    count = len(options)
    while count and is_blank(options[count - 1]):
        count -= 1
    if any(is_blank(option) and not isinstance(option, str) for option in options[:count]):
        raise UserError("an option is null or NaN, and a later one is not. Fill it, or move the others up")
    return options[:count]


def _parse(text: str) -> Any:
    """JSON, or a list as Python or NumPy prints it."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    pieces = _STRING.split(text.strip())  # every second piece is a string
    for place in range(0, len(pieces), 2):
        syntax = re.sub(r"array\(|,\s*dtype=\w+\)", "", pieces[place])
        # NumPy prints no commas, and Python would join such strings into one.
        pieces[place] = "," if syntax.isspace() else re.sub(r"\s*\bnan\b", " None", syntax)
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if isinstance(value := ast.literal_eval("".join(pieces)), list | tuple | dict):
            return list(value) if isinstance(value, tuple) else value
    raise UserError(f'`choices` is {shorten(repr(text))}. Write it as ["one", "two"], or give each option a column')
