"""Servers differ in the fields that they take. What one wants is learnt from its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from audio_interference.engines.endpoint.complaints import NO_LOG_PROBABILITIES, WANTS_A_URL
from audio_interference.requests.served_sampling import USUAL_DEFAULT

Body = dict[str, Any]

# Some servers ignore one name of the token cap and some refuse one, so a request starts with both.
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
STREAMING: Body = {"stream": True, "stream_options": {"include_usage": True}}
NO_FILTERS: Body = {"top_k": -1, "min_p": 0}  # llama.cpp adds its own otherwise, and vLLM the checkpoint's
LOG_PROBABILITIES: Body = {"logprobs": True, "top_logprobs": 20}
_FEWER_LOG_PROBABILITIES = {20: 5, 5: 0}  # DashScope lists five at most, and some servers none
# The values at which a request means the same without the field.
_NEUTRAL = {"top_k": (-1, 0), "min_p": (0,), "temperature": (USUAL_DEFAULT,), "top_p": (USUAL_DEFAULT,)}


def changed(body: Body, changes: Body) -> Body:
    """A change to None removes the field."""
    return {name: value for name, value in (body | changes).items() if value is not None}


def token_cap(body: Body) -> int | None:
    return max((body[name] for name in CAP_FIELDS if isinstance(body.get(name), int)), default=None)


def has_audio(body: Body) -> bool:
    contents = (message["content"] for message in body["messages"])
    return any(_is_clip(part) for content in contents if isinstance(content, list) for part in content)


@dataclass(frozen=True)
class Dialect:
    dropped: frozenset[str] = frozenset()
    streams: bool = False
    top_k_off_is_zero: bool = False
    audio_as_url: bool = False  # DashScope needs it, and vLLM refuses it
    most_log_probabilities: int | None = None

    def translate(self, body: Body) -> Body:
        if self.streams:
            body = STREAMING | body
        if self.top_k_off_is_zero and body.get("top_k") == NO_FILTERS["top_k"]:
            body = body | {"top_k": 0}
        if self.audio_as_url:
            body = body | {"messages": [_with_data_urls(message) for message in body["messages"]]}
        if "top_logprobs" in body and (most := self.most_log_probabilities) is not None:
            body = changed(body, {"top_logprobs": most} if most else dict.fromkeys(LOG_PROBABILITIES))
        return changed(body, dict.fromkeys(self.dropped & set(_dispensable(body))))

    def after(self, complaint: str, sent: Body) -> Self | None:
        """The dialect in which a refused request may be accepted, if there is one."""
        if sent.get("top_k") == NO_FILTERS["top_k"] and "top_k" in complaint:
            return replace(self, top_k_off_is_zero=True)
        if sent.get("top_logprobs") in _FEWER_LOG_PROBABILITIES and NO_LOG_PROBABILITIES.search(complaint):
            return replace(self, most_log_probabilities=_FEWER_LOG_PROBABILITIES[sent["top_logprobs"]])
        for name in _dispensable(sent):
            if name in complaint:
                return replace(self, dropped=self.dropped | {name})
        if "stream" not in sent and re.search(r"\bstream(ing)?\b", complaint, re.IGNORECASE):
            return replace(self, streams=True)
        if has_audio(sent) and not self.audio_as_url and WANTS_A_URL.search(complaint):
            return replace(self, audio_as_url=True)
        return None


def _dispensable(body: Body) -> list[str]:
    names = ["seed", "stream_options", *(name for name, values in _NEUTRAL.items() if body.get(name) in values)]
    if len({str(body.get(name)) for name in CAP_FIELDS}) == 1:  # the cap outlasts the loss of either name
        names += CAP_FIELDS
    return [name for name in names if name in body]


def _is_clip(part: Body) -> bool:
    return part.get("type") == "input_audio"


def _with_data_urls(message: Body) -> Body:
    def as_url(part: Body) -> Body:
        clip = part["input_audio"]
        return part | {"input_audio": clip | {"data": f"data:;base64,{clip['data']}"}}

    if isinstance(message["content"], str):
        return message
    return message | {"content": [as_url(part) if _is_clip(part) else part for part in message["content"]]}
