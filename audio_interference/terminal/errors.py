"""Failures that a user can fix. Each message is one line: what is wrong, where, and the remedy."""

import difflib
import os
import sys
import traceback
from collections.abc import Iterable

from audio_interference.terminal.installation import if_own, is_our_command
from audio_interference.terminal.secrets import hide

DEBUG_VARIABLE = "AUDIO_INTERFERENCE_DEBUG"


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
    """Any exception as one line, after the place in the user's own code where it arose."""
    if isinstance(error, UserError):
        return str(error)
    show_traceback(error)
    return place_of(error) + shorten(f"{type(error).__name__}: {error}", 500)


def place_of(error: BaseException) -> str:
    """The last line of the user's that ran, and the line of their script that led there. Empty if none did."""
    frames = [(if_own(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [(file, line) for file, line in frames if file and not is_our_command(file)]
    if not own:
        return place_of(error.__cause__) if error.__cause__ else ""
    last_lines, script, deepest = dict(own), own[0][0], own[-1][0]
    way = "" if deepest == script else f" (from {script}, line {last_lines[script]})"
    return f"{deepest}, line {last_lines[deepest]}{way}: "


def show_traceback(error: BaseException) -> None:
    """Where the user has asked for it. Most failures of a model become a row's `error`, and never end the script."""
    if os.environ.get(DEBUG_VARIABLE) and not vars(error).get("was_shown"):
        vars(error)["was_shown"] = True
        print(hide("".join(traceback.format_exception(error))), end="", file=sys.stderr)
