"""A sound that the user's own script makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from audio_interference.conditions.condition import Clips, Condition
from audio_interference.terminal.calls import numbers_among, read_arguments, spell_call, split_call
from audio_interference.terminal.flags import path_flag

if TYPE_CHECKING:
    from numpy.random import Generator

    from audio_interference.audio.codec import Samples
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.tasks.rows import QuestionSet

SCRIPTED = "script "  # how a record's `audio` starts


@dataclass(frozen=True)
class Scripted(Condition):
    path: Path
    arguments: str  # as they follow the colon
    # None where it was read from a record: scoring and reporting never run a script.
    make: "Callable[[Generator], Samples] | None" = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for text that names no script."""
        script, arguments = split_call(text)
        return cls(path_flag(script).resolve(), arguments) if script.endswith(".py") else None

    def __str__(self) -> str:
        return str(self.path) + self.brief.removeprefix(self.family)

    @property
    def brief(self) -> str:
        return f"{self.family}:{self.arguments}" if self.arguments else self.family

    @property
    def family(self) -> str:
        return self.path.name

    @property
    def label(self) -> str:
        return self.brief

    @property
    def amounts(self) -> dict[str, float]:
        """Their names are not ours, since nothing says that a script's `duration` is in seconds."""
        numbers = numbers_among(read_arguments(self.arguments))
        return {f"{name} of {self.family}": value for name, value in numbers.items()}

    def label_without(self, amount: str) -> str:
        others = (each for each in read_arguments(self.arguments).items() if f"{each[0]} of {self.family}" != amount)
        return spell_call(self.family, tuple(others))

    def short_name(self, taken: Sequence[str] = ()) -> str:
        return f"{self.path.stem}:{self.arguments}".replace("=", "")

    @property
    def audio(self) -> str:
        return SCRIPTED + self.brief

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import ScriptClips

        assert self.make
        clips = ScriptClips(self.brief, self.make, seed)
        clips.check(asked.questions[0])
        return clips
