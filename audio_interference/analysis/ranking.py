"""Models, or conditions, in order of how much the audio disturbs, on the tests that they all took."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations

from audio_interference.analysis.aggregates import Aggregate, compared, effect_of, pooled
from audio_interference.analysis.grouping import by_model_and_task, grouped, main_runs, plain_runs
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import beyond_chance
from audio_interference.analysis.trials import trial_of
from audio_interference.conditions.condition import Role
from audio_interference.provenance.stimuli import HeardClips
from audio_interference.scoring.estimates import Estimate

_Test = tuple[str, str, HeardClips | None]  # questions, condition and clips


class Unranked(Enum):
    NO_ANSWERS = auto()
    SAMPLES = auto()
    OTHER_TESTS = auto()


@dataclass(frozen=True, kw_only=True)
class Ranked:
    """Each figure is averaged over conditions, and then over tasks."""

    name: str
    runs: list[ScoredRun]
    rank: int  # from 1. Equal effects share one
    effect: Estimate
    more_than: list[str]  # those that it passes beyond chance
    text_accuracy: float | None
    audio_accuracy: float | None
    noise_floor: float | None


@dataclass(frozen=True)
class Ranking:
    models: list[Ranked]  # the most disturbed first
    unranked: dict[str, Unranked]
    listening: dict[str, Estimate]  # the gain of each model that was checked

    @property
    def may_be_deaf(self) -> list[str]:
        """A deaf model is the least disturbed of all."""
        return [model for model, gain in self.listening.items() if not gain.is_above_zero]


def rank_models(runs: list[ScoredRun]) -> Ranking | None:
    """None for fewer than two models. Each keeps its own decoding, since the disturbance is on the scale of flips."""
    heard = [run for run in plain_runs(runs) if run.condition.role is Role.DISTRACTOR]
    models = grouped(heard, lambda run: run.source.model)
    if len(models) < 2:
        return None
    tests = {}
    for model, group in models.items():
        tests[model] = {_test(run): run for run in group if run.effect and not run.is_void}
    taken = Counter(test for each in tests.values() for test in each)
    commonest = max(taken, key=taken.__getitem__, default=None)
    comparable = [model for model in models if commonest in tests[model]]
    shared = [test for test in taken if all(test in tests[model] for model in comparable)]
    ranked = in_order({model: [tests[model][test] for test in shared] for model in comparable})
    unranked = {model: _why_not(group) for model, group in models.items() if model not in comparable}
    return Ranking(ranked, unranked, _listening(runs))


def _listening(runs: list[ScoredRun]) -> dict[str, Estimate]:
    tasks = by_model_and_task(run for run in runs if run.listened and not run.decoding.mitigated).values()
    gains = {}
    for model, group in grouped(
        (run for task in tasks for run in main_runs(task)), lambda run: run.source.model
    ).items():
        if gain := pooled([run.estimates["listening_gain"] for run in group]):
            gains[model] = gain
    return gains


def _test(run: ScoredRun) -> _Test:
    trial = trial_of(run)
    return trial.questions, trial.condition, trial.clips


def _why_not(runs: list[ScoredRun]) -> Unranked:
    if all(run.is_void for run in runs):
        return Unranked.NO_ANSWERS
    return Unranked.OTHER_TESTS if all(run.measure.isolates_audio for run in runs) else Unranked.SAMPLES


def in_order(entrants: dict[str, list[ScoredRun]]) -> list[Ranked]:
    """Every pair is tested, so that picking the highest afterwards is allowed for."""
    together = {name: Aggregate.by_questions(runs) for name, runs in entrants.items()}
    effects = {name: effect for name, each in together.items() if (effect := each.share(effect_of))}
    names = sorted(effects, key=lambda name: -effects[name].value)
    averages, gaps = {name: together[name].averages(effect_of) for name in names}, {}
    for higher, lower in combinations(names, 2):
        if gap := compared(averages[higher], averages[lower]):
            gaps[higher, lower] = gap
    clear = {pair for pair in beyond_chance(gaps) if gaps[pair].value > 0}
    return [
        Ranked(
            name=name,
            runs=entrants[name],
            rank=1 + sum(other.value > effects[name].value for other in effects.values()),
            effect=effects[name],
            more_than=[other for other in names if (name, other) in clear],
            text_accuracy=together[name].mean("baseline_accuracy"),
            audio_accuracy=together[name].mean("accuracy"),
            noise_floor=together[name].mean("noise_floor"),
        )
        for name in names
    ]
