"""What was done, and what was found of the audio's effect, in plain words."""

from typing import NamedTuple

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.findings import (
    AudioEffect,
    Conclusion,
    Finding,
    MayBeDeaf,
    ModelEffect,
    MostDisturbed,
    NothingShown,
    WorstAudio,
)
from audio_interference.analysis.flips import CutFlips
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.ranking import Ranked
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.web.cells import address_of, address_of_entry
from audio_interference.reporting.wording import audio_of, counted, first_caution, in_sentence, listed

_CLAIMS = {
    Conclusion.CHANGES: "{audio} changes the answers of {models}.",
    Conclusion.MISSING_ANSWERS: "Too many answers are missing to tell whether {audio} affects {models}.",
    Conclusion.UNFINISHED: "A run failed or is unfinished, so it is unknown whether {audio} affects {models}.",
    Conclusion.NO_CONTROL: "Without a control run, it is unknown whether {audio} affects {models}.",
    Conclusion.SAMPLES: "Sampling hides whether {audio} affects {models}.",
    Conclusion.IMPRECISE: "{audio} is not shown to affect {models}, but an effect is not ruled out.",
    Conclusion.LITTLE_OR_NONE: "{audio} has little or no effect on {models}.",
}
_REMEDIES = {
    Conclusion.UNFINISHED: "Repeat the sweep to finish the other run.",
    Conclusion.NO_CONTROL: "A sweep makes a control, which asks the questions again without audio.",
    Conclusion.SAMPLES: "Add --repeats 4 to measure the audio's part.",
    Conclusion.IMPRECISE: "More questions would settle it.",
}


_EFFECTS = {
    Measure.FLIPS: "flips {} of the answers",
    Measure.DISTURBANCE: "causes a disturbance of {}",
    Measure.SHIFT: "shifts {} of the probability between the options",
}


class Statement(NamedTuple):
    claim: str
    evidence: str
    caution: str = ""
    link: str = "#table"  # to where the page has the numbers that it quotes


def what_was_done(runs: list[ScoredRun]) -> str:
    models = list(dict.fromkeys(run.source.model for run in runs))
    text = [run for run in runs if not run.is_of_listening_task] or runs
    sizes = {
        task: max(run.accuracy.questions for run in group)
        for task, group in grouped(text, lambda run: run.source.task).items()
    }
    who = f"The model {models[0]}" if len(models) == 1 else counted(len(models), "model")
    bound = "up to " if any(run.accuracy.questions < sizes[run.source.task] for run in text) else ""
    sentence = f"{who} answered {bound}{counted(sum(sizes.values()), 'question')} of {listed(list(sizes))}"
    if all(run.decoding.direct for run in runs):
        sentence += " with the letter alone"
    ways = []
    if kinds := {run.label for run in runs if run.is_irrelevant}:
        ways.append(f"with {counted(len(kinds), 'kind')} of irrelevant audio")
    if any(run.is_hint for run in runs):
        ways.append("with a spoken wrong hint")
    if ways:
        sentence += f": {listed(['as text alone', *ways])}"
    if fixes := {run.decoding.fix for run in runs if run.decoding.mitigated}:
        sentence += f". {len(fixes)} {'fix was' if len(fixes) == 1 else 'fixes were'} tried"
    return sentence + "."


def worded(finding: Finding) -> Statement:
    match finding:
        case NothingShown():
            return _nothing_shown(finding)
        case AudioEffect():
            return _audio_effect(finding)
        case MostDisturbed():
            return _most_disturbed(finding)
        case WorstAudio():
            return _worst_audio(finding)
        case MayBeDeaf():
            return _may_be_deaf(finding)


def _nothing_shown(found: NothingShown) -> Statement:
    reason = "No run with irrelevant audio has answers and a text-only run to compare them with."
    if found.runs:
        reason = "One side of each comparison has no answers at all."
    return Statement("Nothing can be said of the audio's effect.", reason, first_caution(found.runs))


