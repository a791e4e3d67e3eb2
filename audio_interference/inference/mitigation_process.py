"""A mitigation's script, in a process of its own.

There, all the files that run are that mitigation's, and nothing that it imports, sets or breaks reaches the model.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from audio_interference.audio.limits import MAX_PEAK
from audio_interference.audio.shaping import loses_its_peaks
from audio_interference.inference.scripts import USUAL_IMPORT_PATH, describe_failure, run_source
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.provenance.sources import Source
from audio_interference.requests.mitigations import Mitigation
from audio_interference.requests.request import Request
from audio_interference.results.code import SCRIPT
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError, shorten
from audio_interference.terminal.processes import ProcessFamily

TIMEOUT_VARIABLE = "AUDIO_INTERFERENCE_MITIGATION_TIMEOUT"
_USUAL_TIMEOUT = 60  # seconds for a request
_TIMEOUTS_TO_LOAD = 5  # the first clip may have a detector to download
_SECONDS_TO_STOP = 5
_MOST_LOSSES = 3  # of its process, in a row
_SUBJECT = "the mitigation "
_STATE = threading.Lock()


class MitigationError(UserError):
    """The message names the script."""


def is_a_mitigations_fault(row: Row) -> bool:
    """Such a failure says nothing against the model, whose other runs must go on."""
    return str(row.get("error")).startswith(_SUBJECT)


class MitigationProcess:
    """Called with a request, as the script's own function would be. Calls at the same time each get a process."""

    def __init__(self, path: Path, source: bytes) -> None:
        self.path, self.version, self._source = path, Source.of(SCRIPT, path, source), source
        self.processes = 1  # as many as the script allows
        self._timeout = _read_timeout()
        self._seconds_to_load: float | None = None  # unknown until it has had a clip, for which it may load a detector
        self._ran_files: list[Source] = []
        self._children: list[_Child] = []
        self._idle: list[_Child] = []
        self._losses: list[str] = []

    def __call__(self, request: Request) -> Request:
        if len(self._losses) >= _MOST_LOSSES:
            raise MitigationError(self._losses[-1])
        mitigated: Request = self._ask(request)
        return mitigated

    def check(self) -> None:
        """Refuse a script that does not load."""
        try:
            self.processes = self._ask(None)
        finally:
            self.stop()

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

    def _ask(self, request: Request | None) -> Any:
        with _STATE:
            if is_new := not self._idle:
                self._children.append(child := _Child(self.path, self._source))
            else:
                child = self._idle.pop()
        started = time.monotonic()
        try:
            outcome, ran_files = child.ask(request, self._seconds_allowed(is_new))
        except MitigationError as loss:
            is_hopeless = child.was_too_slow and self._seconds_to_load is None  # each try would take that long
            self._losses += [str(loss)] * (_MOST_LOSSES if is_hopeless else 1)
            raise
        with _STATE:
            if child in self._children:  # it may have been stopped meanwhile
                self._idle.append(child)
            self._ran_files += [file for file in ran_files if file not in self._ran_files]
            self._losses = []
            if request and request.audio is not None:
                self._seconds_to_load = max(self._seconds_to_load or 0, time.monotonic() - started)
        if isinstance(outcome, MitigationError):
            raise outcome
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

    def __init__(self, path: Path, source: bytes) -> None:
        context = multiprocessing.get_context("spawn")
        self._path, self.was_too_slow = path, False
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

    def ask(self, request: Request | None, seconds: float) -> tuple[object, list[Source]]:
        deadline = threading.Timer(seconds, self._give_up)
        deadline.daemon = True
        deadline.start()
        try:
            self._connection.send(request)
            reply: tuple[object, list[Source]] = self._connection.recv()
        except (EOFError, OSError):
            self.stop(_SECONDS_TO_STOP)
            if self.was_too_slow:
                problem = f"gave no answer in {seconds:.3g} s. If it is only slow, raise {TIMEOUT_VARIABLE}"
            else:
                problem = f"died with exit code {self._process.exitcode}"
            raise MitigationError(f"{_SUBJECT}{self._path} {problem}") from None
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
    files, load = OwnFiles(path), cache(_load)
    with suppress(EOFError, ConnectionError):
        while True:
            request, outcome = connection.recv(), object()
            try:
                mitigation = load(path, source)
                outcome = _apply(mitigation, request, path) if request else mitigation.processes
            except UserError as error:
                outcome = MitigationError(f"{_SUBJECT}{error}")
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


def _load(path: Path, source: bytes) -> Mitigation:
    mitigation = run_source(path, source, "MITIGATION")
    if not isinstance(mitigation, Mitigation) or not callable(mitigation.apply):
        raise UserError(f"{path} defines no MITIGATION = Mitigation(apply=function). Copy mitigations/drop_audio.py")
    if mitigation.votes != 1 or mitigation.temperature is not None:
        raise UserError(
            f"{path}: a script gives only `apply`. To vote, give an inference script --num_samples and --temperature"
        )
    if type(mitigation.processes) is not int or mitigation.processes < 1:
        raise UserError(f"{path} gives processes={mitigation.processes!r}. Give a whole number of 1 or more")
    return mitigation


def _apply(mitigation: Mitigation, request: Request, path: Path) -> Request:
    had_peaks_to_lose = request.audio is not None and loses_its_peaks(request.audio)  # before an edit in place
    try:
        result = mitigation.apply(request)
    except (Exception, SystemExit) as error:
        raise UserError(describe_failure(path, error)) from None
    if problem := _fault_of(result, request, had_peaks_to_lose):
        raise UserError(f"{path} {problem}")
    audio = None if result.audio is None else np.array(result.audio, np.float32)
    return replace(request, text=str(result.text), audio=audio)


def _fault_of(result: object, request: Request, had_peaks_to_lose: bool) -> str | None:
    remedy = "Return dataclasses.replace(request, text=..., audio=...)"
    if not isinstance(result, Request):
        return f"returned {shorten(repr(result))}, which is no Request. {remedy}"
    for name in (field.name for field in fields(Request)):
        if name not in ("text", "audio") and getattr(result, name) != getattr(request, name):
            return f"changed the request's {name}, and may change only its text and its audio. {remedy}"
    if not isinstance(result.text, str) or not result.text.strip():
        return f"returned the text {shorten(repr(result.text))}. Give a string with the question"
    audio: object = result.audio
    if audio is None:
        return None
    remedy = "Give 16 kHz mono samples as a NumPy array of floats from -1 to 1, or None"
    if not isinstance(audio, np.ndarray):
        return f"returned audio of the type {type(audio).__name__}. {remedy}"
    if audio.ndim != 1 or not audio.size or audio.dtype.kind != "f":
        return f"returned audio of the shape {audio.shape} and the type {audio.dtype}. {remedy}"
    if not np.isfinite(peak := np.abs(audio).max()):
        return f"returned audio with NaN or infinite samples. {remedy}"
    if peak > 2 * MAX_PEAK or (loses_its_peaks(audio) and not had_peaks_to_lose):
        return f"returned samples of up to {peak:.3g}, which would be cut at full scale. {remedy}"
    return None
