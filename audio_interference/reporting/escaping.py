"""Names from users and models, as plain text in a terminal, in Markdown and in LaTeX."""

import re
import textwrap
import unicodedata

WIDTH = 120  # of a terminal
MARK = "†"  # on a figure that has a caution
_LATEX_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''", MARK: r"$\dagger$",
    "×": r"$\times$",
}  # fmt: skip


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def encodable(text: str) -> str:
    """A file's name may hold bytes that are no text, and a model may write half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()


def markdown(text: str) -> str:
    escaped = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_|$~]|\](?=[(\[]))", r"\\\1", escaped)


def latex(text: str) -> str:
    def character(symbol: str) -> str:
        # pdfLaTeX knows the common accents. Any other character would stop it.
        known = symbol in _LATEX_SYMBOLS or (ord(symbol) < 0x100 and unicodedata.normalize("NFD", symbol)[0].isascii())
        return _LATEX_SYMBOLS.get(symbol, symbol) if known else f"(U+{ord(symbol):04X})"

    return "".join(map(character, printable(text)))


def wrapped(text: str, first: str = "", later: str = "") -> str:
    """For a terminal, with these indents. Names with hyphens stay whole."""
    return textwrap.fill(printable(text), WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False)
