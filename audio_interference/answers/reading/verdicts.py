"""Reading a yes or a no, in any of the pairs of words that say one."""

import re

from audio_interference.answers.reading.asides import is_aside
from audio_interference.answers.reading.markup import closing_lines, plain, sentences
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import DECLINED, REFUSAL, Statement, after_lead_in

_AFFIRMING = ("yes", "true", "valid")
_WORD = r"(?P<negation>not |n't )?(?P<word>yes|no|true|false|valid|invalid)"
_ENDS = r"""(?=["')\]]*(?:$|[.,;:!]| [-(]| (?:because|since|as)\b))"""  # "no" is not the start of "no way to tell"
_OPENS = pattern(rf"""(?i)["'(\[]*{_WORD}{_ENDS}""")
_CLAIMS = pattern(rf"""(?i)\b(?:is|are|was|be|say)(?: (?:\w+ly|therefore|indeed|thus))* ?["']?{_WORD}{_ENDS}""")
_BOTH = pattern(r"(?i)\b(?:yes|no|true|false|(?:in)?valid)(?: or | and |/)(?:yes|no|true|false|(?:in)?valid)\b")
_UNDECIDED = pattern(r"(?i)\?$|\b(?:if|whether)\b")


class VerdictReader:
    def __init__(self, yes: str, no: str) -> None:
        self._yes, self._no = yes, no

    def read_statement(self, statement: Statement) -> str | None:
        clause = sentences(statement.clause)[0]
        if _BOTH.match(after_lead_in(clause)):
            return DECLINED if statement.rule == "answer label" else None
        if opening := self._opening(clause):
            return opening
        if statement.reach != "alone" and REFUSAL.match(after_lead_in(clause)):
            return DECLINED
        return self._claim(clause) if statement.reach == "sentence" else None

    def read_conclusion(self, text: str) -> str | None:
        """A verdict that opens the last sentence or the reply, or else one that the last sentence claims."""
        last = sentences(next(closing_lines(text, 1), ""))[-1]
        first = plain(text.lstrip()[:400].partition("\n")[0])
        return self._opening(last) or self._opening(first) or self._claim(last)

    def _opening(self, clause: str) -> str | None:
        return self._verdict(_OPENS.match(after_lead_in(clause)))

    def _claim(self, sentence: str) -> str | None:
        if _UNDECIDED.search(sentence) or is_aside(sentence):
            return None
        verdicts = set(map(self._verdict, _CLAIMS.finditer(sentence)))
        return verdicts.pop() if len(verdicts) == 1 else None

    def _verdict(self, found: re.Match[str] | None) -> str | None:
        if not found:
            return None
        affirms = found["word"].lower() in _AFFIRMING
        return self._yes if affirms != bool(found["negation"]) else self._no
