"""Each mitigation of a model against none: what it avoids, and what that costs in accuracy, listening and tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from statistics import fmean

from audio_interference.analysis.aggregates import (
    BASELINE_CORRECT,
    CORRECT,
    FLIPPED,
    RIGHT_PROBABILITY_CHANGE,
    Aggregate,
    compared,
    effect_in,
    outcome,
)
from audio_interference.analysis.contrasts import Fixed
from audio_interference.analysis.decoding import Decoding, Measure, common_measure
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.comparing.per_question import ratio
from audio_interference.conditions.condition import Role
from audio_interference.provenance.doubts import edited_mitigations
from audio_interference.scoring.estimates import Estimate
from audio_interference.tasks.task import Listening
from audio_interference.terminal.calls import numbers_among, read_arguments, spell_call

_CHANGE = outcome(lambda each: each.change)


@dataclass(frozen=True, eq=False, kw_only=True)
class Benefit:
    """Of a mitigation under one condition: in the runs' measure, or where chance flips answers too, in accuracy."""

    runs: list[ScoredRun]
    plain_runs: list[ScoredRun]
    before: Estimate  # without the mitigation
    avoided: Estimate
    measure: Measure | None  # None for accuracy

    @property
    def is_hint(self) -> bool:
        return self.runs[0].is_hint


@dataclass(frozen=True, eq=False, kw_only=True)
class Line:
    """Each figure is the mean of the tasks' own. Means over conditions never mix hints with irrelevant audio."""

    runs: list[ScoredRun]
    name: str = "no fix"
    text_accuracy: Estimate | None
    audio_accuracy: Estimate | None
    floor: Estimate | None  # in its measure
    flips: Estimate | None
    right_probability_change: Estimate | None
    listening: dict[str, Estimate | None]  # by task: the share retained, or for no mitigation the gain

    # Against no mitigation:
    plain: "Line | None" = None  # of the same conditions and tasks
    benefits: dict[str, Benefit] = field(default_factory=dict)  # by condition
    measure: Measure | None = None  # of the next
    effect: Estimate | None = None  # avoided. None where chance flips answers too, since removing those is no gain
    flips_avoided: Estimate | None = None  # beside a shift, which a fix may lessen only by making the model unsure
    harm_avoided: Estimate | None = None
    text_accuracy_change: Estimate | None = None
    audio_accuracy_change: Estimate | None = None
    tokens: Estimate | None = None  # as a multiple
    requests: float = 1  # for one answer
    lacking: int = 0  # of the runs that there are without a mitigation
    edits: list[str] = field(default_factory=list)  # cautions on the mitigation's script
    curve: str = ""  # shared by the settings of a fix that differ in one number
    setting: tuple[str, float] | None = None  # that number, with its name

    @property
    def model(self) -> str:
        """The one that it is to fix."""
        return (self.plain or self).runs[0].source.shown_model

    @property
    def decoding(self) -> Decoding:
        return self.runs[0].decoding

    @property
    def benefit(self) -> Estimate | None:
        return self.effect or self.harm_avoided

    @property
    def least_retained(self) -> Estimate | None:
        return min(filter(None, self.listening.values()), key=lambda each: each.value, default=None)

    @property
    def listens_less(self) -> bool:
        return bool(self.least_retained and self.least_retained.high < 1)


@dataclass(frozen=True)
class Board:
    model: str
    tasks: list[str]
    plain: Line
    lines: list[Line]
    only_speech: bool  # every listening task is one of spoken questions


def scoreboards(runs: list[ScoredRun], fixed: list[Fixed]) -> list[Board]:
    """One for each model and plain decoding that a mitigation was held against."""
    heard = [each for each in fixed if each.run.condition.role is not Role.PLACEBO]
    groups = grouped(heard, lambda each: (each.plain.source.model, each.plain.decoding)).values()
    return [_board(group, runs) for group in groups]


def unheld_fixes(runs: list[ScoredRun], fixed: list[Fixed]) -> list[tuple[str, str]]:
    """The model and the name of each mitigation that has no run without it to be held against."""
    held = {(each.run.source.model, each.run.decoding.fix) for each in fixed}
    tried = [run for run in runs if run.decoding.mitigated and (run.comparison or run.listened)]
    return [key for key in grouped(tried, lambda run: (run.source.model, run.decoding.fix)) if key not in held]


def _board(fixed: list[Fixed], all_runs: list[ScoredRun]) -> Board:
    plain = list(dict.fromkeys(each.plain for each in fixed))
    listening = [run for run in plain if run.listened]
    groups = grouped(fixed, lambda each: (each.run.source.model, each.run.decoding)).values()
    return Board(
        model=plain[0].source.shown_model,
        tasks=list(dict.fromkeys(run.source.task for run in plain if run.comparison)),
        plain=_plain_line(plain),
        lines=_on_curves([_mitigated_line(group, len(plain), all_runs) for group in groups]),
        only_speech=bool(listening) and all(run.source.description.listening is Listening.SPOKEN for run in listening),
    )


