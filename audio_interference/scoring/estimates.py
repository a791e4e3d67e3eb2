"""A number that never travels without its uncertainty."""

from dataclasses import dataclass
from typing import Any

from audio_interference.scoring.statistics import mcnemar_p_value, paired_difference_interval, wilson_interval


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
