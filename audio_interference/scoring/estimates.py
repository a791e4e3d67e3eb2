"""A number that never travels without its uncertainty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from audio_interference.scoring.statistics import (
    Z,
    mcnemar_p_value,
    normal_p_value,
    paired_difference_interval,
    tango_interval,
    wilson_interval,
)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float
    p_value: float | None = None  # of a difference, against zero

    def as_json(self, key: str) -> dict[str, Any]:
        return {key: self.value, f"{key}_ci": [self.low, self.high]}


def rate(count: int, total: int) -> Estimate:
    return Estimate(count / total, *wilson_interval(count, total))


def paired_difference(gains: int, losses: int, total: int) -> Estimate:
    """Of two rates on the same questions, from the questions that count only towards one."""
    low, high = paired_difference_interval(gains, losses, total)
    return Estimate((gains - losses) / total, low, high, mcnemar_p_value(gains, losses))


def score_difference(gains: int, losses: int, total: int) -> Estimate:
    """As `paired_difference`, with Tango's interval. Released figures keep the other, which is not safe for a gate."""
    return Estimate((gains - losses) / total, *tango_interval(gains, losses, total), mcnemar_p_value(gains, losses))


def from_interval(value: float, low: float, high: float) -> Estimate:
    """With the p-value that the interval's side towards zero implies."""
    reach = value - low if value > 0 else high - value
    return Estimate(value, low, high, normal_p_value(Z * value / reach) if reach > 0 else float(value == 0))


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Of tasks, with equal weights: joining their rows would let the largest decide."""
    if len(estimates) == 1:
        return estimates[0]
    value = math.fsum(each.value for each in estimates) / len(estimates)
    below = math.hypot(*(each.value - each.low for each in estimates)) / len(estimates)
    above = math.hypot(*(each.high - each.value for each in estimates)) / len(estimates)
    return from_interval(value, value - below, value + above)