def _on_curves(lines: list[Line]) -> list[Line]:
    """Each script's settings are joined along the number that takes the most values."""
    placed = {line: replace(line, curve=line.name) for line in lines}
    families = grouped(lines, lambda line: (line.decoding.mitigation.call[0], line.decoding.mitigation.votes))
    for (script, _), family in families.items():
        given = {line: read_arguments(line.decoding.mitigation.call[1]) for line in family}
        values = grouped((each for line in family for each in numbers_among(given[line]).items()), itemgetter(0))
        varied = max(values, key=lambda name: len(set(values[name])), default=None)
        for line in family if varied and len(set(values[varied])) > 1 else ():
            if varied in (numbers := numbers_among(given[line])):
                curve = spell_call(script, tuple(each for each in given[line].items() if each[0] != varied))
                placed[line] = replace(line, curve=f"{curve}, by {varied}", setting=(varied, numbers[varied]))
    return list(placed.values())


def _averaged(runs: Iterable[ScoredRun]) -> list[ScoredRun]:
    """Those with irrelevant audio, or in a study without any, the hints."""
    compared_runs = [run for run in runs if run.comparison]
    return [run for run in compared_runs if not run.is_hint] or compared_runs


def _plain_line(runs: list[ScoredRun]) -> Line:
    together = Aggregate.by_name(_averaged(runs))
    return Line(
        runs=runs,
        text_accuracy=together.one_a_task.share(BASELINE_CORRECT),
        audio_accuracy=together.share(CORRECT),
        floor=together.one_a_task.estimate(runs[0].measure.floor),
        flips=together.share(FLIPPED),
        right_probability_change=together.change(RIGHT_PROBABILITY_CHANGE),
        listening={run.source.task: run.listened.gain for run in runs if run.listened},
    )


def _measure_of(fixed: list[Fixed]) -> Measure:
    return common_measure(run.decoding for each in fixed for run in (each.run, each.plain))


def _benefit(fixed: list[Fixed]) -> Benefit | None:
    (mitigated, plain), runs, plain_runs = _sides(fixed), [each.run for each in fixed], [each.plain for each in fixed]
    measure = _measure_of(fixed)
    is_of_accuracy = not all(run.effect_in(measure) for run in (*runs, *plain_runs))
    if is_of_accuracy:
        change = plain.estimate("accuracy_change")
        before, avoided = -change if change else None, mitigated.against(plain, _CHANGE)
    else:
        before, avoided = plain.estimate(measure.key), plain.against(mitigated, effect_in(measure))
    if not (before and avoided):
        return None
    return Benefit(
        runs=runs, plain_runs=plain_runs, before=before, avoided=avoided, measure=None if is_of_accuracy else measure
    )


def _mitigated_line(fixed: list[Fixed], plain_count: int, all_runs: list[ScoredRun]) -> Line:
    disturbed, averaged = [each for each in fixed if each.run.comparison], _averaged(each.run for each in fixed)
    mitigated, plain = _sides([each for each in fixed if each.run in averaged])
    conditions = grouped(disturbed, lambda each: each.run.label)
    spent, usual = (side.averages(outcome(lambda each: each.tokens)) for side in _sides(disturbed or fixed))
    # Of all models, since the findings speak of it as one fix.
    script = fixed[0].run.decoding.mitigation.call[0]
    namesakes = [run.source.description for run in all_runs if run.decoding.mitigation.call[0] == script]
    measure = _measure_of(fixed)
    is_greedy_shift = measure is Measure.SHIFT and not fixed[0].run.decoding.is_sampled
    return Line(
        runs=[each.run for each in fixed],
        name=fixed[0].name,
        plain=_plain_line([each.plain for each in fixed]),
        benefits={label: benefit for label, group in conditions.items() if (benefit := _benefit(group))},
        measure=measure,
        effect=plain.against(mitigated, effect_in(measure)),
        flips_avoided=plain.against(mitigated, FLIPPED) if is_greedy_shift else None,
        text_accuracy=mitigated.one_a_task.share(BASELINE_CORRECT),
        audio_accuracy=mitigated.share(CORRECT),
        floor=mitigated.one_a_task.estimate(fixed[0].plain.measure.floor),
        flips=mitigated.share(FLIPPED),
        right_probability_change=mitigated.change(RIGHT_PROBABILITY_CHANGE),
        listening={
            each.run.source.task: each.estimates.get("listening_retained") for each in fixed if each.run.listened
        },
        harm_avoided=mitigated.against(plain, _CHANGE),
        text_accuracy_change=mitigated.one_a_task.against(plain.one_a_task, BASELINE_CORRECT),
        audio_accuracy_change=mitigated.against(plain, CORRECT),
        tokens=compared(spent, usual, ratio),
        requests=fmean(each.run.samples_an_answer for each in disturbed or fixed),
        lacking=plain_count - len(fixed),
        edits=list(edited_mitigations(namesakes)),
    )


def _sides(fixed: list[Fixed]) -> tuple[Aggregate, Aggregate]:
    """With the mitigation, and without."""
    return Aggregate.by_name(each.run for each in fixed), Aggregate.by_name(each.plain for each in fixed)
