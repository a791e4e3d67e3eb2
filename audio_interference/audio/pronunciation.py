"""Writing out what the voice would skip or misread: money, signs and formulas.

Speech is known by these words, so a new rule gives a clip a new name, fingerprint and place in the cache. What the
voice already says well is therefore left as it is written, and saved answers to it stay valid.
"""

import re
import unicodedata
from collections.abc import Callable

_CURRENCIES = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "penny"), "¥": ("yen", "")}
_PLURALS = {"penny": "pence", "yen": "yen"}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_SIGNS = {
    "<->": "if and only if", "->": "arrow", "<-": "less than minus", "=>": "implies", "<=": "less than or equal to",
    ">=": "greater than or equal to", "!=": "not equal to", "<": "less than", ">": "greater than",
    "′": "prime", "″": "double prime", "∼": "tilde",
}  # fmt: skip
_COMMANDS = {
    "sqrt": "√", "cdot": "times", "div": "÷", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠",
    "lt": "<", "gt": ">", "pm": "±", "infty": "∞", "int": "integral", "cup": "union", "cap": "intersection",
    "approx": "≈", "ldots": "and so on", "cdots": "and so on", "dots": "and so on", "circ": "of",
    "left": "", "right": "", "text": "", "mathrm": "", "mathbf": "", "mathbb": "", "displaystyle": "", "quad": "",
}  # fmt: skip
_SAID_WELL = "$+=~|`°±×÷−≤≥≠≈≡√∞∫∑→←¬©®™¢€£¥"  # or rightly left out

_PLAIN_WORDS = re.compile(r"[A-Za-z\s.,:;?'()]*")
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_BRACED = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_LETTER = r"(?<![^\W\d])(?<!['’])[b-zα-ω](?![^\W\d])"  # one that stands alone, and so is a variable
_ANY_LETTER = r"(?<![^\W\d])(?<!['’])[A-Za-zα-ω](?![^\W\d])"
_OF_A_CHAIN = "0123456789.-$€£"
_OPERATORS = r"+*/^=<>×÷−·"


def _money(found: re.Match[str]) -> str:
    (unit, small_unit), amount = _CURRENCIES[found["sign"]], found["amount"]
    if scale := (found["scale"] or "").strip().lower():
        return f"{amount} {_SCALES.get(scale, scale)} {_plural(unit)}"
    whole, _, decimals = amount.partition(".")
    if not small_unit or len(decimals) > 2:
        return _counted(amount, unit)
    cents = int(decimals.ljust(2, "0"))
    parts = [_counted(whole, unit)] if whole.strip("0") or not cents else []
    return " and ".join([*parts, _counted(str(cents), small_unit)] if cents else parts)


def _counted(amount: str, unit: str) -> str:
    return f"{amount} {unit if amount == '1' else _plural(unit)}"


def _plural(unit: str) -> str:
    return _PLURALS.get(unit, f"{unit}s")


def _range_or_difference(found: re.Match[str]) -> str:
    """Nothing in "10-20" itself tells. Where nothing around it does either, the voice says "dash"."""
    first, currency, second = found.groups()
    before, after = found.string[: found.start()], found.string[found.end() :].removeprefix(currency + second)
    is_a_code = before.endswith("-") or re.match(r"-\d", after) or len(first) > 3 or second.startswith("0")
    before, after = before.rstrip(_OF_A_CHAIN), after.lstrip(_OF_A_CHAIN)
    is_asked = re.search(r"(?i)\b(what is|what's|calculate|compute|evaluate|simplify)\W*$", before)
    in_formula = re.search(rf"[{_OPERATORS}]\s*$", before) or re.match(rf"\s*[{_OPERATORS}]|{_LETTER}", after)
    falls = float(first.replace(",", "")) >= float(second.replace(",", ""))
    if is_asked or in_formula or (falls and not is_a_code):
        return f"{first} minus "
    return f"{first} dash " if currency else found[0]


def _brackets(found: re.Match[str]) -> str:
    is_formula = re.search(r"[\w)]\s*(?:[-+−*/×÷])\s*[\w(]", found[1]) and not re.search(r"[A-Za-z]{4}", found[1])
    is_a_span = re.fullmatch(r"\d{4}-\d+|\w+/\w+", found[1]) and found.string[found.end() :][:1] != "^"
    return f"⟦{found[1]}⟧" if is_formula and not is_a_span else found[0]


def _raised(found: re.Match[str]) -> str:
    return "^" + unicodedata.normalize("NFKC", found[0])


