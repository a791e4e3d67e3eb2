"""One question in each of the compared runs, and what its samples add up to."""

from collections.abc import Sequence
from itertools import cycle, repeat
from typing import NamedTuple

from audio_interference.scoring.grading import Grade


class Paired(NamedTuple):
    audio: Grade
    baseline: Grade
    control: Grade | None = None  # text-only again, with another seed

    @property
    def failed(self) -> bool:
        return self.audio.failed or self.baseline.failed or bool(self.control and self.control.failed)

    @property
    def flipped(self) -> bool:
        return self.audio.correct != self.baseline.correct

    @property
    def subject(self) -> str:
        return self.audio.subject or self.baseline.subject

    @property
    def samples(self) -> list["Paired"]:
        """Paired by their numbers, where each is graded alone. Otherwise the question is its one sample."""
        if not (self.audio.alone and self.baseline.alone):
            return [self]
        controls = cycle(self.control.alone or [self.control]) if self.control else repeat(None)
        return list(map(Paired, self.audio.alone, self.baseline.alone, controls))


def disturbance(with_audio: Sequence[bool], without: Sequence[bool]) -> float:
    """Without bias, the square of how far the audio moves one question's chance of being right.

    Each product of two different samples' changes has that expectation, whether or not the runs share their seeds.
    """
    changes = [heard - read for heard, read in zip(with_audio, without, strict=False)]
    return (sum(changes) ** 2 - sum(map(abs, changes))) / (len(changes) * (len(changes) - 1))
