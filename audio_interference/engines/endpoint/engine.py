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

from audio_interference.engines.endpoint import complaints
from audio_interference.engines.endpoint.address import OPENAI_KEY_VARIABLE, Address
from audio_interference.engines.endpoint.dialect import Body, Dialect, has_audio, token_cap
from audio_interference.engines.endpoint.reply import (
    AbandonedReplyError,
    BrokenReplyError,
    NotAChatReplyError,
    ReportedError,
    read_reply,
)
from audio_interference.engines.endpoint.throttle import LONGEST_WAIT, Throttle
from audio_interference.engines.interface import Completion
from audio_interference.requests.request import Request
from audio_interference.requests.served_sampling import USUAL_DEFAULT, has_fixed_sampling
from audio_interference.terminal.errors import ModelUnavailableError, describe, shorten
from audio_interference.terminal.messages import warn
from audio_interference.terminal.secrets import hide_in_complaint

_TRIES_WHEN_BUSY, _TRIES_WHEN_SILENT = 7, 3
_BACK_OFF = tenacity.wait_exponential(multiplier=0.4) + tenacity.wait_random(0, 0.25)
_FAILURES_IN_A_ROW = 5  # questions that used up their tries, with no answer between: the server is down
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


class _NotYetError(Exception):
    """The server has no room, or no model yet. That costs the request none of its tries."""


class EndpointEngine:
    def __init__(self, address: Address, body: Callable[[Request], Body], concurrency: int, timeout: float) -> None:
        self._address, self._body, self._timeout = address, body, timeout
        self._throttle = Throttle(concurrency)
        self._dialect = Dialect()  # what this server has turned out to need
        self._warnings: set[str] = set()
        self._failures = 0
        self._has_taken_audio = False

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        client = _open_client(self._address)
        running: set[asyncio.Task[Completion]] = set()
        with asyncio.Runner() as runner:
            try:
                while True:
                    for request in islice(requests, max(0, self._throttle.width - len(running))):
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
        while True:
            async with self._throttle.turn() as width:
                with suppress(_NotYetError):
                    return await self._send(client, request_id, body, width)

    async def _send(self, client: openai.AsyncOpenAI, request_id: str, body: Body, width: int) -> Completion:
        try:
            async with asyncio.timeout(self._timeout):
                completion = await self._negotiate(client, request_id, body)
        except TimeoutError:
            raise _SetbackError(f"no reply in {self._timeout:g} s") from None
        except openai.APIConnectionError as error:
            raise _UnreachableError(describe(error.__cause__ or error)) from None
        except openai.APIStatusError as refusal:
            self._read_complaint(_complaint(refusal), body, width)
            return self._read_refusal(request_id, refusal)
        except ReportedError as error:
            self._read_complaint(str(error), body, width)
            if error.broke_a_stream:
                raise _SetbackError(f"the reply broke off ({error})") from None
            return Completion(id=request_id, error=str(error))
        except AbandonedReplyError as error:
            raise _AbandonedError(str(error)) from None
        except BrokenReplyError as error:
            raise _SetbackError(str(error)) from None
        except NotAChatReplyError:
            raise self._fatal("does not answer like a chat endpoint", "--base_url") from None
        self._failures = 0
        self._has_taken_audio |= has_audio(body)
        self._throttle.note_answer()
        self._check_sampling(completion, body)
        self._check_cap(completion, token_cap(body))
        return completion

    async def _negotiate(self, client: openai.AsyncOpenAI, request_id: str, body: Body) -> Completion:
        """Change the request as its refusals ask. Only changes that led to a reply are kept for later requests."""
        known = dialect = self._dialect
        while True:
            sent = dialect.translate(body)
            try:
                completion = await _post(client, request_id, sent)
            except (openai.BadRequestError, openai.UnprocessableEntityError, openai.PermissionDeniedError) as refusal:
                if not (further := dialect.after(_complaint(refusal), sent)):
                    raise
                dialect = further
            except ReportedError as error:
                if not complaints.BAD_REQUEST.search(str(error)) or not (further := dialect.after(str(error), sent)):
                    raise
                dialect = further
            else:
                if dialect != known:
                    self._dialect = dialect
                if "seed" in dialect.dropped:
                    self._warn_once("takes no seed, so its samples cannot be reproduced")
                if filters := " or ".join(sorted(dialect.dropped & {"top_k", "top_p", "min_p"})):
                    self._warn_once(f"takes no {filters}, so any that it applies by itself cannot be turned off")
                return completion

    def _read_complaint(self, problem: str, body: Body, width: int) -> None:
        """Raises on those that mean the same under any status."""
        if complaints.CROWDED.search(problem):
            if width == 1:
                raise _AbandonedError(f"{problem}. Give the server a larger context") from None
            self._throttle.narrow(width)
            raise _NotYetError from None
        if has_audio(body) and not self._has_taken_audio and complaints.NO_AUDIO.search(problem):
            what_to_check = "that the model hears audio, and that the server has loaded its audio encoder"
            raise complaints.NoAudioError(*self._fatal(f"cannot take audio ({problem})", what_to_check).args) from None
        if body.get("temperature", USUAL_DEFAULT) != USUAL_DEFAULT and complaints.FIXED_TEMPERATURE.search(problem):
            raise self._always_samples(f"refuses the temperature ({problem})") from None

    def _read_refusal(self, request_id: str, refusal: openai.APIStatusError) -> Completion:
        """Raises where another try may help, and where every request would fail alike."""
        status, problem = refusal.status_code, _complaint(refusal)
        if status in (401, 403) or (status == 400 and complaints.BAD_KEY.search(problem)):
            raise self._fatal(f"refused the key ({problem})", self._address.key_variable) from None
        if status in (404, 405) or (status == 400 and complaints.BAD_MODEL.search(problem)):
            what_to_check = "--model_id, and --base_url, which for most servers ends in /v1"
            raise self._fatal(f"has no such model or path ({problem})", what_to_check) from None
        if status == 402 or "insufficient_quota" in problem:
            raise self._fatal(f"says that the credit is spent ({problem})", "the account") from None
        if status == 503 and complaints.LOADING.search(problem):
            if not self._throttle.wait_for_loading():
                raise self._fatal(f"is still loading ({problem})", "its log") from None
            raise _NotYetError from None
        if status in (408, 429) or status >= 500:
            if (seconds := _seconds_asked(refusal)) > LONGEST_WAIT:
                raise self._fatal(f"asks for a pause of {seconds / 60:.0f} minutes", "its rate limits") from None
            self._throttle.pause(seconds)
            raise _SetbackError(problem, _TRIES_WHEN_BUSY) from None
        if "content_filter" in problem:
            return Completion(id=request_id, finish_reason="content_filter")
        return Completion(id=request_id, error=problem)

    def _check_sampling(self, completion: Completion, body: Body) -> None:
        """A name that we do not know, such as a gateway's, may stand for a model that ignores the temperature."""
        name = completion.served_model or ""
        is_of_another_name = has_fixed_sampling(name) and not has_fixed_sampling(body.get("model", ""))
        if is_of_another_name and body.get("temperature", USUAL_DEFAULT) != USUAL_DEFAULT:
            raise self._always_samples(f"answers as {name}, which ignores the temperature")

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

    def _always_samples(self, problem: str) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"the server {self._address.name} {_safe(problem)}. "
            f"Pass --temperature {USUAL_DEFAULT:g}, so that the model is treated as one that samples"
        )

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
