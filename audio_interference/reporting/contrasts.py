"""Runs against each other: flips between conditions, audio against the placebo, and what mitigations gain."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, permutations

from audio_interference.comparing.comparability import mixtures
from audio_interference.conditions.condition import Role
from audio_interference.reporting.scored import Gains, ScoredRun
from audio_interference.scoring.estimates import Estimate, paired_difference, rate
from audio_interference.scoring.statistics import detectable_difference, holm_adjusted


@dataclass(frozen=True)
class Marks:
    """Sets of questions as the bits of an integer, so that whole runs compare in one step."""

    scored: int
    correct: int
    flipped: int = 0  # against the baseline
    unlike_control: int = 0


def as_bits(numbers: list[int], chosen: Iterable[bool] | None = None) -> int:
    digits = bytearray(b"0") * (max(numbers) + 1)
    for number in numbers if chosen is None else compress(numbers, chosen):
        digits[number] = ord("1")
    return int(digits[::-1], 2)


def add_contrasts(marks: dict[ScoredRun, Marks]) -> None:
    """For the runs of one model and task."""
    unmitigated = {run: _unmitigated(run, marks) for run in marks}
    for (run, mine), (other, theirs) in permutations(marks.items(), 2):
        if not (shared := mine.scored & theirs.scored):
            continue
        if run.decoding == other.decoding:
            flips = ((mine.correct ^ theirs.correct) & shared).bit_count()
            run.flips_against[other.source.file] = rate(flips, shared.bit_count())
        if not (run.comparison and other.comparison):
            continue
        roles = run.condition.role, other.condition.role
        if roles == (Role.DISTRACTOR, Role.PLACEBO) and other.source.baseline is run.source.baseline:
            run.beyond_filler = _difference(mine.unlike_control, theirs.unlike_control, shared)
        if other is unmitigated[run]:
            spent, usual = run.tokens.total, other.tokens.total
            run.gains = Gains(
                against=other.source.file,
                accuracy=_difference(mine.correct, theirs.correct, shared),
                flips_avoided=_difference(theirs.flipped, mine.flipped, shared),
                cost=spent / usual if spent and usual else None,
            )
            for mixture in mixtures([run.source.description, other.source.description]):
                if mixture not in run.cautions:
                    run.cautions.append(f"against {other.source.file}, {mixture}")


def _difference(first: int, second: int, shared: int) -> Estimate:
    gains, losses = (first & ~second & shared).bit_count(), (second & ~first & shared).bit_count()
    return paired_difference(gains, losses, shared.bit_count())


def _unmitigated(run: ScoredRun, runs: Iterable[ScoredRun]) -> ScoredRun | None:
    """What a mitigation is held against: the same temperature, or for a vote the lowest that was run."""
    if not run.decoding.mitigated:
        return None
    plain = [
        other
        for other in runs
        if other.comparison and not other.decoding.mitigated and other.condition == run.condition
        if run.decoding.mitigation.votes > 1 or other.decoding.temperature == run.decoding.temperature
    ]
    return min(plain, key=lambda other: other.decoding.temperature or 0, default=None)


def correct_for_multiple_tests(runs: list[ScoredRun]) -> None:
    """Each kind of test, over the whole report, is one family."""
    for name in ("accuracy_change", "excess", "beyond_filler"):
        estimates = {run: run.estimates.get(name) for run in runs}
        family = {run: each.p_value for run, each in estimates.items() if each and each.p_value is not None}
        for run, adjusted in zip(family, holm_adjusted(list(family.values())), strict=True):
            run.adjusted_p_values[name] = adjusted
    tests = sum(run.comparison is not None for run in runs)
    for run in runs:
        if run.comparison:
            run.detectable_change = detectable_difference(
                run.comparison.influence_rate.value, run.accuracy.total, tests
            )
