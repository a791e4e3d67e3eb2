"""An engine that hands requests to workers as they have room, and replaces workers that die."""

import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from audio_interference.engines.interface import Completion, Engine
from audio_interference.provenance.sources import Source
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, UserError, describe
from audio_interference.terminal.messages import warn
from audio_interference.workers.backlog import Backlog
from audio_interference.workers.cluster import Cluster
from audio_interference.workers.worker import AHEAD, Progress

_SECONDS_TO_PLACE = 120
_SPARE_DEATHS = 8  # in a row with no answer, beyond two a worker: then the model is at fault, not a question


@dataclass(eq=False)
class _Slot:
    actor: Any
    placed: Any
    call: Any  # the one call under way: loading, or an exchange
    started: float = field(default_factory=time.monotonic)
    ready: bool = False
    held: dict[str, Request] = field(default_factory=dict)
    waiting: int = 0
    isolated: bool = False


class WorkerPool:
    def __init__(self, cluster: Cluster, load_engine: Callable[[], Engine]) -> None:
        """Returns when every worker has called `load_engine`."""
        self._cluster, self._ray = cluster, cluster.ray
        self._job = pickle.dumps(load_engine)  # by us, so that a worker can explain a failure to unpickle it
        self._deaths_in_a_row = self._runs = 0
        self.ran_files: list[Source] = []
        self._slots = [self._start() for _ in range(cluster.size)]
        while not all(slot.ready for slot in self._slots):
            for slot in self._finished_calls():
                if problem := self._loading_problem(slot):
                    raise ModelUnavailableError(f"a worker could not load the model: {problem}")
            if any(map(self._is_stranded, self._slots)):
                raise ModelUnavailableError("Ray finds no node with room for a worker. Lower --workers, or wait")
        devices = self._ray.get([slot.actor.device_name.remote() for slot in self._slots])
        self.device_name = ", ".join(sorted(set(filter(None, devices)))) or None

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        backlog = Backlog(requests)
        self._runs += 1
        while True:
            for slot in self._slots:
                if slot.ready and not slot.call:
                    self._supply(slot, backlog)
            if any(slot.ready for slot in self._slots):
                if not any(slot.ready and slot.call for slot in self._slots):
                    return  # a ready worker would have been given whatever was left
            elif not self._cluster.has_room() or all(map(self._is_stranded, self._slots)):
                raise ModelUnavailableError("every worker has died, and no new one can start. Check the cluster")
            for slot in self._finished_calls():
                if slot.ready:
                    yield from self._collect(slot, backlog)
                elif problem := self._loading_problem(slot):
                    warn(f"a new worker could not load the model: {problem}")
                    self._remove(slot)

    def _start(self) -> _Slot:
        actor = self._cluster.start_worker()
        return _Slot(actor, actor.is_placed.remote(), actor.load.remote(self._job))

    def _remove(self, slot: _Slot) -> None:
        self._ray.kill(slot.actor)
        self._slots.remove(slot)

    def _is_stranded(self, slot: _Slot) -> bool:
        return time.monotonic() - slot.started > _SECONDS_TO_PLACE and not self._ray.wait([slot.placed], timeout=0)[0]

    def _finished_calls(self) -> list[_Slot]:
        calls = {slot.call: slot for slot in self._slots if slot.call}
        if not self._ray.wait(list(calls), timeout=1)[0]:
            return []
        # All that are done, since the first alone would always be the same fast worker.
        return [calls[call] for call in self._ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]]

    def _loading_problem(self, slot: _Slot) -> str | None:
        try:
            problem: str | None = self._ray.get(slot.call)
        except self._ray.exceptions.RayError as error:
            problem = f"{describe(error)}. Check that every node has this package, and enough memory."
        slot.ready, slot.call = not problem, None
        return problem

    def _supply(self, slot: _Slot, backlog: Backlog) -> None:
        if not slot.held:
            slot.isolated = bool(backlog.suspects)
        if slot.isolated:
            new, more_coming = [] if slot.held else backlog.suspects.popleft(), False
        else:
            room = max(0, AHEAD - slot.waiting)
            new = backlog.take(room)
            more_coming = len(new) == room
        slot.held.update((request.id, request) for request in new)
        if slot.held:
            share = backlog.estimate() // (2 * len(self._slots))  # half of an even one leaves work for faster workers
            slot.call = slot.actor.exchange.remote(self._runs, new, more_coming, share)

    def _collect(self, slot: _Slot, backlog: Backlog) -> Iterator[Completion]:
        try:
            progress: Progress = self._ray.get(slot.call)
        except self._ray.exceptions.RayError as error:
            progress = Progress([], 0, None, type(error).__name__, [])
        slot.call, slot.waiting = None, progress.waiting
        self.ran_files += [file for file in progress.ran_files if file not in self.ran_files]
        for completion in progress.completions:
            slot.held.pop(completion.id, None)
            self._deaths_in_a_row = 0
            yield completion
        if progress.refusal:
            raise UserError(progress.refusal)
        if progress.crash:
            self._remove(slot)
            self._deaths_in_a_row += 1
            if self._deaths_in_a_row > _SPARE_DEATHS + 2 * self._cluster.size:
                raise ModelUnavailableError(f"workers keep dying ({progress.crash}). Try the command without --workers")
            warn(f"a worker died ({progress.crash}). Its {len(slot.held)} unfinished requests go to the others")
            yield from backlog.put_back(list(slot.held.values()), progress.crash)
            self._slots.append(self._start())
