"""Means over tasks. Each counts equally, since joining their rows would let the largest decide."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import Outcomes, ScoredRun
from audio_interference.comparing.per_question import PerQuestion, average, difference, mean_change, share
from audio_interference.scoring.estimates import Estimate, covering, from_interval

Values = Callable[[ScoredRun], PerQuestion | None]


def pooled(by_task: Sequence[Estimate | None]) -> Estimate | None:
    """None unless every task has its estimate."""
    known = [estimate for estimate in by_task if estimate]
    if not known or len(known) < len(by_task):
        return None
    if len(known) == 1:
        return known[0]
    value = fmean(each.value for each in known)
    # Chance partly cancels between tasks. What failed questions hide may not, so it is averaged in full.
    below = math.hypot(*(each.value - each.fall - each.low for each in known)) / len(known)
    above = math.hypot(*(each.high - each.rise - each.value for each in known)) / len(known)
    least, most = value - fmean(each.fall for each in known), value + fmean(each.rise for each in known)
    observed, *extremes = (from_interval(each, each - below, each + above) for each in (value, least, most))
    return covering(observed, extremes)


def mean_of_all(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None


def effect_in(common: Measure) -> Values:
    return lambda run: run.effect_in(common)


def outcome(pick: Callable[[Outcomes], PerQuestion | None]) -> Values:
    return lambda run: pick(run.outcomes) if run.outcomes else None


CORRECT = outcome(lambda each: each.correct)
BASELINE_CORRECT = outcome(lambda each: each.baseline_correct)
FLIPPED = outcome(lambda each: each.flipped)
RIGHT_PROBABILITY_CHANGE = outcome(lambda each: each.shifts.right_change if each.shifts else None)


def _asked(run: ScoredRun) -> NDArray[np.uint64]:
    return run.outcomes.correct.asked if run.outcomes else np.array([], np.uint64)


def _is_within(run: ScoredRun, other: ScoredRun) -> bool:
    if run is other:
        return True
    mine, theirs = _asked(run), _asked(other)
    return run.source.task == other.source.task and 0 < len(mine) < len(theirs) and bool(np.isin(mine, theirs).all())


@dataclass(frozen=True)
class Aggregate:
    """Runs whose values are averaged within each task, question by question, and then pooled over the tasks."""

    tasks: list[list[ScoredRun]]

    @classmethod
    def by_name(cls, runs: Iterable[ScoredRun]) -> Self:
        return cls(list(grouped(runs, lambda run: run.source.task).values()))

    @classmethod
    def by_questions(cls, runs: Iterable[ScoredRun]) -> Self:
        """For the runs of several models, whose tasks' names need not agree. A pilot counts with its whole task."""
        runs = list(runs)
        largest_first = sorted(runs, key=lambda run: -len(_asked(run)))
        kinds = [each[0] for each in grouped(largest_first, lambda run: run.stimuli.questions).values()]
        whole = {run.stimuli.questions: next(each for each in kinds if _is_within(run, each)) for run in kinds}
        return cls(list(grouped(runs, lambda run: whole[run.stimuli.questions]).values()))

    @property
    def one_a_task(self) -> "Aggregate":
        return Aggregate([[max(runs, key=lambda run: len(_asked(run)))] for runs in self.tasks])

    def estimate(self, name: str) -> Estimate | None:
        """Of what a task's runs have in common, such as the baseline's accuracy. Its largest run speaks for it."""
        return pooled([max(runs, key=lambda run: run.accuracy.total).estimates.get(name) for runs in self.tasks])

    def mean(self, name: str) -> float | None:
        """Of the runs' own estimates, without an interval."""

        def value(run: ScoredRun) -> float | None:
            return run.estimates[name].value if name in run.estimates else None

        return mean_of_all([mean_of_all(list(map(value, runs))) for runs in self.tasks])

    def averages(self, values: Values) -> list[PerQuestion | None]:
        """One for each task, unless one of its runs lacks the values."""
        found = [list(map(values, runs)) for runs in self.tasks]
        return [average(list(filter(None, each))) if all(each) else None for each in found]

    def share(self, values: Values) -> Estimate | None:
        return pooled([share(each) if each else None for each in self.averages(values)])

    def change(self, values: Values) -> Estimate | None:
        """Of values that are differences themselves."""
        return pooled([mean_change(each) if each else None for each in self.averages(values)])

    def against(self, other: "Aggregate", values: Values) -> Estimate | None:
        """Its values less the other's, whose tasks are in the same order."""
        return compared(self.averages(values), other.averages(values))

    @property
    def accuracy_change(self) -> Estimate | None:
        return compared(self.averages(CORRECT), self.averages(BASELINE_CORRECT))


def compared(
    first: list[PerQuestion | None],
    second: list[PerQuestion | None],
    compare: Callable[[PerQuestion, PerQuestion], Estimate | None] = difference,
) -> Estimate | None:
    """Task by task."""
    pairs = zip(first, second, strict=False)
    return pooled([compare(one, other) if one and other and one.overlaps(other) else None for one, other in pairs])
