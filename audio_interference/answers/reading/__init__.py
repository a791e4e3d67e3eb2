"""The answer that a response finally states, or none. `rules.py` lists the rules, and is the place to start."""

import re

from audio_interference.answers.choices import LETTERS, Choices
from audio_interference.answers.reading import rules
from audio_interference.answers.reading.letters import ChoiceReader
from audio_interference.answers.reading.numbers import NumberReader
from audio_interference.answers.reading.reply import Reader
from audio_interference.answers.reading.thinking import is_cut_thought, without_thinking
from audio_interference.answers.reading.turns import may_run_on

Reading = tuple[str | None, str | None]  # the answer in one response, and the rule that found it

_AS_ASKED = re.compile(r" ?(?:Answer|ANSWER): (?:([A-J])|([1-9][0-9]{0,20}))")


def extract(response: str, choices: Choices, truncated: bool | None = None) -> Reading:
    """An option's letter or a number in `number_text` form, and the name of the rule that decided."""
    text = without_thinking(response, truncated).rstrip()

    # Most responses end exactly as the prompt asks. The rules read these the same way, ten times slower.
    if not truncated and (asked := _AS_ASKED.fullmatch(text, text.rfind("\n") + 1)) and not may_run_on(text):
        letter, number = asked.groups()
        if letter and LETTERS.index(letter) < len(choices.texts):
            return letter, "answer label"
        if number and not choices.texts:
            return number, "answer label"

    return read_with(ChoiceReader(choices.texts) if choices.texts else NumberReader(), response, truncated, text)


def read_with(reader: Reader, response: str, truncated: bool | None, reply: str | None = None) -> Reading:
    """`reply` is the response without its thinking, where the caller has that already."""
    if truncated and is_cut_thought(response):
        return None, None
    return rules.read(without_thinking(response, truncated).rstrip() if reply is None else reply, reader, truncated)
