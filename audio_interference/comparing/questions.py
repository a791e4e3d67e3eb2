"""One question in each of the compared runs, and what its samples add up to."""

from collections.abc import Callable, Sequence
from itertools import cycle, repeat
from typing import NamedTuple

from audio_interference.scoring.estimates import Estimate, mean_difference, mean_share, paired_difference, rate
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


class Tally:
    """Estimates over questions. A question's samples are alike, so where it has several, they count as their mean."""

    def __init__(self, questions: Sequence[Paired]) -> None:
        has_samples = bool(questions[0].audio.alone)
        self.samples = [sample for each in questions for sample in each.samples] if has_samples else questions
        self.each = len(self.samples) // len(questions)

    def means(self, values: Sequence[float]) -> Sequence[float]:
        """From a value for each sample to one for each question."""
        if self.each == 1:
            return values
        return [sum(values[start : start + self.each]) / self.each for start in range(0, len(values), self.each)]

    def share(self, marks: Sequence[bool]) -> Estimate:
        return rate(sum(marks), len(marks)) if self.each == 1 else mean_share(self.means(marks))

    def difference(
        self, changes: Sequence[int], of_counts: Callable[[int, int, int], Estimate] = paired_difference
    ) -> Estimate:
        """Each change is -1, 0 or 1."""
        if self.each == 1:
            return of_counts(changes.count(1), changes.count(-1), len(changes))
        return mean_difference(self.means(changes))


def disturbance(with_audio: Sequence[bool], without: Sequence[bool]) -> float:
    """Without bias, the square of how far the audio moves one question's chance of being right.

    Each product of two different samples' changes has that expectation, whether or not the runs share their seeds.
    """
    changes = [heard - read for heard, read in zip(with_audio, without, strict=False)]
    return (sum(changes) ** 2 - sum(map(abs, changes))) / (len(changes) * (len(changes) - 1))
