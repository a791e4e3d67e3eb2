"""Rows inside a JSON object, and columns inside a column."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from audio_interference.storage.jsonl import MAX_ARRAY_LENGTH, Row, open_text
from audio_interference.tasks.names import USUAL_NAMES, Naming, named_columns, plain_name
from audio_interference.terminal.errors import UserError, shorten


def wrapped_rows(path: Path, naming: Naming) -> list[tuple[str, Row]]:
    """Those of a file like {"examples": [...]}, each with its place. No rows for any other file."""
    wrapper = _whole_object(path)
    if naming.is_header(list(wrapper)):  # it is a row itself
        return []
    lists = {name: value for name, value in wrapper.items() if isinstance(value, list) and dict in map(type, value[:1])}
    with_questions = [name for name, rows in lists.items() if naming.position(list(rows[0]), "question") is not None]
    names = with_questions or list(lists)
    if not names:
        return []
    if len(names) > 1:
        raise UserError(f"{path} has several lists of rows: {shorten(', '.join(names))}. Save the one to run by itself")
    passage = {name: value for name, value in wrapper.items() if naming.is_for(name, "passage")}
    rows = []
    for number, row in enumerate(lists[names[0]], 1):
        place = f"row {number} of {shorten(names[0])}"
        if not isinstance(row, dict):
            raise UserError(f"{path}, {place}: expected a JSON object, not {shorten(row, 30)}. Repair or delete it")
        rows.append((place, passage | row))
    return rows


def _whole_object(path: Path) -> Row:
    """Empty unless the file is one JSON object. The reader of rows explains a broken file."""
    with suppress(ValueError, RecursionError, EOFError, OSError, zlib.error), open_text(path) as file:
        start = file.read(1000)
        if start.lstrip().startswith("{"):
            return dict(json.loads(start + file.read(MAX_ARRAY_LENGTH), strict=False))
    return {}


def unnest(rows: Sequence[Row], naming: Naming) -> None:
    """Give a column to each path that the task names, and to each part of a `question` that has a stem."""
    paths = [name for name in named_columns(naming.columns, *USUAL_NAMES) if "." in name]
    for row in rows:
        for path in paths:
            if (value := value_at(row, path)) is not None:
                row[path] = value
        for name in [name for name, value in row.items() if type(value) is dict and plain_name(name) == "question"]:
            parts = {f"{name}.{part}": value for part, value in row[name].items()}
            if naming.position(list(parts), "question") is not None:
                del row[name]
                row.update(parts)


def value_at(value: Any, path: str) -> Any:
    """A step is a field, a place in a list from 0, or a field of each item of a list."""
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal():
        inner = value[int(step)] if int(step) < len(value) else None
    elif isinstance(value, list):
        items = [item.get(step) for item in value if isinstance(item, dict)]
        inner = items if any(item is not None for item in items) else None
    else:
        inner = value.get(step) if isinstance(value, dict) else None
    return value_at(inner, rest) if rest else inner
