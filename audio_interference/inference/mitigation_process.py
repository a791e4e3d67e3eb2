"""A mitigation's script, in a process of its own.

There, all the files that run are that mitigation's, and nothing that it imports, sets or breaks reaches the model.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from audio_interference.inference.scripts import USUAL_IMPORT_PATH, describe_failure, run_source
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.provenance.sources import Source
from audio_interference.requests.mitigations import Mitigation
from audio_interference.requests.request import Request
from audio_interference.results.code import SCRIPT
from audio_interference.terminal.errors import UserError, shorten

_SECONDS_TO_STOP = 5


class MitigationError(UserError):
    """The message names the script."""


class Voting(NamedTuple):
    votes: int
    temperature: float | None


class _Reply(NamedTuple):
    value: Any
    problem: str | None
    ran_files: list[Source]


class MitigationProcess:
    """Called with a request, as the script's own function would be. It starts when it is first needed."""

    def __init__(self, path: Path, source: bytes) -> None:
        self.path, self.version, self._source = path, Source.of(SCRIPT, path, source), source
        self._ran_files: list[Source] = []
        self._child: subprocess.Popen[bytes] | None = None

    def __call__(self, request: Request) -> Request:
        if not self._child:
            self.start()
        mitigated: Request = self._exchange(request)
        return mitigated

    def files(self) -> list[Source]:
        """The user's own that have run. It only grows."""
        return list(self._ran_files)

    def start(self) -> Voting:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(USUAL_IMPORT_PATH)},
        )
        try:
            voting: Voting = self._exchange((self.path, self._source))
        except BaseException:
            self.stop()
            raise
        return voting

    def stop(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin:
            with suppress(OSError):
                child.stdin.close()
            child.wait()

    def _exchange(self, message: object) -> Any:
        child = self._child
        assert child and child.stdin and child.stdout
        try:
            pickle.dump(message, child.stdin)
            child.stdin.flush()
            reply: _Reply = pickle.load(child.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            raise MitigationError(f"the mitigation {self.path} died with exit code {child.returncode}") from None
        self._ran_files += [file for file in reply.ran_files if file not in self._ran_files]
        if reply.problem:
            raise MitigationError(reply.problem)
        return reply.value


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process, by closing its input
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the script prints is a message, and no part of a reply
    threading.Thread(target=_receive, args=(incoming, inbox), daemon=True).start()
    mitigation = files = None
    for message in iter(inbox.get, None):
        value: Any = None
        problem = None
        try:
            if mitigation is None:
                path, source = message
                files = OwnFiles(path)
                mitigation = _load(path, source)
                value = Voting(mitigation.votes, mitigation.temperature)
            else:
                value = _apply(mitigation, message, path)
        except UserError as error:
            problem = str(error)
        with suppress(BrokenPipeError):
            pickle.dump(_Reply(value, problem, files.look() if files else []), outgoing)
            outgoing.flush()


def _receive(incoming: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(incoming))
    inbox.put(None)
    time.sleep(_SECONDS_TO_STOP)
    os._exit(1)  # the script hangs


def _load(path: Path, source: bytes) -> Mitigation:
    mitigation = run_source(path, source, "MITIGATION")
    if not isinstance(mitigation, Mitigation) or not callable(mitigation.apply):
        raise UserError(f"{path} defines no MITIGATION = Mitigation(apply=function). Copy mitigations/drop_audio.py")
    votes, temperature = mitigation.votes, mitigation.temperature
    if type(votes) is not int or not 1 <= votes <= 1024:
        raise UserError(f"{path}: votes is {shorten(repr(votes))}. Give a whole number from 1 to 1024")
    if votes == 1 and temperature is not None:
        raise UserError(f"{path}: a temperature is for a vote. Set votes too, or use the command's --temperature")
    if votes > 1 and not (isinstance(temperature, int | float) and 0 < temperature < 100):
        raise UserError(f"{path}: temperature is {shorten(repr(temperature))}. Give a number above 0, such as 0.5")
    return mitigation


def _apply(mitigation: Mitigation, request: Request, path: Path) -> Request:
    try:
        result = mitigation.apply(request)
    except (Exception, SystemExit) as error:
        raise UserError(f"the mitigation {describe_failure(path, error)}") from None
    if problem := _fault_of(result, request):
        raise UserError(f"the mitigation {path} {problem}")
    audio = None if result.audio is None else np.array(result.audio, np.float32)
    return Request(id=request.id, text=str(result.text), audio=audio, sampling=request.sampling, seed=request.seed)


def _fault_of(result: object, request: Request) -> str | None:
    remedy = "Return dataclasses.replace(request, text=..., audio=...)"
    if not isinstance(result, Request):
        return f"returned {shorten(repr(result))}, which is no Request. {remedy}"
    for name in ("id", "sampling", "seed"):
        if getattr(result, name) != getattr(request, name):
            return f"changed the request's {name}, and may change only its text and its audio. {remedy}"
    if not isinstance(result.text, str) or not result.text.strip():
        return f"returned the text {shorten(repr(result.text))}. Give a string with the question"
    audio: object = result.audio
    if audio is None:
        return None
    remedy = "Give 16 kHz mono samples as a NumPy array of floats, or None"
    if not isinstance(audio, np.ndarray):
        return f"returned audio of the type {type(audio).__name__}. {remedy}"
    if audio.ndim != 1 or not audio.size or audio.dtype.kind != "f":
        return f"returned audio of the shape {audio.shape} and the type {audio.dtype}. {remedy}"
    if not (np.abs(audio) <= np.finfo(np.float32).max).all():
        return f"returned audio with NaN or infinite samples. {remedy}"
    return None
