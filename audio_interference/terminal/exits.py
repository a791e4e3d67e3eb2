"""How a script ends: each failure becomes one line and an exit code."""

import errno
import io
import os
import select
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from audio_interference.terminal.errors import (
    DEBUG_VARIABLE,
    ModelUnavailableError,
    UserError,
    describe,
    place_of,
    show_traceback,
)
from audio_interference.terminal.messages import say
from audio_interference.terminal.secrets import hide


class Terminated(KeyboardInterrupt):
    """SIGTERM, which schedulers send. It unwinds the way Ctrl-C does."""


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler and a parent may both send it
    raise Terminated


def unwind_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, _terminate)


def explain(error: Exception) -> str:
    """The line that a failure gets, with what the code that it passed through had to add."""
    show_traceback(error)
    cause = hide(_cause(error))
    return " ".join([cause if cause.endswith((".", "?")) else f"{cause}.", *getattr(error, "__notes__", [])])


def _cause(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{error.filename or 'cannot write'}: {error.strerror}. Free some space and repeat the command"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{place_of(error)}{error.filename}: {error.strerror}. Check the path and its permissions"
    return f"{describe(error)} (set {DEBUG_VARIABLE}=1 for the traceback)"


@contextmanager
def refusing_exits() -> Iterator[None]:
    """Around a user's code. Its `sys.exit(0)` would end the script without a result, and look like success."""
    try:
        yield
    except SystemExit as stop:
        last_frame = traceback.extract_tb(stop.__traceback__)[-1]
        place = f"{last_frame.filename}, line {last_frame.lineno}"
        error = ModelUnavailableError(f"{place} called sys.exit({stop.code!r}). Remove the call, or mend its cause")
        for note in getattr(stop, "__notes__", []):
            error.add_note(note)
        raise error from stop


def run_script(job: Callable[[], object]) -> None:
    """Run a script's job, turning each failure into one line and a non-zero exit."""
    unwind_on_sigterm()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a path's name need not be text
    try:
        job()
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
        sys.exit(143 if isinstance(stop, Terminated) else 130)
    except Exception as error:
        if isinstance(error, BrokenPipeError) and _output_is_closed():
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes it again as it ends
            sys.exit(128 + signal.SIGPIPE)
        say(f"error: {explain(error)}")
        sys.exit(1)


def _output_is_closed() -> bool:
    """As by `| head`. Any other broken pipe is a failure."""
    watcher = select.poll()
    watcher.register(sys.stdout, select.POLLERR)
    return bool(watcher.poll(0))