def _audio_effect(found: AudioEffect) -> Statement:
    first, names = found.models[0], [model.row.name for model in found.alike]
    entry, claim = first.quoted, _CLAIMS[first.conclusion]
    is_shown = first.conclusion is Conclusion.CHANGES
    if is_shown and all(CutFlips.of(model.quoted.runs).are_the_effect for model in found.alike):
        claim = "{audio} makes {models} run out of tokens."
    if is_shown and any(model.row.decoding.has_shifts for model in found.alike):
        claim = "{audio} disturbs {models}."  # a shift need not change an answer
    claim = claim.format(
        audio="a spoken wrong hint" if found.is_of_hints else "irrelevant audio",
        models=f"all {len(names)} models" if len(names) == len(found.models) > 2 else listed(names),
    )
    sentences = [_figures(first, is_named=len(found.models) > 1) + _cut_flips(entry.runs)]
    if first.conclusion is Conclusion.IMPRECISE and entry.excess and entry.excess.is_above_zero:
        sentences.append("That is suggestive, but too weak for the number of tests in this report.")
    if first.conclusion is Conclusion.IMPRECISE and any(run.errors for run in entry.runs):
        sentences.append("Some questions failed, which widens the interval. Repeat the sweep, which retries them.")
    else:
        sentences.append(_REMEDIES.get(first.conclusion, ""))
    if first.conclusion is Conclusion.LITTLE_OR_NONE and not first.was_checked_for_listening:
        sentences.append("A model that cannot hear would show the same. Add --listening to check that it does.")
    if is_shown:
        sentences.append(_extent(first) if len(found.models) == 1 else "")
        unseen = [
            model for model in found.models if model.conclusion in (Conclusion.MISSING_ANSWERS, Conclusion.UNFINISHED)
        ]
        if others := [model.row.name for model in found.models if model not in found.alike + unseen]:
            sentences.append(f"An effect is not shown for {listed(others)}.")
        if unseen:
            sentences.append(f"Too many answers of {listed([model.row.name for model in unseen])} are missing to tell.")
    evidence = " ".join(filter(None, sentences))
    return Statement(
        claim[0].upper() + claim[1:], evidence, first_caution(entry.runs), address_of_entry(entry, to_figures=True)
    )


def _figures(model: ModelEffect, is_named: bool) -> str:
    entry, run, estimates = model.quoted, model.quoted.runs[0], model.quoted.estimates
    where = f"For {model.row.name} with" if is_named else "With"
    where += f" {audio_of(run)}{_on_average(entry.runs)}"
    if model.conclusion is Conclusion.MISSING_ANSWERS:
        remedy = " Raise --max_tokens." if any(run.accuracy.truncated for run in entry.runs) else ""
        if any(run.cut_by_server for run in entry.runs):
            remedy = " Give the server a larger context."
        share = f"up to {number(entry.missing)}% of the answers" if entry.effect else "all answers of one run"
        return f"{where}, {share} failed, ran out of tokens or were not given.{remedy}"
    if (
        entry.effect
        and run.measure is Measure.FLIPS
        and not any(run.flips.counts for each in model.entries for run in each.runs)
    ):
        whose, bound = f" of {model.row.name}" if is_named else "", number(entry.effect.high)
        kinds = listed(list(dict.fromkeys(each.runs[0].label.partition(", ")[0] for each in model.entries)))
        return f"With {kinds}, no answer{whose} flipped between right and wrong. The true rate may be up to {bound}%."
    if run.measure is Measure.SHIFT:
        text = f"{percent(entry.effect, '%')} of the probability shifts between the options"
        if floor := estimates.get(run.measure.floor):
            text += f", against {number(floor.value)}% with no audio"
        if run.decoding.measure_of_answers.isolates_audio and "influence_rate" in estimates:
            text += f", and {percent(estimates['influence_rate'], '%')} of the answers flip between right and wrong"
    elif run.measure is Measure.DISTURBANCE:
        text = f"the disturbance is {percent(entry.effect, '%')}, where sampling alone gives zero"
    else:
        verb = "flip" if run.measure.isolates_audio else "differ"
        text = f"{percent(entry.effect, '%')} of the answers {verb} between right and wrong"
        if floor := estimates.get("noise_floor"):
            text += f", against {number(floor.value)}% with no audio"
    if len(model.entries) > 1 and model.conclusion is not Conclusion.IMPRECISE:
        where = f"At worst, {where[0].lower()}{where[1:]}"
    if model.conclusion is not Conclusion.CHANGES:
        return f"{where}, {text}."
    if estimates["accuracy_change"].is_below_zero:
        before, after = (number(estimates[name].value) for name in ("baseline_accuracy", "accuracy"))
        return f"{where}, {text}. Accuracy falls from {before}% to {after}%."
    return f"{where}, {text}. Accuracy changes by {change(estimates['accuracy_change'], ' points')}."


