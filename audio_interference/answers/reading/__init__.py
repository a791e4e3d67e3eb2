"""The answer that a response finally states, or none.

The rules, in order:

1. Thinking is not an answer, so `<think>` blocks are dropped.
2. The last statement wins: `Answer: C`, `the answer is 18`, `\\boxed{18}`. One that hedges or declines
   means no answer. One that names nothing, such as an echo of the format, is passed over.
3. Without a statement, the conclusion counts, unless the response was cut off.
"""

import re

from audio_interference.answers.choices import Choices
from audio_interference.answers.reading import letters, numbers
from audio_interference.answers.reading.markup import without_thinking
from audio_interference.answers.reading.statements import DECLINED, find_statements

Reading = tuple[str | None, str | None]  # the answer in one response, and the rule that found it

# Most responses end exactly as the prompt asks. The general rules read these the same way, ten times slower.
_AS_ASKED = re.compile(r"Answer: (?:([A-J])|([1-9][0-9]{0,20}))")
_LONG_RESPONSE, _SHORT_LINE = 2000, 40
_DANGLING = re.compile(
    r"(?:[,:(+×=]|\s[-*/]|\b(?:an?|the|and|or|but|of|to|by|for|with|is|are|so|then|that|we|which|while))\Z"
)


def extract(response: str, choices: Choices, truncated: bool | None = None) -> Reading:
    """An option's letter or a number in `number_text` form, and the name of the rule that decided."""
    text = without_thinking(response).rstrip()
    if asked := _AS_ASKED.fullmatch(text, text.rfind("\n") + 1):
        answer = asked[1] if choices.texts else asked[2]
        if answer and (not choices.texts or answer in choices.letters):
            return answer, "answer label"

    reader = letters.ChoiceReader(choices.texts) if choices.texts else numbers.NumberReader()
    for statement in find_statements(text):
        if answer := reader.read_statement(statement):
            return (None, "declined") if answer == DECLINED else (answer, statement.rule)
    if not _broke_off(text, truncated) and (answer := reader.read_conclusion(text)):
        return (None, "declined") if answer == DECLINED else (answer, "conclusion")
    return None, None


def _broke_off(text: str, truncated: bool | None) -> bool:
    """The paper's files do not record truncation. There, a long response that ends in mid-line was cut."""
    if truncated is None and len(text) > _LONG_RESPONSE and "\n" not in text[-_SHORT_LINE:]:
        truncated = not text.rstrip("*$\"')}").endswith((".", "!"))
    return bool(truncated or _DANGLING.search(text[-12:]))
