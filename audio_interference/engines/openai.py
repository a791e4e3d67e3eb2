"""Any OpenAI-compatible chat endpoint: its flags, and the request that a question becomes."""

import base64
import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from audio_interference.audio.codec import Samples, encode_wav
from audio_interference.engines import flags
from audio_interference.engines.endpoint.address import OPENAI_KEY_VARIABLE, Address
from audio_interference.engines.endpoint.dialect import (
    CAP_FIELDS,
    LOG_PROBABILITIES,
    NO_FILTERS,
    STREAMING,
    Body,
    changed,
)
from audio_interference.engines.interface import Backend, Engine, Messages, fill_audio, prompt_format
from audio_interference.requests.request import Request, Sampling
from audio_interference.requests.served_sampling import as_served, has_fixed_sampling, is_gemini
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.flags import positive, positive_int
from audio_interference.terminal.secrets import without_secrets

_FULL_SCALE = 2**15


@dataclass(frozen=True, kw_only=True)
class Service:
    """A hosted endpoint with a key of its own. No OPENAI_* variable applies to it."""

    url: str  # the default for --base_url
    key_variable: str


@dataclass(frozen=True, kw_only=True)
class OpenAI(Backend):
    """`prompt` returns the chat's messages."""

    prompt: Callable[[Request], Messages]
    service: Service | None = None

    def add_flags(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group(
            "endpoint", f"The key, if the server needs one, comes from {self.key_variable}."
        )
        default_url = self.service.url if self.service else "OPENAI_BASE_URL"
        group.add_argument("--base_url", help=f"such as http://localhost:8000/v1 (default: {default_url})")
        group.add_argument("--concurrency", type=positive_int, default=8, help="requests at once (default: 8)")
        group.add_argument("--timeout", type=positive, default=300, help="seconds a request may take (default: 300)")
        group.add_argument(
            "--request_arg", type=flags.key_and_value, action="append", default=[], metavar="KEY=VALUE",
            help="another field for each request; null removes one of ours; may be repeated",
        )  # fmt: skip
        flags.add_system_prompt_flag(group)

    def check(self, options: Namespace) -> None:
        address = self._address(options)
        if not (address.key.isascii() and address.key.isprintable()):
            raise ModelUnavailableError(f"{address.key_variable} holds characters that no key has. Set it again")
        if self.service and not address.key and urlsplit(address.url).netloc == urlsplit(self.service.url).netloc:
            raise ModelUnavailableError(f"the server {address.name} needs a key. Set {address.key_variable}")

    def settings(self, options: Namespace) -> dict[str, Any]:
        return {
            "server": self._address(options).name,
            "prompt_format": prompt_format(self.prompt),
            "system_prompt": options.system_prompt,
            "request_args": without_secrets(dict(options.request_arg)),
        }

    def actual_sampling(self, wanted: Sampling, options: Namespace) -> Sampling:
        requested = dict(options.request_arg)
        sampling = as_served(wanted, options.model_id, requested)
        # Greedy decoding is the same under any filter, and Gemini takes neither field.
        may_filter = sampling.temperature > 0 and not is_gemini(options.model_id)
        return sampling.with_filters(not may_filter or requested.keys() >= NO_FILTERS.keys())

    def server(self, options: Namespace) -> str:
        return self._address(options).server

    def gpus(self, options: Namespace) -> int:
        return 0

    def rounds_to_16_bits(self, options: Namespace) -> bool:
        return True

    def show_prompt(self, request: Request, options: Namespace) -> str:
        return json.dumps(self._messages(request, options, lambda audio: "<base64>"), indent=2, ensure_ascii=False)

    def load(self, options: Namespace) -> Engine:
        from audio_interference.engines.endpoint.engine import EndpointEngine

        return EndpointEngine(
            self._address(options), partial(self._body, options), options.concurrency, options.timeout
        )

    @property
    def key_variable(self) -> str:
        return self.service.key_variable if self.service else OPENAI_KEY_VARIABLE

    def _address(self, options: Namespace) -> Address:
        default_url = self.service.url if self.service else os.environ.get("OPENAI_BASE_URL", "")
        url = (options.base_url or default_url).strip()
        if not url and not self.service:
            raise UserError(
                "no server is named. Pass --base_url, such as http://localhost:8000/v1, or set OPENAI_BASE_URL"
            )
        if not _is_url(url):
            source = "--base_url" if options.base_url else "OPENAI_BASE_URL"
            raise UserError(f"{source} is not a URL. Write it as in http://localhost:8000/v1")
        address = Address(url, os.environ.get(self.key_variable, "").strip(), self.key_variable)
        address.remember_secrets()
        return address

    def _messages(self, request: Request, options: Namespace, encode: Callable[[Any], str]) -> Messages:
        return fill_audio(
            flags.with_system_prompt(self.prompt(request), options),
            lambda: {"type": "input_audio", "input_audio": {"data": encode(request.audio), "format": "wav"}},
        )

    def _body(self, options: Namespace, request: Request) -> Body:
        requested = dict(options.request_arg)
        # No `n`: each sample is a request of its own, so it does not matter whether a server honours it.
        body = {
            "model": options.model_id,
            "messages": self._messages(request, options, _base64_wav),
            "max_completion_tokens": request.sampling.max_tokens,
            "seed": request.seed % 2**31 if request.sampling.temperature else None,
        }
        if not has_fixed_sampling(options.model_id):
            body |= {"temperature": request.sampling.temperature, "top_p": request.sampling.top_p}
        if request.letters:
            body |= LOG_PROBABILITIES
        if request.sampling.unfiltered:
            body |= NO_FILTERS
        if not requested.keys() & CAP_FIELDS:  # a user who names either field knows what the server takes
            body["max_tokens"] = request.sampling.max_tokens
        if requested.get("stream"):
            body |= STREAMING
        return changed(body, requested)


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _base64_wav(audio: Samples) -> str:
    pcm = (audio * _FULL_SCALE).round().clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
    return base64.b64encode(encode_wav(pcm)).decode()
