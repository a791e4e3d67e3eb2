"""A mitigation's script, in a process of its own.

There, all the files that run are that mitigation's, and nothing that it imports, sets or breaks reaches the model.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import ModuleType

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


class MitigationProcess:
    """Called with a request, as the script's own function would be. It starts when it is first needed."""

    def __init__(self, path: Path, source: bytes) -> None:
        self.path, self.version, self._source = path, Source.of(SCRIPT, path, source), source
        self._ran_files: list[Source] = []
        self._running: tuple[ProcessPoolExecutor, BaseProcess] | None = None

    def __call__(self, request: Request) -> Request:
        mitigated = self._ask(request)
        assert mitigated
        return mitigated

    def check(self) -> None:
        """Refuse a script that does not load."""
        try:
            self._ask(None)
        finally:
            self.stop()

    def files(self) -> list[Source]:
        """The user's own that have run. It only grows."""
        return list(self._ran_files)

    def stop(self) -> None:
        """The script gets a moment to close its files. Then it is killed, with all that it has started."""
        if not self._running:
            return
        (executor, child), self._running = self._running, None
        deadline = threading.Timer(_SECONDS_TO_STOP, _kill_group, [child])
        deadline.start()
        try:
            executor.shutdown(cancel_futures=True)
        finally:
            deadline.cancel()
            _kill_group(child)

    def _ask(self, request: Request | None) -> Request | None:
        executor, child = self._running = self._running or _start()
        try:
            outcome, ran_files = executor.submit(_serve, self.path, self._source, request).result()
        except BrokenProcessPool:
            self.stop()
            raise MitigationError(f"the mitigation {self.path} died with exit code {child.exitcode}") from None
        self._ran_files += [file for file in ran_files if file not in self._ran_files]
        if isinstance(outcome, MitigationError):
            raise outcome
        return outcome


def _start() -> tuple[ProcessPoolExecutor, BaseProcess]:
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")  # or it would run the model script
    try:
        executor.submit(_set_up, USUAL_IMPORT_PATH)
    finally:
        sys.modules["__main__"] = main
    (child,) = set(multiprocessing.active_children()) - others
    return executor, child


def _kill_group(leader: BaseProcess) -> None:
    assert leader.pid
    with suppress(ProcessLookupError):
        os.killpg(leader.pid, signal.SIGKILL)


# The rest runs in the child.


def _set_up(import_path: list[str]) -> None:
    os.setsid()
    parent = multiprocessing.parent_process()
    assert parent
    # The sentinel closes when the parent dies. A thread could not act on that while the script hangs in C code.
    subprocess.Popen("read _; kill -KILL 0", shell=True, stdin=parent.sentinel)
    sys.path[:] = import_path
    multiprocessing.set_start_method(None, force=True)  # for the script's own pools
    os.dup2(2, 1)  # what the script prints is a message, and no part of our output


def _serve(path: Path, source: bytes, request: Request | None) -> tuple[Request | MitigationError | None, list[Source]]:
    """A failure is returned, so that the files that ran before it are recorded too."""
    files = _own_files(path)
    try:
        mitigation = _load(path, source)
        return _apply(mitigation, request, path) if request else None, files.look()
    except UserError as error:
        return MitigationError(str(error)), files.look()


_own_files = cache(OwnFiles)


@cache
def _load(path: Path, source: bytes) -> Mitigation:
    mitigation = run_source(path, source, "MITIGATION")
    if not isinstance(mitigation, Mitigation) or not callable(mitigation.apply):
        raise UserError(f"{path} defines no MITIGATION = Mitigation(apply=function). Copy mitigations/drop_audio.py")
    if mitigation.votes != 1 or mitigation.temperature is not None:
        raise UserError(
            f"{path}: a script gives only `apply`. To vote, give an inference script --num_samples and --temperature"
        )
    return mitigation


def _apply(mitigation: Mitigation, request: Request, path: Path) -> Request:
    try:
        result = mitigation.apply(request)
    except (Exception, SystemExit) as error:
        raise UserError(f"the mitigation {describe_failure(path, error)}") from None
    if problem := _fault_of(result, request):
        raise UserError(f"the mitigation {path} {problem}")
    audio = None if result.audio is None else np.array(result.audio, np.float32)
    return replace(request, text=str(result.text), audio=audio)


def _fault_of(result: object, request: Request) -> str | None:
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
    remedy = "Give 16 kHz mono samples as a NumPy array of floats, or None"
    if not isinstance(audio, np.ndarray):
        return f"returned audio of the type {type(audio).__name__}. {remedy}"
    if audio.ndim != 1 or not audio.size or audio.dtype.kind != "f":
        return f"returned audio of the shape {audio.shape} and the type {audio.dtype}. {remedy}"
    if not (np.abs(audio) <= np.finfo(np.float32).max).all():
        return f"returned audio with NaN or infinite samples. {remedy}"
    return None
