"""A user's mitigation or sound, in a process of its own.

There, all the files that run are that script's, and nothing that it imports, sets or breaks reaches the model.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from audio_interference.inference.scripts import USUAL_IMPORT_PATH, run_source
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.provenance.sources import Source
from audio_interference.results.code import SCRIPT
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.processes import ProcessFamily

TIMEOUT_VARIABLE = "AUDIO_INTERFERENCE_MITIGATION_TIMEOUT"
_USUAL_TIMEOUT = 60  # seconds for a request
_TIMEOUTS_TO_LOAD = 5  # the first clip may have a detector to download
_SECONDS_TO_STOP = 5
_MOST_LOSSES = 3  # of its process, in a row
_STATE = threading.Lock()


class ScriptError(UserError):
    """The message names the script."""


class ScriptProcess:
    """It starts when it is first needed. Calls at the same time each get a process."""

    def __init__(self, subject: str, path: Path, source: bytes) -> None:
        """Each message about it starts with the `subject`."""
        self.path, self.version = path, Source.of(SCRIPT, path, source)
        self._subject, self._source = subject, source
        self._timeout = _read_timeout()
        self._seconds_to_load: float | None = None  # unknown until a call has warmed it up
        self._ran_files: list[Source] = []
        self._children: list[_Child] = []
        self._idle: list[_Child] = []
        self._losses: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_children": [], "_idle": []}

    def files(self) -> list[Source]:
        """The user's own that have run. It only grows."""
        return list(self._ran_files)

    def try_afresh(self) -> None:
        """A script that keeps dying or hanging is given up on, but only until the next run."""
        self._losses = []

    def stop(self) -> None:
        with _STATE:
            children, idle, self._children, self._idle = self._children, self._idle, [], []
        for child in children:
            child.stop(_SECONDS_TO_STOP if child in idle else 0)

    def call(self, function: Callable[..., Any], *arguments: object, warms_up: bool = False) -> Any:
        """Run a function of ours there. It gets the script's module, and then the arguments."""
        if len(self._losses) >= _MOST_LOSSES:
            raise ScriptError(self._losses[-1])
        with _STATE:
            if is_new := not self._idle:
                self._children.append(child := _Child(self._subject, self.path, self._source))
            else:
                child = self._idle.pop()
        started = time.monotonic()
        try:
            outcome, ran_files = child.ask((function, arguments), self._seconds_allowed(is_new))
        except ScriptError as loss:
            is_hopeless = child.was_too_slow and self._seconds_to_load is None  # each try would take that long
            self._losses += [str(loss)] * (_MOST_LOSSES if is_hopeless else 1)
            raise
        with _STATE:
            if child in self._children:  # it may have been stopped meanwhile
                self._idle.append(child)
            self._ran_files += [file for file in ran_files if file not in self._ran_files]
            self._losses = []
            if warms_up:
                self._seconds_to_load = max(self._seconds_to_load or 0, time.monotonic() - started)
        if isinstance(outcome, ScriptError):
            raise ScriptError(f"{self._subject} {outcome}")
        return outcome

    def _seconds_allowed(self, is_new: bool) -> float:
        if self._seconds_to_load is None:
            return _TIMEOUTS_TO_LOAD * self._timeout
        return self._timeout + is_new * self._seconds_to_load


def _read_timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or str(_USUAL_TIMEOUT)
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise UserError(f"{TIMEOUT_VARIABLE} is {text!r}. Give it a number of seconds, above 0 and at most a day")


class _Child:
    """Not a ProcessPoolExecutor, which waits for ever if its worker is killed as it writes, or leaves a fork behind."""

    def __init__(self, subject: str, path: Path, source: bytes) -> None:
        context = multiprocessing.get_context("spawn")
        self._name, self.was_too_slow = f"{subject} {path}", False
        self._stopping, self._is_stopped = threading.Lock(), False
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, USUAL_IMPORT_PATH, path, source), daemon=True)
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")  # or it runs the model script
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = main
            theirs.close()
        assert self._process.pid
        self._family = ProcessFamily(self._process.pid)

    def ask(self, job: object, seconds: float) -> tuple[object, list[Source]]:
        deadline = threading.Timer(seconds, self._give_up)
        deadline.daemon = True
        deadline.start()
        try:
            self._connection.send(job)
            reply: tuple[object, list[Source]] = self._connection.recv()
        except (EOFError, OSError):
            self.stop(_SECONDS_TO_STOP)
            if self.was_too_slow:
                problem = f"gave no answer in {seconds:.3g} s. If it is only slow, raise {TIMEOUT_VARIABLE}"
            else:
                problem = f"died with exit code {self._process.exitcode}"
            raise ScriptError(f"{self._name} {problem}") from None
        finally:
            deadline.cancel()
        return reply

    def stop(self, seconds: float) -> None:
        """The script gets that long to close its files. Then it is killed, with all that it has started."""
        with self._stopping:
            if self._is_stopped:
                return
            self._is_stopped = True
            self._family.note_members()
            deadline = threading.Timer(seconds, self._family.kill)
            deadline.start()
            try:
                if seconds:  # otherwise another thread is using the connection
                    self._connection.close()
                self._process.join()
            finally:
                deadline.cancel()
                self._family.kill()

    def _give_up(self) -> None:
        self.was_too_slow = True
        self._family.kill()


# The rest runs in the child.


def _serve(connection: Connection, import_path: list[str], path: Path, source: bytes) -> None:
    _set_up(connection, import_path)
    files, load = OwnFiles(path), cache(run_source)
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = connection.recv()
            try:
                outcome = function(load(path, source), *arguments)
            except UserError as error:
                outcome = ScriptError(str(error))
            connection.send((outcome, files.look()))  # the files that ran before a failure are recorded too


def _set_up(connection: Connection, import_path: list[str]) -> None:
    os.setsid()
    parent = multiprocessing.parent_process()
    assert parent
    # The sentinel closes when the parent dies. A thread could not act on that while the script hangs in C code.
    subprocess.Popen("read _; kill -KILL 0", shell=True, stdin=parent.sentinel)
    # Nothing that the script starts may keep the connection open, since its end is how the parent learns of a death.
    os.set_inheritable(connection.fileno(), False)
    os.register_at_fork(after_in_child=connection.close)
    sys.path[:] = import_path
    multiprocessing.current_process().daemon = False  # this line and the next are for the script's own pools
    multiprocessing.set_start_method(None, force=True)
    os.dup2(2, 1)  # what the script prints is a message, and no part of our output
