"""Reading a yes or a no, in any of the pairs of words that say one."""

import re

from audio_interference.answers.reading.asides import CONDITION, ON_THE_CLIP, is_aside
from audio_interference.answers.reading.markup import closing_lines, plain, sentences
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import DECLINED, Statement, after_lead_in

_AFFIRMING = ("yes", "true", "valid")
_WORD = r"(?P<word>yes|no|true|false|valid|invalid)"
# "No" is not the start of "no way to tell".
_ENDS = r"""(?=["')\]$ ]*(?:$|[.,;:!])| [-(]| (?:because|since|as|it|they|there)\b)"""
_FIRMLY = r"(?:(?:clearly|definitely|certainly|actually|logically|deductively|therefore|indeed|thus) )*"
_RUNS_ON = r"(?<=yes)(?= (?!(?:or|and no|is|would)\b))|(?<=no)(?= (?:i|you|we|he|she|that|this|the|not)\b)"
_OPENS = pattern(rf"""(?i)(?:\$?(?:final )?verdict: )?["'(\[$ ]*(?P<negation>not )?{_WORD}(?:{_ENDS}|{_RUNS_ON})""")
_FOLLOWS = pattern(rf"(?i)(?:[,:]|\b(?:so|therefore|thus|hence)) (?=(?:yes|no){_ENDS}(?!.*(?:\bbut\b|\?)))")
_CLAIMS = pattern(rf"""(?i)\b(?:is|are|was|must be|say)(?P<negation>n't| not)? {_FIRMLY}["']?{_WORD}{_ENDS}""")
_BOTH = pattern(r"(?i)\b(?:yes|no|true|false|(?:in)?valid)(?: or | and |/)(?:yes|no|true|false|(?:in)?valid)\b")
_CASTS_DOUBT = pattern(r"(?i)\b(?:if|whether|not|cannot|never|no \w|doubt|unlikely|unclear)|n't")


class VerdictReader:
    def __init__(self, yes: str, no: str) -> None:
        self._yes, self._no = yes, no

    def read_statement(self, statement: Statement) -> str | None:
        clause = sentences(statement.clause)[0]
        if _BOTH.match(after_lead_in(clause)):
            return DECLINED if statement.rule == "answer label" else None
        if opening := self._opening(clause):
            return opening
        if statement.refuses():
            return DECLINED
        return self._claim(clause) if statement.reach == "sentence" else None

    def read_conclusion(self, text: str) -> str | None:
        """A verdict that opens the last sentence, or else the one that the reply opens with and ends on."""
        last = sentences(next(closing_lines(text, 1), ""))[-1]
        verdicts = {self._unlabelled(plain(text.lstrip()[:400].partition("\n")[0])), self._claim(last)}
        reason, *drawn = _FOLLOWS.split(last, maxsplit=1)
        if drawn and not (ON_THE_CLIP.match(reason) or CONDITION.search(reason) or is_aside(last)):
            verdicts.add(self._unlabelled(drawn[0]))
        verdicts.discard(None)
        return self._unlabelled(last) or (verdicts.pop() if len(verdicts) == 1 else None)

    def _unlabelled(self, line: str) -> str | None:
        """The verdict that opens it. "No, the audio is just static" is none on the question."""
        found = _OPENS.match(line := after_lead_in(line))
        return None if found and ON_THE_CLIP.match(line, found.end()) else self._opening(sentences(line)[0])

    def _opening(self, clause: str) -> str | None:
        found = _OPENS.match(after_lead_in(clause))
        if found and found["word"].lower() not in (self._yes, self._no):  # "Yes, the statement is false."
            return self._claim(clause) or self._verdict(found)
        return self._verdict(found) if found else None

    def _claim(self, sentence: str) -> str | None:
        """None where something before it may turn it round, as in "I don't think it is true"."""
        found = _CLAIMS.search(sentence)
        if not found or _CASTS_DOUBT.search(sentence, 0, found.start()) or sentence.endswith("?") or is_aside(sentence):
            return None
        claims = list(_CLAIMS.finditer(sentence))
        in_our_words = [claim for claim in claims if claim["word"].lower() in (self._yes, self._no)]
        verdicts = set(map(self._verdict, in_our_words or claims))
        return verdicts.pop() if len(verdicts) == 1 else None

    def _verdict(self, found: re.Match[str]) -> str:
        affirms = found["word"].lower() in _AFFIRMING
        return self._yes if affirms != bool(found["negation"]) else self._no
