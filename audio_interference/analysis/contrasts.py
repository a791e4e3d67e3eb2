"""Runs against each other: a fix against none, audio against a placebo, and the trend along a curve."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from audio_interference.analysis.curves import AMOUNTS, curves
from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.grouping import by_model_and_task, grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.trials import trial_of
from audio_interference.comparing.per_question import difference, ratio, trend
from audio_interference.conditions.condition import Role
from audio_interference.requests.mitigations import NONE
from audio_interference.scoring.estimates import Estimate


@dataclass(frozen=True, eq=False)
class Contrast:
    name: str  # in summary.csv
    runs: list[ScoredRun]  # that it is told of. Those of a curve share one trend, which is one test
    estimate: Estimate


@dataclass(frozen=True, eq=False)
class Fixed:
    """A run with a mitigation, held against the same without it. Or another model's run, against the reference's."""

    run: ScoredRun
    plain: ScoredRun
    estimates: dict[str, Estimate]  # by their names in summary.csv

    @property
    def name(self) -> str:
        return self.run.decoding.fix or self.run.source.model

    @property
    def cost(self) -> float | None:
        """In tokens, as a multiple of the plain run's."""
        spent, usual = self.run.tokens_an_answer, self.plain.tokens_an_answer
        return spent / usual if spent and usual and self.run.comparison else None


def fixed_runs(runs: list[ScoredRun]) -> Iterator[Fixed]:
    for group in by_model_and_task(runs).values():
        for run in group:
            if plain := unmitigated(run, group):
                yield Fixed(run, plain, dict(_gains(run, plain)))


def against_reference(runs: list[ScoredRun], reference: set[str]) -> Iterator[Fixed]:
    """`reference` has the names of that model, of which it has two beside direct runs."""
    usable = [run for run in runs if not run.decoding.mitigated and (run.comparison or run.listened)]
    for group in grouped(usable, lambda run: (trial_of(run), run.decoding)).values():
        if plain := next((run for run in group if run.source.model in reference), None):
            for run in group:
                if run.source.model not in reference and _share_questions(run, plain):
                    yield Fixed(run, plain, dict(_gains(run, plain)))


def unmitigated(run: ScoredRun, others: list[ScoredRun]) -> ScoredRun | None:
    """Among the runs of its model and task: that of the same temperature, or for a vote the lowest that was run."""
    if not run.decoding.mitigated or not (run.comparison or run.listened):
        return None
    fitting = []
    for other in others:
        if other.decoding.mitigated or other.condition != run.condition or not (other.comparison or other.listened):
            continue
        if other.decoding.direct != run.decoding.direct:
            continue
        if run.decoding.mitigation.votes > 1 or other.decoding == replace(run.decoding, mitigation=NONE):
            fitting.append(other)
    plain = min(fitting, key=lambda other: (other.decoding.temperature or 0, -other.decoding.repeats), default=None)
    return plain if plain and _share_questions(run, plain) and not _heard_other_clips(run, plain) else None


def _heard_other_clips(one: ScoredRun, other: ScoredRun) -> bool:
    """Where they should have been the same, as when the voice has come to say a question differently."""
    is_one_draw = one.source.description.seed == other.source.description.seed
    return is_one_draw and one.stimuli.questions == other.stimuli.questions and one.stimuli.clips != other.stimuli.clips


def _share_questions(one: ScoredRun, other: ScoredRun) -> bool:
    return bool(one.outcomes and other.outcomes and one.outcomes.correct.overlaps(other.outcomes.correct))


def _gains(run: ScoredRun, plain: ScoredRun) -> Iterator[tuple[str, Estimate]]:
    mine, theirs = run.outcomes, plain.outcomes
    assert mine and theirs
    if plain.listened:
        if plain.listened.gain.is_above_zero and (retained := ratio(mine.change, theirs.change, caution=1)):
            yield "listening_retained", retained
        return
    yield "mitigation_accuracy_gain", difference(mine.correct, theirs.correct)
    yield "mitigation_flips_avoided", difference(theirs.flipped, mine.flipped)
    yield "mitigation_harm_avoided", difference(mine.change, theirs.change)
    for measure in Measure.DISTURBANCE, Measure.SHIFT:
        before, after = plain.effect_in(measure), run.effect_in(measure)
        if run.measure_within(measure) is measure and before and after and before.overlaps(after):
            yield f"mitigation_{measure.noun}_avoided", difference(before, after)


def contrasts_among(runs: list[ScoredRun], fixed: list[Fixed]) -> Iterator[Contrast]:
    for each in fixed:
        yield from (Contrast(name, [each.run], estimate) for name, estimate in each.estimates.items())
    for group in by_model_and_task(runs).values():
        yield from _beyond_placebos(group)
        for alike in grouped(group, lambda run: run.decoding).values():
            yield from _trends(alike)


def _beyond_placebos(runs: list[ScoredRun]) -> Iterator[Contrast]:
    placebos = [run for run in runs if run.condition.role is Role.PLACEBO]
    for run in runs:
        if run.condition.role is not Role.DISTRACTOR:
            continue
        by_kind = {}
        for placebo in placebos:
            if placebo.source.baseline is run.source.baseline and _share_questions(run, placebo):
                by_kind[placebo.condition.family] = placebo
        for kind, placebo in by_kind.items():
            assert run.outcomes and placebo.outcomes
            is_flips = run.measure in (Measure.FLIPS, Measure.DIFFERENCES) or placebo.measure is not run.measure
            if not is_flips and run.effect and placebo.effect and run.effect.overlaps(placebo.effect):
                beyond = difference(run.effect, placebo.effect)
            else:
                beyond = difference(run.outcomes.unlike_control, placebo.outcomes.unlike_control)
            yield Contrast(f"beyond_{kind}", [run], beyond)


def _trends(runs: list[ScoredRun]) -> Iterator[Contrast]:
    """For each doubling of the duration, or for each 10 dB."""
    for variable in AMOUNTS:
        for points in curves(variable, runs).values():
            by_level = {}
            for x, run in points.items():
                assert run.outcomes
                if run.measure is Measure.SHIFT and not run.effect:  # nothing was answered
                    continue
                by_level[math.log2(x) if variable == "duration" else x / 10] = run.effect or run.outcomes.flipped
            if len(by_level) > 1 and (slope := trend(by_level)):
                yield Contrast(f"{variable}_trend", list(points.values()), slope)
