"""Messages through a checkpoint's own chat template. Import this module only when it is needed.

vLLM's chat API is not used: it can add a label or a newline with the clip, which the baseline would then lack.
"""

import functools
import logging
from collections.abc import Mapping
from typing import Any

from vllm.model_executor.model_loader import get_model_cls
from vllm.renderers.hf import resolve_chat_template, safe_apply_chat_template

from audio_interference.audio.codec import Samples
from audio_interference.engines import mistral
from audio_interference.engines.audio_chat import AudioChat
from audio_interference.engines.chat_template import ChatTemplate
from audio_interference.engines.interface import Messages
from audio_interference.engines.letters import with_reply_start
from audio_interference.requests.request import Request

logging.getLogger("vllm.renderers.hf").setLevel(logging.ERROR)  # it warns of each form of content that is tried


class Chat:
    def __init__(self, config: Any, tokenizer: Any, sample: Messages, template_args: Mapping[str, Any]) -> None:
        self._tokenizer, self._mistral = tokenizer, getattr(tokenizer, "mistral", None)
        self.templated: AudioChat | None = None
        if not self._mistral:
            source = resolve_chat_template(tokenizer, None, None, model_config=config) or ""
            apply = functools.partial(safe_apply_chat_template, config, tokenizer)
            placeholder = get_model_cls(config).get_placeholder_str("audio", 1) or ""
            template = ChatTemplate(config.model, source, apply, template_args)
            self.templated = AudioChat(template, sample, placeholder.removeprefix("Audio 1: "))

    def encode(self, messages: Messages, request: Request) -> tuple[list[int], Samples | None]:
        """The prompt's tokens, and the clip as the model takes it."""
        if self.templated:  # a template has its own special tokens
            return self._tokenizer.encode(self.show(messages, request), add_special_tokens=False), request.audio
        return mistral.encode_chat(self._mistral, messages, request)

    def show(self, messages: Messages, request: Request) -> str:
        if not self.templated:
            return mistral.show_chat(self._mistral, messages, request)
        text = self.templated.text(messages)
        return with_reply_start(text) if request.letters else text
