"""Finding the formula that a reply gives. `answers/formulas.py` says what it is worth."""

from audio_interference.answers import formulas
from audio_interference.answers.notation import as_latex
from audio_interference.answers.reading.markup import plain
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import (
    DECLINED,
    REFUSAL,
    Statement,
    after_lead_in,
    braced,
    find_statements,
)

_CONCLUSION_LENGTH = 400
_DELIMITER = pattern(r"(?<!\\)(?:\$|\\[][()])")
_DELIMITED = pattern(r"(?<!\\)(?:\$.*[^\\]\$|\\[(\[])")  # one dollar sign is a price
_VALUE = pattern(r"\d|\\[A-Za-z]|\$[^$]+\$")
# Words that change a value or list another stay with it: "3 million" is not 3, nor is "3 or 4".
_OF_THE_VALUE = r"(?:and|or|to(?= \W?\d)|ab|ax|sqrt|mod|root|over|times|plus|minus|negative|squared|cubed|factorial"
_OF_THE_VALUE += r"|percent|infinity|hundred|thousand|[a-z]+illion|dozen|halves|thirds?|quarters|(?:less|more) than)\b"
_WORD = (
    rf"(?<![^\s(*])(?<![-+] )(?!{_OF_THE_VALUE})"
    r"(?:[A-Za-zÀ-ÿ][a-zà-ÿ']{2,}+(?:[-/][a-z]+)*+|(?i:[aeiou][a-z]|[a-z][aeiou])(?= )|[aAI](?= [a-z]{3}))"
    r"(?![\w^({+]|-\d| [-+] |[^{]*\})|[\u0400-\u1fff\u3000-\ud7ff]"
)
_WORDS = pattern(rf"(?:(?:{_WORD})\s*)+")
_UNIT_IN_A_LIST = pattern(rf"(?<=\d )(?:{_WORD}) (?=(?:or|and) \W*\d)")
_FRINGE = pattern(r"^(?:[\s,;:=*]|\.(?!\d)|(?:and|or)\b)+|(?:[\s,;:.!*(]|\b(?:and|or))+$")
_LISTS_BOXES = pattern(r"[$ ]*(?:[,;]|[,$ ]*(?:and|or))[$ ]*(?:\w+ ?=)?[$ ]*")


class LatexReader:
    def read_statement(self, statement: Statement) -> str | None:
        if statement.reach != "alone" and REFUSAL.match(after_lead_in(statement.clause)):
            return DECLINED
        if not any(map(str.isalnum, statement.clause.partition(". ")[0].replace("\\boxed", ""))):
            return None  # an echo of the format
        if statement.rule == "box":
            return formulas.spelling(", ".join(_listed_boxes(statement)))
        written = _written(statement)
        if statement.reach == "alone" and not _DELIMITED.search(written):
            return None
        # "The answer is correct" must not displace an earlier statement, so words are left to the conclusion.
        return None if statement.rule == "answer phrase" and _WORDS.match(f"{written} ") else _stated(written)

    def read_conclusion(self, text: str) -> str | None:
        statement = next(find_statements(text), None)
        if statement and statement.rule == "answer phrase" and statement.reach != "alone":
            written = _written(statement)
            if (" " not in written or _DELIMITED.search(written)) and (found := _stated(written)):
                return found
        ending = as_latex(text.rstrip()[-_CONCLUSION_LENGTH:])
        last_line = ending.rpartition("\n")[2]
        if last_line.strip(" .") in ("$$", "\\]"):  # of a displayed formula
            return formulas.last_delimited(ending)
        return _last_formula(last_line)


def _written(statement: Statement) -> str:
    return as_latex(after_lead_in(statement.written.partition("</")[0].partition(". ")[0])).rstrip(" .*\r")


def _listed_boxes(statement: Statement) -> list[str]:
    """The box, after those that are listed with it, as several roots are."""
    boxes = [statement.written]
    for earlier in reversed(statement.lead.split("\\boxed")[1:]):
        content = braced(earlier)
        if not _LISTS_BOXES.fullmatch(plain(earlier.lstrip()[len(content) + 2 :])):
            break
        boxes.insert(0, content)
    return [_opening_value(box) or box for box in map(as_latex, dict.fromkeys(boxes))]


def _stated(written: str) -> str | None:
    value = _opening_value(written)
    return formulas.spelling(value) if value else _last_formula(written)


def _opening_value(text: str) -> str | None:
    first = _between_words(text)[0]
    return _bare(first) if _VALUE.search(first) else None


def _last_formula(line: str) -> str | None:
    if _DELIMITED.search(line) and (found := formulas.last_delimited(line)):
        return found
    values = list(filter(_VALUE.search, _between_words(line)))
    if not values and _WORDS.search(line) and " " in line.strip():
        return None
    return formulas.spelling(_bare(values[-1] if values else line))


def _between_words(text: str) -> list[str]:
    return _WORDS.split(_UNIT_IN_A_LIST.sub("", text))


def _bare(formula: str) -> str:
    return _FRINGE.sub("", _DELIMITER.sub("", formula))
