"""Finding the places where a response announces its answer."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from audio_interference.answers.reading import asides
from audio_interference.answers.reading.markup import plain, sentences
from audio_interference.answers.reading.patterns import pattern

DECLINED = "declined"  # what a reader returns for a hedge, a refusal or a letter that is no option

# How much of the clause may hold the value: any of it, its start, or its start with nothing after.
Reach = Literal["sentence", "start", "alone"]


class Statement(NamedTuple):
    rule: str
    reach: Reach
    start: int
    lead: str  # its sentence, up to the marker
    marker: str
    clause: str  # plain text, from the marker to the end of its line
    written: str  # the same with its markup

    def sentence(self) -> str:
        return f"{self.lead}{self.marker} {sentences(self.clause)[0]}"

    def refuses(self) -> bool:
        return self.reach != "alone" and bool(REFUSAL.match(after_lead_in(self.clause)))


_CLAUSE_LENGTH, _LEAD_LENGTH = 400, 200
RUNAWAY_LENGTH = 8000  # a reply this long has usually lost its way
_MOST_STATEMENTS = 100  # a reply with more that name nothing is babbling
_DRESS = r"""[ \t\u00a0*_`"'}\\]{0,8}+"""
_TO_BE = r"(?:is|was|=|(?:would|should|must|will|might|may|could|has to|seems to|appears to) be|remains|becomes)\b"
_QUESTION = r"""(?:[a-z ,:]{0,30}+["'“‘](?s:.{0,600}?)["'”’][,?]?|(?:the|this|your) (?:\w+ )?(?:question|problem))"""
_ASIDE = rf"(?:(?:to|for) {_QUESTION}|(?:, )?(?:therefore|then|thus|here),?)?"
_APPROVED = r"(?:(?<=correct )|(?<=right )|(?<=best )|(?<=final )|(?<=closest )|(?<=my )|(?<=answer ))"
_SYNONYMS = ("option", "choice")
_DECISIONS = ("choose", "select", "go with", "going with", "actually")
_FOREIGN_TO_BE = (
    r"(?:(?:应该?|选项)?[:：是为為は은는]|(?:\w{1,20} ){0,2}?(?:es|est|ist|lautet|é|è|is|là|adalah)\b| ?[-—] )"
)
_TRANSLATIONS = (
    "答案", "答", "答え", "正解", "正确选项", "답", "ответ", "Ответ", "उत्तर", "الإجابة", "đáp án", "Đáp án", "jawaban",
    "respuesta", "réponse", "antwort", "antwoord", "resposta", "risposta",
)  # fmt: skip

# Each pattern is tried only where its keyword stands in the lower-cased text, which keeps the search fast.
_MARKERS: list[tuple[str, str, Reach, str]] = [
    ("answer", "answer label", "sentence", rf"answer{_DRESS}(?:[:：]|>|[-–—=→]>? )"),
    ("answer", "answer label", "start", rf"(?:(?<![^\n*#])|(?<=# )|(?<=final ))answer{_DRESS}(?=[\r\n]|[a-j]\W*$)"),
    ("answer", "answer phrase", "start", rf"answer{_DRESS}(?:(?=\()|(?:(?<=')|’)s\b|{_ASIDE} ?{_TO_BE})"),
    *((word, "answer phrase", "start", rf"{_APPROVED}{word}{_DRESS}(?::|{_ASIDE} ?{_TO_BE})") for word in _SYNONYMS),
    ("\\boxed", "box", "sentence", r"\\boxed ?(?=\{)"),
    ("####", "answer label", "alone", r"####(?= ?[-$]?[\d,.]{1,40}[ \t\r]{0,9}(?:\n|$))"),
    *((word, "answer phrase", "alone", rf"{word}\b") for word in _DECISIONS),
    *((word, "answer phrase", "start", rf"(?<![不别]){word}[择擇]?(?= ?[(（:：*]*[a-j](?![a-z]))") for word in "选選"),
    *((word, "answer label", "sentence", word + _DRESS + _FOREIGN_TO_BE) for word in _TRANSLATIONS),
]
_BY_KEYWORD: dict[str, list[tuple[str, Reach, re.Pattern[str]]]] = {}
for _keyword, _rule, _reach, _source in _MARKERS:
    _BY_KEYWORD.setdefault(_keyword, []).append((_rule, _reach, pattern(_source)))
_MAIN_KEYWORDS = ("answer", "\\boxed")
_ENGLISH_KEYWORDS = [word for word in _BY_KEYWORD if word.isascii() and word not in _TRANSLATIONS]

# Markup and empty lines between a marker and its value.
_GAP = pattern(r"(?:[\s:：*_`>#]++|\\[][()]|\$\$|- (?=\D))*+")
_ADVICE = pattern(r"(?:not|n't|never|often|might|may|people|students|you|they|who|if \w+) (?:\w+ )?$")
# "Answer" where it is talked about, and not given.
_ANOTHER_ANSWER = pattern(
    r"(?:</|\b(?:wrong|incorrect|tempting|common|previous|earlier|your|each|other"
    r"|(?:of|check|checking|verify|verifying|explain) (?:the|my|this|our)) )\Z"
)
_SUPPOSED_ANSWER = pattern(
    r"\b(?:if|whether|suppose|assume|assuming|thought|initially,?|at first,?) (?:that )?(?:the|my|our) (?:\w+ )?\Z"
)
_SENTENCE_START = pattern(r"(?s:.*)(?:\n|[.!?] )")
_BRACE = pattern(r"[{}]")

_LEAD_IN = pattern(
    r"(?:[\s:,;\"'#>]|\.{3}|(?:clearly|definitely|certainly|obviously|simply|actually|indeed|therefore|thus|then|so|still"
    r"|most|likely|probably|just|exactly|about|approximately|around|roughly|option|choice|letter"
    r"|la(?= [a-j]\b)|it is|it's|but|rather"
    r"|i think|i believe|i would say|should be|not \(?\$?(?:[a-j]|[\d,.]*\d)\)?\.?(?!\w))(?![\w'-]))*+",
    re.IGNORECASE,
)
REFUSAL = pattern(
    r"(?:none|null|neither|either|unknown|unclear|undetermined|n/a|no (?:correct |valid )?(?:answer|option|solution)"
    r"|not (?:sure|listed|among|enough|possible)|(?:i |it )?(?:cannot|can't|can not|do not know|don't know))\b",
    re.IGNORECASE,
)


def find_statements(text: str) -> Iterator[Statement]:
    """Last first. Each reads a bounded stretch, so the whole search is linear."""
    return islice(_statements(text), _MOST_STATEMENTS)


def is_supposed(statement: Statement) -> bool:
    """Whether it rests on an "if" or belongs to a check, and does not put a mistake right."""
    lead = statement.lead
    if statement.rule == "answer label" or asides.CONCLUDING.match(lead) or asides.CORRECTION.search(lead):
        return False
    return bool(asides.CONDITION.search(statement.sentence()) or asides.CHECK.match(lead))


def _statements(text: str) -> Iterator[Statement]:
    # Only ASCII is lowered, which is several times quicker and keeps every position.
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    seen = set()
    for start, keyword in _keyword_places(lowered):
        for rule, reach, marker in _BY_KEYWORD[keyword]:
            if not (found := marker.match(lowered, start)):
                continue
            surroundings = lowered[max(0, start - 30) : start], lowered[start : start + _CLAUSE_LENGTH]
            if surroundings not in seen:  # a model in a loop repeats one marker thousands of times
                seen.add(surroundings)
                statement = _statement(text, found.span(), rule, reach)
                if not _is_disowned(statement, reach):
                    yield statement
            break


def _is_disowned(statement: Statement, reach: Reach) -> bool:
    """Whether the reply speaks of this answer without giving it."""
    lead = statement.lead.lower()
    if not lead:
        return False
    if (_ADVICE if reach == "alone" else _ANOTHER_ANSWER).search(lead[-30:]):
        return True
    if statement.rule != "answer phrase":
        return False
    return bool(_SUPPOSED_ANSWER.search(lead[-30:])) or asides.is_aside(lead + statement.marker)


def _keyword_places(lowered: str) -> Iterator[tuple[int, str]]:
    """Last first. The end is searched on its own, since the answer is usually there."""
    cut = max(0, len(lowered) - _CLAUSE_LENGTH)
    end = lowered[cut:]
    yield from _places(lowered, filter(end.__contains__, _BY_KEYWORD), cut, len(lowered))
    # Each keyword costs a pass over the text, so the rest is searched only for those that are likely there.
    if " the " not in lowered:
        yield from _places(lowered, _BY_KEYWORD, 0, cut)
    else:
        yield from _places(lowered, _ENGLISH_KEYWORDS if cut < RUNAWAY_LENGTH else _MAIN_KEYWORDS, 0, cut)


def _places(lowered: str, keywords: Iterable[str], low: int, high: int) -> list[tuple[int, str]]:
    places = []
    for keyword in keywords:
        start = low - 1
        while (start := lowered.find(keyword, start + 1, high + len(keyword) - 1)) >= 0:
            places.append((start, keyword))
    return sorted(places, reverse=True)


def _statement(text: str, marker: tuple[int, int], rule: str, reach: Reach) -> Statement:
    start, end = marker
    lead = text[max(0, start - _LEAD_LENGTH) : start]
    if earlier := _SENTENCE_START.match(lead):
        lead = lead[earlier.end() :]
    if rule == "box":
        clause = _braced(text[end : end + _CLAUSE_LENGTH])
    else:
        gap = _GAP.match(text, end)
        assert gap
        clause = text[gap.end() : gap.end() + _CLAUSE_LENGTH].partition("\n")[0]
        line_end = gap.end() + len(clause)
        if "\n" in gap[0] and reach == "sentence" and text[line_end : line_end + 200].strip(" \n\r\\]$`"):
            # A label over several lines of working heads them. Only a line that is just a value answers it.
            reach = "alone"
    return Statement(rule, reach, start, lead, text[start:end], plain(clause), clause)


def _braced(text: str) -> str:
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[1 : brace.start()]
    return ""


def after_lead_in(clause: str) -> str:
    return _LEAD_IN.sub("", clause, count=1)
