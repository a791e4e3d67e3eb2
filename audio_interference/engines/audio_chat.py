"""Chats as text, so that a prompt and its baseline differ by the clip alone. Import only when it is needed."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from audio_interference.engines.chat_template import OWN_SCRIPT, ChatTemplate
from audio_interference.engines.interface import SAMPLE_REQUESTS, Messages, fill_audio, in_parts
from audio_interference.terminal.errors import ModelUnavailableError

# Templates differ in which turns may hold a list of parts. The others hold a string.
PARTS, STRINGS = "parts", "strings"
_TAKES_PARTS: dict[str, Callable[[str], bool]] = {
    PARTS: lambda role: True,
    "parts from the user": lambda role: role == "user",
    STRINGS: lambda role: False,
}
_TAG = re.compile(r"<[^<>\s]+>|\[[A-Z_/]+\]")


class AudioChat:
    """`sample` is the script's chat for a request with a clip. In a string, `placeholder` stands for the clip."""

    def __init__(self, template: ChatTemplate, sample: Messages, placeholder: str) -> None:
        self._template, self._sample, self._placeholder = template, in_parts(sample), placeholder
        self._form = max(_TAKES_PARTS, key=self._texts_shown)
        template.check_arguments(self._shaped(self._sample, self._form))
        self._marker, self._words = self._what_a_clip_adds() if _has_clip(self._sample) else ("", [])

    def text(self, messages: Messages) -> str:
        messages = in_parts(messages)
        if not self._words or _has_clip(messages):
            return self._render(messages)
        return self._render(self._with_clip(messages)).replace(self._marker, "")

    def settings(self) -> dict[str, Any]:
        """Where the prompts are not what the template makes of lists of parts by itself, as older runs' were."""
        settings = self._template.settings(self._shaped(self._sample, self._form))
        if self._words:
            settings["baseline_words"] = self._words
        if self._form != PARTS:
            settings["template_content"] = self._form
        return settings

    def check_position(self, position: str | None) -> None:
        before, question, _ = self.text(self._sample).partition(SAMPLE_REQUESTS[0].text)
        found = "before" if self._marker in before else "after"
        if position and question and position != found:
            raise ModelUnavailableError(
                f"the chat template of {self._template.model_id} always puts the clip {found} the question. "
                f"Drop --audio_position. {OWN_SCRIPT}"
            )

    def _render(self, messages: Messages) -> str:
        return self._template.render(self._shaped(messages, self._form))

    def _shaped(self, messages: Messages, form: str) -> Messages:
        def shaped(turn: dict[str, Any]) -> dict[str, Any]:
            if _TAKES_PARTS[form](turn["role"]):
                return turn
            return turn | {"content": "".join(part.get("text", self._placeholder) for part in turn["content"])}

        # Some templates look at the type, and some for the key.
        return [shaped(turn) for turn in fill_audio(messages, lambda: {"type": "audio", "audio": "clip"})]

    def _texts_shown(self, form: str) -> int:
        """Given the wrong form, a template may fail, leave a part out, or print a list as Python writes it."""
        parts = [part for turn in self._sample for part in turn["content"] if part["type"] == "text"]
        with suppress(ModelUnavailableError):
            text = self._template.render(self._shaped(self._sample, form))
            clipless = self._template.render(self._shaped(_without_clip(self._sample), form))
            drops_the_clip = _has_clip(self._sample) and text == clipless
            prints_a_list = any(str(part) in text or json.dumps(part) in text for part in parts)
            if not drops_the_clip and not prints_a_list:
                return sum(part["text"].strip() in text for part in parts)
        return -1

    def _what_a_clip_adds(self) -> tuple[str, list[str]]:
        """The tags that stand for the clip itself, and whatever else the template writes only where there is one."""
        name = self._template.model_id
        with_clip, without = self._render(self._sample), self._render(_without_clip(self._sample))
        if self._texts_shown(self._form) < 0:
            raise ModelUnavailableError(f"the chat template of {name} drops the clip. Check --model_id. {OWN_SCRIPT}")
        markers = {self._placeholder} if self._form == STRINGS else _runs_of_new_tags(with_clip, without)
        if len(markers) != 1:
            raise ModelUnavailableError(
                f"the chat template of {name} has no single marker for the clip, so no fair baseline can be made. "
                f"If it changes its system message, pass --system_prompt. {OWN_SCRIPT}"
            )
        (marker,) = markers
        if (words := _insertions(without, with_clip.replace(marker, ""))) is None:
            raise ModelUnavailableError(
                f"the chat template of {name} changes more than the clip, so the baseline would be unfair. "
                f"If that is its system message, pass --system_prompt. {OWN_SCRIPT}"
            )
        return marker, words

    def _with_clip(self, messages: Messages) -> Messages:
        """In the user's last turn, at the place that it has in the sample."""
        kinds = next([part["type"] for part in turn["content"]] for turn in self._sample if _has_clip([turn]))
        last = max(number for number, turn in enumerate(messages) if turn["role"] == "user")
        parts = list(messages[last]["content"])
        parts.insert(kinds.index("audio"), {"type": "audio"})
        return [*messages[:last], messages[last] | {"content": parts}, *messages[last + 1 :]]


def placeholder_of(processor: Any) -> str:
    return "".join(
        getattr(processor, name, None) or "" for name in ("audio_bos_token", "audio_token", "audio_eos_token")
    )


def _has_clip(messages: Messages) -> bool:
    return any(part["type"] == "audio" for turn in messages for part in turn["content"])


def _without_clip(messages: Messages) -> Messages:
    return [turn | {"content": [part for part in turn["content"] if part["type"] != "audio"]} for turn in messages]


def _runs_of_new_tags(text: str, other: str) -> set[str]:
    """Such as <|audio_bos|><|AUDIO|><|audio_eos|>, where `other` has none of these."""
    new = "|".join(map(re.escape, set(_TAG.findall(text)) - set(_TAG.findall(other))))
    return set(re.findall(rf"(?:{new})(?:\W*?(?:{new}))*", text)) if new else set()


def _insertions(shorter: str, longer: str) -> list[str] | None:
    """What makes one text of the other. None where adding is not enough."""
    pieces, matched = [""], 0
    for character in longer:
        if shorter.startswith(character, matched):
            matched += 1
            pieces.append("")
        else:
            pieces[-1] += character
    return [piece for piece in pieces if piece] if matched == len(shorter) else None
