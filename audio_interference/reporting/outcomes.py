"""A value for each question of a run, and the estimates that such values give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from audio_interference.scoring.estimates import Estimate, from_interval, paired_difference, rate, score_difference
from audio_interference.scoring.statistics import Z


@dataclass(frozen=True, eq=False)
class PerQuestion:
    """Arithmetic on two of these is over the questions that both have."""

    questions: NDArray[np.uint64]  # their numbers, ascending
    values: NDArray[Any]  # of booleans, where each is a yes or a no

    def __len__(self) -> int:
        return len(self.questions)

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.values.dtype == bool)

    def beside(self, other: Self) -> tuple[NDArray[np.uint64], NDArray[np.float64], NDArray[np.float64]]:
        """The shared questions, and the values that each has for them."""
        if np.array_equal(self.questions, other.questions):
            return self.questions, self.values.astype(float), other.values.astype(float)
        shared, mine, theirs = np.intersect1d(self.questions, other.questions, assume_unique=True, return_indices=True)
        return shared, self.values[mine].astype(float), other.values[theirs].astype(float)

    def __sub__(self, other: Self) -> "PerQuestion":
        shared, mine, theirs = self.beside(other)
        return PerQuestion(shared, mine - theirs)

    def differs_from(self, other: Self) -> "PerQuestion":
        shared, mine, theirs = self.beside(other)
        return PerQuestion(shared, mine != theirs)


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Of the questions that a run and its baseline both answered. A text-only run is its own baseline."""

    correct: PerQuestion
    baseline_correct: PerQuestion
    control_correct: PerQuestion  # the baseline's, where there is no control
    tokens: PerQuestion | None

    @property
    def flipped(self) -> PerQuestion:
        return self.correct.differs_from(self.baseline_correct)

    @property
    def unlike_control(self) -> PerQuestion:
        return self.correct.differs_from(self.control_correct)

    @property
    def floor(self) -> PerQuestion:
        return self.baseline_correct.differs_from(self.control_correct)

    @property
    def change(self) -> PerQuestion:
        """What the audio does to each question's score."""
        return self.correct - self.baseline_correct


def average(several: Sequence[PerQuestion]) -> PerQuestion:
    """Over conditions. They share their questions, so averaging their intervals instead would be wrong."""
    if len(several) == 1:
        return several[0]
    total = several[0]
    for each in several[1:]:
        shared, so_far, values = total.beside(each)
        total = PerQuestion(shared, so_far + values)
    return PerQuestion(total.questions, total.values / len(several))


def share(marks: PerQuestion) -> Estimate:
    """Of values from 0 to 1."""
    if marks.is_yes_or_no:
        return rate(int(marks.values.sum()), len(marks))
    estimate = _mean(marks.values, pretended=(0, 0, 1, 1))
    return Estimate(estimate.value, max(min(0.0, estimate.value), estimate.low), min(1.0, estimate.high))


def difference(first: PerQuestion, second: PerQuestion) -> Estimate | None:
    """The first less the second. None where they share no question."""
    changes = (first - second).values
    if not len(changes):
        return None
    if first.is_yes_or_no and second.is_yes_or_no:
        return score_difference(int((changes > 0).sum()), int((changes < 0).sum()), len(changes))
    return _mean(changes, pretended=(-1, 1))


def released_difference(first: PerQuestion, second: PerQuestion) -> Estimate:
    """Of yes or no values, with the interval that summary.csv's first columns were released with."""
    changes = (first - second).values
    return paired_difference(int((changes > 0).sum()), int((changes < 0).sum()), len(changes))


def _mean(values: NDArray[Any], pretended: Sequence[float]) -> Estimate:
    """The spread includes a few pretended extremes, or values that happen to be all alike would seem certain."""
    mean = float(values.mean(dtype=float))
    padded = np.concatenate([values, pretended])
    margin = Z * math.sqrt(padded.var(ddof=1) / len(values))
    return from_interval(mean, mean - margin, mean + margin)


def ratio(top: PerQuestion, bottom: PerQuestion, caution: float = 0) -> Estimate | None:
    """Of their means, with Fieller's interval. None where the lower mean is not clearly above zero.

    `caution` is a number of pretended questions that count for one side alone.
    """
    _, y, x = top.beside(bottom)
    if not len(x) or x.sum() <= 0:
        return None

    def term(one: NDArray[np.float64], other: NDArray[np.float64], pretended: float) -> float:
        product = one.sum() * other.sum()
        return float(product - Z**2 * (one @ other - product / len(x) + pretended))

    # The interval holds each r with xx r² - 2 xy r + yy <= 0.
    xx, xy, yy = term(x, x, caution), term(x, y, 0), term(y, y, caution)
    if xx <= 0:
        return None
    value, reach = float(y.sum() / x.sum()), math.sqrt(max(0.0, xy * xy - xx * yy))
    return Estimate(value, min(value, (xy - reach) / xx), max(value, (xy + reach) / xx))
