"""An engine whose model is patched for the requests that ask for it, and for no others."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np

from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.engines.interface import Completion, Engine, device_of
from audio_interference.requests.request import Patch, Request, Sampling
from audio_interference.terminal.errors import ModelUnavailableError, UserError

if TYPE_CHECKING:
    from audio_interference.engines.patch_host import Trial, Watched

# Requests wait until the model is in their state. Each switch empties the engine, so it should be rare.
_MOST_WAITING, _MOST_WAITING_SAMPLES = 2048, 64_000_000
_PROBE = Request(id="probe#0", text="What is one and one?", sampling=Sampling(max_tokens=1))
_EAGER = "Pass --engine_arg enforce_eager=true"


class PatchError(UserError):
    """The patch cannot be used, and the model is as it was."""


@dataclass(frozen=True)
class ModelAccess:
    """What an engine that takes patches has as its `access`."""

    call: Callable[..., list[Any]]  # a method of PatchHost, by its name, wherever a part of the model is
    forget: Callable[[], None] = lambda: None  # all that was computed with the model as it was
    is_compiled: bool = False  # its language model, which then ignores changes


def local_access(model: Callable[[], Any], forget: Callable[[], None] = lambda: None) -> ModelAccess:
    """To a module in this process, which is asked for only once there is a patch."""
    hosts: list[Any] = []

    def call(method: str, *arguments: Any) -> list[Any]:
        from audio_interference.engines.patch_host import PatchHost

        if not hosts:
            hosts.append(PatchHost(model()))
        return [getattr(hosts[0], method)(*arguments)]

    return ModelAccess(call, forget)


class PatchingEngine:
    def __init__(self, engine: Engine, access: ModelAccess) -> None:
        self._engine, self._access = engine, access
        self.device_name = device_of(engine)
        self._current: Patch | None = None
        self._proven: list[Patch] = []

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        waiting: deque[Request] = deque()
        while first := waiting.popleft() if waiting else next(requests, None):
            self._switch(first.patch)
            yield from self._engine.generate(_Alike(first, waiting, requests))

    def _switch(self, patch: Patch | None) -> None:
        if patch == self._current:
            return
        if self._current:
            self._access.call("take_off")
            self._current = None
            self._access.forget()
        if patch:
            if patch not in self._proven:
                self._prove(patch)
                self._proven.append(patch)
            self._access.call("put_on", patch)
            self._current = patch
            self._access.forget()

    def _prove(self, patch: Patch) -> None:
        """That it can be undone, and that its hooks run, before any answer is said to have had it."""
        trials: list[Trial] = self._access.call("try_out", patch)
        for trial in sorted(trials, key=lambda trial: trial.is_clean):
            if trial.problem:
                failure = PatchError if trial.is_clean else ModelUnavailableError
                raise failure(f"the patch of {patch} failed: {trial.problem}")
        if self._access.is_compiled and not all(trial.only_hooks for trial in trials):
            raise PatchError(f"the patch of {patch} is more than hooks, and a compiled model may ignore it. {_EAGER}")
        self._access.call("put_on", patch)
        try:
            self._access.call("watch")
            self._access.forget()
            if self._access.is_compiled and (ran := self._probe(patch, None)[0]):
                raise PatchError(f"the hook of {patch} on {ran[0]} is in the compiled language model. {_EAGER}")
            noise = np.random.default_rng(0).normal(0, 0.01, SAMPLING_RATE).astype(np.float32)
            if idle := self._probe(patch, noise)[1]:
                remedy = "Hook a module that the model calls" + (f", or {_EAGER.lower()}" * self._access.is_compiled)
                raise PatchError(f"the hook of {patch} on {idle[0]} never ran on a request with a clip. {remedy}")
        finally:
            self._access.call("take_off")
            self._access.forget()

    def _probe(self, patch: Patch, audio: Any) -> tuple[list[str], list[str]]:
        """The hooks that have run, and those that have not."""
        (answer,) = self._engine.generate(iter([replace(_PROBE, audio=audio)]))
        parts: list[Watched] = self._access.call("watched")
        if problem := next((part.problem for part in parts if part.problem), answer.error):
            raise PatchError(f"the patch of {patch} failed: {problem}")
        return [name for part in parts for name in part.ran], [name for part in parts for name in part.idle]


class _Alike(Iterator[Request]):
    """The requests that want the model as the first does. Others are left waiting, until too many are."""

    def __init__(self, first: Request, waiting: deque[Request], fresh: Iterator[Request]) -> None:
        self._patch, self._waiting, self._fresh = first.patch, waiting, fresh
        self._ready = deque([first, *(each for each in waiting if each.patch == first.patch)])
        others = [each for each in waiting if each.patch != first.patch]
        waiting.clear()
        waiting.extend(others)
        self._samples = sum(map(_size, others))

    def __length_hint__(self) -> int:
        return length_hint(self._fresh, sys.maxsize)

    def __next__(self) -> Request:
        if self._ready:
            return self._ready.popleft()
        while len(self._waiting) < _MOST_WAITING and self._samples < _MOST_WAITING_SAMPLES:
            if (request := next(self._fresh)).patch == self._patch:
                return request
            self._waiting.append(request)
            self._samples += _size(request)
        raise StopIteration


def _size(request: Request) -> int:
    return 0 if request.audio is None else len(request.audio)


def with_patches(engine: Engine) -> Engine:
    access = getattr(engine, "access", None)
    return PatchingEngine(engine, access) if isinstance(access, ModelAccess) else engine
