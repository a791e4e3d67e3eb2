"""Reading a chat endpoint's reply, whole or streamed, as a completion."""

import json
from dataclasses import dataclass
from typing import Any

from openai import APIConnectionError, APIError, AsyncStream

from audio_interference.engines.interface import Completion
from audio_interference.engines.letters import by_letter
from audio_interference.results.endings import CUT, is_broken
from audio_interference.terminal.errors import describe

_THINKING_PARTS = ("thinking", "reasoning")
_MISCOUNT = 4  # tokens by which a reply that reached the cap may be counted short of it


class BrokenReplyError(Exception):
    """Only a part of the reply came, so another try may help."""


class AbandonedReplyError(Exception):
    """The server is up, and says that it gave up on this reply."""


class ReportedError(Exception):
    """An error in the body of a reply whose status was 200."""

    def __init__(self, problem: str, broke_a_stream: bool) -> None:
        super().__init__(problem)
        self.broke_a_stream = broke_a_stream


class NotAChatReplyError(Exception):
    """Something else lives at this URL."""


@dataclass
class _Reply:
    """A whole reply is read as a stream of one chunk."""

    text: str = ""
    spoken: str = ""
    thinking: str = ""
    refused: bool = False
    reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    model: str | None = None
    error: str | None = None
    first_token: dict[str, float] | None = None  # the probabilities of the likeliest

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict):
            raise NotAChatReplyError
        if problem := chunk.get("error"):  # some gateways send it with a 200
            self.error = str(problem)
        if usage := chunk.get("usage"):
            self.prompt_tokens, self.completion_tokens = usage.get("prompt_tokens"), _tokens_made(usage)
        if isinstance(model := chunk.get("model"), str) and model:
            self.model = model
        choice = (chunk.get("choices") or [{}])[0]
        self.reason = choice.get("finish_reason") or self.reason
        if self.first_token is None and (tokens := (choice.get("logprobs") or {}).get("content")):
            listed = tokens[0].get("top_logprobs") or []
            self.first_token = by_letter(
                (each["token"], each["logprob"]) for each in listed if each["logprob"] is not None
            )
        message = choice.get("delta") or choice.get("message") or {}
        self.refused |= bool(message.get("refusal"))
        self.spoken += (message.get("audio") or {}).get("transcript") or ""
        self.thinking += _text_of(message.get("reasoning_content") or message.get("reasoning"))
        content = message.get("content")
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and (kind := part.get("type")) in _THINKING_PARTS:
                self.thinking += _text_of(part.get(kind) or part)
            else:
                self.text += _text_of(part)

    def completion(self, request_id: str, cap: int | None) -> Completion:
        text, thinking, reason = self.text or self.spoken, self.thinking, self._finish_reason(cap)
        ended_freely = reason in (None, "stop")
        if not text.strip() and thinking.strip():
            # A finished reply was misfiled by a reasoning parser. A cut one is marked, so that it scores as no answer.
            text, thinking = thinking if ended_freely else f"<think>{thinking}", ""
        return Completion(
            id=request_id,
            text=text,
            finish_reason="empty" if ended_freely and not text.strip() else reason,
            prompt_tokens=self.prompt_tokens,
            completion_tokens=self.completion_tokens,
            served_model=self.model,
            option_probabilities=self.first_token or None,
            reasoning=thinking.strip() or None,
            cut_by_server=reason == "length" and self._is_below(cap),
        )

    def _is_below(self, cap: int | None) -> bool:
        return cap is None or (self.completion_tokens is not None and self.completion_tokens < cap - _MISCOUNT)

    def _finish_reason(self, cap: int | None) -> str | None:
        if self.refused:
            return "content_filter"
        if self.reason is None:
            return "length" if cap and self.completion_tokens == cap else None
        reason = self.reason.lower()
        return "length" if reason in CUT else reason


async def read_reply(request_id: str, stream: AsyncStream[object], cap: int | None) -> Completion:
    """The reply's own type decides how it is read, since a server may ignore `stream`."""
    content_type = stream.response.headers.get("content-type", "")
    is_stream = "event-stream" in content_type
    try:
        chunks = [chunk async for chunk in stream] if is_stream else [json.loads(await stream.response.aread())]
    except Exception as error:  # also the HTTP library's own, which the client does not translate here
        if isinstance(error, APIError) and not isinstance(error, APIConnectionError):
            raise ReportedError(str(error.body or error), broke_a_stream=True) from None
        if isinstance(error, ValueError) and not is_stream and "json" not in content_type:
            raise NotAChatReplyError from None
        raise BrokenReplyError(f"the reply broke off ({describe(error)})") from None
    reply = _Reply()
    try:
        for chunk in chunks:
            reply.add(chunk)
        if is_broken(reply.reason):
            raise AbandonedReplyError(reply.error or f"the reply broke off (its finish_reason is {reply.reason})")
        if is_stream and reply.reason is None:  # the client ends a cut stream in silence
            raise BrokenReplyError("the stream broke off (its finish_reason is missing)")
        if reply.error:
            raise ReportedError(reply.error, broke_a_stream=False)
        return reply.completion(request_id, cap)
    except (AttributeError, KeyError, TypeError):
        return Completion(id=request_id, error=f"the reply has an unknown form: {json.dumps(chunks)}")


def _tokens_made(usage: dict[str, Any]) -> int | None:
    """With the thinking, which Gemini counts only in the total."""
    made: int | None = usage.get("completion_tokens")
    if (total := usage.get("total_tokens")) and (prompt := usage.get("prompt_tokens")):
        return int(max(made or 0, total - prompt))
    return made


def _text_of(content: Any) -> str:
    """Of a string, a part or a list of parts. A part without text, such as an image, adds nothing."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text"))
    if content is None or isinstance(content, str):
        return content or ""
    raise TypeError("not text")
