"""What servers say when they refuse. A status tells little: llama.cpp answers 500 to faults of every kind."""

import re

from audio_interference.terminal.errors import ModelUnavailableError


class NoAudioError(ModelUnavailableError):
    """The server takes text alone."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


BAD_KEY = _any_of(r"api.?key")  # Gemini says this with a 400
BAD_MODEL = _any_of("model_not_found", "(?:invalid|unknown) model", r"model\b.{0,100}(?:not found|not exist)")
BAD_REQUEST = _any_of(r"\b400\b", "invalid.?(?:request|parameter)")  # DashScope can say this inside a stream
WANTS_A_URL = _any_of("url does not appear", "(?:valid|data) ur[li]", r"\bur[li] is (?:in|not )valid")
NO_LOG_PROBABILITIES = _any_of("log.?prob")  # OpenAI says this with a 403
LOADING = _any_of(r"\bloading\b", "initiali[sz]ing", "(?:starting|warming) up")
CROWDED = _any_of("context size has been exceeded", "kv.cache is full", "(?:space|slot) in (?:the )?kv.cache")
FIXED_TEMPERATURE = _any_of(
    r"temperature\b.{0,40}(?:not supported|not support|unsupported|deprecated|not allowed|not permitted)",
    r"(?:unsupported|unknown|unrecognized|not support).{0,40}\btemperature",
)
# Of audio as such. A complaint about one clip, such as its length, must not match.
NO_AUDIO = _any_of(
    r"audio(?: inputs?| content)?(?: modality)?\W+(?:is |are )?(?:not supported|unsupported|not enabled)",
    r"(?:not|n't|no endpoints found that) (?:support|accept) (?:input.)?audio\b(?!.*(?:long|short|format))",
    r"(?:unknown|unsupported|invalid) (?:variant|value|(?:content |part )*type)\W+input_audio",
    "not a multimodal model",
    "at most 0 audio",
    r"install vllm\[audio\]",
    "either text or image_url",
)
