"""Reading which number a piece of text gives as its result."""

import re

from audio_interference.answers.reading import asides
from audio_interference.answers.reading.markup import closing_lines, sentences
from audio_interference.answers.reading.numerals import NUMERAL, SPELT, value_of
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import DECLINED, REFUSAL, Statement, after_lead_in

_BEFORE_VALUE = pattern(r"^[$(\[ ]*(?:[A-Za-z] ?)?[=≈] ?|^[(\[≈~ ]+|^\$ ?(?=[-$])")
_ONLY_A_UNIT = pattern(r"[$%]?(?: [a-z]+){0,2}[.!$ ]*")
_ASIDE = pattern(r"\([^()]*\)")
_PREAMBLE = pattern(r"^.*, (?:so|thus|therefore) |^(?:if|with|when|given|since|after|at|because) .*?, ", re.IGNORECASE)
_COPULA = pattern(r"\b(?:is|are|was|were|be|equals) (?:about |approximately |only |now )?\Z")
_REASON = pattern(r",? (?:because|since|as|which|given|assuming)\b|;|\",")
_ALTERNATIVE = pattern(r"[^\d,;]{0,12} or (?:maybe |possibly |perhaps )?|(?:-| to )")
_RANGE = pattern(r"(?:^|\b(?:is|be|somewhere) )between \$?[\d.,]+ and \$?\d", re.IGNORECASE)
_ARITHMETIC = pattern(r" ?[+×÷^]| [-x/] \$?\d")
_OPERATOR_BEFORE = pattern(r"\d(?: ?[+×÷] ?| [-x/] )$")
# Numbers that set the scene ("after 3 weeks", "the 2 boys", "a 5-mile walk") or are ruled out ("not 20").
_SCENE_BEFORE = pattern(
    r"\b(?:after|in|for|on|over|during|within|across|among|from|per|every|each|all|the|these|those|his|her|their|than"
    r"|day|week|month|year|step|not|first|last|next|remaining|(?:out|each) of|(?:buy|mak|sell|us)ing) $",
    re.IGNORECASE,
)
_SCENE_AFTER = pattern(r"-[A-Za-z]|(?:st|nd|rd|th)\b")
_ENUMERATOR = pattern(r"^(?:[-•] |(?:Step )?\d{1,3}[.):] (?=\D))")
_NOT_A_RESULT = pattern(
    r"\b(?:audio|recording|silence|silent|static|noise|(?:the|this) clip|I (?:\w+ )?hear|let me know)\b|\?$", re.I
)


class NumberReader:
    """Each method returns a number in `number_text` form, DECLINED, or None where the text gives none."""

    def read_statement(self, statement: Statement) -> str | None:
        clause = after_lead_in(sentences(statement.clause)[0])
        if REFUSAL.match(clause):
            return None if statement.reach == "alone" else DECLINED
        opening = _BEFORE_VALUE.sub("", clause)
        first = NUMERAL.match(opening) or SPELT.match(opening)
        if statement.reach == "alone":
            alone = first and _ONLY_A_UNIT.fullmatch(opening, first.end())
            return _result(opening) if alone else None
        if first or statement.reach == "sentence":
            return _result(opening if first else clause)
        return None

    def read_conclusion(self, text: str) -> str | None:
        """The result in the last sentence that has one, within three lines of the end or of a closing check."""
        lines = [_ENUMERATOR.sub("", line) for line in closing_lines(text, 12)]
        parts = [(row, sentence) for row, line in enumerate(lines) for sentence in reversed(sentences(line))]
        length = _length_of_check([sentence for _, sentence in parts])
        checked, parts = _values([sentence for _, sentence in parts[:length]]), parts[length:]
        while len(parts) > 1 and _is_afterthought(parts[0][1], parts[1][1]):
            del parts[0]
        if len(parts) > 1 and parts[0][1].startswith("Indeed") and _disagree(parts[0][1], parts[1][1]):
            return DECLINED  # it may be a check or the last step
        for row, sentence in parts:
            if row >= parts[0][0] + 3:
                break
            if _NOT_A_RESULT.search(sentence):
                continue
            if REFUSAL.match(sentence):
                return DECLINED
            if result := _result(sentence, stated=False):
                # A check that never uses this number may have found another.
                return DECLINED if checked and result not in checked else result
            if not sentence.endswith((".", "!")):
                return None  # it broke off before its result
        return None


def _disagree(sentence: str, previous: str) -> bool:
    return len({_result(sentence, stated=False), _result(previous, stated=False)} - {None}) > 1


def _is_afterthought(sentence: str, previous: str) -> bool:
    """Among lines of working, "if there were 10, there would be 30 - 10 = 20" is just the last step."""
    return asides.is_aside(sentence) and not ("=" in sentence and "=" in previous)


def _length_of_check(last_first: list[str]) -> int:
    """How many closing sentences only check the result. A check that corrects it, or concludes anew, is working."""
    length = 0
    for count, sentence in enumerate(last_first[:-1], 1):
        closing, earlier = last_first[:count], last_first[count:]
        if _gives_a_result(sentence):
            break
        if asides.CHECK.match(sentence):
            return 0 if _works_on(closing, earlier) else count
        if count == length + 1 and _confirms_by_a_sum(sentence, earlier):
            length = count
    return length


def _gives_a_result(sentence: str) -> bool:
    if NUMERAL.fullmatch(sentence.rstrip(".")) or asides.CORRECTION.search(sentence):
        return True
    concludes = asides.CONCLUDING.match(sentence) and not asides.CONFIRMATION.search(sentence)
    return bool(concludes and NUMERAL.search(sentence))


