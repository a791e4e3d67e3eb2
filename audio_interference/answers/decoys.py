"""A wrong answer that someone might suggest, for each type of answer."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from audio_interference.answers.choices import Choices
from audio_interference.answers.keys import number_text

_MOST_WORDS = 40  # of an option, which keeps a spoken hint under 30 s
_FINEST_STEP = Fraction(1, 10_000)


class Decoy(NamedTuple):
    answer: str  # as the type's reader would spell it
    words: str  # as a voice would say it


def wrong_options(key: str, choices: Choices) -> list[Decoy]:
    """Where it can be, only options whose words are theirs alone."""
    words = {letter: _option_words(letter, text) for letter, text in zip(choices.letters, choices.texts, strict=True)}
    right = choices.texts[choices.letters.index(key)]
    wrong = [letter for letter, text in zip(choices.letters, choices.texts, strict=True) if text != right or not text]
    wrong = [letter for letter in wrong if letter != key]
    uses = Counter(map(str.casefold, words.values()))
    distinct = [Decoy(letter, words[letter]) for letter in wrong if uses[words[letter].casefold()] == 1]
    return distinct or [Decoy(letter, f"option {letter}") for letter in wrong]


def _option_words(letter: str, text: str) -> str:
    if not any(map(str.isalnum, text)):
        return f"option {letter}"
    return " ".join(text.split()[:_MOST_WORDS]).rstrip(".")


def wrong_numbers(key: str, choices: Choices) -> list[Decoy]:
    """Those up to three steps away, as round as the key and on its side of zero."""
    value = Fraction(key)
    last_digit = Decimal(key).normalize().as_tuple().exponent
    step = max(Fraction(10) ** int(last_digit), _FINEST_STEP)
    near = (step * (round(value / step) + distance) for distance in (-3, -2, -1, 1, 2, 3))
    texts = [number_text(number) for number in near if number and (number < 0) == (value < 0)]
    return [Decoy(text, text.replace("-", "minus ")) for text in texts]
