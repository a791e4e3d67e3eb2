"""What every script shows: flags, messages, progress and exit codes. Only results go to standard output."""

import argparse
import difflib
import errno
import functools
import math
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from audio_interference.errors import UserError, describe

DEBUG_VARIABLE = "AUDIO_INTERFERENCE_DEBUG"


def say(message: str) -> None:
    # Messages quote files and models, whose control characters must not drive the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    if "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(text, file=sys.stderr)
    else:
        print(text, file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")


@functools.cache
def warn_once(message: str) -> None:
    warn(message)


def progress(label: str, total: int, unit: str, done: int = 0, delay: float = 0) -> Any:
    """A bar with time left. In a log file it is redrawn twice a minute."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=label, total=total, initial=done, unit=f" {unit}", delay=delay,
        mininterval=interval, miniters=1, smoothing=0, dynamic_ncols=True,
    )  # fmt: skip


class Parser(argparse.ArgumentParser):
    """Errors take one line. Flags are never abbreviated, so a new flag cannot break an old command."""

    def __init__(self, description: str | None, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(description=description, formatter_class=formatter, allow_abbrev=False, **options)

    def parse(self, arguments: Sequence[str] | None = None) -> argparse.Namespace:
        arguments = sys.argv[1:] if arguments is None else arguments
        # Before argparse, which would report a mistyped flag as a missing one.
        self.refuse_unknown_flags(arguments)
        return self.parse_args(arguments)

    def refuse_unknown_flags(self, arguments: Sequence[str], *others: "Parser") -> None:
        known = [flag for parser in (self, *others) for flag in parser._option_string_actions]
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
seed_number = number_flag(int, "a whole number from 0 to 4294967295", lambda value: 0 <= value < 2**32)
non_negative = number_flag(float, "a number of 0 or more", lambda value: value >= 0)
positive = number_flag(float, "a number above 0", lambda value: value > 0)
fraction = number_flag(float, "a number above 0 and at most 1", lambda value: 0 < value <= 1)


def path_flag(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("expected a path, not an empty string")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


class Terminated(KeyboardInterrupt):
    """SIGTERM, which schedulers send. It unwinds the way Ctrl-C does."""


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler and a parent may both send it
    raise Terminated


def unwind_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, _terminate)


def explain(error: Exception) -> str:
    """The line that a failure gets, with what the code that it passed through had to add."""
    if os.environ.get(DEBUG_VARIABLE):
        traceback.print_exception(error)
    cause = _cause(error)
    return " ".join([cause if cause.endswith((".", "?")) else f"{cause}.", *getattr(error, "__notes__", [])])


def _cause(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{error.filename or 'cannot write'}: {error.strerror}. Free some space and repeat the command"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions"
    return f"{describe(error)} (set {DEBUG_VARIABLE}=1 for the traceback)"


def run_script(job: Callable[[], object]) -> None:
    """Run a script's job, turning each failure into one line and a non-zero exit."""
    unwind_on_sigterm()
    try:
        job()
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
        sys.exit(143 if isinstance(stop, Terminated) else 130)
    except Exception as error:
        say(f"error: {explain(error)}")
        sys.exit(1)
