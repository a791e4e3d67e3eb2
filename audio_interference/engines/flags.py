"""The flags that several backends share."""

import json
import re
from argparse import ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from typing import Any

from audio_interference.engines.interface import SAMPLE_REQUESTS, Messages
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError
from audio_interference.terminal.flags import positive_int


def add_batch_size_flag(parser: _ActionsContainer, default: int) -> None:
    parser.add_argument(
        "--batch_size", type=positive_int, default=default, help="halves when memory runs out (default: %(default)s)"
    )


def add_device_flag(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--device", type=_device, default="auto", help="cuda, cuda:1, mps or cpu (default: a GPU if there is one)"
    )


def _device(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", text):
        raise ArgumentTypeError(f"expected auto, cuda, cuda:1, mps, xpu or cpu, not {text!r}")
    return text


def add_loading_flags(parser: _ActionsContainer, dtype: str) -> None:
    parser.add_argument(
        "--dtype",
        choices=["auto", "float32", "bfloat16", "float16"],
        default=dtype,
        help="auto is the checkpoint's own (default: %(default)s)",
    )
    add_remote_code_flag(parser)


def add_remote_code_flag(parser: _ActionsContainer) -> None:
    parser.add_argument("--trust_remote_code", action="store_true", help="run code that comes with the checkpoint")


def add_system_prompt_flag(parser: _ActionsContainer) -> None:
    parser.add_argument("--system_prompt", metavar="TEXT", help="a system message (default: the chat template's own)")


def with_system_prompt(messages: Messages, options: Namespace) -> Messages:
    if options.system_prompt is None:
        return messages
    system = {"role": "system", "content": options.system_prompt}
    return [system, *(message for message in messages if message["role"] != "system")]


def add_chat_flags(parser: _ActionsContainer) -> None:
    add_system_prompt_flag(parser)
    parser.add_argument(
        "--audio_position",
        choices=["before", "after"],
        help="of the clip and the question (default: the script's own, which is before in ours)",
    )
    add_template_flag(parser)


def add_template_flag(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--template_arg", type=key_and_value, action="append", default=[], metavar="KEY=VALUE",
        help="a variable of the chat template, such as enable_thinking=false; may be repeated",
    )  # fmt: skip


def as_asked(messages: Messages, options: Namespace) -> Messages:
    """A script's messages under the flags of `add_chat_flags`."""
    return with_system_prompt(_with_clip_at(options.audio_position, messages), options)


def _with_clip_at(position: str | None, messages: Messages) -> Messages:
    def ordered(content: Any) -> Any:
        if position is None or isinstance(content, str):
            return content
        return sorted(content, key=lambda part: part["type"] == "audio", reverse=position == "before")

    return [message | {"content": ordered(message["content"])} for message in messages]


def chat_settings(prompt: Callable[[Request], Messages], options: Namespace) -> dict[str, Any]:
    """A position that the clip has anyway is left out, as in older records."""
    settings, sample = {"system_prompt": options.system_prompt}, prompt(SAMPLE_REQUESTS[1])
    if _with_clip_at(options.audio_position, sample) != sample:
        settings["audio_position"] = options.audio_position
    return settings | template_settings(options)


def template_args(options: Namespace) -> dict[str, Any]:
    return dict(getattr(options, "template_arg", ()))


def template_settings(options: Namespace) -> dict[str, Any]:
    return {"template_args": arguments} if (arguments := template_args(options)) else {}


def refuse_template_args(options: Namespace) -> None:
    """For a model without a template."""
    if template_args(options):
        raise ModelUnavailableError(f"{options.model_id} has no chat template with variables. Drop --template_arg")


def key_and_value(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is JSON or else a plain string."""
    key, separator, value = text.partition("=")
    key = key.lstrip("-").replace("-", "_")
    if not separator or not key.isidentifier():
        raise ArgumentTypeError("expected KEY=VALUE")
    try:
        return key, json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        if value.startswith(("{", "[")):
            raise ArgumentTypeError(f"the value of {key} is not valid JSON; quote it for the shell") from None
        return key, value
