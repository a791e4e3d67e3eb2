"""A number that never travels without its uncertainty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audio_interference.scoring.statistics import (
    Z,
    mcnemar_p_value,
    normal_p_value,
    student_quantile,
    tango_interval,
    wilson_interval,
)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float
    p_value: float | None = None  # of a difference, against zero
    # How far the value itself could fall and rise, had the failed questions been answered. The interval includes it.
    fall: float = 0
    rise: float = 0

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low, self.p_value, self.rise, self.fall)

    @property
    def is_above_zero(self) -> bool:
        return self.low > 0

    @property
    def is_below_zero(self) -> bool:
        return self.high < 0

    def as_json(self, key: str) -> dict[str, Any]:
        return {key: self.value, f"{key}_ci": [self.low, self.high]}


def rate(count: int, total: int) -> Estimate:
    return Estimate(count / total, *wilson_interval(count, total))


def paired_difference(gains: int, losses: int, total: int) -> Estimate:
    """Of two rates on the same questions, from the questions that count only towards one."""
    return Estimate((gains - losses) / total, *tango_interval(gains, losses, total), mcnemar_p_value(gains, losses))


def from_interval(value: float, low: float, high: float) -> Estimate:
    """With the p-value that the interval's side towards zero implies."""
    reach = value - low if value > 0 else high - value
    return Estimate(value, low, high, normal_p_value(Z * value / reach) if reach > 0 else float(value == 0))


def covering(observed: Estimate, extremes: Sequence[Estimate]) -> Estimate:
    """The observed value, with an interval and a p-value that hold whatever the failed questions would have given."""
    cases = [observed, *extremes]
    least, most = min(each.value for each in cases), max(each.value for each in cases)
    p_value = None
    if observed.p_value is not None:
        p_value = 1.0 if least <= 0 <= most else max(each.p_value or 0 for each in cases)
    low, high = min(each.low for each in cases), max(each.high for each in cases)
    return Estimate(observed.value, low, high, p_value, observed.value - least, most - observed.value)


def mean(values: Sequence[float], pretended: Sequence[float] = ()) -> Estimate:
    """Of a value for each question. The spread may include pretended values, so that few questions, or ones that
    happen to be all alike, do not seem certain."""
    value = math.fsum(values) / len(values)
    margin = Z * math.sqrt(variance([*values, *pretended]) / len(values))
    return from_interval(value, value - margin, value + margin)


def variance(values: Sequence[float]) -> float:
    """One value says nothing of it, so that gets the most that values from -1 to 1 can have."""
    if len(values) < 2:
        return 1.0
    spread = math.hypot(*values) ** 2 - math.fsum(values) ** 2 / len(values)
    return max(0.0, spread / (len(values) - 1))


def mean_share(shares: Sequence[float]) -> Estimate:
    """Of values from 0 to 1, such as the share of a question's samples that are right."""
    estimate = mean(shares, pretended=(0, 0, 1, 1))
    return Estimate(estimate.value, max(0.0, estimate.low), min(1.0, estimate.high))


def guarded_mean(values: Sequence[float], least_variance: float, quantile: float = Z) -> Estimate:
    """As `mean`. Rare large values are easily missed in a sample, so it is wider on the side of the skew.

    Like Wilson's interval, it takes the variance that the values would have if their mean were at the bound.
    """
    count, value = len(values), math.fsum(values) / len(values)
    spread = max(least_variance, variance(values))
    growth = math.fsum((each - value) ** 3 for each in values) / count / spread  # of the variance, with the mean

    def reach(direction: int) -> float:
        shift = quantile**2 * max(0.0, direction * growth) / (2 * count)
        return shift + math.sqrt(shift**2 + quantile**2 * spread / count)

    return from_interval(value, value - reach(-1), value + reach(1))


def continuous_mean(values: Sequence[float]) -> Estimate:
    """Of probabilities' moves, which are mostly small. Values that are all alike count as if one lay 0.1 away."""
    return guarded_mean(values, 0.1**2 / len(values), student_quantile(max(1, len(values) - 1)))


def clustered_mean(clusters: Sequence[Sequence[float]]) -> Estimate:
    """Of two or more groups of values, where only the groups are independent draws."""
    count, total = len(clusters), sum(map(len, clusters))
    value = math.fsum(map(math.fsum, clusters)) / total
    spread = math.hypot(*(math.fsum(each) - value * len(each) for each in clusters))
    margin = student_quantile(count - 1) * math.sqrt(count / (count - 1)) * spread / total
    return Estimate(value, value - margin, value + margin)
