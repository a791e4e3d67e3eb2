"""How a script is named together with its parameters: `NAME:key=value,key=value`."""

import math
import re
from contextlib import suppress

from audio_interference.terminal.errors import UserError

Value = bool | int | float | str | None
Arguments = tuple[tuple[str, Value], ...]

_CALL = re.compile(r"(.*?\.py|[^:]*)(?::(.*))?", re.DOTALL)


def split_call(text: str) -> tuple[str, str]:
    """The script, and what follows its colon."""
    found = _CALL.fullmatch(text)
    assert found
    return found[1], found[2] or ""


def read_arguments(text: str) -> dict[str, str]:
    """A value may hold commas."""
    given: dict[str, str] = {}
    for argument in filter(None, re.split(r",(?=\s*\w+\s*=|\Z)", text)):
        name, equals, value = (part.strip() for part in argument.partition("="))
        if not equals or name in given:
            raise UserError(f"{argument!r}: give each parameter once, as name=value")
        given[name] = value
    return given


def spell_call(script: str, arguments: Arguments) -> str:
    """Equal values get one spelling, so that 0.30 and .3 name the same run."""
    listed = ",".join(f"{name}={_spell(value)}" for name, value in arguments)
    return f"{script}:{listed}" if listed else script


def _spell(value: Value) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else str(value).lower()


def numbers_among(given: dict[str, str]) -> dict[str, float]:
    numbers = {}
    for name, text in given.items():
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                numbers[name] = number
    return numbers
