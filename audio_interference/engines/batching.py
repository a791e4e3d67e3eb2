"""An engine for any model that answers a list of requests at once."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from operator import length_hint

from audio_interference.engines.interface import Completion
from audio_interference.engines.patching import ModelAccess
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, describe
from audio_interference.terminal.messages import warn_once

_BATCHES_SORTED_TOGETHER = 8


class BatchingEngine:
    """Groups requests of like length. A batch that fails is split, until one request fails alone.

    `answer_batch` may leave some of a batch unanswered: those come again as a batch of their own. If it answers
    none, as where the requests cannot share a batch, the batch is halved.
    """

    def __init__(
        self,
        answer_batch: Callable[[list[Request]], list[Completion]],
        batch_size: int,
        device_name: str | None = None,
        access: ModelAccess | None = None,
    ) -> None:
        self._answer_batch, self.device_name, self.access = answer_batch, device_name, access
        self._full_batch_size = self._batch_size = batch_size

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        self._batch_size = self._full_batch_size  # what did not fit in one cell of a sweep says little of the next
        # The first window is a single batch, so that the first answers are saved soon.
        window_size = self._batch_size
        while window := sorted(islice(requests, window_size), key=_length, reverse=True):
            groups = deque([window])
            while groups:
                group = groups.popleft()
                batch, rest = group[: self._batch_size], group[self._batch_size :]
                if rest:
                    groups.appendleft(rest)
                completions = self._attempt(batch)
                if not completions and len(batch) > 1:
                    half = len(batch) // 2
                    groups.extendleft([batch[half:], batch[:half]])
                else:
                    yield from completions
                    answered = {completion.id for completion in completions}
                    if 0 < len(left := [request for request in batch if request.id not in answered]) < len(batch):
                        groups.appendleft(left)
            # Among workers, the hint is how many this one may take without holding the others up.
            batches_offered = math.ceil(length_hint(requests, sys.maxsize) / self._batch_size)
            window_size = self._batch_size * max(1, min(_BATCHES_SORTED_TOGETHER, batches_offered))

    def _attempt(self, batch: list[Request]) -> list[Completion]:
        try:
            return self._answer_batch(batch)
        except ModelUnavailableError:
            raise
        except Exception as error:
            if len(batch) == 1:
                return [Completion(id=batch[0].id, error=describe(error))]
            if _is_out_of_memory(error):
                self._batch_size = len(batch) // 2
                warn_once(f"memory ran out, so a cell's batches shrink to {self._batch_size}")
            return []  # retried outside this handler, whose traceback holds the failed batch's tensors


def _length(request: Request) -> tuple[int, int]:
    return len(request.text), 0 if request.audio is None else len(request.audio)


def _is_out_of_memory(error: Exception) -> bool:
    text = f"{type(error).__name__} {error}".lower()
    return any(sign in text for sign in ("memoryerror", "out of memory", "can't allocate memory"))
