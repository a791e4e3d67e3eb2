"""What was done, and at most five findings, in plain words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audio_interference.conditions.condition import Role
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.outcomes import PerQuestion, average, difference, share
from audio_interference.reporting.overview import Overview, evidence_of, is_beyond_chance
from audio_interference.reporting.ranking import Ranked, Ranking, in_order, measured
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.wording import counted, first_caution, in_sentence, listed, signed, with_unit
from audio_interference.scoring.estimates import Estimate, pooled


class Finding(NamedTuple):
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


def effect_findings(overview: Overview, ranking: Ranking | None) -> Iterator[Finding]:
    """Three at most: the model, the audio, and chance."""
    heard = {row.name: [run for run in row.runs if run.condition.role is Role.DISTRACTOR] for row in overview.rows}
    everything = [run for group in heard.values() for run in group]
    usable = {name: kept for name, group in heard.items() if (kept := [run for run in group if not run.is_void])}
    if not usable:
        reason = "One side of each comparison has no answers at all." if everything else _NO_COMPARISON
        yield Finding("Nothing can be said of the audio's effect.", reason, _caution(everything))
        return
    if ranking and len(ranking.models) > 1:
        ranked = {model.name for model in ranking.models}
        yield _most_disturbed(ranking)
        worst_model, studied = ranking.models[0].runs, [run for run in everything if run.source.model in ranked]
    else:
        name = max(usable, key=lambda name: bool(usable[name][0].effect))
        worst_model = studied = usable[name]
        yield _one_model(name, studied, ranking)
    if worst_audio := _worst_audio([run for run in studied if run.effect and not run.is_void]):
        yield worst_audio
    yield _against_chance(worst_model)


_NO_COMPARISON = "No run with irrelevant audio has a text-only run to compare it with."
_SAMPLES = "It samples, so many would differ without any audio. Add --repeats 4 to measure the audio's part."


def _pooled(runs: list[ScoredRun], values: Iterable[PerQuestion | None]) -> list[PerQuestion]:
    """A mean for each task."""
    tasks = grouped(zip(runs, values, strict=True), lambda pair: pair[0].stimuli.questions).values()
    return list(filter(None, (average([each for _, each in group if each]) for group in tasks)))


def _difference(runs: list[ScoredRun], first: list[PerQuestion], second: list[PerQuestion]) -> Estimate | None:
    found = list(filter(None, map(difference, _pooled(runs, first), _pooled(runs, second))))
    return pooled(found) if found else None


def _accuracy_change(runs: list[ScoredRun]) -> str:
    outcomes = [run.outcomes for run in runs if run.outcomes]
    change: Estimate | None = runs[0].estimates["accuracy_change"]  # as its table gives it
    if len(runs) > 1:
        change = _difference(runs, [each.correct for each in outcomes], [each.baseline_correct for each in outcomes])
    return f" Accuracy changes by {signed(change, ' points')}." if change else ""


def _effect(entry: Ranked, whose: str) -> str:
    if any(run.decoding.repeats > 1 for run in entry.runs):
        return f"causes a disturbance of {with_unit(entry.effect, '%')} in {whose} answers"
    return f"flips {with_unit(entry.effect, '%')} of {whose} answers between right and wrong"


def _on_average(runs: list[ScoredRun]) -> str:
    names = {"model": {run.source.model for run in runs}, "condition": {run.label for run in runs}}
    names["task"] = {run.source.task for run in runs}
    over = [counted(len(each), noun) for noun, each in names.items() if len(each) > 1]
    return f", on average over {listed(over)}" if over else ""


def _worst(runs: list[ScoredRun]) -> ScoredRun:
    return max(runs, key=lambda run: run.estimates[run.decoding.measure or "influence_rate"].value)


def _caution(runs: list[ScoredRun], *more: str) -> str:
    return "; ".join([*filter(None, more), *first_caution(runs)])


def _unranked(ranking: Ranking | None) -> str:
    by_reason = grouped(ranking.unranked if ranking else (), lambda model: ranking and ranking.unranked[model])
    return "; ".join(f"the ranking leaves out {listed(models)}: {reason}" for reason, models in by_reason.items())


def _most_disturbed(ranking: Ranking) -> Finding:
    first, *others = ranking.models
    close = [other.name for other in others if other.name not in first.more_than]
    if first.effect.value == others[-1].effect.value:
        claim, lead = "The models are equally disturbed.", ""
    elif close:
        claim, lead = (
            f"{first.name} measures as the most disturbed model.",
            f" Its lead over {listed(close)} may be chance.",
        )
    else:
        claim, lead = f"{first.name} is the most disturbed model.", " Its lead is beyond chance."
    least = f" {others[-1].name} has the least, {with_unit(others[-1].effect, '%')}." if lead else ""
    evidence = f"Audio {_effect(first, 'its' if lead else 'their')}{_on_average(first.runs)}.{lead}{least}"
    caution = _caution([run for model in ranking.models for run in model.runs], _unranked(ranking), *ranking.doubts[:2])
    return Finding(claim, evidence, caution, _worst(first.runs))


def _one_model(name: str, runs: list[ScoredRun], ranking: Ranking | None) -> Finding:
    caution = _caution(runs, _unranked(ranking))
    runs = [run for run in runs if bool(run.effect) == bool(runs[0].effect)]
    if runs[0].effect and all((entry := measured(name, runs)).by_task):
        what = in_sentence(runs[0].label) if len({run.label for run in runs}) == 1 else "irrelevant audio"
        claim = f"For {name}, {what} {_effect(entry, 'the')}{_on_average(runs)}."
        return Finding(claim, _accuracy_change(runs).strip(), caution, _worst(runs))
    runs = runs if not runs[0].effect and _flipped(runs) else [_worst(runs)]
    differ = with_unit(pooled(list(map(share, _flipped(runs)))), "%")
    claim = f"For {name}, {differ} of the answers differ between text alone and text with audio{_on_average(runs)}."
    evidence = "" if runs[0].effect else _SAMPLES
    return Finding(claim, (evidence + _accuracy_change(runs)).strip(), caution, _worst(runs))


def _flipped(runs: list[ScoredRun]) -> list[PerQuestion]:
    return _pooled(runs, [run.outcomes.flipped if run.outcomes else None for run in runs])


def _worst_audio(runs: list[ScoredRun]) -> Finding | None:
    """Among the conditions that the most models and tasks had, and on just those."""
    conditions = grouped(runs, lambda run: run.label)
    places = {label: {(run.source.model, run.source.task) for run in group} for label, group in conditions.items()}
    shared = set.intersection(*places.values()) if places else set()
    if not shared:
        shared = max(places.values(), key=len, default=set())
    entries = in_order(
        [
            measured(label, [run for run in group if (run.source.model, run.source.task) in shared])
            for label, group in conditions.items()
            if places[label] >= shared
        ]
    )
    if len(entries) < 2 or entries[0].effect.value == entries[-1].effect.value:
        return None
    first, second = entries[:2]
    is_clear = len(first.more_than) == len(entries) - 1
    claim = f"The worst audio{'' if is_clear else ', as measured,'} is {in_sentence(first.name)}."
    gap = "is beyond chance" if second.name in first.more_than else "may be chance"
    evidence = f"It {_effect(first, 'the')}{_on_average(first.runs)}.{_accuracy_change(first.runs)}"
    evidence += f" Next is {in_sentence(second.name)} at {with_unit(second.effect, '%')}, and the gap {gap}."
    return Finding(claim, evidence, _caution(first.runs), _worst(first.runs))


def _against_chance(runs: list[ScoredRun]) -> Finding:
    """By the clearest of one model's runs. Its p-value allows for all the report's tests, and so for the choice."""
    model = runs[0].source.model
    if not (tested := [run for run in runs if evidence_of(run) in run.estimates]):
        remedy = "There is no control run, which asks the questions again without audio. A sweep makes one."
        return Finding("Whether this is beyond chance is unknown.", remedy, about=_worst(runs))
    run = max(tested, key=lambda run: (is_beyond_chance(run), run.estimates[evidence_of(run)].value))
    estimate, where = run.estimates[evidence_of(run)], f"{in_sentence(run.label)} on {run.source.task}"
    if run.decoding.repeats > 1:
        evidence = f"With {where}, the disturbance is {with_unit(estimate, '%')}. Sampling alone would give zero."
    else:
        floor = run.estimates["noise_floor"].value
        evidence = f"Two text-only runs differ on {floor:.1%} of the questions. "
        evidence += f"With {where}, the excess over that is {signed(estimate, ' points')}."
    if is_beyond_chance(run):
        return Finding(f"The effect on {model} is beyond chance.", evidence, _caution([run]), run)
    if estimate.low > 0:
        evidence += " That is too little, given how many tests this report makes."
    return Finding(f"For {model}, this may be chance.", evidence, _caution([run]), run)
