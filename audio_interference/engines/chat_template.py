"""A checkpoint's chat template, with the user's arguments and a date that never moves. Import only when needed."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from types import SimpleNamespace
from typing import Any, Self
from unittest.mock import patch

from transformers.utils import chat_template_utils

from audio_interference.engines.interface import Messages
from audio_interference.terminal.errors import ModelUnavailableError, describe, suggest

OWN_SCRIPT = "Or copy inference_qwen25omni.py, and write this model's prompt out in it"
_DATE = datetime(2024, 7, 26)  # the one that Llama 3's templates print where they have no clock
_ANOTHER_DATE = datetime(2001, 2, 3, 4, 5, 6)
_SET_BY_US = {"messages", "add_generation_prompt", "chat_template", "tokenize"}


def stopped_clock(date: datetime = _DATE) -> AbstractContextManager[Any]:
    """Transformers passes a template only plain data, so its clock cannot be given as an argument."""
    return patch.object(chat_template_utils, "datetime", SimpleNamespace(now=lambda: date))


@dataclass(frozen=True)
class ChatTemplate:
    model_id: str
    source: str
    apply: Callable[..., Any]  # like a tokenizer's `apply_chat_template`
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, model_id: str, owner: Any, arguments: Mapping[str, Any]) -> Self:
        """`owner` is a processor or a tokenizer."""
        source = owner.chat_template
        source = source.get("default", "") if isinstance(source, dict) else source
        return cls(model_id, source, getattr(owner, "tokenizer", owner).apply_chat_template, arguments)

    def render(self, messages: Messages, date: datetime = _DATE) -> str:
        ours = {"chat_template": self.source or None, "tokenize": False, "add_generation_prompt": True}
        try:
            with stopped_clock(date):
                return str(self.apply(messages, **{**self.arguments, **ours}))
        except Exception as error:
            raise ModelUnavailableError(
                f"{self.model_id} has no chat template that takes these messages ({describe(error)}). "
                f"Check any --system_prompt and --template_arg. {OWN_SCRIPT}"
            ) from error

    def settings(self, sample: Messages) -> dict[str, Any]:
        """Older runs got the date of their day, so the record tells them apart."""
        prints_the_date = self.render(sample) != self.render(sample, _ANOTHER_DATE)
        return {"template_date": f"{_DATE:%Y-%m-%d}"} if prints_the_date else {}

    def check_arguments(self, sample: Messages) -> None:
        """A template passes over a name that it does not know, and takes any word, even "off", for true."""
        for key, value in self.arguments.items():
            known = sorted(chat_template_utils._get_template_variables(self.source) - _SET_BY_US)
            if key not in known:
                hint = suggest(key, known) if known else "Drop the flag."
                raise ModelUnavailableError(f"the chat template of {self.model_id} has no --template_arg {key}. {hint}")
            if not isinstance(value, bool) and self._takes_for_a_switch(key, sample):
                raise ModelUnavailableError(
                    f"{key} is a switch in the chat template of {self.model_id}. "
                    f"Write --template_arg {key}=true or {key}=false"
                )

    def _takes_for_a_switch(self, key: str, sample: Messages) -> bool:
        with suppress(ModelUnavailableError):
            on, off = (
                replace(self, arguments={**self.arguments, key: state}).render(sample) for state in (True, False)
            )
            return on != off and self.render(sample) in (on, off)
        return False
