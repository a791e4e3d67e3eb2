"""Values for each question of a run, and the estimates that such values give."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from operator import mul
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from audio_interference.scoring.estimates import (
    Estimate,
    clustered_mean,
    continuous_mean,
    covering,
    from_interval,
    mean,
    mean_share,
    paired_difference,
    rate,
)
from audio_interference.scoring.statistics import Z

Bounds = tuple[float, float]  # the least and the most that a value could be
_FEWEST_FOR_SYMMETRY = 10  # flips. With fewer, the interval by clip ends too low, and covers only 85% of the time


@dataclass(frozen=True, eq=False)
class PerQuestion:
    """Arithmetic on two of these is over the questions that both have."""

    questions: NDArray[np.uint64]  # their numbers, ascending
    values: NDArray[Any]  # booleans, where each is a yes or a no. Samples that are graded alone have a column each
    left_out: Mapping[int, Bounds] = field(default_factory=dict)  # the questions that failed in some run
    clips: tuple["PerQuestion", ...] = ()  # for each set of reused clips behind the values, every question's clip
    is_signed: bool = False  # it estimates a share without bias, as the disturbance does, and so may lie below zero
    is_continuous: bool = False  # of probabilities, and not of right and wrong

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

    @property
    def asked(self) -> NDArray[np.uint64]:
        return np.concatenate([self.questions, np.array(list(self.left_out), np.uint64)])

    def _bounds(self, question: int) -> Bounds | None:
        if question in self.left_out:
            return self.left_out[question]
        place = self.questions.searchsorted(np.uint64(question))
        if place == len(self) or int(self.questions[place]) != question:
            return None
        value = float(self.values[place].mean())
        return value, value

    def left_out_beside(self, other: Self, combine: Callable[[Bounds, Bounds], Bounds]) -> dict[int, Bounds]:
        """Of the questions that both were asked, and that either leaves out."""
        pairs = ((each, self._bounds(each), other._bounds(each)) for each in sorted({*self.left_out, *other.left_out}))
        return {question: combine(mine, theirs) for question, mine, theirs in pairs if mine and theirs}

    def extremes(self) -> list["PerQuestion"]:
        """With the questions that were left out, all at their least and all at their most."""
        asked = self.asked
        order = asked.argsort()
        filled = (np.concatenate([self.means, extreme]) for extreme in zip(*self.left_out.values(), strict=True))
        return [replace(self, questions=asked[order], values=values[order], left_out={}) for values in filled]

    def __add__(self, other: Self) -> "PerQuestion":
        shared, mine, theirs = self.beside(other)
        left_out = self.left_out_beside(other, lambda one, two: (one[0] + two[0], one[1] + two[1]))
        clips = {(each.questions.tobytes(), each.values.tobytes()): each for each in (*self.clips, *other.clips)}
        is_continuous = self.is_continuous and other.is_continuous
        return PerQuestion(shared, mine + theirs, left_out, tuple(clips.values()), is_continuous=is_continuous)

    def __sub__(self, other: Self) -> "PerQuestion":
        return self + other.mapped(lambda value: -value)

    def mapped(self, scale: Callable[[Any], Any]) -> Self:
        """By a function that keeps or reverses the order of values."""
        ends = {question: (scale(low), scale(high)) for question, (low, high) in self.left_out.items()}
        left_out = {question: (min(both), max(both)) for question, both in ends.items()}
        return replace(self, values=scale(self.means), left_out=left_out)

    def differs_from(self, other: Self) -> "PerQuestion":
        """Sample by sample, so both must have as many."""
        shared, mine, theirs = self._places(other)
        return PerQuestion(shared, self.values[mine] != other.values[theirs], self.left_out_beside(other, _unlike))


def _unlike(one: Bounds, other: Bounds) -> Bounds:
    """The share of samples that can differ, given the share that is right on each side."""
    least = max(0, one[0] - other[1], other[0] - one[1])
    return least, min(1, one[1] + other[1], 2 - one[0] - other[0])


def against_control(audio: PerQuestion, baseline: PerQuestion, control: PerQuestion) -> tuple[PerQuestion, PerQuestion]:
    """Where each differs from the control, for subtracting. If the two agree, a failed control's answer cancels."""
    agreed = {question for question, (_, most) in audio.differs_from(baseline).left_out.items() if most == 0}
    control = replace(control, left_out={**control.left_out, **dict.fromkeys(agreed, (0, 0))})
    return audio.differs_from(control), baseline.differs_from(control)


def average(several: Sequence[PerQuestion]) -> PerQuestion:
    """Over conditions. They share their questions, so averaging their intervals instead would be wrong."""
    if len(several) == 1:
        return several[0]
    total = sum(several[1:], several[0]).mapped(lambda value: value / len(several))
    return replace(total, is_signed=any(each.is_signed for each in several))


def estimated(values: PerQuestion, estimate: Callable[[PerQuestion], Estimate]) -> Estimate:
    """Every estimate goes through here, so that its interval covers the questions that were left out."""
    observed = estimate(values)
    return covering(observed, list(map(estimate, values.extremes()))) if values.left_out else observed


