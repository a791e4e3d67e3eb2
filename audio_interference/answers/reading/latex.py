"""Finding the formula that a reply gives. `answers/formulas.py` says what it is worth."""

from audio_interference.answers import formulas
from audio_interference.answers.notation import as_latex
from audio_interference.answers.reading.numbers import NumberReader
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import DECLINED, Statement, after_lead_in, find_statements

_CONCLUSION_LENGTH = 400
_DELIMITER = pattern(r"(?<!\\)(?:\$|\\[][()])")
_DELIMITED = pattern(r"(?<!\\)(?:\$.*[^\\]\$(?!\d)|\\[(\[])")  # a dollar sign before a digit closes nothing
_VALUE = pattern(r"\d|\\[A-Za-z]|\$[^$]+\$")
_MORE_THAN_A_NUMBER = pattern(r"\\[A-Za-z]|[\^(\[]|\d/\d|\d[a-z]\b|\b[a-z] ?[-+/<>]|\d(?:,| and| or) (?:\w ?= ?)?-?\d")
# Words that change a value or list another stay with it: "3 million" is not 3, nor is "3 or 4".
_OF_THE_VALUE = (
    r"(?:and|or|(?<=\d )to(?= \W?\d| the power)|abc?|ax|xyz|sqrt|mod|root|over|out of|divided|choose|times|plus"
    r"|minus|negative|squared|cubed|factorial|percent|infinity|hundred|thousand|[a-z]+illion|dozen|half|halves|thirds?"
    r"|quarters?|a (?:half|third|quarter)|(?:less|more) than)\b"
)
_WORD = (
    rf"(?<![^\s(*])(?<![-+] )(?!{_OF_THE_VALUE})"
    r"(?:[A-Za-zÀ-ÿ][a-zà-ÿ']{2,}+(?:[-/][a-z]+)*+|(?i:[aeiou][a-z]|[a-z][aeiou])(?= )|[aAI](?= [a-z]{3}))"
    r"(?![\w^({+]|-\d| [-+] |[^{]*\})|[\u0400-\u1fff\u3000-\ud7ff]"
)
_WORDS = pattern(rf"(?:(?:{_WORD})\s*)+")
_INNER_UNIT = pattern(rf"(?<=\d) (?!{_OF_THE_VALUE})[a-z]{{3,}}(?= (?:or|and|[-+*/×=]) \W*\d|\) =)")  # 2 eggs + 3 eggs
_FRINGE = pattern(r"^(?:[\s,;:=*]|A: |\.(?!\d)|(?:and|or|\\approx)\b)+|(?:[\s,;:.!*`(]|\b(?:and|or))+$")
_LISTS_BOXES = pattern(r"\\boxed.*\}(?:\W|q?quad|text)*(?:[,;]|and|or)(?!.*\\boxed).*")


class LatexReader:
    def read_statement(self, statement: Statement) -> str | None:
        if not any(map(str.isalnum, statement.clause.partition(". ")[0].replace("\\boxed", ""))):
            return None  # an echo of the format
        if statement.rule == "box":
            return formulas.spelling(_boxes(statement))
        if statement.refuses():
            return DECLINED
        written = _written(statement)
        # "The answer is correct" must not displace an earlier statement, so words are left to the conclusion.
        is_words = statement.rule == "answer phrase" and _WORDS.match(f"{written} ")
        if is_words or (statement.reach == "alone" and not _DELIMITED.search(written)):
            return None
        return _formula_in(written, NumberReader().read_statement(statement))

    def read_conclusion(self, text: str) -> str | None:
        statement = next(find_statements(text), None)
        if statement and statement.rule == "answer phrase" and statement.reach != "alone":
            written = _written(statement)
            if " " not in written or _DELIMITED.search(written):
                return _formula_in(written, None)
        ending = as_latex(text.rstrip()[-_CONCLUSION_LENGTH:])
        last_line = ending.rpartition("\n")[2]
        if last_line.strip(" .") in ("$$", "\\]"):  # of a displayed formula
            return formulas.last_delimited(ending)
        return _formula_in(last_line, NumberReader().read_conclusion(last_line), stated=False)


def _written(statement: Statement) -> str:
    sentence = statement.written.partition("</")[0].partition('"}')[0].partition(". ")[0]
    return as_latex(after_lead_in(sentence)).rstrip(" .*\r")


def _boxes(statement: Statement) -> str:
    """The box, after those that are listed with it, as several roots are. Other words between two boxes part them."""
    listed = _LISTS_BOXES.search(_between_words(as_latex(statement.lead))[-1])
    box = _bare(_between_words(as_latex(statement.written))[0]) or statement.written
    return f"{_bare(listed[0])}\\boxed{{{box}}}" if listed else box


def _formula_in(text: str, number: str | None, stated: bool = True) -> str | None:
    """The one that opens a statement, or else the last. Prose that holds only numbers gives its `number`."""
    parts = _between_words(text)
    if stated and _VALUE.search(parts[0]):
        return formulas.spelling(_bare(parts[0]))
    if _DELIMITED.search(text) and (found := formulas.last_delimited(text)):
        return found
    if len(parts) == 1 or " " not in text.strip():
        return formulas.spelling(_bare(text))
    values = list(filter(_VALUE.search, parts))
    return formulas.spelling(_bare(values[-1])) if values and _MORE_THAN_A_NUMBER.search(values[-1]) else number


def _between_words(text: str) -> list[str]:
    return _WORDS.split(_INNER_UNIT.sub("", text))


def _bare(formula: str) -> str:
    return _FRINGE.sub("", _DELIMITER.sub("", formula))
