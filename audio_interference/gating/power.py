"""How many questions a release check needs. All of its checks must pass, so it needs more than any one of them."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from audio_interference.scoring.statistics import Z

DEFAULT_MARGIN = 0.03
_POWER = 0.8


class Hurdle(NamedTuple):
    """A check's difference must be told from a value at some distance."""

    variance: float  # of its estimate, with one question in each task
    distance: float

    def chance(self, questions: int) -> float:
        return NormalDist().cdf(self.distance * math.sqrt(questions / self.variance) - Z)


def questions_to_clear(hurdles: Sequence[Hurdle]) -> int:
    """In each task, to clear all four times in five. Checks that share questions tend to agree, which only helps."""
    return bisect_left(range(10**12), _POWER, key=lambda count: math.prod(each.chance(count) for each in hurdles))