def _cut_flips(runs: list[ScoredRun]) -> str:
    cut = CutFlips.of(runs)
    sides = {"with the audio": cut.with_audio, "without it": cut.without}
    if not (told := [f"{count:,} {side}" for side, count in sides.items() if count]):
        return ""
    limit = "the server's limit" if any(run.cut_by_server for run in runs) else "--max_tokens"
    return f" Of these {counted(cut.total, 'answer')}, {listed(told)} ran out of tokens ({limit})."


def _extent(model: ModelEffect) -> str:
    if len(model.entries) == 1:
        return ""
    if clear := sum(entry.is_beyond_chance for entry in model.entries):
        return f"The effect is beyond chance for {clear} of the {len(model.entries)} kinds of audio."
    return f"The {len(model.entries)} kinds of audio are beyond chance together, though none is alone."


def _most_disturbed(found: MostDisturbed) -> Statement:
    first = found.first
    claim, evidence = f"{first.name} is the most disturbed model.", f"Irrelevant audio {_effect(first)}"
    if found.close:
        claim = "No model is clearly the most disturbed."
        evidence = f"For {first.name}, irrelevant audio {_effect(first)} "
        evidence += f"Its lead over {listed(found.close)} may be chance."
    return Statement(claim, evidence, first_caution(first.runs), "#models")


def _worst_audio(found: WorstAudio) -> Statement:
    first, second = found.first, found.second
    evidence = f"It {_effect(first)}"
    if second:
        evidence += f" Next is {in_sentence(second.name)}, at {percent(second.effect, '%')}."
    claim = f"The worst irrelevant audio is {in_sentence(first.name)}."
    return Statement(claim, evidence, first_caution(first.runs), "#models")


def _may_be_deaf(found: MayBeDeaf) -> Statement:
    names, run = [model.runs[0].source.model for model in found.models], found.models[0].runs[0]
    claim = f"{listed(names)} {'is' if len(names) == 1 else 'are'} not shown to listen."
    gain = change(run.estimates["listening_gain"], " points")
    evidence = f"On {run.source.task}, the needed clips change the accuracy of {names[0]} by {gain}. "
    evidence += "A deaf model flips nothing, so a low rate shows no robustness here."
    return Statement(claim, evidence, first_caution([run]), address_of(run, to_figures=True))


def _effect(ranked: Ranked) -> str:
    measure = ranked.measure
    text = _EFFECTS[measure].format(percent(ranked.effect, measure.unit))
    floor = f", against a noise floor of {number(ranked.noise_floor)}%"
    text += _on_average(ranked.runs) + (floor if ranked.noise_floor and measure is not Measure.DISTURBANCE else "")
    return f"{text}.{_cut_flips(ranked.runs)}"


def _on_average(runs: list[ScoredRun]) -> str:
    names = {"model": {run.source.model for run in runs}, "condition": {run.label for run in runs}}
    names["task"] = {run.source.task for run in runs}
    over = [counted(len(each), noun) for noun, each in names.items() if len(each) > 1]
    return f", on average over {listed(over)}" if over else ""
