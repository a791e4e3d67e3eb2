"""Messages through a checkpoint's own chat template. Import this module only when it is needed.

vLLM's chat API is not used: it can add a label or a newline with the clip, which the baseline would then lack.
"""

import functools
from os.path import commonprefix
from typing import Any

from vllm.model_executor.model_loader import get_model_cls
from vllm.renderers.hf import resolve_chat_template_content_format, safe_apply_chat_template

from audio_interference.audio.codec import Samples
from audio_interference.engines import mistral
from audio_interference.engines.interface import Messages, fill_audio, in_parts
from audio_interference.terminal.errors import ModelUnavailableError, describe, shorten

_OWN_SCRIPT = "Copy inference_qwen25omni.py, and write this model's prompt out in it"


class Chat:
    def __init__(self, model_config: Any, tokenizer: Any) -> None:
        self._config, self._tokenizer = model_config, tokenizer
        self._mistral = getattr(tokenizer, "mistral", None)

    def encode(self, messages: Messages, audio: Samples | None) -> tuple[list[int], Samples | None]:
        """The prompt's tokens, and the clip as the model takes it."""
        if self._mistral:
            encoded = mistral.encode_chat(self._mistral, messages, audio)
            return encoded.tokens, encoded.audios[0].audio_array if encoded.audios else None  # in whole windows
        return self._tokenizer.encode(self._text(messages), add_special_tokens=False), audio  # a template has its own

    def show(self, messages: Messages, audio: Samples | None) -> str:
        return mistral.show_chat(self._mistral, messages, audio) if self._mistral else self._text(messages)

    def check_clip_is_the_only_difference(self, text_only: Messages, with_audio: Messages, clip: Samples) -> None:
        """A template that also changes other words for a clip would be mistaken for an effect of the audio."""
        without, with_clip = self.show(text_only, None), self.show(with_audio, clip)
        if without == with_clip:
            raise ModelUnavailableError(f"the chat template of {self._config.model} drops the clip. {_OWN_SCRIPT}")
        rest = without.removeprefix(commonprefix([without, with_clip]))  # noqa: RUF071 (these are not paths)
        if len(with_clip) < len(without) or not with_clip.endswith(rest):
            raise ModelUnavailableError(
                f"the chat template of {self._config.model} changes more than the clip, from {shorten(rest, 40)!r} on, "
                f"so the baseline would be unfair. If that is its system message, pass --system_prompt. Or else: "
                f"{_OWN_SCRIPT}"
            )

    def _text(self, messages: Messages) -> str:
        if self._template_takes_audio:
            # Some templates look at the type, and some for the key.
            return self._apply(fill_audio(in_parts(messages), lambda: {"type": "audio", "audio": ""}))
        parts = fill_audio(in_parts(messages), lambda: {"type": "text", "text": self._placeholder})
        return self._apply([turn | {"content": "".join(part["text"] for part in turn["content"])} for turn in parts])

    @functools.cached_property
    def _template_takes_audio(self) -> bool:
        """Otherwise it takes only text, into which the model's placeholder is written."""
        form = resolve_chat_template_content_format(None, None, "auto", self._tokenizer, model_config=self._config)
        if form == "string":
            return False
        text = {"type": "text", "text": "?"}
        contents = [text], [{"type": "audio", "audio": ""}, text]
        return len({self._apply([{"role": "user", "content": content}]) for content in contents}) == 2

    @functools.cached_property
    def _placeholder(self) -> str:
        placeholder: str = get_model_cls(self._config).get_placeholder_str("audio", 1) or ""
        return placeholder.removeprefix("Audio 1: ")

    def _apply(self, messages: Messages) -> str:
        try:
            text: str = safe_apply_chat_template(
                self._config, self._tokenizer, messages, tokenize=False, add_generation_prompt=True
            )
        except Exception as error:
            raise ModelUnavailableError(
                f"{self._config.model} has no chat template that takes these messages ({describe(error)}). "
                f"{_OWN_SCRIPT}"
            ) from error
        return text
