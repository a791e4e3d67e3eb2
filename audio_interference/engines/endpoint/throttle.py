"""Holding requests back from a server that is loading, has asked for a pause, or has no room for them all."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from audio_interference.terminal.messages import say, warn_once

LONGEST_WAIT = 900
_SECONDS_BETWEEN_LOOKS = 1  # at a server that is loading
_ANSWERS_BEFORE_WIDENING = 50


class Throttle:
    def __init__(self, concurrency: int) -> None:
        self.width = self._concurrency = concurrency  # how many requests may be at the server
        self._sent = 0
        self._answers = 0  # since the width last changed
        self._paused_until = 0.0
        self._loading_since: float | None = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[int]:
        """Gives the width under which the request goes."""
        while time.monotonic() < self._paused_until or self._sent >= self.width:
            await asyncio.sleep(0.05)
        self._sent += 1
        try:
            yield self.width
        finally:
            self._sent -= 1

    def pause(self, seconds: float) -> None:
        """A rate limit covers the account, so every request waits."""
        if time.monotonic() + seconds > self._paused_until + 10 and seconds > 10:
            say(f"The server asks for a pause of {seconds:.0f} s.")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def wait_for_loading(self) -> bool:
        """False once it has taken too long."""
        if self._loading_since is None:
            self._loading_since = time.monotonic()
            say(f"The server is loading its model. Waiting for up to {LONGEST_WAIT // 60} minutes ...")
        self.pause(_SECONDS_BETWEEN_LOOKS)
        return time.monotonic() - self._loading_since < LONGEST_WAIT

    def narrow(self, failed_width: int) -> None:
        """Requests that fail together halve the width once."""
        self.width = min(self.width, max(1, failed_width // 2))
        self._answers = 0
        warn_once("the server's context is too small for so many requests at once, so fewer are sent")

    def note_answer(self) -> None:
        """A few long questions must not slow all the rest."""
        self._loading_since = None
        self._answers += 1
        if self._answers >= _ANSWERS_BEFORE_WIDENING:
            self.width, self._answers = min(self.width + 1, self._concurrency), 0
