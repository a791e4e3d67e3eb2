"""The ways to write one number, in digits or in words, and its value."""

import re
from fractions import Fraction

from audio_interference.answers.keys import number_text
from audio_interference.answers.reading.patterns import pattern

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_WORD, SCALE, _PART = (rf"(?:{'|'.join(names)})" for names in (WORDS, _SCALES, _PARTS))

_SIGN = r"(?P<minus>(?<![\w)%])(?<![\d)] )-|\b(?:negative|minus(?<!\d minus)) )?"
_FRACTION = r"(?:(?P<whole>\d{1,9}) {1,2})?(?P<top>\d{1,20}) ?/ ?(?P<bottom>[1-9]\d{0,20})(?![.,]?\d)"
# 2,5 and 0,125 and 1.250,50. Before three digits a comma groups thousands, and in 1,2,3 it makes a list.
_DECIMAL_COMMA = r"(?<!\d,)(?P<continental>(?:(?:\d{1,3}(?:\.\d{3})+|\d+),\d\d?|0,\d+|\d{1,3}(?:\.\d{3}){2,})(?!,?\d))"
_DIGITS = r"(?P<digits>(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?: \d{3})+)(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
_EXPONENT = r"(?:(?:e| ?[×x] ?10\^)(?P<exponent>[-+]?\d{1,2})(?!\d))?"
# What speech puts after a whole number: "point five", "and a half", "million", "dollars and fifty cents".
_SPOKEN_ENDING = (
    rf"(?: ?point(?P<decimals>(?:[ -](?:{_WORD}|oh|\d+)\b)+)| and (?P<parts>an?|{_WORD})[ -](?P<part>{_PART})s?\b)?"
    rf"(?: (?P<scale>{SCALE})\b)?"
    rf"(?:(?: (?:dollars?|euros?))?(?: and)? (?P<cents>\d\d?|{_WORD}(?:[ -]{_WORD})?) cents?\b)?"
)
_WHOLE_WORDS = (
    rf"(?:{_WORD}|a(?= {SCALE})|\Aa(?= dozen))\b"
    rf"(?:(?:[ -]|(?<=hundred) and |(?<=thousand)(?:,| and) )(?:{_WORD}|{SCALE})\b)*"
)

NUMERAL = pattern(
    rf"{_SIGN}(?P<currency>[$€£¥₹] ?(?P<late_minus>-)?)?(?<![A-Za-z\d^_])(?<!\d\.)(?<!\^-)"
    rf"(?:{_FRACTION}|(?:{_DECIMAL_COMMA}|{_DIGITS}){_EXPONENT}){_SPOKEN_ENDING}",
    re.IGNORECASE,
)
SPELT = pattern(
    rf"{_SIGN}\b(?:(?:(?P<shares>{_WORD})[ -]|(?:a )?(?=half))(?P<share>{_PART})s?\b(?: an?(?= {SCALE}| dozen))?"
    rf"|(?P<words>{_WHOLE_WORDS})|\A(?=point {_WORD})){_SPOKEN_ENDING}"
    r"(?P<dozen> dozen\b)?",  # in words only: "7 dozen" usually answers "how many dozen?"
    re.IGNORECASE,
)
_LONGEST = 150


def value_of(number: re.Match[str]) -> str | None:
    """In `number_text` form. None for words that make no one number, such as "twelve fifty"."""
    if len(number[0]) > _LONGEST:
        return None
    parts = {name: text.lower() for name, text in number.groupdict().items() if text}
    try:
        value = (_main_value(parts) + _spoken_fraction(parts)) * _SCALES.get(parts.get("scale", ""), 1)
        value *= 12 if "dozen" in parts else 1
        value += Fraction(_whole(parts.get("cents", "0")), 100)
    except (ValueError, KeyError):  # also for look-alike letters, which match but are in no table
        return None
    return number_text(-value if "minus" in parts or "late_minus" in parts else value)


def _main_value(parts: dict[str, str]) -> Fraction:
    if "words" in parts:
        return Fraction(_whole(parts["words"]))
    if "share" in parts:
        return Fraction(_whole(parts.get("shares", "a")), _PARTS[parts["share"]])
    if "top" in parts:
        return int(parts.get("whole", 0)) + Fraction(int(parts["top"]), int(parts["bottom"]))
    if "continental" in parts:
        digits = parts["continental"].replace(".", "").replace(",", ".")
    else:
        digits = parts.get("digits", "0").replace(",", "").replace(" ", "")
    return Fraction(digits) * Fraction(10) ** int(parts.get("exponent", 0))


def _spoken_fraction(parts: dict[str, str]) -> Fraction:
    if "part" in parts:
        return Fraction(_whole(parts["parts"]), _PARTS[parts["part"]])
    words = parts.get("decimals", "").replace("-", " ").replace("oh", "zero").split()
    if words and WORDS.get(words[0], 0) >= 10:  # "point twenty-five"
        return Fraction(_whole(" ".join(words)), 100)
    return Fraction("0." + "".join(str(WORDS.get(word, word)) for word in words))


def _whole(words: str) -> int:
    if words.isdigit():
        return int(words)
    total = group = 0
    for word in words.replace("-", " ").replace(",", "").split():
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif word != "and":
            value = 1 if word in ("a", "an") else WORDS[word]
            if group % 100 and not (value < 10 and group % 100 >= 20 and group % 10 == 0):
                raise ValueError(words)
            group += value
    return total + group
