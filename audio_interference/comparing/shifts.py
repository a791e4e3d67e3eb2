"""How far audio moves the options' probabilities in a direct run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Self

from audio_interference.comparing.columns import Columns
from audio_interference.comparing.per_question import Bounds, PerQuestion, mean_change, share
from audio_interference.comparing.questions import Paired
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.grading import Grade
from audio_interference.scoring.probabilities import distance, margin

_LEAST_MEAN_MASS = 0.5  # of a run. Below it, the model would mostly rather write something else
_LEAST_MASS = 0.01  # of one question. Below it, the letters' shares are noise, and so unknown
_SIDES = ("the run's", "the baseline's", "the control's")


@dataclass(frozen=True)
class Shifts:
    """Question by question."""

    size: PerQuestion
    floor: PerQuestion | None  # this and the next need a control
    excess: PerQuestion | None
    right_change: PerQuestion
    margin: PerQuestion  # in the baseline

    @classmethod
    def of(cls, columns: Columns) -> Self | None:
        if why_no_shift(columns.answered):
            return None

        def each(value: Callable[..., float], bounds: Bounds) -> PerQuestion:
            def of_question(question: Paired) -> float | None:
                return value(*(graded.probabilities for graded in question if graded)) if _is_known(question) else None

            return replace(columns.continuous(of_question, bounds), clips=columns.clips)

        size = each(lambda heard, read, *_: distance(heard, read), (0, 1))
        right_change = each(lambda heard, read, *_: heard.right - read.right, (-1, 1))
        lead = each(lambda _, read, *others: margin(read), (0, math.inf))
        if not columns.answered[0].control:
            return cls(size, None, None, right_change, lead)
        floor = replace(each(lambda _, read, again: distance(read, again), (0, 1)), clips=())
        # Both against the control, as for flips.
        excess = each(lambda heard, read, again: distance(heard, again) - distance(read, again), (-1, 1))
        return cls(size, floor, excess, right_change, lead)


@dataclass(frozen=True)
class Shift:
    """Over the questions."""

    size: Estimate
    floor: Estimate | None
    excess: Estimate | None
    right_change: Estimate

    @classmethod
    def of(cls, shifts: Shifts) -> Self:
        floor, excess = (
            share(shifts.floor) if shifts.floor else None,
            mean_change(shifts.excess) if shifts.excess else None,
        )
        return cls(share(shifts.size), floor, excess, mean_change(shifts.right_change))

    @property
    def estimates(self) -> dict[str, Estimate]:
        """By their keys."""
        named = {
            "probability_shift": self.size,
            "probability_shift_floor": self.floor,
            "probability_shift_excess": self.excess,
            "right_probability_change": self.right_change,
        }
        return {name: estimate for name, estimate in named.items() if estimate}

    def as_json(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, estimate in self.estimates.items():
            values |= estimate.as_json(name)
            if estimate.p_value is not None:
                values[f"{name}_p_value"] = estimate.p_value
        return values


def _has_mass(graded: Grade) -> bool:
    return graded.probabilities is not None and graded.probabilities.mass >= _LEAST_MASS


def _is_known(question: Paired) -> bool:
    return all(_has_mass(graded) for graded in question if graded)


def why_no_shift(answered: Sequence[Paired]) -> str | None:
    for whose, grades in zip(_SIDES, zip(*answered, strict=True), strict=True):
        if not grades[0]:
            continue
        masses = [graded.probabilities.mass for graded in grades if graded.probabilities]
        if not masses:
            return f"{whose} engine gave no option probabilities"
        if (mass := fmean(masses)) < _LEAST_MEAN_MASS:
            return (
                f"the letters hold only {mass:.1%} of the probability of {whose} first token, "
                "as when a model would rather begin with a word or a thought"
            )
    return None if any(map(_is_known, answered)) else "no question has option probabilities in every run"


def shift_caution(answered: Sequence[Paired]) -> str | None:
    """Of direct runs."""
    if reason := why_no_shift(answered):
        return f"there is no probability shift, since {reason}"
    if unknown := sum(not _is_known(question) for question in answered):
        return (
            f"the probability shift leaves out {unknown:,} of {len(answered):,} questions, whose letters have under "
            f"{_LEAST_MASS:.0%} of the probability in some run. Its interval allows for them"
        )
    return None
