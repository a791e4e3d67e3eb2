"""What a study shows of the audio's effect, in three findings at most: the model, the audio, and chance."""

from collections.abc import Iterator
from dataclasses import dataclass

from audio_interference.analysis.aggregates import Aggregate, effect_of, outcome
from audio_interference.analysis.evidence import Evidence
from audio_interference.analysis.grouping import by_model_and_task, grouped
from audio_interference.analysis.overview import Overview
from audio_interference.analysis.ranking import Ranked, Ranking, in_order
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.condition import Role
from audio_interference.scoring.estimates import Estimate


@dataclass(frozen=True)
class NothingShown:
    runs: list[ScoredRun]  # with irrelevant audio. Each has a side without answers


@dataclass(frozen=True)
class MostDisturbed:
    ranking: Ranking
    close: list[str]  # the models over which the first one's lead may be chance
    is_tie: bool  # of them all
    about: ScoredRun  # the run to look at first


@dataclass(frozen=True, kw_only=True)
class OneModel:
    name: str
    all_runs: list[ScoredRun]
    runs: list[ScoredRun]  # that the figures are of
    effect: Estimate | None
    differing: Estimate | None  # the share of answers that differ, where the audio's part in that is unknown
    accuracy_change: Estimate | None
    ranking: Ranking | None  # which says why no other model stands beside it
    about: ScoredRun


@dataclass(frozen=True)
class WorstAudio:
    first: Ranked
    second: Ranked
    is_clear: bool  # it passes every other beyond chance
    accuracy_change: Estimate | None
    about: ScoredRun


@dataclass(frozen=True)
class AgainstChance:
    about: ScoredRun
    estimate: Estimate | None  # that tells its measure from chance. None without a control
    is_beyond_chance: bool


Finding = NothingShown | MostDisturbed | OneModel | WorstAudio | AgainstChance


def findings_of(overview: Overview, ranking: Ranking | None, evidence: dict[ScoredRun, Evidence]) -> Iterator[Finding]:
    heard, usable = [], {}
    for row in overview.rows:
        runs = [run for run in row.runs if run.condition.role is Role.DISTRACTOR]
        heard += runs
        if answered := [run for run in runs if not run.is_void]:
            usable[row.name] = answered
    if not usable:
        yield NothingShown(heard)
        return
    if ranking and len(ranking.models) > 1:
        first, *others = ranking.models
        close = [other.name for other in others if other.name not in first.more_than]
        yield MostDisturbed(ranking, close, others[-1].rank == 1, _worst(first.runs))
        ranked = {model.name for model in ranking.models}
        worst_model, studied = first.runs, [run for run in heard if run.source.model in ranked]
    else:
        name = max(usable, key=lambda name: bool(usable[name][0].effect))
        worst_model = studied = usable[name]
        yield _one_model(name, studied, ranking)
    if worst_audio := _worst_audio([run for run in studied if run.effect and not run.is_void]):
        yield worst_audio
    yield _against_chance(worst_model, evidence)


def _worst(runs: list[ScoredRun]) -> ScoredRun:
    return max(runs, key=lambda run: run.estimates[run.measure.key].value)


def _one_model(name: str, all_runs: list[ScoredRun], ranking: Ranking | None) -> OneModel:
    runs, together = all_runs, Aggregate.by_questions(all_runs)
    effect, flipped = together.share(effect_of), outcome(lambda each: each.flipped)
    if not (effect or together.share(flipped)):  # a task's runs have no question in common
        runs = [_worst(runs)]
        together = Aggregate([runs])
    return OneModel(
        name=name,
        all_runs=all_runs,
        runs=runs,
        effect=effect,
        differing=None if effect else together.share(flipped),
        accuracy_change=together.accuracy_change,
        ranking=ranking,
        about=_worst(runs),
    )


def _worst_audio(runs: list[ScoredRun]) -> WorstAudio | None:
    """Among the conditions that the most models and tasks had, and on just those."""
    conditions = grouped(runs, lambda run: run.label)
    if not conditions:
        return None
    places = {label: set(by_model_and_task(group)) for label, group in conditions.items()}
    shared = set.intersection(*places.values()) or max(places.values(), key=len)
    entrants = {}
    for label, group in conditions.items():
        if places[label] >= shared:
            entrants[label] = [run for run in group if (run.source.model, run.source.task) in shared]
    ranked = in_order(entrants)
    if not ranked or ranked[-1].rank == 1:
        return None
    first, second = ranked[:2]
    change = Aggregate.by_questions(first.runs).accuracy_change
    return WorstAudio(first, second, len(first.more_than) == len(ranked) - 1, change, _worst(first.runs))


def _against_chance(runs: list[ScoredRun], evidence: dict[ScoredRun, Evidence]) -> AgainstChance:
    """By the clearest of one model's runs. Its p-value allows for all the report's tests, and so for the choice."""
    tested = {run: run.estimates[run.measure.evidence] for run in runs if run.measure.evidence in run.estimates}
    if not tested:
        return AgainstChance(_worst(runs), None, False)
    run = max(tested, key=lambda run: (evidence[run].is_beyond_chance, tested[run].value))
    return AgainstChance(run, tested[run], evidence[run].is_beyond_chance)
