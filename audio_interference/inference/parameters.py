"""A script's parameters, as in `./gate.py:threshold=0.3`: checked against the signature of its function."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from audio_interference.terminal.calls import Arguments, Value
from audio_interference.terminal.errors import UserError, suggest

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "none"}


def check_arguments(function: Callable[..., Any], given: dict[str, str], supplied: int = 0) -> Arguments:
    """In the order of the signature, each with its type. The first `supplied` parameters are ours to fill."""
    signature, title = _signature_of(function), f"{getattr(function, '__name__', 'its function')}()"
    parameters = {each.name: each for each in list(signature.parameters.values())[supplied:] if each.kind in _NAMED}
    for name in given:
        if name not in parameters:
            hint = suggest(name, parameters) if parameters else "It takes none."
            raise UserError(f"{title} has no parameter {name!r}. {hint}")
    if lacking := [name for name, each in parameters.items() if each.default is each.empty and name not in given]:
        raise UserError(f"{title} needs {' and '.join(lacking)}. Add :{','.join(f'{name}=…' for name in lacking)}")
    return tuple((name, _value_for(each, given[name])) for name, each in parameters.items() if name in given)


def _signature_of(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except NameError:  # a type that is imported only for a type checker
        return inspect.signature(function)


def _value_for(parameter: inspect.Parameter, text: str) -> Value:
    kinds = _kinds_of(parameter)
    for kind in sorted(kinds, key=lambda kind: kind is str):  # which would take anything
        with suppress(ValueError):
            if isinstance(kind, type):
                return _read(kind, text)
            if _read(type(kind), text) == kind:  # one of a Literal's values
                return _read(type(kind), text)
    wanted = " or ".join(_IN_WORDS[kind] if isinstance(kind, type) else str(kind) for kind in kinds)
    raise UserError(f"{parameter.name} takes {wanted}, and not {text!r}")


def _kinds_of(parameter: inspect.Parameter) -> list[Any]:
    """Types, or the values of a Literal. Without an annotation, the default tells."""
    hint = parameter.annotation
    if hint is parameter.empty or hint is Any or isinstance(hint, str):
        hint = {bool: bool, int: int | float, float: float, str: str}.get(type(parameter.default), Value)
    kinds = []
    for each in get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]:
        if get_origin(each) is Literal:
            kinds += [value for value in get_args(each) if type(value) in _IN_WORDS]
        elif each in _IN_WORDS:
            kinds.append(each)
    if not kinds:
        raise UserError(f"{parameter.name} cannot be set from a command line. Make it a float, int, bool or str")
    return kinds


def _read(kind: type, text: str) -> Value:
    if kind is str:
        return text
    if kind is NoneType and text.lower() == "none":
        return None
    if kind is bool and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind is int:
        return int(text)
    if kind is float and math.isfinite(number := float(text)):
        return number
    raise ValueError(text)
