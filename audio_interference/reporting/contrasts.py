"""Runs against each other: flips between conditions, audio against the placebo, and what mitigations gain."""

import math
from dataclasses import replace
from itertools import permutations

from audio_interference.conditions.condition import Role
from audio_interference.provenance.doubts import mixtures
from audio_interference.reporting.curves import AMOUNTS, curves
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.outcomes import Outcomes, difference, ratio, released_difference, share, trend
from audio_interference.reporting.scored import Gains, ScoredRun
from audio_interference.requests.mitigations import NONE, sentence_of
from audio_interference.scoring.statistics import detectable_difference, holm_adjusted

_TESTED = (
    "accuracy_change", "excess", "disturbance", "beyond_filler", "beyond_speech_text", "hint_followed",
    "listening_gain", "duration_trend", "level_trend",
)  # fmt: skip


def add_contrasts(runs: list[ScoredRun]) -> None:
    """For the runs of one model and task."""
    outcomes = {run: run.outcomes for run in runs if run.outcomes}
    unmitigated = {run: _unmitigated(run, runs) for run in outcomes}
    for (run, mine), (other, theirs) in permutations(outcomes.items(), 2):
        if not mine.correct - theirs.correct:  # no question in common
            continue
        if other is unmitigated[run]:
            _add_gains(run, mine, other, theirs)
        if run.decoding == other.decoding and not run.is_of_listening_task:
            run.flips_against[other.source.file] = share(mine.correct.differs_from(theirs.correct))
        roles = run.condition.role, other.condition.role
        if roles == (Role.DISTRACTOR, Role.PLACEBO) and other.source.baseline is run.source.baseline:
            repeated = run.decoding.repeats > 1 and run.effect and other.effect
            sides = (run.effect, other.effect) if repeated else (mine.unlike_control, theirs.unlike_control)
            assert sides[0] and sides[1]
            run.beyond[other.condition.family] = released_difference(sides[0], sides[1])
    for run in runs:
        run.added_lines = _added_lines(run, runs)
    for group in grouped(runs, lambda run: run.decoding).values():
        for variable in AMOUNTS:
            for points in curves(variable, group).values():
                _add_trend(variable, points)


def _added_lines(run: ScoredRun, runs: list[ScoredRun]) -> list[str]:
    """From the rows, since only they show what a mitigation's script wrote."""
    text_only = [other for other in runs if other.source.description.text_only]
    alike = [other for other in text_only if other.example_query.id == run.example_query.id]
    plainest = min(alike, key=lambda other: bool(other.decoding.mitigation.name), default=run)
    usual = set(plainest.example_query.text.splitlines()) - {sentence_of(run.decoding.mitigation)}
    return [line for line in run.example_query.text.splitlines() if line not in usual]


def _add_trend(variable: str, points: dict[float, ScoredRun]) -> None:
    """For each doubling of the duration, or for each 10 dB."""
    by_level = {
        math.log2(x) if variable == "duration" else x / 10: run.effect or run.outcomes.flipped
        for x, run in points.items()
        if run.outcomes
    }
    if slope := trend(by_level):
        for run in points.values():
            run.trends[variable] = slope


def _add_gains(run: ScoredRun, mine: Outcomes, plain: ScoredRun, theirs: Outcomes) -> None:
    if run.listened and plain.listened:
        retained = ratio(mine.change, theirs.change, caution=1) if plain.listened.gain.low > 0 else None
        run.listened = replace(run.listened, against=plain.source.file, retained=retained)
    elif harm_avoided := difference(mine.change, theirs.change):
        spent, usual = run.tokens_an_answer, plain.tokens_an_answer
        run.gains = Gains(
            against=plain.source.file,
            accuracy=released_difference(mine.correct, theirs.correct),
            flips_avoided=released_difference(theirs.flipped, mine.flipped),
            harm_avoided=harm_avoided,
            effect_avoided=difference(plain.effect, run.effect) if plain.effect and run.effect else None,
            cost=spent / usual if spent and usual else None,
        )
    for mixture in mixtures([run.source.description, plain.source.description]):
        if mixture not in run.cautions:
            run.cautions.append(f"against {plain.source.file}, {mixture}")


def _unmitigated(run: ScoredRun, runs: list[ScoredRun]) -> ScoredRun | None:
    """What a mitigation is held against: the same temperature, or for a vote the lowest that was run."""
    if not run.decoding.mitigated or not (run.comparison or run.listened):
        return None
    plain = [
        other
        for other in runs
        if (other.comparison or other.listened) and not other.decoding.mitigated and other.condition == run.condition
        if run.decoding.mitigation.votes > 1 or other.decoding == replace(run.decoding, mitigation=NONE)
    ]
    return min(plain, key=lambda other: (other.decoding.temperature or 0, -other.decoding.repeats), default=None)


def correct_for_multiple_tests(runs: list[ScoredRun]) -> None:
    """Each kind of test, over the whole report, is one family."""
    for name in _TESTED:
        estimates = {run: run.estimates.get(name) for run in runs}
        # The runs of one curve share one test of its trend.
        family = {id(each): each.p_value for each in estimates.values() if each and each.p_value is not None}
        adjusted = dict(zip(family, holm_adjusted(list(family.values())), strict=True))
        for run, estimate in estimates.items():
            if id(estimate) in adjusted:
                run.adjusted_p_values[name] = adjusted[id(estimate)]
    tests = sum(run.comparison is not None for run in runs)
    for run in runs:
        if run.comparison:
            run.detectable_change = detectable_difference(
                run.comparison.influence_rate.value, run.accuracy.questions, tests
            )
