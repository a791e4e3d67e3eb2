"""A mitigation that is a script: what it may define, and what it may do to a request."""

import functools
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from audio_interference.audio.shaping import fault_of_samples, loses_its_peaks
from audio_interference.inference.parameters import check_arguments
from audio_interference.inference.script_process import ScriptProcess
from audio_interference.inference.scripts import blaming, run_source, set_apart
from audio_interference.requests.mitigations import Mitigation
from audio_interference.requests.request import Request
from audio_interference.terminal.calls import Arguments, spell_call
from audio_interference.terminal.errors import UserError, shorten

SUBJECT = "the fix"


def open_mitigation(path: Path, given: dict[str, str]) -> Mitigation:
    """Refuse a script that does not load, or does not take these parameters."""
    process = ScriptProcess(SUBJECT, path, source := path.read_bytes())
    try:
        arguments, processes, has_patch = process.call(_inspect, given)
    finally:
        process.stop()
    name = spell_call(path.stem, arguments)
    patch = ScriptPatch(name, path, source, arguments) if has_patch else None
    return Mitigation(name=name, apply=ScriptApply(process, arguments, patch), patch=patch, processes=processes)


@dataclass(frozen=True)
class ScriptPatch:
    """It carries its source to wherever the model is, which may be another machine."""

    name: str
    path: Path
    source: bytes = field(repr=False)
    arguments: Arguments

    def __str__(self) -> str:
        return self.name

    def __call__(self, model: Any) -> object:
        with set_apart():
            patch = _mitigation_in(_module_of(self.path, self.source), self.arguments).patch
        assert patch
        return patch(model)


@dataclass(frozen=True)
class ScriptApply:
    """Called with a request, as the script's own function would be. It also decides whether the model is patched."""

    process: ScriptProcess
    arguments: Arguments
    patch: ScriptPatch | None

    def __call__(self, request: Request) -> Request:
        is_slow_once = request.audio is not None  # the first clip may have a detector to load
        outcome: tuple[Request, bool] = self.process.call(_apply, self.arguments, request, warms_up=is_slow_once)
        mitigated, is_chosen = outcome
        return replace(mitigated, patch=self.patch if is_chosen else None)


# The rest runs in the script's process.

_module_of = functools.cache(run_source)


def _inspect(module: Any, given: dict[str, str]) -> tuple[Arguments, int, bool]:
    arguments: Arguments = ()
    if not hasattr(module, "MITIGATION") and callable(function := getattr(module, "mitigation", None)):
        try:
            arguments = check_arguments(function, given)
        except UserError as error:
            raise UserError(f"{module.__file__}: {error}") from None
    elif given and hasattr(module, "MITIGATION"):
        raise UserError(
            f"{module.__file__} takes no parameters. To give it some, define mitigation(...) in place of MITIGATION, "
            "as mitigations/speech_gate.py does"
        )
    mitigation = _mitigation_in(module, arguments)
    return arguments, mitigation.processes, mitigation.patch is not None


@functools.cache
def _mitigation_in(module: Any, arguments: Arguments) -> Mitigation:
    path, mitigation = module.__file__, getattr(module, "MITIGATION", None)
    if mitigation is None and callable(function := getattr(module, "mitigation", None)):
        with blaming(path):
            mitigation = function(**dict(arguments))
    if not isinstance(mitigation, Mitigation) or not callable(mitigation.apply):
        raise UserError(
            f"{path} defines no MITIGATION = Mitigation(apply=function), nor a function `mitigation` that returns one. "
            "Copy mitigations/drop_audio.py"
        )
    if mitigation.votes != 1 or mitigation.temperature is not None:
        raise UserError(f"{path}: a script cannot vote. Give an inference script --num_samples and --temperature")
    if type(mitigation.processes) is not int or mitigation.processes < 1:
        raise UserError(f"{path} gives processes={mitigation.processes!r}. Give a whole number of 1 or more")
    if not all(each is None or callable(each) for each in (mitigation.patch, mitigation.when)):
        raise UserError(f"{path}: `patch` and `when` must be functions")
    if mitigation.when and not mitigation.patch:
        raise UserError(f"{path} gives `when`, which chooses the requests for a patch, and no `patch`")
    return mitigation


def _apply(module: Any, arguments: Arguments, request: Request) -> tuple[Request, bool]:
    mitigation, path = _mitigation_in(module, arguments), module.__file__
    had_peaks_to_lose = request.audio is not None and loses_its_peaks(request.audio)  # before an edit in place
    with blaming(path):
        result = mitigation.apply(request)
    if problem := _fault_of(result, request, had_peaks_to_lose):
        raise UserError(f"{path} {problem}")
    audio = None if result.audio is None else np.array(result.audio, np.float32)
    with blaming(path):
        is_chosen = bool(mitigation.when(result)) if mitigation.when else True
    return replace(request, text=str(result.text), audio=audio), is_chosen


def _fault_of(result: object, request: Request, had_peaks_to_lose: bool) -> str | None:
    remedy = "Return dataclasses.replace(request, text=..., audio=...)"
    if not isinstance(result, Request):
        return f"returned {shorten(repr(result))}, which is no Request. {remedy}"
    for name in (each.name for each in fields(Request)):
        if name not in ("text", "audio") and getattr(result, name) != getattr(request, name):
            return f"changed the request's {name}, and may change only its text and its audio. {remedy}"
    if not isinstance(result.text, str) or not result.text.strip():
        return f"returned the text {shorten(repr(result.text))}. Give a string with the question"
    return None if result.audio is None else fault_of_samples(result.audio, had_peaks_to_lose)
