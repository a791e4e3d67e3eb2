"""One engine in a Ray actor. It reads and writes no files of the run: all passes through the driver."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from audio_interference.engines.interface import Completion, Engine, device_of
from audio_interference.engines.watching import ran_files_of
from audio_interference.provenance.sources import Source
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import UserError, describe
from audio_interference.terminal.exits import explain, refusing_exits

AHEAD = 2  # requests that wait at a worker: enough to hide the round trip, too few to hold anyone up


class Progress(NamedTuple):
    completions: list[Completion]
    waiting: int
    refusal: str | None  # it stops the run
    crash: str | None  # it stops this worker
    ran_files: list[Source]  # new since the last time


class Worker:
    def __init__(self, variables: dict[str, str], folder: Path) -> None:
        os.environ |= variables
        with suppress(OSError):
            os.chdir(folder)  # for a relative --model_id, where this node has the folder
        self._changed = threading.Condition()
        self._inbox: deque[Request] = deque()
        self._completions: list[Completion] = []
        self._more_coming, self._share, self._run = False, 0, 0
        self._engine: Engine | None = None
        self._files_told = 0
        self._refusal: str | None = None
        self._crash: str | None = None

    def is_placed(self) -> bool:
        return True

    def load(self, job: bytes) -> str | None:
        """Return what went wrong, or None."""
        try:
            with refusing_exits():
                engine = pickle.loads(job)()
        except Exception as error:
            return explain(error)
        self._engine = engine
        threading.Thread(target=self._serve, args=(engine,), daemon=True).start()
        return None

    def device_name(self) -> str | None:
        return device_of(self._engine)

    def exchange(self, run: int, requests: list[Request], more_coming: bool, share: int) -> Progress:
        """Take requests of the numbered run, and return once there are answers or there is room for more."""
        with self._changed:
            # Ray's arrays are read-only views of its store.
            self._inbox.extend(
                item if item.audio is None else replace(item, audio=item.audio.copy()) for item in requests
            )
            self._more_coming, self._share, self._run = more_coming, share, run
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._completions or self._refusal or self._crash or (more_coming and len(self._inbox) < AHEAD)
            )
            completions, self._completions = self._completions, []
            files = ran_files_of(self._engine)[self._files_told :]
            self._files_told += len(files)
            return Progress(completions, len(self._inbox), self._refusal, self._crash, files)

    def _serve(self, engine: Engine) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._inbox)
                feed = _Feed(self)
                for completion in engine.generate(feed):
                    feed.unanswered.discard(completion.id)
                    with self._changed:
                        self._completions.append(completion)
                        self._changed.notify_all()
                if feed.unanswered or not feed.taken:
                    raise UserError("the engine ended without answering every request. Yield one completion a request")
        except BaseException as error:
            with self._changed:
                if isinstance(error, UserError):
                    self._refusal = str(error)
                else:
                    self._crash = describe(error)
                self._changed.notify_all()


class _Feed(Iterator[Request]):
    """The requests of one call to `generate`. An engine never gets two runs in one call.

    It also ends when the driver has none: waiting would stall a batch.
    """

    def __init__(self, worker: Worker) -> None:
        self._worker, self._run, self._ended = worker, worker._run, False
        self.unanswered: set[str] = set()
        self.taken = 0

    def __length_hint__(self) -> int:
        return self._worker._share

    def __next__(self) -> Request:
        worker = self._worker
        with worker._changed:
            worker._changed.wait_for(lambda: self._ended or worker._inbox or not worker._more_coming)
            self._ended = self._ended or not worker._inbox or worker._run != self._run
            if self._ended:
                raise StopIteration
            request = worker._inbox.popleft()
            worker._changed.notify_all()
        self.unanswered.add(request.id)
        self.taken += 1
        return request
