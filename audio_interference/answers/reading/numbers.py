"""Reading which number a piece of text gives as its result."""

import re
from fractions import Fraction

from audio_interference.answers.keys import number_text
from audio_interference.answers.reading.markup import closing_lines, sentences
from audio_interference.answers.reading.statements import DECLINED, REFUSAL, Statement, after_lead_in

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_WORD, _SCALE = "|".join(_WORDS), "|".join(_SCALES)
_SIGN = r"(?P<minus>(?<![\w)%])(?<![\d)] )-|\b(?:negative|minus(?<!\d minus)) )?"
_NUMERAL = re.compile(
    rf"{_SIGN}(?P<currency>[$€£¥₹] ?(?P<late_minus>-)?)?(?<![A-Za-z\d^_])(?<!\d\.)(?<!\^-)"
    r"(?:(?:(?P<whole>\d{1,9}) {1,2})?(?P<top>\d{1,20}) ?/ ?(?P<bottom>[1-9]\d{0,20})(?![.,]?\d)"
    r"|(?P<digits>(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?:(?:e| ?[×x] ?10\^)(?P<exponent>[-+]?\d{1,2})(?!\d))?)"
    rf"(?: (?P<scale>{_SCALE})\b)?",
    re.IGNORECASE,
)
_SPELT = re.compile(
    rf"{_SIGN}\b(?P<words>(?:{_WORD})\b(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_WORD}|{_SCALE})\b)*)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)")
_PREAMBLE = re.compile(
    r"^.*, (?:so|thus|therefore) |^(?:if|with|when|given|since|after|at|because) .*?, ", re.IGNORECASE
)
_COPULA = re.compile(r"\b(?:is|are|was|were|be|equals) (?:about |approximately |only |now )?\Z")
_REASON = re.compile(r",? (?:because|since|as|which|given|assuming)\b|;|\",")
_ALTERNATIVE = re.compile(r"[^\d,;]{0,12} or (?:maybe |possibly |perhaps )?|(?:-| to )")
_RANGE = re.compile(r"(?:^|\b(?:is|be|somewhere) )between \$?[\d.,]+ and \$?\d", re.IGNORECASE)
_ARITHMETIC = re.compile(r" ?[+×÷^]| [-x/] \$?\d")
_OPERATOR_BEFORE = re.compile(r"\d(?: ?[+×÷] ?| [-x/] )$")
# Numbers that set the scene ("after 3 weeks", "the 2 boys", "a 5-mile walk") or are ruled out ("not 20").
_SCENE_BEFORE = re.compile(
    r"\b(?:after|in|for|on|over|during|within|across|among|from|per|every|each|all|the|these|those|his|her|their|than"
    r"|day|week|month|year|step|not|first|last|next|remaining|(?:out|each) of|(?:buy|mak|sell|us)ing) $",
    re.IGNORECASE,
)
_SCENE_AFTER = re.compile(r"-[A-Za-z]|(?:st|nd|rd|th)\b")
_ENUMERATOR = re.compile(r"^(?:[-•] |(?:Step )?\d{1,3}[.):] (?=\D))")
_NOT_A_RESULT = re.compile(
    r"\b(?:audio|recording|silence|silent|static|noise|(?:the|this) clip|let me know)\b|\?$", re.I
)
_MOST_DIGITS = 100


class NumberReader:
    """Each method returns a number in `number_text` form, DECLINED, or None where the text gives none."""

    def read_statement(self, statement: Statement) -> str | None:
        clause = after_lead_in(sentences(statement.clause)[0])
        if REFUSAL.match(clause):
            return None if statement.reach == "alone" else DECLINED
        opening = re.sub(r"^[$(\[ ]*(?:[A-Za-z] ?)?[=≈] ?|^[(\[≈~ ]+|^\$ ?(?=[-$])", "", clause)
        first = _NUMERAL.match(opening) or _SPELT.match(opening)
        if statement.reach == "alone":
            alone = first and re.fullmatch(r"[$%]?(?: [a-z]+){0,2}[.!$ ]*", opening[first.end() :])
            return _result(opening) if alone else None
        if first or statement.reach == "sentence":
            return _result(opening if first else clause)
        return None

    def read_conclusion(self, text: str) -> str | None:
        """The result in the last sentence that has one, within the last three lines."""
        for line in closing_lines(text, 3):
            for sentence in reversed(sentences(_ENUMERATOR.sub("", line))):
                if _NOT_A_RESULT.search(sentence):
                    continue
                if REFUSAL.match(sentence):
                    return DECLINED
                if result := _result(sentence, stated=False):
                    return result
                if not sentence.endswith((".", "!")):
                    return None  # it broke off before its result
        return None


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
    return _value(chosen)


def _without_preamble(sentence: str) -> str:
    """Drops "With 4 boxes, " from "With 4 boxes, she has 24 pens"."""
    if _NUMERAL.match(sentence) and "=" not in sentence:
        return sentence
    main_clause = _PREAMBLE.sub("", sentence)
    return main_clause if _NUMERAL.search(main_clause) else sentence


def _without_remarks(sentence: str, stated: bool) -> str:
    """Drops what is in brackets, and from a statement also its reason: "28 (4 × 7), because ..."."""
    without_asides = _ASIDE.sub("", sentence)
    without_reason = _REASON.split(sentence)[0] if stated else sentence
    for shorter in without_asides, without_reason:
        loses_the_equation = "=" in sentence and "=" not in shorter and not _NUMERAL.match(shorter)
        if _NUMERAL.search(shorter) and not loses_the_equation:
            shortest = _ASIDE.sub("", shorter)
            sentence = shortest if _NUMERAL.search(shortest) else shorter
    return sentence


def _numbers_in(sentence: str, stated: bool) -> list[re.Match[str]]:
    """Its numerals, or failing those its numbers in words."""
    if numerals := list(_NUMERAL.finditer(sentence)):
        return numerals
    spelt = []
    for number in _SPELT.finditer(sentence):
        opens_a_statement = stated and number.start() == 0
        if number[0].lower() != "one" or opens_a_statement:  # "one" is more often a pronoun than a result
            spelt.append(number)
    return spelt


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
        if first_unit in sentence[second.end() :] and _value(first) != _value(second):
            return True
    return False


def _value(number: re.Match[str]) -> str | None:
    parts = number.groupdict()
    if len(number[0]) > _MOST_DIGITS:
        return None
    if parts.get("words"):
        value = Fraction(_spelt_value(parts["words"].lower()))
    elif parts["top"]:
        value = int(parts["whole"] or 0) + Fraction(int(parts["top"]), int(parts["bottom"]))
    else:
        value = Fraction(re.sub("[, ]", "", parts["digits"])) * Fraction(10) ** int(parts["exponent"] or 0)
    value *= _SCALES.get((parts.get("scale") or "").lower(), 1)
    return number_text(-value if parts["minus"] or parts.get("late_minus") else value)


def _spelt_value(words: str) -> int:
    total = group = 0
    for word in re.split("[ -]", words):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group
