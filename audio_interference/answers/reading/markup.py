"""A response without its dress: thinking, Markdown, LaTeX, HTML and typography."""

import re
import unicodedata

_THINKING_TAGS = (("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]"))
_CHARACTERS = str.maketrans(
    dict.fromkeys("−–‑‐", "-")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
    | dict.fromkeys("“”「」", '"')
    | dict.fromkeys("‘’", "'")
    | {"。": ". ", "【": "[", "】": "]", "—": " - "}
    | {fraction: " " + unicodedata.normalize("NFKC", fraction).replace("⁄", "/") for fraction in "½⅓⅔¼¾⅕⅛"}
    | {power: f"^{digit}" for digit, power in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
)
# Each rewrite runs only on text that holds its trigger, since most lines need none.
_REWRITES = [
    (trigger, re.compile(pattern), replacement)
    for trigger, pattern, replacement in (
        ("<<", r"<<[^<>]*>>", ""),  # GSM8K's calculator notes
        ("~~", r"~~[^~]*~~", ""),  # struck out
        ("<", r"<\|\w+\|>|</?[a-z_]+>", " "),  # end tokens and HTML
        ("{,}", r"\{,\}", ","),
        ("\\", r"(?<=\d)(?:,\\!|\\[,;! ]|\\thinspace ) ?(?=\d{3}(?!\d))", ","),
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
        ("_", r"(?<!\w)_+|_+(?!\w)", ""),
        ("", r"[*`{}]", ""),
    )
]
_EMOJI = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
# A thin space groups digits. It is rewritten first, while it still differs from a plain space.
_THIN_GROUP = re.compile(r"(?<=\d)[\u202f\u2009\u00a0](?=\d{3}(?!\d))")
_SENTENCE_END = re.compile(r"(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bMrs\.)(?<=[.!?]) (?=[^a-z\d])")


def without_thinking(text: str) -> str:
    for opening, closing in _THINKING_TAGS:
        if opening[0] not in text or opening[1:] not in text:
            continue
        *thoughts, last = text.split(closing)
        # Some templates open the block in the prompt, so a closing tag alone also ends a thought.
        kept = [part.partition(opening)[0] for part in thoughts if opening in part]
        text = "\n".join([*kept, last.partition(opening)[0]])
    return text


def plain(text: str) -> str:
    """One line of plain text. Callers pass a few hundred characters at most."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _THIN_GROUP.sub(",", text).translate(_CHARACTERS))
        text = _EMOJI.sub(" ", text)
    for trigger, pattern, replacement in _REWRITES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return " ".join(text.split())


def sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line)


def closing_lines(text: str, count: int) -> list[str]:
    """The last lines that say anything, as plain text, last first."""
    found = []
    for line in reversed(text[-2000:].splitlines()):
        if any(map(str.isalnum, line := plain(line[-600:]))):
            found.append(line)
            if len(found) == count:
                break
    return found
