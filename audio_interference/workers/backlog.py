"""The requests that are still to be handed out, and who is to blame when a worker dies."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from operator import length_hint

from audio_interference.engines.interface import Completion
from audio_interference.requests.request import Request

_PIECES = 8  # each death costs a model load, so suspects are split finely


class Backlog:
    """A request that was on two dying workers is a suspect. Suspects run in ever smaller groups, with nothing
    else on their worker, until one dies alone."""

    def __init__(self, requests: Iterator[Request]) -> None:
        self._fresh = requests
        self._returned: deque[Request] = deque()
        self._deaths: Counter[str] = Counter()
        self.suspects: deque[list[Request]] = deque()

    def estimate(self) -> int:
        return length_hint(self._fresh) + len(self._returned)

    def take(self, count: int) -> list[Request]:
        taken = [self._returned.popleft() for _ in range(min(count, len(self._returned)))]
        return taken + list(islice(self._fresh, count - len(taken)))

    def put_back(self, requests: list[Request], cause: str) -> list[Completion]:
        """Take back a dead worker's requests. Return the failure of one that is shown to be the cause."""
        self._deaths.update(request.id for request in requests)
        if len(requests) == 1 and (deaths := self._deaths[requests[0].id]) > 2:
            return [Completion(id=requests[0].id, error=f"{deaths} workers died on this question ({cause})")]
        self._returned.extend(request for request in requests if self._deaths[request.id] == 1)
        suspects = [request for request in requests if self._deaths[request.id] > 1]
        self.suspects.extend(suspects[start::_PIECES] for start in range(min(_PIECES, len(suspects))))
        return []
