"""Failures that a user can fix. Each message is one line: what is wrong, where, and the remedy."""

import difflib
from collections.abc import Iterable

from audio_interference.terminal.secrets import hide


class UserError(Exception):
    """Bad input. Scripts print the message without a traceback."""


class ModelUnavailableError(UserError):
    """One model cannot run here, though the command line is sound."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid value, or else all of them."""
    valid = list(valid)
    close = difflib.get_close_matches(word, valid, n=1, cutoff=0.7)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(valid)}."


def shorten(text: object, width: int = 70) -> str:
    line = " ".join(hide(str(text))[: width * 20].split())  # first, or the cut would leave half of a key
    return line if len(line) <= width else line[: width - 1] + "…"


def describe(error: BaseException) -> str:
    """Any exception as one line."""
    if isinstance(error, UserError):
        return str(error)
    return shorten(f"{type(error).__name__}: {error}", 500)
