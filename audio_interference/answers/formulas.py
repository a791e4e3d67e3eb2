"""What a formula is worth. `math-verify` says so in a process of its own, which `formula_worker.py` describes."""

import atexit
import functools
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audio_interference.answers.notation import as_latex
from audio_interference.terminal.errors import UserError, shorten
from audio_interference.terminal.installation import install_hint
from audio_interference.terminal.messages import warn_once

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS = 5.0  # of processor time, for each request
_WORKER = Path(__file__).with_name("formula_worker.py")
_GAVE_UP = object()
_one_at_a_time = threading.Lock()


@functools.cache
def require_library() -> None:
    if not find_spec("math_verify"):
        raise UserError(f"LaTeX answers need math-verify. {install_hint('math')}")


def spelling(formula: str) -> str | None:
    """In the library's normal spelling, or as it was written where that takes too long."""
    found = _ask("spelling", formula)
    return formula if found is _GAVE_UP else found


def last_delimited(text: str) -> str | None:
    found = _ask("last_delimited", text)
    if found is _GAVE_UP:
        return text
    return spelling(found) if found else None


def same_value(answer: str, key: str) -> bool:
    key = as_latex(key)
    return answer == spelling(key) or _ask("same_value", as_latex(answer), key) is True


def plainly_differ(answer: str, other: str) -> bool:
    """By their numbers alone, which spares a vote the library's algebra on each pair of samples."""
    first, second = _ask("sizes", answer), _ask("sizes", other)
    if _GAVE_UP in (first, second):  # it would give up again on each pair
        return True
    if not (first and second):
        return False
    return all(high < other_low or other_high < low for low, high in first for other_low, other_high in second)


@functools.lru_cache(maxsize=16384)
def _ask(job: str, *formulas: str) -> Any:
    with _one_at_a_time:
        worker = _worker()
        assert worker.stdin and worker.stdout
        reply = ""
        try:
            with suppress(BrokenPipeError):
                print(json.dumps([job, *formulas]), file=worker.stdin, flush=True)
                reply = worker.stdout.readline()
        finally:
            if not reply:  # also after Ctrl-C, or the next request would get this one's reply
                _stop()
    if reply:
        return json.loads(reply)
    if worker.returncode != -signal.SIGPROF:  # that says nothing about the formula
        raise UserError(
            f"the process that runs math-verify ended with exit code {worker.returncode}. Repeat the command. "
            "If it ends again, see whether `import math_verify` works"
        )
    warn_once(
        f"math-verify gave up on {shorten(formulas[0])} after {SECONDS:g} s of processor time, "
        "so it counts as unequal to any formula that is spelt otherwise"
    )
    return _GAVE_UP


@functools.cache
def _worker() -> "Popen[str]":
    """It ends when its input closes, and so with this process."""
    from subprocess import DEVNULL, PIPE, Popen  # few result files need it

    require_library()
    command = [sys.executable, "-P", str(_WORKER), str(SECONDS)]  # -P, or types.py would hide Python's own
    variables = os.environ | {"PYTHONHASHSEED": "0"}  # SymPy's way to a result follows the order of its sets
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=variables, text=True, start_new_session=True)


@atexit.register
def _stop() -> None:
    if _worker.cache_info().currsize:
        worker = _worker()
        _worker.cache_clear()
        worker.kill()
        worker.communicate()
