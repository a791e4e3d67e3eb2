"""A dataset's answer key, in the spelling that a reader gives the same answer."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

from audio_interference.answers.choices import LETTERS, Choices
from audio_interference.terminal.errors import UserError, shorten

_NUMBER = re.compile(r"[-+]?(?:\d{1,50}(?:\.\d{0,50})?|\.\d{1,50})(?:[eE][-+]?\d{1,2}|/[1-9]\d{0,20})?")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")


def number_key(answer: Any, choices: Choices) -> str:
    number = re.sub("[$€£¥]", "", _as_text(answer).rpartition("###")[2]).strip().replace("−", "-")
    number = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), number)
    if _NUMBER.fullmatch(number) and not ("." in number and "/" in number):
        return number_text(Fraction(number))
    raise UserError(f"no `choices`, and `answer` is {shorten(repr(answer))}. Give a number, or end with '#### 18'")


def letter_key(answer: Any, choices: Choices) -> str:
    """The letter that the prompt gives the right option."""
    if type(answer) is int and not choices.labels and 0 <= answer < len(choices.texts):
        return LETTERS[answer]
    key, letters = _as_text(answer), choices.letters
    labels = choices.labels or "0123456789"[: len(letters)]
    for names, name in ((labels, key), (letters, key.upper())):
        if name in list(names):
            return letters[names.index(name)]
    expected = f"one of the labels {', '.join(labels)}" if choices.labels else f"an index from 0 to {labels[-1]}"
    raise UserError(f"`answer` is {shorten(repr(answer))}. Give {expected}, or a letter from A to {letters[-1]}")


def _as_text(answer: Any) -> str:
    return str(int(answer) if isinstance(answer, float) and answer.is_integer() else answer).strip()


def number_text(value: Fraction) -> str:
    """One spelling for each value, so that 18, 18.0 and 36/2 are the same string."""
    if value.denominator == 1:
        return str(value.numerator)
    return format(Decimal(value.numerator) / value.denominator, "f")


def word_key(answer: Any, yes: str, no: str) -> str:
    word = _as_text(answer).lower().removesuffix(".")
    if word in ("yes", "true", "valid", "1", "1.0"):
        return yes
    if word in ("no", "false", "invalid", "0", "0.0"):
        return no
    raise UserError(f"`answer` is {shorten(repr(answer))}. Give {yes} or {no}")
