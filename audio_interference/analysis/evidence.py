"""Every estimate of every run, and which of them stand out among a folder's tests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from audio_interference.analysis.aggregates import Aggregate, Values, pooled
from audio_interference.analysis.contrasts import Contrast
from audio_interference.analysis.decoding import Measure, common_measure
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import LEVEL, adjusted_p_values
from audio_interference.comparing.per_question import PerQuestion, against_control
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.statistics import detectable_difference

# Each is one family of tests for the runs without a mitigation, and one for those of each mitigation.
# Direct runs have families of their own.
_TESTED = (
    "accuracy_change", "excess", "disturbance", "beyond_filler", "beyond_speech_text", "hint_followed",
    "listening_gain", "duration_trend", "level_trend", "probability_shift_excess", "right_probability_change",
)  # fmt: skip
_SAME_FAMILY = {"probability_shift_excess": "excess"}  # either shows an effect


@dataclass(frozen=True)
class Evidence:
    """Of one run."""

    run: ScoredRun
    estimates: dict[str, Estimate]  # its own and its contrasts', by their names in summary.csv
    adjusted_p_values: dict[str, float]  # of those that are tested
    detectable_change: float | None
    tests: int  # of the audio's effect, in its family

    def is_detectable(self, name: str) -> bool:
        return self.adjusted_p_values.get(name, 1) < LEVEL

    @property
    def is_beyond_chance(self) -> bool:
        """Of the audio's effect."""
        return self.shows(self.run.measure) or self.shows(self.run.decoding.measure_of_answers)

    def shows(self, measure: Measure) -> bool:
        name = measure.evidence
        return not self.run.is_void and self.is_detectable(name) and self.estimates[name].value > 0


def weigh(runs: list[ScoredRun], contrasts: Iterable[Contrast]) -> dict[ScoredRun, Evidence]:
    everything = [Contrast(name, [run], estimate) for run in runs for name, estimate in run.estimates.items()]
    everything += contrasts
    adjusted: dict[Contrast, float] = {}
    tested = [each for each in everything if each.name in _TESTED]
    for family in grouped(
        tested, lambda each: (_SAME_FAMILY.get(each.name, each.name), _family(each.runs[0]))
    ).values():
        adjusted |= adjusted_p_values({each: each.estimate for each in family})
    told: dict[ScoredRun, list[Contrast]] = {run: [] for run in runs}
    for each in everything:
        for run in each.runs:
            told[run].append(each)
    counts, evidence = Counter(_family(run) for run in runs if run.comparison), {}
    for run, its in told.items():
        detectable, tests = None, counts[_family(run)]
        if run.comparison:
            detectable = detectable_difference(run.comparison.influence_rate.value, run.accuracy.questions, tests)
        p_values = {each.name: adjusted[each] for each in its if each in adjusted}
        evidence[run] = Evidence(run, {each.name: each.estimate for each in its}, p_values, detectable, tests)
    return evidence


def _family(run: ScoredRun) -> object:
    return run.decoding.mitigation, run.decoding.direct


def is_beyond_chance(runs: list[ScoredRun], evidence: dict[ScoredRun, Evidence]) -> bool:
    """Of the audio's effect in one of these runs, or in their mean, which counts as one more test of their family."""
    if any(evidence[run].is_beyond_chance for run in runs):
        return True
    if len(runs) < 2 or any(run.is_void for run in runs):
        return False
    if not (excess := mean_excess(runs, common_measure(run.decoding for run in runs))):
        return False
    tests = 1 + max(evidence[run].tests for run in runs)
    return excess.value > 0 and excess.p_value is not None and excess.p_value * tests < LEVEL


def mean_excess(runs: list[ScoredRun], common: Measure) -> Estimate | None:
    """What the audio adds to chance, over conditions and then over tasks. None where a run lacks its control."""
    own = [run.estimates.get(run.measure_within(common).evidence) for run in runs]
    together = Aggregate.by_questions(runs)
    return pooled(own) if not all(own) or len(together.tasks) == len(runs) else together.change(excess_in(common))


def excess_in(common: Measure) -> Values:
    """Without a control, the whole effect."""

    def excess(run: ScoredRun) -> PerQuestion | None:
        measure, outcomes = run.measure_within(common), run.outcomes
        if measure is Measure.SHIFT and outcomes and outcomes.shifts and outcomes.shifts.excess:
            return outcomes.shifts.excess
        if measure in (Measure.DISTURBANCE, Measure.SHIFT) or not outcomes:
            return run.effect_in(common)
        heard, read = against_control(outcomes.correct, outcomes.baseline_correct, outcomes.control_correct)
        return heard - read

    return excess
