"""Messages and progress. They go to standard error, since standard output is for results."""

import functools
import sys
import threading
import time
from typing import Any

from audio_interference.terminal.secrets import hide


def say(message: str) -> None:
    # Messages quote files and models, whose control characters must not drive the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in hide(message))
    if "tqdm" in sys.modules:
        _bar_class().write(text, file=sys.stderr)
    else:
        print(text, file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")


@functools.cache
def warn_once(message: str) -> None:
    warn(message)


def progress(label: str, total: int, unit: str, done: int = 0, delay: float = 0) -> Any:
    """A bar with time left. In a log file it is redrawn twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return _bar_class()(
        desc=label, total=total, initial=done, unit=f" {unit}", delay=delay,
        mininterval=interval, miniters=1, smoothing=0, dynamic_ncols=True,
    )  # fmt: skip


@functools.cache
def _bar_class() -> Any:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is shared among processes, and one that dies leaks it with a warning

    class Bar(tqdm):  # type: ignore[misc]
        def refresh(self, *arguments: Any, **keywords: Any) -> None:
            # Or a message would draw it before its delay is over, and it would never end its line.
            if not self.delay or time.time() >= self.start_t + self.delay:
                super().refresh(*arguments, **keywords)

    return Bar
