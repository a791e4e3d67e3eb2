"""JSON rows from files as people have them: lines or an array, UTF-8/16/32, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import jiter

from audio_interference.terminal.errors import UserError, shorten

Row = dict[str, Any]

MAX_ROW_LENGTH = 16_000_000  # of anything but a JSON object, since a run's samples have no bound
MAX_ARRAY_LENGTH = 250_000_000  # an array is read whole, and lines one by one
MAX_NESTING = 50
_CONTAINERS = {list, dict}
_BLOCK = 1 << 16
_NEXT_TOKEN = re.compile(r"[^\s,\ufeff]")
_SPREAD_START = re.compile(r"\[|\{\Z")  # an array, or an indented object
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a string has only one reading


class _Malformed(Exception):
    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


def encode_row(row: Row) -> bytes:
    return json.dumps(row).encode() + b"\n"  # ASCII, so that no reader splits a row at U+2028


def keys_if_ours(line: bytes) -> list[str]:
    """Those of a row that is spelt exactly as `encode_row` spells it, and none for any other line."""
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict) and line == encode_row(row):
            return list(row)
    return []


def read_rows(path: Path, nan_as_null: bool = False) -> Iterator[tuple[int, Row]]:
    """Yield each row with the line on which it starts. NaN is how pandas fills the gaps of a column."""
    line = 0
    try:
        with open_text(path) as file:
            for line, row in _values(file):
                if not isinstance(row, dict):
                    raise _Malformed(line, f"expected a JSON object, not {shorten(row, 30)}. Write one a line")
                types = set(map(type, row.values()))
                if not _CONTAINERS.isdisjoint(types) and _too_deep(row, MAX_NESTING):
                    raise _too_nested(line)
                if nan_as_null and float in types:
                    row = {name: _before_pandas(value) for name, value in row.items()}
                yield line, row
    except _Malformed as error:
        raise UserError(f"{path}, line {error.line}: {error.problem}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{path}, after line {line}: the gzip data is damaged. Copy the file again") from None
    if not line:
        raise UserError(f"{path}, line 1: the file holds no rows. Check the path, or make the file again")


def _before_pandas(value: Any) -> Any:
    """A gap also turns the other integers of its column into floats."""
    if type(value) is float and value.is_integer():
        return int(value)
    return None if value != value else value


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with path.open("rb") as file:
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4])) as text:
            yield text


def _values(file: TextIO) -> Iterator[tuple[int, Any]]:
    number, first = 0, True
    try:
        while line := file.readline(MAX_ROW_LENGTH + 1):
            number += 1
            if not (text := line.strip().lstrip("\ufeff")):  # files joined with `cat` keep their BOMs
                continue
            if first and _SPREAD_START.match(text):
                yield from _spread_values(line + file.read(MAX_ARRAY_LENGTH), number)
                return
            first = False
            if len(line) > MAX_ROW_LENGTH and not line.endswith("\n") and text.startswith("{"):
                text = (line + file.readline()).strip().lstrip("\ufeff")
            yield number, _value(text, number, file)
    except UnicodeDecodeError as error:  # which is raised for a whole block, ahead of the lines that were read
        number += 1 + error.object.count(b"\n", 0, error.start)
        raise _Malformed(number, "not UTF-8 or UTF-16 text. Save it as UTF-8 JSONL") from None


def _value(text: str, line: int, rest: TextIO) -> Any:
    with suppress(ValueError):  # twice as fast. What it refuses is read, or explained, by the standard parser
        return jiter.from_json(text.encode(), cache_mode="keys")
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise _too_nested(line) from None
    except ValueError as error:
        raise _invalid(line, error, last=not rest.read(_BLOCK).strip()) from None


def _spread_values(whole: str, line: int) -> Iterator[tuple[int, Any]]:
    """The items of one JSON array, or a run of indented objects as jq writes them.

    `json.load` would not take the second, nor say on which line a row starts, which every message about one does.
    """
    if len(whole) > MAX_ARRAY_LENGTH:
        raise _Malformed(line, f"the JSON is longer than {MAX_ARRAY_LENGTH:,} characters. Write one object a line")
    is_array = whole[:_BLOCK].lstrip().lstrip("\ufeff").lstrip().startswith("[")
    position, counted = whole.index("[") + 1 if is_array else 0, 0
    while token := _NEXT_TOKEN.search(whole, position):
        line, counted = line + whole.count("\n", counted, token.start()), token.start()
        if is_array and token[0] == "]":
            if more := _NEXT_TOKEN.search(whole, token.end()):
                line += whole.count("\n", token.start(), more.start())
                raise _Malformed(line, "more follows the JSON array. Write one array, or one object a line")
            return
        try:
            value, position = _DECODER.raw_decode(whole, token.start())
        except RecursionError:
            raise _too_nested(line) from None
        except ValueError as error:
            at_the_end = getattr(error, "pos", 0) > len(whole) - 16 or "Unterminated" in str(error)
            raise _invalid(line, error, last=at_the_end) from None
        yield line, value
    if is_array:
        raise _Malformed(line, "the JSON array is cut off. Copy or make the file again")


def _too_deep(container: Any, levels: int) -> bool:
    for item in container.values() if type(container) is dict else container:
        if type(item) in _CONTAINERS and (levels == 1 or _too_deep(item, levels - 1)):
            return True
    return False


def _too_nested(line: int) -> _Malformed:
    return _Malformed(line, f"the row nests deeper than {MAX_NESTING} levels. Flatten or remove it")


def _invalid(line: int, error: ValueError, last: bool) -> _Malformed:
    reason = shorten(getattr(error, "msg", error)).removesuffix(" at").removesuffix(" starting")
    if last:
        return _Malformed(line, f"the last row is cut off or not JSON ({reason}). Finish the file or delete the row")
    return _Malformed(line, f"not valid JSON ({reason}). Repair the row: JSONL has one object a line")
