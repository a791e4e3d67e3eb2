"""The program that runs `math-verify` for `formulas.py`: a JSON line in, a JSON line out.

The library's own limit is an alarm, which counts the time spent waiting for a core, works only in the main thread and
cannot stop compiled code. Here the system ends a request that has used up its processor time.
"""

import functools
import json
import math
import re
import resource
import signal
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify
from sympy.core.function import AppliedUndef

_MOST_BYTES = 2**31
# The library would drop the t of 2t and the c of a + b + c as units.
_ENDS_IN_A_VARIABLE = re.compile(r"(?<![\d}] )(?<![A-Za-z\\])(?:[a-z]|ab|bc)\Z")


def spelling(formula: str) -> str | None:
    return _text_of(_parsed_whole(formula))


def last_delimited(text: str) -> str | None:
    return _text_of(_parsed(text, drop_units=False))


def same_value(answer: str, key: str) -> bool:
    given, wanted = _parsed_whole(answer), _parsed_whole(key)
    extra = max(_extra_digits(answer), _extra_digits(key))
    return bool(verify(wanted, given, float_rounding=6 + extra, numeric_precision=15 + extra, timeout_seconds=None))


def sizes(formula: str) -> list[tuple[float, float]]:
    """Ranges of logarithms, one of which an equal formula meets. They are blind to the order and names of values."""
    expression = _parsed_whole(formula)[0]
    if isinstance(expression, str | sympy.Symbol):  # a word, which the library also finds in a product of letters
        return []
    values = [value for value in _values(expression) if not value.is_Symbol and not value.is_infinite]
    found = [sum({_log_at_a_point(value, 0) for value in values})]
    if "1/100" in str(expression):  # the library takes 9% for 9 too
        found.append(found[0] + math.log(100))
    if isinstance(expression, sympy.Rel) and expression.free_symbols:  # the same for all its multiples
        difference = expression.lhs - expression.rhs
        found.append(_log_at_a_point(difference, 0) - _log_at_a_point(difference, 1))
    decimals = [abs(float(each)) for each in expression.atoms(sympy.Float)]
    margin = 1e-9 + sum(1e-6 / max(each, 1e-3) for each in decimals)  # they may be rounded
    return [(size - margin, size + margin) for size in found]


def _text_of(parsed: list[Any]) -> str | None:
    return next((part for part in parsed if isinstance(part, str) and part), None)


def _parsed_whole(formula: str) -> list[Any]:
    """Whole or not at all: no number is picked out of a formula that cannot be parsed."""
    formula = formula.replace("\n", " ").strip()
    return _parsed(f"$${formula}$$", drop_units=not _ENDS_IN_A_VARIABLE.search(formula))


@functools.lru_cache(maxsize=4096)
def _parsed(text: str, drop_units: bool) -> list[Any]:
    """The expression where there is one, and then its text."""
    usual = LatexExtractionConfig()
    form = replace(usual, normalization_config=replace(usual.normalization_config, units=drop_units))
    return list(parse(text, [form], extraction_mode="first_match", parsing_timeout=None))


@functools.lru_cache(maxsize=4096)
def _extra_digits(formula: str) -> int:
    """The library rounds to six decimals, at which all tiny values are 0. This keeps four significant digits."""
    with suppress(Exception):  # there is no number to work out
        parts = sympy.preorder_traversal(sympy.Tuple(*_values(_parsed_whole(formula)[0])))
        numbers = [abs(part.evalf(chop=False)) for part in parts if isinstance(part, sympy.Expr) and part.is_number]
        smallest = min(number for number in numbers if number.is_Float and _is_not_zero(number))
        return max(0, math.ceil(-sympy.log(smallest) / math.log(10) - 3.001))
    return 0


def _values(expression: Any) -> Iterator[Any]:
    """The members of a tuple, set or matrix, the ends of an interval, and the sides of a relation."""
    if isinstance(expression, sympy.Expr) and not expression.is_Matrix:
        yield expression
    else:
        for part in expression if isinstance(expression, sympy.MatrixBase) else expression.args:
            yield from _values(part)


def _log_at_a_point(value: Any, point: int) -> float:
    """Each unknown, as x or f(x), gets a number from 1 to 2 that follows from its name."""
    unknowns = value.free_symbols | value.atoms(AppliedUndef)
    numbers = {each: sympy.Float(1 + zlib.crc32(f"{point}{each}".encode()) / 2**32, 30) for each in unknowns}
    size = abs(value.doit(deep=False).xreplace(numbers).evalf())
    return float(sympy.log(size)) if _is_not_zero(size) else 0


def _is_not_zero(size: Any) -> bool:
    """What cancels to 0 comes out as a tiny number with a precision of one bit."""
    return bool(size > 0 and size._prec > 1)


def serve(seconds: float) -> None:
    jobs: list[Callable[..., Any]] = [spelling, last_delimited, same_value, sizes]
    by_name = {job.__name__: job for job in jobs}
    with suppress(ValueError):  # macOS has no such limit, and a cluster may have set a lower one
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    replies, sys.stdout = sys.stdout, sys.stderr  # the parser prints some of its complaints
    same_value("(x + 1)^2", "x^2")  # so that no request pays for what SymPy loads on first use
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            result = by_name[name](*arguments)
        except Exception:  # SymPy raises all kinds, for what is no mathematics
            result = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
