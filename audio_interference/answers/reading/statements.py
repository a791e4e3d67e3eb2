"""Finding the places where a response announces its answer."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from audio_interference.answers.reading.markup import plain

DECLINED = "declined"  # what a reader returns for a hedge, a refusal or a letter that is no option

# How much of the clause may hold the value: any of it, its start, or its start with nothing after.
Reach = Literal["sentence", "start", "alone"]


class Statement(NamedTuple):
    rule: str
    reach: Reach
    clause: str  # plain text, to the end of its line


_CLAUSE_LENGTH = 400
_DRESS = r"""[ \t\u00a0*_`"'}\\]{0,8}+"""
_TO_BE = r"(?:is|was|=|(?:would|should|must|will|might|may|could|has to|seems to|appears to) be|remains|becomes)\b"
_ASIDE = r"(?: (?:to|for|in|among|from|here|that|which)\b[^\n.:;]{0,80}?|,? (?:therefore|then|thus),?)?"
_APPROVED = r"(?:(?<=correct )|(?<=right )|(?<=best )|(?<=final )|(?<=closest )|(?<=my )|(?<=answer ))"
_SYNONYMS = ("option", "choice")
_DECISIONS = ("choose", "select", "go with", "going with", "actually")
_FOREIGN_TO_BE = r"(?:[:：是为為は]|(?:\w{1,20} )?(?:es|est|ist|é|è)\b)"
_TRANSLATIONS = ("答案", "答え", "정답", "ответ", "respuesta", "réponse", "antwort", "resposta", "risposta")

# Each pattern is tried only where its keyword stands in the lower-cased text, which keeps the search fast.
_MARKERS: list[tuple[str, str, Reach, str]] = [
    ("answer", "answer label", "sentence", rf"answer{_DRESS}(?:[:：]|>|[-–—=→]>? )"),
    ("answer", "answer label", "start", rf"(?:(?<![^\n*#])|(?<=# )|(?<=final ))answer{_DRESS}(?=[\r\n]|[a-j]\W*$)"),
    ("answer", "answer phrase", "start", rf"answer{_DRESS}(?:(?=\()|(?:(?<=')|’)s\b|{_ASIDE} ?{_TO_BE})"),
    *((word, "answer phrase", "start", rf"{_APPROVED}{word}{_DRESS}(?::|{_ASIDE} ?{_TO_BE})") for word in _SYNONYMS),
    ("\\boxed", "box", "sentence", r"\\boxed ?(?=\{)"),
    ("####", "answer label", "alone", r"####(?= ?[-$]?[\d,.]{1,40}[ \t\r]{0,9}(?:\n|$))"),
    *((word, "answer phrase", "alone", rf"{word}\b") for word in _DECISIONS),
    *((word, "answer label", "sentence", word + _DRESS + _FOREIGN_TO_BE) for word in _TRANSLATIONS),
]
_BY_KEYWORD: dict[str, list[tuple[str, Reach, re.Pattern[str]]]] = {}
for _keyword, _rule, _reach, _pattern in _MARKERS:
    _BY_KEYWORD.setdefault(_keyword, []).append((_rule, _reach, re.compile(_pattern)))
_ASCII_KEYWORDS = list(filter(str.isascii, _BY_KEYWORD))

# Markup and empty lines between a marker and its value.
_GAP = re.compile(r"(?:[\s:：*_`>#]++|\\[][()]|\$\$|- (?=\D))*+")
_ADVICE = re.compile(r"(?:not|n't|never|often|might|may|people|students|you|they|who|if \w+) (?:\w+ )?$")
# "Answer" where it is talked about, and not given.
_ANOTHER_ANSWER = re.compile(
    r"(?:</|\b(?:wrong|incorrect|tempting|common|previous|earlier|your|each|other"
    r"|(?:of|check|checking|verify|verifying|explain) (?:the|my|this|our)) )\Z"
)
_BRACE = re.compile(r"[{}]")

_LEAD_IN = re.compile(
    r"(?:[\s:,;\"'#>]|\.{3}|(?:clearly|definitely|certainly|obviously|simply|actually|indeed|therefore|thus|then|so|still"
    r"|most|likely|probably|just|exactly|about|approximately|around|roughly|option|choice|letter|it is|it's|but|rather"
    r"|i think|i believe|i would say|should be|not \(?\$?(?:[a-j]|[\d,.]*\d)\)?\.?(?!\w))(?![\w'-]))*+",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"(?:none|null|neither|either|unknown|unclear|undetermined|n/a|no (?:correct |valid )?(?:answer|option|solution)"
    r"|not (?:sure|listed|among|enough|possible)|(?:i |it )?(?:cannot|can't|can not|do not know|don't know))\b",
    re.IGNORECASE,
)


def find_statements(text: str) -> Iterator[Statement]:
    """Last first. Each reads a bounded stretch, so the whole search is linear."""
    text = text.replace("İ", "I")  # the one letter whose lower case is longer
    lowered = text.lower()
    for start, keyword in _keyword_places(lowered):
        for rule, reach, pattern in _BY_KEYWORD[keyword]:
            if marker := pattern.match(lowered, start):
                disowning = _ADVICE if reach == "alone" else _ANOTHER_ANSWER
                if disowning.search(lowered, max(0, start - 30), start):
                    continue
                yield _statement(text, marker.end(), rule, reach)
                break


def _keyword_places(lowered: str) -> Iterator[tuple[int, str]]:
    """Last first. The end is searched on its own, since the answer is usually there."""
    keywords = _ASCII_KEYWORDS if lowered.isascii() else _BY_KEYWORD
    cut = max(0, len(lowered) - _CLAUSE_LENGTH)
    for low, high in (cut, len(lowered)), (0, cut):
        places = []
        for keyword in keywords:
            start = low - 1
            while (start := lowered.find(keyword, start + 1, high + len(keyword) - 1)) >= 0:
                places.append((start, keyword))
        yield from sorted(places, reverse=True)


def _statement(text: str, position: int, rule: str, reach: Reach) -> Statement:
    if rule == "box":
        return Statement(rule, reach, plain(_braced(text[position : position + _CLAUSE_LENGTH])))
    gap = _GAP.match(text, position)
    assert gap
    line = text[gap.end() : gap.end() + _CLAUSE_LENGTH].partition("\n")[0]
    if "\n" in gap[0] and reach == "sentence" and text[gap.end() + len(line) :][:200].strip(" \n\r\\]$`"):
        # A label over several lines of working heads them. Only a line that is just a value answers it.
        reach = "alone"
    return Statement(rule, reach, plain(line))


def _braced(text: str) -> str:
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[1 : brace.start()]
    return ""


def after_lead_in(clause: str) -> str:
    return _LEAD_IN.sub("", clause, count=1)
