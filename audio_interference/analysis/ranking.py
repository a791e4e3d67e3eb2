"""Models, or conditions, in order of how much irrelevant audio disturbs, on the tests that they all took."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations

from audio_interference.analysis.aggregates import FLIPPED, RIGHT_PROBABILITY_CHANGE, Aggregate, compared, effect_in
from audio_interference.analysis.decoding import Measure, common_measure
from audio_interference.analysis.evidence import Evidence, excess_in, is_beyond_chance, mean_excess
from audio_interference.analysis.grouping import by_model_and_task, grouped, plain_runs
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import beyond_chance
from audio_interference.analysis.trials import trial_of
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
    rank: int | None  # from 1, by the excess. Equal ones share it. None unless the effect is beyond chance
    measure: Measure
    effect: Estimate
    excess: Estimate | None  # None without a control
    more_than: list[str]  # those that it passes beyond chance
    text_accuracy: float | None
    audio_accuracy: float | None
    noise_floor: float | None
    flips: Estimate | None  # beside a shift
    right_probability_change: Estimate | None


@dataclass(frozen=True)
class Ranking:
    models: list[Ranked]  # the most disturbed first
    unranked: dict[str, Unranked]


def rank_models(runs: list[ScoredRun], evidence: dict[ScoredRun, Evidence]) -> Ranking | None:
    """None for fewer than two models. Each keeps its own decoding, since the disturbance is on the scale of flips."""
    heard = [run for run in plain_runs(runs) if run.is_irrelevant]
    models = grouped(heard, lambda run: run.source.shown_model)
    if len(models) < 2:
        return None
    tests, measure = {}, _measure_of(heard)
    for model, group in models.items():
        tests[model] = {_test(run): run for run in group if run.effect_in(measure) and not run.is_void}
    taken = Counter(test for each in tests.values() for test in each)
    commonest = max(taken, key=taken.__getitem__, default=None)
    comparable = [model for model in models if commonest in tests[model]]
    shared = [test for test in taken if all(test in tests[model] for model in comparable)]
    ranked = _in_order({model: [tests[model][test] for test in shared] for model in comparable}, measure, evidence)
    unranked = {model: _why_not(group, measure) for model, group in models.items() if model not in comparable}
    return Ranking(ranked, unranked)


def rank_conditions(runs: list[ScoredRun], evidence: dict[ScoredRun, Evidence]) -> list[Ranked]:
    """Those that the most models and tasks had, on just those. Empty unless one of several is beyond chance."""
    heard = [run for run in plain_runs(runs) if run.is_irrelevant]
    measure = _measure_of(heard)
    heard = [run for run in heard if run.effect_in(measure) and not run.is_void]
    if len({run.source.model for run in heard}) > 1:
        heard = [run for run in heard if not run.source.may_be_deaf]
    conditions = grouped(heard, lambda run: run.label)
    if len(conditions) < 2:
        return []
    places = {label: set(by_model_and_task(group)) for label, group in conditions.items()}
    shared = set.intersection(*places.values()) or max(places.values(), key=len)
    entrants = {}
    for label, group in conditions.items():
        if places[label] >= shared:
            entrants[label] = [run for run in group if (run.source.model, run.source.task) in shared]
    ranked = _in_order(entrants, measure, evidence)
    return ranked if len(ranked) > 1 and ranked[0].rank else []


def _measure_of(runs: list[ScoredRun]) -> Measure:
    return common_measure(run.decoding for run in runs if run.effect and not run.is_void)


def _test(run: ScoredRun) -> _Test:
    trial = trial_of(run)
    return trial.questions, trial.condition, trial.clips


def _why_not(runs: list[ScoredRun], measure: Measure) -> Unranked:
    if all(run.is_void for run in runs):
        return Unranked.NO_ANSWERS
    return Unranked.OTHER_TESTS if all(run.effect_in(measure) or run.is_void for run in runs) else Unranked.SAMPLES


def _in_order(
    entrants: dict[str, list[ScoredRun]], measure: Measure, evidence: dict[ScoredRun, Evidence]
) -> list[Ranked]:
    """Every pair is tested, so that picking the highest afterwards is allowed for."""
    together = {name: Aggregate.by_questions(runs) for name, runs in entrants.items()}
    effects = {name: effect for name, each in together.items() if (effect := each.share(effect_in(measure)))}
    excesses = {name: mean_excess(entrants[name], measure) for name in effects}
    sizes = {
        name: round((excesses[name] or effects[name]).value, 12)  # sums in another order differ in their last digits
        for name in effects
        if is_beyond_chance(entrants[name], evidence)
    }
    names = sorted(sizes, key=lambda name: -sizes[name]) + [name for name in effects if name not in sizes]
    averages, gaps = {name: together[name].averages(excess_in(measure)) for name in names}, {}
    for higher, lower in combinations(names, 2):
        if gap := compared(averages[higher], averages[lower]):
            gaps[higher, lower] = gap
    clear = {pair for pair in beyond_chance(gaps) if gaps[pair].value > 0 and pair[0] in sizes}
    return [
        Ranked(
            name=name,
            runs=entrants[name],
            rank=1 + sum(other > sizes[name] for other in sizes.values()) if name in sizes else None,
            measure=measure if any(run.measure_within(measure) is measure for run in entrants[name]) else Measure.FLIPS,
            effect=effects[name],
            excess=excesses[name],
            more_than=[other for other in names if (name, other) in clear],
            text_accuracy=together[name].mean("baseline_accuracy"),
            audio_accuracy=together[name].mean("accuracy"),
            noise_floor=together[name].mean(measure.floor),
            flips=together[name].share(FLIPPED) if measure is Measure.SHIFT else None,
            right_probability_change=together[name].change(RIGHT_PROBABILITY_CHANGE),
        )
        for name in names
    ]
