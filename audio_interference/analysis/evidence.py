"""Every estimate of every run, and which of them stand out among all of a folder's tests."""

from collections.abc import Iterable
from dataclasses import dataclass

from audio_interference.analysis.contrasts import Contrast
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import LEVEL, adjusted_p_values
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.statistics import detectable_difference

# Each is one family of tests.
_TESTED = (
    "accuracy_change", "excess", "disturbance", "beyond_filler", "beyond_speech_text", "hint_followed",
    "listening_gain", "duration_trend", "level_trend",
)  # fmt: skip


@dataclass(frozen=True)
class Evidence:
    """Of one run."""

    run: ScoredRun
    estimates: dict[str, Estimate]  # its own and its contrasts', by their names in summary.csv
    adjusted_p_values: dict[str, float]  # of those that are tested
    detectable_change: float | None

    def is_detectable(self, name: str) -> bool:
        return self.adjusted_p_values.get(name, 1) < LEVEL

    @property
    def is_beyond_chance(self) -> bool:
        """Of the audio's effect."""
        name = self.run.measure.evidence
        return not self.run.is_void and self.is_detectable(name) and self.estimates[name].value > 0


def weigh(runs: list[ScoredRun], contrasts: Iterable[Contrast]) -> dict[ScoredRun, Evidence]:
    everything = [Contrast(name, [run], estimate) for run in runs for name, estimate in run.estimates.items()]
    everything += contrasts
    adjusted: dict[Contrast, float] = {}
    for name in _TESTED:
        adjusted |= adjusted_p_values({each: each.estimate for each in everything if each.name == name})
    told: dict[ScoredRun, list[Contrast]] = {run: [] for run in runs}
    for each in everything:
        for run in each.runs:
            told[run].append(each)
    tests, evidence = sum(run.comparison is not None for run in runs), {}
    for run, its in told.items():
        detectable = None
        if run.comparison:
            detectable = detectable_difference(run.comparison.influence_rate.value, run.accuracy.questions, tests)
        p_values = {each.name: adjusted[each] for each in its if each in adjusted}
        evidence[run] = Evidence(run, {each.name: each.estimate for each in its}, p_values, detectable)
    return evidence
