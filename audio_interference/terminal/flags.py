"""Parsing a command line, and the kinds of value that flags take."""

import argparse
import difflib
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from audio_interference.terminal.messages import say


class Parser(argparse.ArgumentParser):
    """Errors take one line. Flags are never abbreviated, so a new flag cannot break an old command."""

    def __init__(self, description: str | None, **arguments: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(description=description, formatter_class=formatter, allow_abbrev=False, **arguments)

    def parse(self, arguments: Sequence[str] | None = None) -> argparse.Namespace:
        arguments = sys.argv[1:] if arguments is None else arguments
        # Before argparse, which would report a mistyped flag as a missing one.
        self.refuse_unknown_flags(arguments)
        return self.parse_args(arguments)

    def flags(self) -> set[str]:
        return set(self._option_string_actions)

    def destinations(self) -> set[str]:
        """The names under which its values are parsed."""
        return {action.dest for action in self._actions} | self._defaults.keys()

    def refuse_unknown_flags(self, arguments: Sequence[str], *others: "Parser") -> None:
        known = [flag for parser in (self, *others) for flag in parser.flags()]
        for flag in (word.split("=")[0] for word in arguments if word.startswith("--") and " " not in word):
            if flag not in known:
                close = difflib.get_close_matches(flag, known, n=1)
                self.error(f"unknown flag {flag}" + (f"; the nearest is {close[0]}" if close else ""))

    def error(self, message: str) -> NoReturn:
        say(f"error: {message}. See {self.prog} --help")
        sys.exit(2)


def number_flag(kind: type, expected: str, accepts: Callable[[float], bool]) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if math.isfinite(value := kind(text)) and accepts(value):
                return value
        except (ValueError, OverflowError):
            pass
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


positive_int = number_flag(int, "a whole number of 1 or more", lambda value: value >= 1)
sample_count = number_flag(int, "a whole number from 1 to 1024", lambda value: 1 <= value <= 1024)
seed_number = number_flag(int, "a whole number from 0 to 4294967295", lambda value: 0 <= value < 2**32)
non_negative = number_flag(float, "a number of 0 or more", lambda value: value >= 0)
positive = number_flag(float, "a number above 0", lambda value: value > 0)
fraction = number_flag(float, "a number above 0 and at most 1", lambda value: 0 < value <= 1)


def path_flag(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("expected a path, not an empty string")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)
