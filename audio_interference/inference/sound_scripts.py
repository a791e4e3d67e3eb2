"""A sound that is a script: `def sound(rng, ...)` returns its samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.limits import MAX_SECONDS, SAMPLING_RATE
from audio_interference.audio.shaping import fault_of_samples
from audio_interference.conditions.scripted import Scripted
from audio_interference.inference.parameters import check_arguments
from audio_interference.inference.script_process import ScriptError, ScriptProcess
from audio_interference.inference.scripts import blaming
from audio_interference.terminal.calls import Arguments, read_arguments, spell_call, split_call
from audio_interference.terminal.errors import UserError


class SoundScripts:
    """Gives a sound that a user has named the means to make its clips. A script's settings share its process."""

    def __init__(self) -> None:
        self._processes: dict[Path, ScriptProcess] = {}

    def __call__(self, named: Scripted) -> Scripted:
        if not (path := named.path).is_file():
            raise UserError(f"{path}: no such sound script. Give the path of a .py file")
        if path not in self._processes:
            self._processes[path] = ScriptProcess("the sound", path, path.read_bytes())
        arguments = self._processes[path].call(_inspect, read_arguments(named.arguments))
        spelt = split_call(spell_call(path.name, arguments))[1]
        return Scripted(path, spelt, _Maker(self._processes[path], arguments))


@dataclass(frozen=True)
class _Maker:
    process: ScriptProcess
    arguments: Arguments

    def __call__(self, random: np.random.Generator) -> Samples:
        try:
            samples: Samples = self.process.call(_make, self.arguments, random, warms_up=True)
        except ScriptError as error:
            raise BadClipError(f"could not be made: {error}") from None
        return samples


# The rest runs in the script's process.


def _inspect(module: Any, given: dict[str, str]) -> Arguments:
    if not callable(function := getattr(module, "sound", None)):
        raise UserError(f"{module.__file__} defines no function sound(rng), which is to return 16 kHz samples")
    try:
        return check_arguments(function, given, supplied=1)
    except UserError as error:
        raise UserError(f"{module.__file__}: {error}") from None


def _make(module: Any, arguments: Arguments, random: np.random.Generator) -> Samples:
    with blaming(module.__file__):
        samples = module.sound(random, **dict(arguments))
    if problem := fault_of_samples(samples):
        raise UserError(f"{module.__file__} {problem}")
    if (seconds := len(samples) / SAMPLING_RATE) > MAX_SECONDS:
        raise UserError(f"{module.__file__} returned {seconds:.1f} s at 16 kHz, over the limit of {MAX_SECONDS} s")
    return np.array(samples, np.float32).clip(-1, 1)