def share(marks: PerQuestion) -> Estimate:
    """Of values that estimate a share. A disturbance may lie below zero, and is then not clipped."""

    def estimate(each: PerQuestion) -> Estimate:
        if marks.is_signed:
            return mean(each.means.tolist())
        if marks.is_continuous:
            found = _of_continuous(each)
            return Estimate(found.value, max(0.0, found.low), min(1.0, found.high))
        plain = rate(int(each.values.sum()), len(each)) if marks.is_yes_or_no else mean_share(each.means.tolist())
        if not (margin := _margin_by_clip(each, plain)):
            return plain
        low, high = max(0.0, plain.value - margin), min(1.0, plain.value + margin)
        if len(each) * min(plain.value, 1 - plain.value) < _FEWEST_FOR_SYMMETRY:
            low, high = min(low, plain.low), max(high, plain.high)
        return Estimate(plain.value, low, high)

    return estimated(marks, estimate)


def _of_continuous(values: PerQuestion) -> Estimate:
    plain = continuous_mean(values.values.tolist())
    margin = _margin_by_clip(values, plain)
    return from_interval(plain.value, min(plain.low, plain.value - margin), max(plain.high, plain.value + margin))


def _margin_by_clip(marks: PerQuestion, plain: Estimate) -> float:
    """For such sounds in general. In a mean over conditions, each further set of clips adds its own variance."""
    margins = []
    for clips in marks.clips:
        _, values, numbers = marks.beside(clips)
        order = numbers.argsort()
        clusters = np.split(values[order], np.flatnonzero(np.diff(numbers[order])) + 1)
        if 1 < len(clusters) < len(values):
            clustered = clustered_mean([each.tolist() for each in clusters])
            if not math.isclose(clustered.low, clustered.high):  # clips that happen to agree are no certainty
                margins.append(clustered.high - clustered.value)
    if not margins:
        return 0
    *others, widest = sorted(margins)
    by_question = ((plain.high - plain.low) / 2) ** 2
    return math.sqrt(widest**2 + sum(max(0, each**2 - by_question) for each in others))


def difference(first: PerQuestion, second: PerQuestion) -> Estimate:
    """The first less the second, of which at least one question is in both."""

    def of_indicators(changes: PerQuestion) -> Estimate:
        return paired_difference(int((changes.values > 0).sum()), int((changes.values < 0).sum()), len(changes))

    if first.is_yes_or_no and second.is_yes_or_no:
        return estimated(first - second, of_indicators)
    return mean_change(first - second)


def mean_change(changes: PerQuestion) -> Estimate:
    if changes.is_continuous:
        return estimated(changes, _of_continuous)
    return estimated(changes, lambda each: mean(each.means.tolist(), pretended=(-1, 1)))


def trend(by_level: Mapping[float, PerQuestion]) -> Estimate | None:
    """The slope over two or more levels. None where they share no question."""
    weights = np.array(list(by_level)) - np.mean(list(by_level))
    weighted = [each.mapped(partial(mul, weight)) for weight, each in zip(weights, by_level.values(), strict=True)]
    slopes = average(weighted).mapped(lambda value: value * len(weights) / (weights @ weights))

    def estimate(each: PerQuestion) -> Estimate:
        # Weights that sum to zero leave rounding errors, all of one sign.
        values = np.where(np.abs(each.values) < 1e-12, 0, each.values)
        slope, margin = float(values.mean()), Z * math.sqrt(values @ values) / len(values)
        return from_interval(slope, slope - margin, slope + margin)

    return estimated(slopes, estimate) if slopes else None


def ratio(top: PerQuestion, bottom: PerQuestion, caution: float = 0) -> Estimate | None:
    """Of their means, with Fieller's interval. None where the lower mean is not clearly above zero.

    `caution` is a number of pretended questions that count for one side alone.
    """
    observed = _fieller(top, bottom, caution)
    extremes = [
        _fieller(one, other, caution)
        for one, other in product(top.extremes() or [top], bottom.extremes() or [bottom])
        if top.left_out or bottom.left_out
    ]
    return covering(observed, list(filter(None, extremes))) if observed and all(extremes) else None


def _fieller(top: PerQuestion, bottom: PerQuestion, caution: float) -> Estimate | None:
    _, y, x = top.beside(bottom)
    if not len(x) or x.sum() <= 0:
        return None

    def term(one: NDArray[np.float64], other: NDArray[np.float64], pretended: float) -> float:
        of_sums = one.sum() * other.sum()
        return float(of_sums - Z**2 * (one @ other - of_sums / len(x) + pretended))

    # The interval holds each r with xx r² - 2 xy r + yy <= 0.
    xx, xy, yy = term(x, x, caution), term(x, y, 0), term(y, y, caution)
    if xx <= 0:
        return None
    value, reach = float(y.sum() / x.sum()), math.sqrt(max(0.0, xy * xy - xx * yy))
    return Estimate(value, min(value, (xy - reach) / xx), max(value, (xy + reach) / xx))
