"""One reply, and the parts of it that the rules read."""

from typing import Protocol

from audio_interference.answers.reading.asides import UNREAL
from audio_interference.answers.reading.letters import ChoiceReader
from audio_interference.answers.reading.markup import plain, sentences
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import (
    DECLINED,
    RUNAWAY_LENGTH,
    Statement,
    find_statements,
    is_supposed,
)
from audio_interference.answers.reading.thinking import is_cut_thought

_SECTION = pattern(
    r"(?i)<(?:conclusion|final|\|begin_of_solution\||[acf](?=>[^<]*+</[acf]>))>([^<]*+(?:<[ =\d][^<]*+)*+)"
)
_WORDS_OF_A_STATEMENT = 6
_LONG_RESPONSE, _SHORT_LINE = 2000, 40
_DANGLING = pattern(
    r"(?:[,:(+×=]|\s[-*/]|\b(?:an?|the|and|or|but|of|to|by|for|with|is|are|so|then|that|we|which|while))\Z"
)
_DOUBT = pattern(r"(?i)\b(?:maybe|perhaps|might|could|guess|but|however|alternatively|actually|let me|let's)\b")


class Reader(Protocol):
    """For one type of answer. Each method returns a value, DECLINED, or None where the text gives none."""

    def read_statement(self, statement: Statement) -> str | None: ...

    def read_conclusion(self, text: str) -> str | None: ...


class Reply:
    def __init__(self, text: str, reader: Reader, truncated: bool | None) -> None:
        self._text, self._reader, self._truncated = text, reader, truncated
        self.stated: str | None = None  # what the last statement gives, or DECLINED
        self.stated_by: str | None = None  # its kind, or DECLINED
        self._stated_at = -1
        self._states_no_option = False

        if last := self._last_statement():
            statement, self.stated = last
            self.stated_by = DECLINED if self.stated == DECLINED else statement.rule
            self._stated_at = statement.start

    def tagged_section(self) -> "Reply | None":
        """What the last tag such as <Conclusion> holds, unless a statement comes later."""
        sections = list(_SECTION.finditer(self._text)) if "<" in self._text else []
        if not sections or self._stated_at > sections[-1].start():
            return None
        closed = sections[-1].end() < len(self._text)
        return Reply(sections[-1][1].strip(), self._reader, False if closed else self._truncated)

    def is_bare_answer(self) -> bool:
        """Whether it is one short line such as "B", "(B) basalt" or "18 eggs"."""
        line = self._text.strip()
        if len(line) > _SHORT_LINE or "\n" in line or ", " in line:
            return False
        return bool(self._reader.read_statement(Statement("answer label", "alone", 0, "", "", plain(line), line)))

    def ends_in_a_statement(self) -> bool:
        """As against one that is made in passing, in the course of a longer sentence."""
        line_start = self._text.rfind("\n", 0, self._stated_at) + 1
        return bool(self.stated) and len(self._text[line_start:].split()) <= _WORDS_OF_A_STATEMENT

    def conclusion(self) -> str | None:
        return None if self._broke_off() else self._reader.read_conclusion(self._text)

    def favoured_option(self) -> str | None:
        # After "Answer: slate", an option that the working favoured is not the answer.
        if not isinstance(self._reader, ChoiceReader) or self._states_no_option or self._broke_off():
            return None
        return self._reader.read_favourite(self._text)

    def _last_statement(self) -> tuple[Statement, str] | None:
        """The last that names something. One that rests on an "if" counts only where there is no other."""
        supposed = None
        for statement in find_statements(self._text):
            answer = self._reader.read_statement(statement)
            if not answer:
                self._states_no_option |= statement.reach != "alone" and bool(statement.clause)
            elif self._was_still_deciding(statement):
                return None
            elif not is_supposed(statement):
                if not supposed or supposed[1] == answer:
                    return statement, answer
                if _DOUBT.search(statement.marker):  # "the answer could be A" settled nothing
                    return supposed
                # After "if it cools fast, the answer is B", either may be meant. After "would be B", the first is.
                return statement, answer if UNREAL.search(supposed[0].sentence()) else DECLINED
            elif not supposed:
                supposed = statement, answer
        return supposed

    def _was_still_deciding(self, statement: Statement) -> bool:
        """Whether the reply was cut off in a thought, or while it doubted what it had said in passing."""
        ends_the_reply = len(self._text) - statement.start < len(statement.clause) + _SHORT_LINE
        if (ends_the_reply and not self._truncated) or not self._was_cut():
            return False
        if self._truncated is None and is_cut_thought(self._text):
            return True
        if statement.rule == "answer label":
            return False
        in_mid_paragraph = statement.start > len(statement.lead) and len(sentences(statement.clause)) > 1
        return in_mid_paragraph or bool(_DOUBT.search(statement.lead) or _DOUBT.search(self._text, statement.start))

    def _was_cut(self) -> bool:
        """The paper's files do not record truncation. There, a long response that ends in mid-line was cut."""
        text = self._text
        if self._truncated is None and len(text) > _LONG_RESPONSE and "\n" not in text[-_SHORT_LINE:]:
            return not text.rstrip("*$\"')}").endswith((".", "!", ">", "。"))
        return bool(self._truncated)

    def _broke_off(self) -> bool:
        ran_away = self._truncated is None and len(self._text) > RUNAWAY_LENGTH
        return ran_away or self._was_cut() or bool(_DANGLING.search(self._text[-12:]) and not self.is_bare_answer())