_Rule = tuple[str, str | Callable[[re.Match[str]], str]]
_RULES: list[_Rule] = [
    # LaTeX and Unicode, into the plain notation that the later rules read.
    (r"(?<![\w\\])\$\$?(?=\S)(?!\d[\d,.]*[,.]?\s+[A-Za-z]{2})([^$]*[^\s$\\])\$\$?(?![\d.]*\d)", r"\1"),
    (r"\^\s*\{?\\circ\b\}?", "°"),
    (r"\\sqrt\[(\w+)\]", r" root \1 of "),
    (r"\\[dt]?frac\s*(\d)\s*(\d)", r" \1/\2"),
    *[(rf"\\[dt]?frac\s*{_BRACED}\s*{_BRACED}", r" {\1} over {\2} ")] * 2,
    (r"\\([A-Za-z]+)", lambda found: f" {_COMMANDS.get(found[1], found[1])} "),
    (r"\\([$%&#{}])|\\[\\,;! ()\[\]]", lambda found: found[1] or " "),
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿ]+", _raised),
    (r"[¼-¾⅐-⅞]", lambda found: " " + unicodedata.normalize("NFKC", found[0])),
    (r"[⁄！-～￠-￦]", lambda found: unicodedata.normalize("NFKC", found[0]).replace("⁄", "/")),
    (r"(?<![\w.)])\.(?=\d)", "0."),
    # Grouping. Brackets that a formula needs are marked, and spoken at the end.
    *[(r"[({]([^(){}]*)[)}]", _brackets)] * 3,
    (r"\^\{([^{}]*)\}", r"^\1 "),
    (r"(?<![\w|])\|(?=\S)([^|\n]{0,20}[^\s|])\|(?![\w|])", r" the absolute value of \1, "),
    # Minus.
    (rf"(?<![\w.,:])({_NUMBER})-(?=([$€£]?)({_NUMBER}))", _range_or_difference),
    (r"(?<=[a-z,(] )(?<!is )(?<!times )(1[5-9]\d\d) - (?=(?:1[5-9]|20)\d\d\b)", r"\1 dash "),  # years
    (r"(\d:\d\d) - ", r"\1 dash "),
    (r"(?<=\d)[eE]([-+]?\d+)\b", r" times 10^\1"),
    (rf"([\d)⟧%]|{_ANY_LETTER})\s+-\s+(?=[-\d(⟦$€£√]|{_ANY_LETTER})", r"\1 minus "),
    (rf"({_LETTER}|[)⟧]|\ba(?=-[b-z]\b))\s*[-–](?=[\d(⟦]|{_LETTER})|(\d)-(?=[(⟦]|{_LETTER}(?!-))", r"\1\2 minus "),
    (r"(?<=\w) - (?=[\d$€£])", " dash "),
    (r"(?<=\d)\s*–\s*(?=[\d$€£])", " dash "),
    (rf"(?<=[{_OPERATORS}(\[{{,|])(?<!<)[-–](?=[\w(⟦$€£])|(?<!\S)(?:–(?=\d)|-(?=[(⟦$€£]|{_ANY_LETTER}))", " minus "),
    # Amounts.
    (rf"(?P<sign>[$€£¥]) ?(?P<amount>{_NUMBER})(?P<scale>(?i: ?(?:thousand|[mb]illion|trillion)|k|m|bn?)\b)?", _money),
    (r"(?<![\d/.])(\d+) +(?=\d+/\d+(?![\d/]))", r"\1 and "),
    (r"(?<![\d/])(\d+) ?/ ?(\d+)(?:(?:nd|rd|th)s?)?(?![\d/])", r"\1 over \2"),
    (r"(?<![\d:])(\d+):00(?![\d:])", r"\1 o'clock"),
    (r"(?<![\d:])(\d+):(?=\d(?!\d))", r"\1 to "),
    (r"(?<=\d)['′] ?(\d+)[\"″]", r" feet \1 inches"),
    (r"^[^\"]*\d\"(?:[^\"]*\d\")*", lambda found: found[0].replace('"', " inches")),  # no quote was opened
    # Operators.
    (r"\s*(?:\^|(?<=[\w)⟧])\*\*(?=\d))\s*", "^"),
    (r"\^2(?![.,]?\d)", " squared "),
    (r"\^3(?![.,]?\d)", " cubed "),
    (r"\^", " to the power of "),
    (rf"(?<=[\w)⟧])(?:\*|\s+\*\s+|\s*[·⋅]\s*)(?=[-\d(⟦]|{_ANY_LETTER})", " times "),
    (rf"(?<=\d)!(?=\s*(?:[-{_OPERATORS}?)⟧,.]|[a-z]|$))", " factorial "),
    ("|".join(map(re.escape, _SIGNS)), lambda found: f" {_SIGNS[found[0]]} "),
    (r"⟦", " open bracket, "),
    (r"\s*⟧", ", close bracket, "),
]


def pronounced(text: str) -> str:
    """The words for the voice to read."""
    if _PLAIN_WORDS.fullmatch(text):
        return text
    words = text
    for pattern, replacement in _RULES:
        words = re.sub(pattern, replacement, words)
    words = "".join(map(_named_if_skipped, words))
    return text if words == text else " ".join(words.split())


def _named_if_skipped(character: str) -> str:
    """Unicode names every other symbol well enough: "element of", "for all", "rupee"."""
    if unicodedata.category(character) in ("Sm", "Sc", "So") and character not in _SAID_WELL:
        return f" {unicodedata.name(character, '').lower().removesuffix(' sign')} "
    return character


def foreign_letter(text: str) -> str | None:
    """The first that an English voice cannot read. It would say "Chinese letter"."""
    for character in unicodedata.normalize("NFKC", text):
        if character.isalpha() and not unicodedata.name(character, "").startswith(("LATIN", "GREEK", "MODIFIER")):
            return character
    return None
