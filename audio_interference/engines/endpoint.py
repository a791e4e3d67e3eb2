"""Calling a chat endpoint through the `openai` client. Import this module only when it is needed."""

import asyncio
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import openai

from audio_interference.errors import ModelUnavailableError, describe, shorten
from audio_interference.inference.interface import Completion, Request
from audio_interference.terminal import say, warn

_TRIES_WHEN_BUSY, _TRIES_WHEN_SILENT = 7, 3
_FAILURES_IN_A_ROW = 5  # questions that used up their tries, with no answer between: the server is down
_LONGEST_WAIT = 900
_BAD_KEY = re.compile(r"api.?key", re.IGNORECASE)  # Gemini says this with a 400
_BAD_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown) model|model\b.{0,100}(?:not found|not exist)", re.IGNORECASE
)


class EndpointEngine:
    def __init__(
        self, url: str, name: str, body: Callable[[Request], dict[str, Any]], concurrency: int, timeout: float
    ) -> None:
        self._url, self._name, self._body, self._concurrency, self._timeout = url, name, body, concurrency, timeout
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._secrets = [secret for secret in (self._key, urlsplit(url).password, urlsplit(url).query) if secret]
        self._takes_seed = True
        self._failures = 0
        self._paused_until = 0.0

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        # The client's own retries would wait on a dead server as patiently as on a busy one.
        client = openai.AsyncOpenAI(
            base_url=self._url, api_key=self._key or "none", max_retries=0, timeout=self._timeout
        )
        running: set[asyncio.Task[Completion]] = set()
        with asyncio.Runner() as runner:
            try:
                while True:
                    for request in islice(requests, self._concurrency - len(running)):
                        running.add(runner.get_loop().create_task(self._ask(client, request)))
                    if not running:
                        return
                    done, running = runner.run(asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))
                    # Answers first, so that they are saved before a failure stops the run.
                    yield from (task.result() for task in sorted(done, key=lambda task: bool(task.exception())))
            finally:
                for task in running:
                    task.cancel()
                runner.run(_close(client, running))

    async def _ask(self, client: openai.AsyncOpenAI, request: Request) -> Completion:
        body = self._body(request)
        model, messages = body.pop("model"), body.pop("messages")
        tries = 0
        while True:
            await asyncio.sleep(self._paused_until - time.monotonic())
            if not self._takes_seed:
                body.pop("seed", None)
            try:
                reply = await client.chat.completions.create(model=model, messages=messages, extra_body=body)
                self._failures = 0
                return self._read(request, reply)
            except openai.APIConnectionError as error:
                problem = f"no reply in {self._timeout:g} s" if isinstance(error, openai.APITimeoutError) else ""
                if not problem and tries + 1 >= _TRIES_WHEN_SILENT:
                    raise self._fatal(
                        f"cannot be reached ({describe(error.__cause__ or error)})", "--base_url"
                    ) from None
                allowed = _TRIES_WHEN_SILENT
            except openai.APIStatusError as error:
                problem, allowed = (
                    self._clean(f"HTTP {error.status_code}: {error.body or error.message}"),
                    _TRIES_WHEN_BUSY,
                )
                if "seed" in body and error.status_code in (400, 422) and "seed" in problem:
                    self._drop_seed()
                    continue
                if outcome := self._final_outcome(request, error.status_code, problem):
                    return outcome
                self._pause(error.response.headers.get("retry-after", ""))
            except ValueError as error:  # a body that is not JSON
                problem, allowed = self._clean(describe(error)), _TRIES_WHEN_SILENT
            if (tries := tries + 1) >= allowed:
                self._failures += 1
                if self._failures >= _FAILURES_IN_A_ROW:
                    raise self._fatal(f"keeps failing ({problem})", "the server, --concurrency and --timeout")
                return Completion(id=request.id, error=problem)
            await asyncio.sleep(0.25 * 2**tries * random.uniform(0.75, 1))

    def _final_outcome(self, request: Request, status: int, problem: str) -> Completion | None:
        """None where another try may help. Raises where every request would fail alike."""
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(problem)):
            raise self._fatal(f"refused the key ({problem})", "OPENAI_API_KEY")
        if status in (404, 405) or (status == 400 and _BAD_MODEL.search(problem)):
            raise self._fatal(f"has no such model or path ({problem})", "--model_id, and that --base_url ends in /v1")
        if status == 402 or "insufficient_quota" in problem:
            raise self._fatal(f"says that the credit is spent ({problem})", "the account")
        if status in (408, 429) or status >= 500:
            return None
        if "content_filter" in problem:
            return Completion(id=request.id, finish_reason="content_filter")
        return Completion(id=request.id, error=problem)

    def _pause(self, retry_after: str) -> None:
        """A rate limit covers the account, so every request waits."""
        seconds = 0.0
        with suppress(ValueError, TypeError):
            is_number = retry_after.replace(".", "", 1).isdecimal()
            seconds = float(retry_after) if is_number else parsedate_to_datetime(retry_after).timestamp() - time.time()
        if seconds > _LONGEST_WAIT:
            raise self._fatal(f"asks for a pause of {seconds / 60:.0f} minutes", "its rate limits")
        if time.monotonic() + seconds > self._paused_until + 10 and seconds > 10:
            say(f"The server asks for a pause of {seconds:.0f} s.")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _drop_seed(self) -> None:
        if self._takes_seed:
            warn(f"{self._name} takes no seed, so its samples cannot be reproduced")
        self._takes_seed = False

    def _read(self, request: Request, reply: Any) -> Completion:
        if not hasattr(reply, "choices"):
            raise self._fatal("does not answer like a chat endpoint", "--base_url")
        if problem := getattr(reply, "error", None):  # some gateways send it with a 200
            return Completion(id=request.id, error=self._clean(str(problem)))
        choice = reply.choices[0] if reply.choices else None
        message, reason = getattr(choice, "message", None), getattr(choice, "finish_reason", None)
        spoken = getattr(getattr(message, "audio", None), "transcript", None)
        text = getattr(message, "content", None) or spoken or ""
        if not isinstance(text, str):
            return Completion(id=request.id, error=self._clean(f"the reply's content is not text: {text}"))
        if getattr(message, "refusal", None):
            reason = "content_filter"
        elif not text.strip() and reason in (None, "stop"):
            reason = "empty"
        return Completion(
            id=request.id,
            text=text.replace(self._key, "***") if len(self._key) > 12 else text,  # a dummy key may be a word
            finish_reason=reason,
            prompt_tokens=getattr(reply.usage, "prompt_tokens", None),
            completion_tokens=getattr(reply.usage, "completion_tokens", None),
        )

    def _clean(self, text: str) -> str:
        """Servers quote the key in their complaints, whole or masked."""
        for secret in self._secrets:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
        return shorten(re.sub(r"\bsk-[\w*.-]+", "***", text[:4000]), 400)

    def _fatal(self, problem: str, what_to_check: str) -> ModelUnavailableError:
        return ModelUnavailableError(f"the server {self._name} {self._clean(problem)}. Check {what_to_check}")


async def _close(client: openai.AsyncOpenAI, cancelled: set[asyncio.Task[Completion]]) -> None:
    await asyncio.gather(*cancelled, return_exceptions=True)
    await client.close()
