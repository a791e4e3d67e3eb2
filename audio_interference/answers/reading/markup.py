"""A response without its dress: Markdown, LaTeX, HTML and typography."""

import unicodedata
from collections.abc import Iterator
from itertools import islice

from audio_interference.answers.reading.numerals import SCALE, WORDS
from audio_interference.answers.reading.patterns import pattern

_CHARACTERS = str.maketrans(
    dict.fromkeys("−–‑‐", "-")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
    | dict.fromkeys("“”「」", '"')
    | dict.fromkeys("‘’", "'")
    | {"。": ". ", "【": "[", "】": "]", "—": " - ", "、": ", "}
    | {fraction: " " + unicodedata.normalize("NFKC", fraction).replace("⁄", "/") for fraction in "½⅓⅔¼¾⅕⅛"}
    | {power: f"^{digit}" for digit, power in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
)
# Each rewrite runs only on text that holds its trigger, since most lines need none.
_REWRITES = [
    (trigger, pattern(source), replacement)
    for trigger, source, replacement in (
        ("<<", r"<<[^<>]*>>", ""),  # GSM8K's calculator notes
        ("~~", r"~~[^~]*~~", ""),  # struck out
        ("<", r"<\|\w+\|>|<(?:/\w+|[a-z_]+|[A-Z][A-Za-z_]{2,})>|<([A-Z])>(?=.*</\1>)", " "),  # <B> alone is a letter
        ("{,}", r"\{,\}", ","),
        ("\\", r"(?:,(?<=\d,)\\!|\\(?<=\d\\)(?:[,;! ]|thinspace )) ?(?=\d{3}(?!\d))", ","),
        ("frac", r"-\\[dt]?frac ?\{", r"\\frac{-"),
        ("frac", r"\\[dt]?frac ?(?:\{([^{}]*)\}|(\d)) ?(?:\{([^{}]*)\}|(\d))", r" \1\2/\3\4"),
        ("\\", r"\\(?:times|cdot)(?![a-z])", " × "),
        ("*", r"\*(?:(?<=\d\*)|(?<=\d \*)) ?(?=[\d$])", " × "),
        ("\\approx", r"\\approx", " ≈ "),
        (
            "\\",
            r"\\(?:(?:boxed|fbox|text\w*|math\w+|mbox|left|right|displaystyle|q?quad|underline|bf)\b|[][(),;! ])",
            " ",
        ),
        ("\\", r"\\(?=[$%])", ""),
        ("_", r"_(?:(?<!\w_)_*|_*+(?!\w))", ""),
    )
]
_EMOJI = pattern("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
# A thin space groups digits. It is rewritten first, while it still differs from a plain space.
_THIN_GROUP = pattern(r"[\u202f\u2009\u00a0](?<=\d.)(?=\d{3}(?!\d))")
_SENTENCE_END = pattern(r" (?<=[.!?] )(?<!\b(?:Mr|Ms|Dr)\. )(?<!\bMrs\. )(?=[^a-z\d]|(?<=[a-z]\. )\d+ [-+×/] )")
_SAYS_ANYTHING = pattern(r"[^\W_]")
_IDLE_DIGITS = pattern(r",(?<=\d,)(?=\d{3}(?!\d))|\.(?<=\d\.)(\d*[1-9])?0+(?!\d)")  # 1,000 and 2.50
_ARTICLE = pattern(r"^(?:the|an?) (?=\w\w)")
_COUNTS = {word: str(n) for word, n in WORDS.items() if 1 <= n <= 10}
# "One" is a count only where a value would stand, and not in "one of them" or "the right one".
_ONE = r"""(?:(?<=^ )|(?<=\bis )|(?<=[:)] )|(?<=["'(]))one(?!'s| (?:of|that|which|who|might|may|can|could|must|is)\b)"""
_COUNT = pattern(rf"""(?<=[ "'(])(?:{_ONE}|(?!one)(?:{"|".join(_COUNTS)}))\b(?!-| (?:{SCALE}|point|and a))""")


def plain(text: str) -> str:
    """One line of plain text. Callers pass a few hundred characters at most."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _THIN_GROUP.sub(",", text).translate(_CHARACTERS))
        text = _EMOJI.sub(" ", text)
    for trigger, rewrite, replacement in _REWRITES:
        if trigger in text:
            text = rewrite.sub(replacement, text)
    return " ".join(text.replace("*", "").replace("`", "").replace("{", "").replace("}", "").split())


def comparable(text: str) -> str:
    """Plain text without what may differ between an option and a mention of it."""
    words = text.lower().replace("$", "").rstrip(" .,;!\"'").lstrip(" \"'")
    if "0" in words or "," in words:
        words = _IDLE_DIGITS.sub(lambda found: f".{found[1]}" if found[1] else "", words)
    words = _COUNT.sub(lambda found: _COUNTS[found[0]], f" {words}")[1:]
    if words.startswith(("the ", "a ", "an ")):
        words = _ARTICLE.sub("", words)
    return "1" if words == "one" else words


def sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line)


def closing_lines(text: str, count: int) -> Iterator[str]:
    """The last lines that say anything, as plain text, last first."""
    lines = (plain(line[-600:]) for line in reversed(text[-2000:].splitlines()) if line)
    return islice(filter(_SAYS_ANYTHING.search, lines), count)
