"""The conditions that `--task_split` can spell out, such as `noise:duration=10,dbfs=-20`."""

import math
from dataclasses import dataclass
from pathlib import Path

from audio_interference.audio.decoding import MAX_SECONDS
from audio_interference.errors import UserError, suggest
from audio_interference.terminal import path_flag

MIN_SECONDS = 0.1  # audio encoders fail on less than a few frames
MIN_DBFS = -200
_DEFAULTS: dict[str, dict[str, float]] = {
    "silence": {"duration": 5},
    "noise": {"duration": 5, "dbfs": -40},
    "clips": {},
    "filler": {},  # no audio: an irrelevant sentence takes its place
}
_RANGES = {"duration": (MIN_SECONDS, MAX_SECONDS), "dbfs": (MIN_DBFS, 0)}
KINDS = tuple(_DEFAULTS)


def rms_at(dbfs: float) -> float:
    """Of Gaussian noise, this is the standard deviation."""
    return 10 ** (dbfs / 20)


@dataclass(frozen=True)
class Condition:
    kind: str
    duration: float | None = None
    dbfs: float | None = None
    path: Path | None = None

    def __str__(self) -> str:
        return self.spell(defaults=True)

    def spell(self, defaults: bool) -> str:
        """One spelling for each condition, with or without the values that are its defaults."""
        names = [name for name, usual in _DEFAULTS[self.kind].items() if defaults or getattr(self, name) != usual]
        values = [f"{name}={getattr(self, name):.10g}" for name in names]
        if self.path:
            values.append(f"path={self.path}")
        return f"{self.kind}:{','.join(values)}" if values else self.kind


def parse_condition(text: str) -> Condition:
    kind, _, arguments = text.partition(":")
    if kind not in KINDS:
        raise UserError(f"{text!r} is not an audio condition. {suggest(kind, KINDS)}")
    if kind == "clips":
        name, _, folder = arguments.partition("=")  # the rest is the path, commas and all
        if name != "path" or not folder:
            raise UserError(f"{text!r} names no folder. Write clips:path=FOLDER")
        return Condition(kind, path=path_flag(folder).resolve())
    given: dict[str, float] = {}
    for argument in filter(None, arguments.split(",")):
        name, _, value = (part.strip() for part in argument.partition("="))
        if name not in _DEFAULTS[kind]:
            hint = suggest(name, _DEFAULTS[kind]) if _DEFAULTS[kind] else "It takes none."
            raise UserError(f"{text!r}: {kind} has no setting {name!r}. {hint}")
        low, high = _RANGES[name]
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if name in given or not low <= number <= high:
            raise UserError(f"{text!r}: give {name} once, as a number from {low} to {high}")
        given[name] = number
    values = _DEFAULTS[kind] | given
    return Condition(kind, values.get("duration"), values.get("dbfs"))
