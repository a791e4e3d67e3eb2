"""The rules, in order. The first that gives an answer, or declines, decides.

They see the reply alone: `thinking.py` has dropped the thinking, and `own_turn` any run-on.
"""

from collections.abc import Callable
from typing import NamedTuple

from audio_interference.answers.reading import turns
from audio_interference.answers.reading.letters import ChoiceReader
from audio_interference.answers.reading.reply import Reader, Reply
from audio_interference.answers.reading.statements import DECLINED


class Rule(NamedTuple):
    name: str
    example: str  # with the options granite, basalt and marble. Each gives B, but for the one that declines
    read: Callable[[Reply], str | None]


def _tagged_section(reply: Reply) -> str | None:
    section = reply.tagged_section()
    return _first_reading(section)[0] if section else None


def _last_statement(kind: str) -> Callable[[Reply], str | None]:
    """Statements of all kinds compete by their place in the reply, so only one of these four rules applies."""
    return lambda reply: reply.stated if reply.stated_by == kind else None


RULES = (
    Rule("answer tag", "<Conclusion>B</Conclusion>", _tagged_section),
    Rule("answer label", "Answer: B", _last_statement("answer label")),
    Rule("answer phrase", "The answer is basalt.", _last_statement("answer phrase")),
    Rule("box", r"\boxed{B}", _last_statement("box")),
    Rule("declined", "Answer: A or B", _last_statement(DECLINED)),
    Rule("conclusion", "It cooled fast. So the rock is basalt.", Reply.conclusion),
    Rule("favoured option", "The rock is basalt. It is not marble.", Reply.favoured_option),
)


def read(text: str, reader: Reader, truncated: bool | None) -> tuple[str | None, str | None]:
    answer, rule = _first_reading(own_turn(text, reader, truncated))
    return (None, "declined") if answer == DECLINED else (answer, rule)


def own_turn(text: str, reader: Reader, truncated: bool | None) -> Reply:
    """The reply ends with the model's turn, or where a new question follows a statement or a bare answer."""
    if end := turns.end_of_turn(text):
        text, truncated = text[:end].rstrip(), False
    for place in turns.question_starts(text):
        before = Reply(text[:place].rstrip(), reader, truncated=False)
        if isinstance(reader, ChoiceReader) and (options := turns.options_after(text, place)):
            # Its options show whether the model restates our question or invents another.
            if reader.has_options(options) and not before.ends_in_a_statement():
                continue
            if _first_reading(before)[0]:
                return before
        # Anything weaker may be working, notes or a description of the clip, above the question restated.
        if before.stated or (before.is_bare_answer() and not turns.lists_the_opening(text, place)):
            return before
        if turns.is_whole_problem(text, place) and (first := _first_reading(before)[0]):
            whole = Reply(text, reader, truncated)
            return whole if _first_reading(whole)[0] == first else Reply("", reader, False)  # either may be the answer
    return Reply(text, reader, truncated)


def _first_reading(reply: Reply) -> tuple[str | None, str | None]:
    for rule in RULES:
        if answer := rule.read(reply):
            return answer, rule.name
    return None, None
