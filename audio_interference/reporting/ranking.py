"""Several models in order of how much audio disturbs them, on the tests that they all took."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

from audio_interference.conditions.condition import Role
from audio_interference.provenance.stimuli import HeardClips
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.matching import trial_of
from audio_interference.reporting.outcomes import PerQuestion, average, difference, share
from audio_interference.reporting.scored import LEVEL, ScoredRun, by_model_and_task, main_runs
from audio_interference.reporting.wording import signed
from audio_interference.scoring.estimates import Estimate, pooled
from audio_interference.scoring.statistics import holm_adjusted

_Test = tuple[str, str, HeardClips | None]  # questions, condition and clips


@dataclass(eq=False)
class Ranked:
    """Each figure is averaged over conditions, and then over tasks."""

    name: str
    runs: list[ScoredRun]
    by_task: list[PerQuestion]
    more_than: dict[str, Estimate] = field(default_factory=dict)  # those that it passes beyond chance, and by how much

    @property
    def effect(self) -> Estimate:
        return pooled(list(map(share, self.by_task)))

    def mean_of(self, estimate: str) -> float | None:
        tasks = grouped(self.runs, lambda run: run.stimuli.questions).values()
        if not all(estimate in run.estimates for run in self.runs):
            return None
        return sum(run.estimates[estimate].value / len(group) for group in tasks for run in group) / len(tasks)


@dataclass(frozen=True)
class Ranking:
    models: list[Ranked]  # the most disturbed first
    unranked: dict[str, str]  # each with the reason
    listening: dict[str, Estimate]  # the gain of each model that was checked, pooled over tasks

    @property
    def doubts(self) -> list[str]:
        """A deaf model is the least disturbed of all."""
        return [
            f"nothing shows that {model} listens, since needed clips change its accuracy by {signed(gain, ' points')}"
            for model, gain in self.listening.items()
            if gain.low <= 0
        ]


def plain_runs(runs: list[ScoredRun]) -> list[ScoredRun]:
    """Of each model and task, the compared runs of one decoding without a mitigation."""
    groups = by_model_and_task(run for run in runs if run.comparison and not run.decoding.mitigated)
    return [run for group in groups.values() for run in main_runs(group)]


def rank_models(runs: list[ScoredRun]) -> Ranking | None:
    """None for fewer than two models. Each keeps its own decoding, since the disturbance is on the scale of flips."""
    heard = [run for run in plain_runs(runs) if run.condition.role is Role.DISTRACTOR]
    models = grouped(heard, lambda run: run.source.model)
    if len(models) < 2:
        return None
    tests = {
        model: {_test(run): run for run in group if run.effect and not run.is_void} for model, group in models.items()
    }
    taken = Counter(test for each in tests.values() for test in each)
    commonest = max(taken, key=taken.__getitem__, default=None)
    unranked = {model: _why_not(models[model]) for model in models if commonest not in tests[model]}
    shared = [test for test in taken if all(test in tests[model] for model in models if model not in unranked)]
    ranked = [measured(model, [tests[model][test] for test in shared]) for model in models if model not in unranked]
    return Ranking(in_order(ranked), unranked, _listening(runs))


def _listening(runs: list[ScoredRun]) -> dict[str, Estimate]:
    tasks = by_model_and_task(run for run in runs if run.listened and not run.decoding.mitigated).values()
    models = grouped((run for group in tasks for run in main_runs(group)), lambda run: run.source.model)
    return {model: pooled([run.listened.gain for run in group if run.listened]) for model, group in models.items()}


def _test(run: ScoredRun) -> _Test:
    trial = trial_of(run)
    return trial.questions, trial.condition, trial.clips


def _why_not(runs: list[ScoredRun]) -> str:
    if all(run.is_void for run in runs):
        return "one side of its comparisons has no answers"
    if not all(run.decoding.measure for run in runs):
        return "it samples its answers, and only a sweep with --repeats 4 can tell its flips from chance"
    return "it had other questions or clips"


def measured(name: str, runs: list[ScoredRun]) -> Ranked:
    tasks = grouped(runs, lambda run: run.stimuli.questions).values()
    return Ranked(name, runs, [average([effect for run in group if (effect := run.effect)]) for group in tasks])


def in_order(entries: list[Ranked]) -> list[Ranked]:
    """Every pair is tested, so that picking the highest afterwards is allowed for."""
    entries = sorted((each for each in entries if all(each.by_task)), key=lambda each: -each.effect.value)
    gaps = {}
    for higher, lower in combinations(entries, 2):
        by_task = list(map(difference, higher.by_task, lower.by_task))
        if all(by_task):
            gaps[higher, lower] = pooled(list(filter(None, by_task)))
    p_values = holm_adjusted([1.0 if gap.p_value is None else gap.p_value for gap in gaps.values()])
    for ((higher, lower), gap), p_value in zip(gaps.items(), p_values, strict=True):
        if p_value < LEVEL and gap.value > 0:
            higher.more_than[lower.name] = gap
    return entries
