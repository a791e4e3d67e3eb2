"""A direct request in an engine: how its reply is started, and which tokens are an option's letter."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

# A chat model would rather begin with a word. Answers depend on this text, so it must never change.
REPLY_START = "Answer:"
_OPEN_THOUGHT = re.compile(r"([<\[◁])([\w:]*(?:think|thought)\w*[>\]▷])\s*\Z", re.IGNORECASE)


def with_reply_start(prompt: str) -> str:
    """`prompt` ends where the reply begins. A thought that it has opened is closed first."""
    if thought := _OPEN_THOUGHT.search(prompt):
        prompt += f"\n{thought[1]}/{thought[2]}\n\n"
    return prompt + REPLY_START


def letter_tokens(tokenizer: Any, letters: str) -> dict[int, str]:
    return {token: letter for token, letter in _all_letter_tokens(tokenizer).items() if letter in letters}


@functools.cache
def _all_letter_tokens(tokenizer: Any) -> dict[int, str]:
    """A letter with a space before it is another token, and either may come first."""
    short = (token for text, token in tokenizer.get_vocab().items() if len(text) <= 2 and text[-1:].isupper())
    spelt = {token: tokenizer.decode([token]).removeprefix(" ") for token in sorted(short)}
    return {token: text for token, text in spelt.items() if len(text) == 1}


def by_letter(log_probabilities: Iterable[tuple[str, float]]) -> dict[str, float]:
    """From tokens' texts. The spellings of a letter add up."""
    probabilities: dict[str, float] = defaultdict(float)
    for text, log_probability in log_probabilities:
        probabilities[text.strip()] += math.exp(log_probability)
    return dict(probabilities)
