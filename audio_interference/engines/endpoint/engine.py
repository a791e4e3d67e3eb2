"""Calling a chat endpoint through the `openai` client. Import this module only when it is needed."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from itertools import islice

import openai
import tenacity

from audio_interference.engines.endpoint.address import OPENAI_KEY_VARIABLE, Address
from audio_interference.engines.endpoint.dialect import Body, changed, remedy, token_cap
from audio_interference.engines.endpoint.reply import (
    AbandonedReplyError,
    BrokenReplyError,
    NotAChatReplyError,
    read_reply,
)
from audio_interference.engines.interface import Completion
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, describe, shorten
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.secrets import hide_in_complaint

_TRIES_WHEN_BUSY, _TRIES_WHEN_SILENT = 7, 3
_BACK_OFF = tenacity.wait_exponential(multiplier=0.4) + tenacity.wait_random(0, 0.25)
_FAILURES_IN_A_ROW = 5  # questions that used up their tries, with no answer between: the server is down
_LONGEST_WAIT = 900
_BAD_KEY = re.compile(r"api.?key", re.IGNORECASE)  # Gemini says this with a 400
_BAD_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown) model|model\b.{0,100}(?:not found|not exist)", re.IGNORECASE
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")  # in the text, as gateways nest Gemini's body in a string


class _SetbackError(Exception):
    """A failure that may pass, with the number of tries that it deserves."""

    def __init__(self, problem: str, tries: int = _TRIES_WHEN_SILENT) -> None:
        super().__init__(problem)
        self.tries = tries


class _UnreachableError(_SetbackError):
    """If it lasts, no other question would fare better."""


class _AbandonedError(_SetbackError):
    """It is no sign of a dead server, though such questions end last and so come in a row."""


class EndpointEngine:
    def __init__(self, address: Address, body: Callable[[Request], Body], concurrency: int, timeout: float) -> None:
        self._address, self._body, self._concurrency, self._timeout = address, body, concurrency, timeout
        self._changes: Body = {}  # what this server has turned out to need
        self._warnings: set[str] = set()
        self._failures = 0
        self._paused_until = 0.0

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        client = _open_client(self._address)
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
                    for task in sorted(done, key=lambda task: bool(task.exception())):
                        yield _without_secrets(task.result())
            finally:
                for task in running:
                    task.cancel()
                runner.run(_close(client, running))

    async def _ask(self, client: openai.AsyncOpenAI, request: Request) -> Completion:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_SetbackError), stop=_out_of_tries, wait=_BACK_OFF, reraise=True
        )
        try:
            return await retrying(self._try_once, client, request.id, self._body(request))
        except _UnreachableError as setback:
            raise self._fatal(f"cannot be reached ({setback})", "--base_url") from None
        except _AbandonedError as setback:
            return Completion(id=request.id, error=str(setback))
        except _SetbackError as setback:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                raise self._fatal(f"keeps failing ({setback})", "the server, --concurrency and --timeout") from None
            return Completion(id=request.id, error=str(setback))

    async def _try_once(self, client: openai.AsyncOpenAI, request_id: str, body: Body) -> Completion:
        while (pause := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        try:
            async with asyncio.timeout(self._timeout):
                completion = await self._negotiate(client, request_id, body)
        except TimeoutError:
            raise _SetbackError(f"no reply in {self._timeout:g} s") from None
        except openai.APIConnectionError as error:
            raise _UnreachableError(describe(error.__cause__ or error)) from None
        except openai.APIStatusError as refusal:
            return self._read_refusal(request_id, refusal)
        except AbandonedReplyError as error:
            raise _AbandonedError(str(error)) from None
        except BrokenReplyError as error:
            raise _SetbackError(str(error)) from None
        except NotAChatReplyError:
            raise self._fatal("does not answer like a chat endpoint", "--base_url") from None
        self._failures = 0
        self._check_cap(completion, token_cap(body))
        return completion

    async def _negotiate(self, client: openai.AsyncOpenAI, request_id: str, body: Body) -> Completion:
        """Change the request as its refusals ask. Only changes that led to a reply are kept for later requests."""
        changes = dict(self._changes)
        while True:
            try:
                completion = await _post(client, request_id, changed(body, changes))
            except (openai.BadRequestError, openai.UnprocessableEntityError) as refusal:
                if not (further := remedy(changed(body, changes), _complaint(refusal))):
                    raise
                changes |= further
            else:
                self._changes = changes
                if "seed" in changes:
                    self._warn_once("takes no seed, so its samples cannot be reproduced")
                return completion

    def _read_refusal(self, request_id: str, refusal: openai.APIStatusError) -> Completion:
        """Raises where another try may help, and where every request would fail alike."""
        status, problem = refusal.status_code, _complaint(refusal)
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(problem)):
            raise self._fatal(f"refused the key ({problem})", self._address.key_variable) from None
        if status in (404, 405) or (status == 400 and _BAD_MODEL.search(problem)):
            what_to_check = "--model_id, and --base_url, which for most servers ends in /v1"
            raise self._fatal(f"has no such model or path ({problem})", what_to_check) from None
        if status == 402 or "insufficient_quota" in problem:
            raise self._fatal(f"says that the credit is spent ({problem})", "the account") from None
        if status in (408, 429) or status >= 500:
            self._pause(_seconds_asked(refusal))
            raise _SetbackError(problem, _TRIES_WHEN_BUSY) from None
        if "content_filter" in problem:
            return Completion(id=request_id, finish_reason="content_filter")
        return Completion(id=request_id, error=problem)

    def _pause(self, seconds: float) -> None:
        """A rate limit covers the account, so every request waits."""
        if seconds > _LONGEST_WAIT:
            raise self._fatal(f"asks for a pause of {seconds / 60:.0f} minutes", "its rate limits") from None
        if time.monotonic() + seconds > self._paused_until + 10 and seconds > 10:
            say(f"The server asks for a pause of {seconds:.0f} s.")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _check_cap(self, completion: Completion, cap: int | None) -> None:
        # Without a count from the server, words are a lower bound. Some servers count the end token too.
        if cap and (completion.completion_tokens or len(completion.text.split())) > cap + 1:
            self._warn_once(
                f"ignores the cap of {cap:,} tokens, and its longer responses are saved whole. "
                "Set the limit on the server, or pass its own field with --request_arg"
            )

    def _warn_once(self, problem: str) -> None:
        if problem not in self._warnings:
            self._warnings.add(problem)
            warn(f"{self._address.name} {problem}")

    def _fatal(self, problem: str, what_to_check: str) -> ModelUnavailableError:
        problem = _safe(problem)
        return ModelUnavailableError(f"the server {self._address.name} {problem}. Check {what_to_check}")


def _without_secrets(completion: Completion) -> Completion:
    return replace(completion, error=_safe(completion.error)) if completion.error else completion


def _safe(complaint: str) -> str:
    return shorten(hide_in_complaint(complaint), 400)


def _open_client(address: Address) -> openai.AsyncOpenAI:
    # The client sends headers from OPENAI_* variables, which may hold keys that another service must not get.
    is_other_service = address.key_variable != OPENAI_KEY_VARIABLE
    hidden = {
        name: os.environ.pop(name) for name in list(os.environ) if is_other_service and name.startswith("OPENAI_")
    }
    try:
        return openai.AsyncOpenAI(
            base_url=address.url_without_query,  # the client would append its path to the query
            http_client=openai.DefaultAsyncHttpxClient(params=address.query),  # default_query loses repeated names
            api_key=address.key or "none",
            max_retries=0,  # its retries would wait on a dead server as patiently as on a busy one
            timeout=None,  # its timeout starts afresh with each chunk of a stream
        )
    finally:
        os.environ.update(hidden)


async def _post(client: openai.AsyncOpenAI, request_id: str, body: Body) -> Completion:
    # `stream=True` only leaves the reply unread. Whether the server is asked to stream is up to the body.
    stream = await client.post(
        "/chat/completions",
        body=body,
        options={"security": {"bearer_auth": True}},  # and never OPENAI_ADMIN_KEY
        cast_to=object,  # plain dictionaries, since servers depart from the client's types
        stream=True,
        stream_cls=openai.AsyncStream[object],
    )
    async with stream:
        return await read_reply(request_id, stream, token_cap(body))


def _complaint(refusal: openai.APIStatusError) -> str:
    return f"HTTP {refusal.status_code}: {refusal.body or refusal.message}"


def _seconds_asked(refusal: openai.APIStatusError) -> float:
    """From Retry-After, which holds seconds or a date, or else from Gemini's body."""
    retry_after = refusal.response.headers.get("retry-after", "")
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    delay = _RETRY_DELAY.search(refusal.response.text)
    return float(delay[1]) if delay else 0.0


def _out_of_tries(state: tenacity.RetryCallState) -> bool:
    setback = state.outcome.exception() if state.outcome else None
    return not isinstance(setback, _SetbackError) or state.attempt_number >= setback.tries


async def _close(client: openai.AsyncOpenAI, cancelled: set[asyncio.Task[Completion]]) -> None:
    await asyncio.gather(*cancelled, return_exceptions=True)
    await client.close()
