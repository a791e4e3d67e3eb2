"""What was done, and what was found of the audio's effect, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.analysis.decoding import Measure, common_measure
from audio_interference.analysis.findings import (
    AgainstChance,
    Finding,
    MostDisturbed,
    NothingShown,
    OneModel,
    WorstAudio,
)
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.ranking import Ranking
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.condition import Role
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.ranking_table import UNRANKED, deafness_doubts
from audio_interference.reporting.wording import counted, first_caution, in_sentence, listed
from audio_interference.scoring.estimates import Estimate


class Statement(NamedTuple):
    claim: str
    evidence: str
    caution: str = ""
    about: ScoredRun | None = None  # the run to look at first. None for a fix, which the scoreboard is about


def what_was_done(runs: list[ScoredRun]) -> str:
    models = list(dict.fromkeys(run.source.model for run in runs))
    text = [run for run in runs if not run.is_of_listening_task] or runs
    sizes = {
        task: max(run.accuracy.questions for run in group)
        for task, group in grouped(text, lambda run: run.source.task).items()
    }
    who = models[0] if len(models) == 1 else counted(len(models), "model")
    bound = "up to " if any(run.accuracy.questions < sizes[run.source.task] for run in text) else ""
    sentence = f"{who} answered {bound}{counted(sum(sizes.values()), 'question')} of {listed(list(sizes))}"
    if kinds := {run.label for run in runs if run.condition.role is Role.DISTRACTOR}:
        sentence += f", alone and with {counted(len(kinds), 'kind')} of irrelevant audio"
    if fixes := {run.decoding.fix for run in runs if run.decoding.mitigated}:
        sentence += f", and {len(fixes)} {'fix was' if len(fixes) == 1 else 'fixes were'} tried"
    return sentence + "."


def worded(finding: Finding) -> Statement:
    match finding:
        case NothingShown():
            return _nothing_shown(finding)
        case MostDisturbed():
            return _most_disturbed(finding)
        case OneModel():
            return _one_model(finding)
        case WorstAudio():
            return _worst_audio(finding)
        case AgainstChance():
            return _against_chance(finding)


def _nothing_shown(found: NothingShown) -> Statement:
    reason = "No run with irrelevant audio has a text-only run to compare it with."
    if found.runs:
        reason = "One side of each comparison has no answers at all."
    return Statement("Nothing can be said of the audio's effect.", reason, _caution(found.runs))


def _most_disturbed(found: MostDisturbed) -> Statement:
    ranking = found.ranking
    first, last = ranking.models[0], ranking.models[-1]
    evidence = f"Audio {_effect(first.effect, first.runs, 'their' if found.is_tie else 'its')}."
    least = f"{last.name} has the least, {percent(last.effect, '%')}."
    if found.is_tie:
        claim = "The models are equally disturbed."
    elif found.close:
        claim = f"{first.name} measures as the most disturbed model."
        evidence += f" Its lead over {listed(found.close)} may be chance. {least}"
    else:
        claim = f"{first.name} is the most disturbed model."
        evidence += f" Its lead is beyond chance. {least}"
    runs, doubts = [run for model in ranking.models for run in model.runs], list(deafness_doubts(ranking))
    return Statement(claim, evidence, _caution(runs, *_unranked(ranking), *doubts[:2]), found.about)


def _one_model(found: OneModel) -> Statement:
    runs, evidence = found.runs, _accuracy(found.accuracy_change)
    if found.effect:
        what = in_sentence(runs[0].label) if len({run.label for run in runs}) == 1 else "irrelevant audio"
        claim = f"{what} {_effect(found.effect, runs, 'the')}"
    else:
        claim = f"{percent(found.differing, '%')} of the answers differ between text alone and text with audio"
        claim += _on_average(runs)
    if not runs[0].measure.isolates_audio:
        remedy = "It samples, so many would differ without any audio. Add --repeats 4 to measure the audio's part."
        evidence = remedy + evidence
    caution = _caution(found.all_runs, *_unranked(found.ranking))
    return Statement(f"For {found.name}, {claim}.", evidence.strip(), caution, found.about)


def _worst_audio(found: WorstAudio) -> Statement:
    first, second = found.first, found.second
    claim = f"The worst audio{'' if found.is_clear else ', as measured,'} is {in_sentence(first.name)}."
    gap = "is beyond chance" if second.name in first.more_than else "may be chance"
    evidence = f"It {_effect(first.effect, first.runs, 'the')}.{_accuracy(found.accuracy_change)}"
    evidence += f" Next is {in_sentence(second.name)} at {percent(second.effect, '%')}, and the gap {gap}."
    return Statement(claim, evidence, _caution(first.runs), found.about)


def _against_chance(found: AgainstChance) -> Statement:
    run, estimate = found.about, found.estimate
    if not estimate:
        remedy = "There is no control run, which asks the questions again without audio. A sweep makes one."
        return Statement("Whether this is beyond chance is unknown.", remedy, about=run)
    where = f"{in_sentence(run.label)} on {run.source.task}"
    if run.measure is Measure.DISTURBANCE:
        evidence = f"With {where}, the disturbance is {percent(estimate, '%')}. Sampling alone would give zero."
    else:
        evidence = f"Two text-only runs differ on {number(run.estimates['noise_floor'].value)}% of the questions. "
        evidence += f"With {where}, the excess over that is {change(estimate, ' points')}."
    if found.is_beyond_chance:
        return Statement(f"The effect on {run.source.model} is beyond chance.", evidence, _caution([run]), run)
    if estimate.is_above_zero:
        evidence += " That is too little, given how many tests this report makes."
    return Statement(f"For {run.source.model}, this may be chance.", evidence, _caution([run]), run)


def _effect(effect: Estimate, runs: list[ScoredRun], whose: str) -> str:
    measure = common_measure(run.decoding for run in runs)
    size = percent(effect, measure.unit)
    if measure is Measure.DISTURBANCE:
        return f"causes a disturbance of {size} in {whose} answers{_on_average(runs)}"
    return f"flips {size} of {whose} answers between right and wrong{_on_average(runs)}"


def _on_average(runs: list[ScoredRun]) -> str:
    names = {"model": {run.source.model for run in runs}, "condition": {run.label for run in runs}}
    names["task"] = {run.source.task for run in runs}
    over = [counted(len(each), noun) for noun, each in names.items() if len(each) > 1]
    return f", on average over {listed(over)}" if over else ""


def _accuracy(estimate: Estimate | None) -> str:
    return f" Accuracy changes by {change(estimate, ' points')}." if estimate else ""


def _caution(runs: list[ScoredRun], *more: str) -> str:
    return "; ".join([*more, *first_caution(runs)])


def _unranked(ranking: Ranking | None) -> Iterator[str]:
    reasons = ranking.unranked if ranking else {}
    for reason, models in grouped(reasons, reasons.__getitem__).items():
        yield f"the ranking leaves out {listed(models)}: {UNRANKED[reason]}"
