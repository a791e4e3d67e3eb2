"""Mathematics as models type it, rewritten as LaTeX that `math-verify` takes for the same value."""

import re
import unicodedata

_SYMBOLS = str.maketrans(
    {"°": r"^\circ ", "∞": r"\infty ", "∪": r"\cup ", "∩": r"\cap ", "∈": r"\in ", "∅": r"\emptyset "}
    | {"≠": r"\neq ", "≈": r"\approx ", "π": r"\pi ", "√": r"\surd ", "∛": r"\surd[3] ", "∜": r"\surd[4] "}
    | dict.fromkeys("·⋅∙", r"\cdot ")
    | dict.fromkeys("−–‑", "-")
    | dict.fromkeys("€£¥₹", "")
)
_BEFORE_NFKC = (  # which would turn 2³ into 23
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿˣ]+", r"^{\g<0>}"),
    (r"[₀-₉]+", r"_{\g<0>}"),
    (r"[¼-¾⅐-⅞]", r"\\frac{\g<0>}"),
)
_BRACKETED = r"\((?:[^()]|\([^()]*\))*\)|\{(?:[^{}]|\{[^{}]*\})*\}"
_REWRITES = (
    (r"(?<=\d)⁄(?=\d)", "}{"),
    (r"(?<![A-Za-z\\])(?=(?:pi|sin|cos|tan|cot|csc|sec(?= ?[(x])|log|ln)(?![A-Za-z]))", r"\\"),
    (r"(?<=[\w)])\*\*(?=-?\d)", "^"),
    (r"\^(-\d+)", r"^{\1}"),
    (r"(?<=\d) ?x ?(?=10\^)", r"\\times "),
    (r"(?<=\d) (?:[ckm]m|ft|in|kg|m(?=/s))(?:/[a-z]+|\^\{?[23]\}?)+", ""),  # units that look like algebra
    (rf"\\surd(\[\d\])? +(\d+(?:\.\d+)?|\\?[A-Za-z]+|{_BRACKETED})", r"\\sqrt\1{\2}"),
    # The library drops upright letters as units.
    (
        r"\\(?:math(?:rm|it|bf)|text(?:rm|it)?|operatorname) ?\{ ?((?:[eijxyz]|\\pi)(?:\^(?:\w|\{[^{}]*\}))?) ?\}",
        r" \1",
    ),
    (r"\{\\rm ([ei])\}", r" \1"),
    (r"(?<=\d)(?=i\b)", " "),  # it takes the i of 4i for a real number, and that of 4 i for another
    # It takes 1.6e-19 for a multiple of Euler's number, as 2e-1 probably is.
    (r"(\.\d+|\d(?!e[-+][12]\b))e(?=[-+]?\d)", r"\1E"),
)


def as_latex(text: str) -> str:
    if not text.isascii():
        for written, latex in _BEFORE_NFKC:
            text = re.sub(written, latex, text)
        text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    for written, latex in _REWRITES:
        text = re.sub(written, latex, text)
    return text
