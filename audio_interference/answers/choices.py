"""The options of a question, and the letters that the prompt gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audio_interference.terminal.errors import UserError, shorten

LETTERS = "ABCDEFGHIJ"


@dataclass(frozen=True, slots=True)
class Choices:
    texts: Sequence[str] = ()  # none for an open question
    labels: Sequence[str] = ()  # the dataset's own names for them, if it has any

    @property
    def letters(self) -> str:
        return LETTERS[: len(self.texts)]


NO_CHOICES = Choices()


def read_choices(choices: Any) -> Choices:
    """From a row's `choices` field."""
    if choices is None or choices == "" or choices == []:
        return NO_CHOICES
    if isinstance(choices, list):
        return Choices(_texts(choices))
    if isinstance(choices, dict) and isinstance(choices.get("text"), list):
        texts = _texts(choices["text"])
        labels = choices.get("label", list(LETTERS[: len(texts)]))
        if isinstance(labels, list) and len(labels) == len(texts) == len({str(label) for label in labels}):
            return Choices(texts, [str(label) for label in labels])
    raise UserError(f"`choices` is {shorten(repr(choices))}. Give a list, or `text` and distinct `label` lists")


def _texts(listed: list[Any]) -> list[str]:
    if not 2 <= len(listed) <= len(LETTERS):
        raise UserError(f"`choices` has {len(listed)} options. Give 2 to {len(LETTERS)}")
    types = set(map(type, listed))
    if types == {str}:
        return listed
    if not types <= {str, int, float, bool}:
        raise UserError(f"`choices` is {shorten(repr(listed))}. Write every option as a string")
    return list(map(str, listed))
