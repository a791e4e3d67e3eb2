"""Mathematical answers. Our rules find where one is stated, and `math-verify` says what it is worth."""

import functools
import logging
from importlib.util import find_spec
from typing import Any

from audio_interference.answers.reading.statements import DECLINED, REFUSAL, Statement, after_lead_in
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.installation import install_hint
from audio_interference.terminal.messages import warn_once

_SECONDS = 3  # for parsing an answer, and again for comparing it
_DELIMITERS = ("$", "\\(", "\\[", "\\boxed")
_CONCLUSION_LENGTH = 400


@functools.cache
def require_library() -> None:
    if not find_spec("math_verify"):
        raise UserError(f"LaTeX answers need math-verify. {install_hint('math')}")


class LatexReader:
    def read_statement(self, statement: Statement) -> str | None:
        if statement.reach != "alone" and REFUSAL.match(after_lead_in(statement.clause)):
            return DECLINED
        written = statement.written.partition("</")[0].partition(". ")[0].strip(" .*\r")
        if not any(map(str.isalnum, written.replace("\\boxed", ""))):  # an echo of the format
            return None
        if statement.rule == "box":
            earlier_boxes = statement.lead if "\\boxed" in statement.lead else ""  # as for several roots
            return _found(f"{earlier_boxes}\\boxed{{{written}}}")
        for opening, closing in ("\\(", "\\)"), ("\\[", "\\]"), ("$$", "$$"):
            if closing in written and opening not in written.partition(closing)[0] and statement.reach != "alone":
                return _found(f"${written.partition(closing)[0]}$")  # a statement starts after the opening mark
        if any(delimiter in written for delimiter in _DELIMITERS):
            return _found(written)
        # Undelimited, the library would take the 2 of 2\sqrt{3}. Delimited, it would take any words for symbols.
        is_prose = _starts_as_prose(written)
        if statement.reach == "alone" or (is_prose and statement.reach == "start"):
            return None
        return _found(written if is_prose else f"${written}$")

    def read_conclusion(self, text: str) -> str | None:
        ending = text.rstrip()[-_CONCLUSION_LENGTH:]
        if (last_line := ending.rpartition("\n")[2]).strip(" .") in ("$$", "\\]"):  # of a displayed formula
            return _found(ending)
        is_bare = not _starts_as_prose(last_line) and not any(delimiter in last_line for delimiter in _DELIMITERS)
        return _found(f"${last_line.rstrip('.')}$" if is_bare else last_line)


def _starts_as_prose(text: str) -> bool:
    words = text.split()
    return (
        len(words) > 1 and any(word.strip(",.").isalpha() and len(word) > 1 for word in words[:2]) and text[0].isalpha()
    )


def same_value(answer: str, key: str) -> bool:
    from math_verify import verify

    try:
        return bool(verify(_as_formula(key), _as_formula(answer), timeout_seconds=_SECONDS, raise_on_error=True))
    except (Exception, _timeout()) as error:
        _note(error)
        return False


def _found(text: str) -> str | None:
    """The expression in the library's normal spelling."""
    return next((part for part in _parsed(text) if isinstance(part, str) and part), None)


def _as_formula(text: str) -> list[Any]:
    """Whole or not at all: no number is picked out of a formula that cannot be parsed."""
    return _parsed("$" + text.replace("°", "^\\circ") + "$", latex_only=True)


@functools.lru_cache(maxsize=4096)
def _parsed(text: str, latex_only: bool = False) -> list[Any]:
    require_library()
    from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse

    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    try:
        forms = [LatexExtractionConfig()] if latex_only else [LatexExtractionConfig(), ExprExtractionConfig()]
        return list(parse(text, forms, parsing_timeout=_SECONDS, raise_on_error=True))
    except (Exception, _timeout()) as error:
        _note(error)
        return []


def _timeout() -> type[BaseException]:
    from math_verify.errors import TimeoutException

    return TimeoutException  # type: ignore[no-any-return]


def _note(error: BaseException) -> None:
    if isinstance(error, _timeout()):
        warn_once(f"math-verify gave up on an answer after {_SECONDS} s. Such answers count as wrong")