def _works_on(check: list[str], earlier: list[str]) -> bool:
    """Whether a check goes on past its own sum, to a new number. Both lists have their last sentence first."""
    sums = [sentence for sentence in check if _result(sentence, stated=False)]
    if not sums or asides.CONFIRMATION.search(sums[0]):
        return False
    if len(sums) > 1:
        return _is_new(sums[0], [sums[-1], *earlier])
    return sums[0].startswith(("Then", "Next")) and _is_new(sums[0], earlier)


def _confirms_by_a_sum(sentence: str, earlier: list[str]) -> bool:
    """After another sum, one that arrives at a new number is a step, whatever it is called."""
    if not asides.CONFIRMATION.search(sentence) or "=" not in sentence:
        return False
    return not ("=" in earlier[0] and _is_new(sentence, earlier))


def _is_new(sentence: str, earlier: list[str]) -> bool:
    """A check comes back to a number that is known. Working arrives at another."""
    return _result(sentence, stated=False) not in {None, *_values(earlier)}


def _values(parts: list[str]) -> set[str | None]:
    text = " ; ".join(parts)
    both_ways = f"{text} ; {text.replace('/', '÷')}"  # "18 / 2" is a fraction, or two numbers
    return set(map(value_of, NUMERAL.finditer(both_ways)))


def _result(sentence: str, stated: bool = True) -> str | None:
    """Of a sentence's numbers, the one that it is about. `stated` means that the sentence follows a marker."""
    sentence = _without_preamble(sentence)
    sentence = _without_remarks(sentence, stated)
    _, equals, outcome = sentence.replace("≈", "=").rpartition("=")
    if equals:
        sentence = outcome.lstrip()

    numbers = _numbers_in(sentence, stated)
    if not numbers:
        return None
    if (stated or equals) and numbers[0].start() == 0:
        chosen: re.Match[str] | None = numbers[0]
    else:
        chosen = _likeliest(numbers, sentence, stated)

    if chosen is None or _is_operand(chosen, sentence):
        return None
    if _RANGE.search(sentence[: chosen.end() + 20]) or _has_alternative(chosen, numbers, sentence, stated):
        return DECLINED
    return value_of(chosen)


def _without_preamble(sentence: str) -> str:
    """Drops "With 4 boxes, " from "With 4 boxes, she has 24 pens"."""
    if NUMERAL.match(sentence) and "=" not in sentence:
        return sentence
    main_clause = _PREAMBLE.sub("", sentence)
    return main_clause if NUMERAL.search(main_clause) else sentence


def _without_remarks(sentence: str, stated: bool) -> str:
    """Drops what is in brackets, and from a statement also its reason: "28 (4 boxes of 7), because ..."."""
    without_asides = _ASIDE.sub("", sentence)
    without_reason = _REASON.split(sentence)[0] if stated else sentence
    for shorter in without_asides, without_reason:
        loses_the_equation = "=" in sentence and "=" not in shorter and not NUMERAL.match(shorter)
        if NUMERAL.search(shorter) and not loses_the_equation:
            shortest = _ASIDE.sub("", shorter)
            sentence = shortest if NUMERAL.search(shortest) else shorter
    return sentence


def _numbers_in(sentence: str, stated: bool) -> list[re.Match[str]]:
    """Its numerals, and its numbers in words where the numerals at most set the scene."""
    numerals = list(NUMERAL.finditer(sentence))
    if not all(_sets_the_scene(number, sentence) for number in numerals):
        return numerals
    spelt = []
    for number in SPELT.finditer(sentence):
        opens_a_statement = stated and number.start() == 0
        # "One" and "half" are more often a pronoun and a step than a result.
        if number[0].lower() not in ("one", "half", "a half") or opens_a_statement:
            spelt.append(number)
    return sorted(numerals + spelt, key=lambda number: number.start())


def _likeliest(numbers: list[re.Match[str]], sentence: str, stated: bool) -> re.Match[str] | None:
    """A number after "is", then a price, then any that does not set the scene. A statement leads with its result."""
    results = [number for number in numbers if not _sets_the_scene(number, sentence)]
    if not results and sentence[: numbers[0].start()].endswith("not "):
        return None
    predicates = [number for number in results if _COPULA.search(sentence, 0, number.start())]
    prices = [number for number in results if number.groupdict().get("currency")]
    candidates = predicates or prices or results or numbers
    return candidates[0] if stated else candidates[-1]


def _sets_the_scene(number: re.Match[str], sentence: str) -> bool:
    before = sentence[max(0, number.start() - 20) : number.start()]
    return bool(_SCENE_BEFORE.search(before) or _SCENE_AFTER.match(sentence, number.end()))


def _is_operand(number: re.Match[str], sentence: str) -> bool:
    """Whether it is part of a sum that was never worked out."""
    return bool(_ARITHMETIC.match(sentence, number.end()) or _OPERATOR_BEFORE.search(sentence, 0, number.start()))


def _has_alternative(chosen: re.Match[str], numbers: list[re.Match[str]], sentence: str, stated: bool) -> bool:
    """Whether another value is offered beside it: "8 or 9", and in a statement also "8 to 9"."""
    for other in numbers:
        if other is chosen:
            continue
        first, second = (chosen, other) if chosen.start() < other.start() else (other, chosen)
        link = _ALTERNATIVE.fullmatch(sentence, first.end(), second.start())
        if not link or not (stated or " or " in link[0]):
            continue
        # "3/4 or 0.75" and "2 hours or 120 minutes" say one thing twice.
        first_unit = link[0].split(" or")[0].strip()
        if first_unit in sentence[second.end() :] and value_of(first) != value_of(second):
            return True
    return False
