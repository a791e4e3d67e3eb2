"""Values for each question of a run, and the estimates that such values give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from audio_interference.scoring.estimates import Estimate, from_interval, mean, mean_share, paired_difference, rate
from audio_interference.scoring.statistics import Z


@dataclass(frozen=True, eq=False)
class PerQuestion:
    """Arithmetic on two of these is over the questions that both have."""

    questions: NDArray[np.uint64]  # their numbers, ascending
    values: NDArray[Any]  # booleans, where each is a yes or a no. Samples that are graded alone have a column each

    def __len__(self) -> int:
        return len(self.questions)

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.values.dtype == bool and self.values.ndim == 1)

    @property
    def means(self) -> NDArray[np.float64]:
        return self.values.astype(float) if self.values.ndim == 1 else self.values.mean(axis=1, dtype=float)

    def _places(self, other: Self) -> tuple[NDArray[np.uint64], Any, Any]:
        if np.array_equal(self.questions, other.questions):
            return self.questions, slice(None), slice(None)
        return np.intersect1d(self.questions, other.questions, assume_unique=True, return_indices=True)

    def beside(self, other: Self) -> tuple[NDArray[np.uint64], NDArray[np.float64], NDArray[np.float64]]:
        """The shared questions, and the values that each has for them."""
        shared, mine, theirs = self._places(other)
        return shared, self.means[mine], other.means[theirs]

    def overlaps(self, other: Self) -> bool:
        return len(self._places(other)[0]) > 0

    def __sub__(self, other: Self) -> "PerQuestion":
        shared, mine, theirs = self.beside(other)
        return PerQuestion(shared, mine - theirs)

    def differs_from(self, other: Self) -> "PerQuestion":
        """Sample by sample, so both must have as many."""
        shared, mine, theirs = self._places(other)
        return PerQuestion(shared, self.values[mine] != other.values[theirs])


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
    """Of values that estimate a share. A disturbance may lie below zero, and is then not clipped."""
    if marks.is_yes_or_no:
        return rate(int(marks.values.sum()), len(marks))
    return (mean if marks.values.min() < 0 else mean_share)(marks.means.tolist())


def difference(first: PerQuestion, second: PerQuestion) -> Estimate:
    """The first less the second, of which at least one question is in both."""
    changes = (first - second).values
    if first.is_yes_or_no and second.is_yes_or_no:
        return paired_difference(int((changes > 0).sum()), int((changes < 0).sum()), len(changes))
    return mean(changes.tolist(), pretended=(-1, 1))


def trend(by_level: Mapping[float, PerQuestion]) -> Estimate | None:
    """The slope over two or more levels. None where they share no question."""
    weights = np.array(list(by_level)) - np.mean(list(by_level))
    weighted = [
        PerQuestion(each.questions, weight * each.means)
        for weight, each in zip(weights, by_level.values(), strict=True)
    ]
    slopes = average(weighted).values * len(weights) / (weights @ weights)
    if not len(slopes):
        return None
    slopes[np.abs(slopes) < 1e-12] = 0  # weights that sum to zero leave rounding errors, all of one sign
    slope, margin = float(slopes.mean()), Z * math.sqrt(slopes @ slopes) / len(slopes)
    return from_interval(slope, slope - margin, slope + margin)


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
