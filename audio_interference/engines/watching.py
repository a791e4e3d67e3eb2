"""An engine that can tell which of the user's files it has run."""

from collections.abc import Iterator

from audio_interference.engines.interface import Completion, Engine, device_of
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.provenance.sources import Source
from audio_interference.requests.request import Request


class WatchedEngine:
    def __init__(self, engine: Engine, files: OwnFiles) -> None:
        self._engine, self._files, self.device_name = engine, files, device_of(engine)

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        return self._engine.generate(requests)

    @property
    def ran_files(self) -> list[Source]:
        return self._files.look()


def ran_files_of(engine: Engine | None) -> list[Source]:
    """The list only grows. A pool of workers has one too."""
    return getattr(engine, "ran_files", [])
