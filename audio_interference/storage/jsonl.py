"""JSON rows from files as people have them: lines or an array, UTF-8/16/32, gzipped or not."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from audio_interference.terminal.errors import UserError, shorten

Row = dict[str, Any]

MAX_ROW_CHARACTERS = 16_000_000
MAX_ARRAY_CHARACTERS = 250_000_000  # an array is read whole, and lines one by one
MAX_NESTING = 50
_CONTAINERS = {list, dict}
_BLOCK = 1 << 16
_NEXT_TOKEN = re.compile(r"[^\s,\ufeff]")
_DECODER = json.JSONDecoder(strict=False)  # a raw tab inside a string has only one reading


class _Malformed(Exception):
    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


def read_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield each row with the line on which it starts."""
    line = 0
    try:
        with ExitStack() as stack:
            for line, row in _values(_open_text(path, stack)):
                if not isinstance(row, dict):
                    raise _Malformed(line, f"expected a JSON object, not {shorten(row, 30)}. Write one a line")
                if _too_deep(row, MAX_NESTING):
                    raise _too_nested(line)
                yield line, row
    except _Malformed as error:
        raise UserError(f"{path}, line {error.line}: {error.problem}") from None
    except UnicodeError:
        raise UserError(f"{path}, after line {line}: not UTF-8 or UTF-16 text. Save it as UTF-8 JSONL") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{path}, after line {line}: the gzip data is damaged. Copy the file again") from None
    if not line:
        raise UserError(f"{path}, line 1: the file holds no rows. Check the path, or make the file again")


def _open_text(path: Path, stack: ExitStack) -> TextIO:
    stream: Any = stack.enter_context(path.open("rb"))
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = stack.enter_context(gzip.open(stream))  # noqa: SIM115
    head = stream.peek(4)[:4]
    encoding = "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else json.detect_encoding(head)
    return stack.enter_context(io.TextIOWrapper(stream, encoding=encoding))


def _values(text: TextIO) -> Iterator[tuple[int, Any]]:
    number, first = 0, True
    while line := text.readline(_BLOCK):
        number += 1
        start = line.strip().lstrip("\ufeff")  # files joined with `cat` keep their BOMs
        if not start and line.endswith("\n"):
            continue
        if first and (start.startswith("[") or start == "{"):
            yield from _spread_values(text, line, number)
            return
        first = False
        if not line.endswith("\n"):
            line += text.readline(MAX_ROW_CHARACTERS - len(line) + 1)
            if len(line) > MAX_ROW_CHARACTERS and not line.endswith("\n"):
                raise _too_long(number)
            if not (start := line.strip().lstrip("\ufeff")):
                continue
        try:
            yield number, _DECODER.decode(start)
        except RecursionError:
            raise _too_nested(number) from None
        except ValueError as error:
            raise _invalid(number, error, last=not text.read(_BLOCK).strip()) from None


def _spread_values(text: TextIO, start: str, line: int) -> Iterator[tuple[int, Any]]:
    """The items of one JSON array, or a run of indented objects as jq writes them.

    `json.load` would not take the second, nor say on which line a row starts, which every message about one does.
    """
    whole = start + text.read(MAX_ARRAY_CHARACTERS + 1 - len(start))
    if len(whole) > MAX_ARRAY_CHARACTERS:
        raise _Malformed(line, f"the JSON is longer than {MAX_ARRAY_CHARACTERS:,} characters. Write one object a line")
    is_array = start.lstrip().lstrip("\ufeff").startswith("[")
    position, counted = whole.index("[") + 1 if is_array else 0, 0
    while token := _NEXT_TOKEN.search(whole, position):
        line, counted = line + whole.count("\n", counted, token.start()), token.start()
        if is_array and token[0] == "]":
            if _NEXT_TOKEN.search(whole, token.end()):
                raise _Malformed(line, "more follows the JSON array. Write one array, or one object a line")
            return
        try:
            value, position = _DECODER.raw_decode(whole, token.start())
        except RecursionError:
            raise _too_nested(line) from None
        except ValueError as error:
            at_the_end = getattr(error, "pos", 0) > len(whole) - 16 or "Unterminated" in str(error)
            raise _invalid(line, error, last=at_the_end) from None
        if position - token.start() > MAX_ROW_CHARACTERS:
            raise _too_long(line)
        yield line, value
    if is_array:
        raise _Malformed(line, "the JSON array is cut off. Copy or make the file again")


def _too_deep(value: Any, levels: int) -> bool:
    if levels == 0:
        return True
    items = value.values() if type(value) is dict else value
    if _CONTAINERS.isdisjoint(map(type, items)):
        return False
    return any([_too_deep(item, levels - 1) for item in items if type(item) in _CONTAINERS])  # noqa: C419 (quicker)


def _too_long(line: int) -> _Malformed:
    return _Malformed(line, f"the row is longer than {MAX_ROW_CHARACTERS:,} characters. Shorten or remove it")


def _too_nested(line: int) -> _Malformed:
    return _Malformed(line, f"the row nests deeper than {MAX_NESTING} levels. Flatten or remove it")


def _invalid(line: int, error: ValueError, last: bool) -> _Malformed:
    reason = shorten(getattr(error, "msg", error)).removesuffix(" at").removesuffix(" starting")
    if last:
        return _Malformed(line, f"the last row is cut off or not JSON ({reason}). Finish the file or delete the row")
    return _Malformed(line, f"not valid JSON ({reason}). Repair the row: JSONL has one object a line")
