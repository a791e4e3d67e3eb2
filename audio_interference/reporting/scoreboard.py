"""Each mitigation of a model against none: what it avoids, and what that costs in accuracy, listening and tokens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from audio_interference.conditions.condition import Role
from audio_interference.provenance.doubts import edited_mitigations
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.outcomes import Outcomes, PerQuestion, average, difference, ratio, share
from audio_interference.reporting.scored import LEVEL, Decoding, ScoredRun
from audio_interference.reporting.wording import first_caution
from audio_interference.scoring.estimates import Estimate, pooled
from audio_interference.scoring.statistics import holm_adjusted
from audio_interference.tasks.task import Listening


class _Pair(NamedTuple):
    run: ScoredRun
    plain: ScoredRun  # the same without the mitigation


@dataclass(eq=False, kw_only=True)
class Line:
    """Each figure is the mean of the tasks' own, and those that are not by condition are averaged over conditions."""

    decoding: Decoding
    # The flips, or with repeats the disturbance, that it avoids; for no mitigation, those that there are.
    effects: dict[str, Estimate]  # by condition. Empty where chance flips answers too, since removing those is no gain
    effect: Estimate | None
    text_accuracy: Estimate | None
    audio_accuracy: Estimate | None
    floor: Estimate | None
    listening: dict[str, Estimate | None]  # by task: the share retained, or for no mitigation the gain
    cautions: list[str] = field(default_factory=list)
    has_failures: bool = False  # the figures then leave some questions out

    # Against no mitigation:
    harm_avoided: Estimate | None = None
    text_accuracy_change: Estimate | None = None
    audio_accuracy_change: Estimate | None = None
    tokens: Estimate | None = None  # as a multiple
    requests: float = 1  # for one answer
    is_beyond_chance: bool = False  # of `benefit`, among all the report's lines

    @property
    def name(self) -> str:
        return self.decoding.fix or "none"

    @property
    def benefit(self) -> Estimate | None:
        return self.effect or self.harm_avoided

    @property
    def least_retained(self) -> Estimate | None:
        return min(filter(None, self.listening.values()), key=lambda each: each.value, default=None)


@dataclass(frozen=True)
class Board:
    model: str
    tasks: list[str]
    plain: Line
    lines: list[Line]
    only_speech: bool  # every listening task is one of spoken questions


def scoreboards(runs: list[ScoredRun]) -> list[Board]:
    """One for each model and plain decoding that a mitigation was held against."""
    by_file = {run.source.file: run for run in runs}
    pairs = [
        _Pair(run, by_file[run.unmitigated_file])
        for run in runs
        if run.unmitigated_file and run.condition.role is not Role.PLACEBO
    ]
    boards = [
        _board(group, runs)
        for group in grouped(pairs, lambda pair: (pair.run.source.model, pair.plain.decoding)).values()
    ]
    tested = {line: line.benefit.p_value for board in boards for line in board.lines if line.benefit}
    for line, p_value in zip(tested, holm_adjusted([p or 0.0 for p in tested.values()]), strict=True):
        line.is_beyond_chance = p_value < LEVEL
    return boards


def unheld(runs: list[ScoredRun]) -> Iterator[str]:
    """The mitigations that are on no board."""
    compared = [run for run in runs if run.decoding.mitigated and (run.comparison or run.listened)]
    for (model, fix), group in grouped(compared, lambda run: (run.source.model, run.decoding.fix)).items():
        if not any(run.unmitigated_file for run in group):
            yield f"{model} has no run without {fix} to hold it against. Add none to --mitigations."


def _board(pairs: list[_Pair], all_runs: list[ScoredRun]) -> Board:
    plain = list(dict.fromkeys(pair.plain for pair in pairs))
    lines = [_mitigated_line(group, plain) for group in grouped(pairs, lambda pair: pair.run.decoding).values()]
    for line in lines:  # over all models, since the findings speak of it as one fix
        namesakes = [run.source.description for run in all_runs if run.decoding.fix == line.decoding.fix]
        line.cautions += edited_mitigations(namesakes)
    listening = [run for run in plain if run.listened]
    return Board(
        model=plain[0].source.model,
        tasks=list(dict.fromkeys(run.source.task for run in plain if run.comparison)),
        plain=_plain_line(plain),
        lines=lines,
        only_speech=bool(listening) and all(run.source.description.listening is Listening.SPOKEN for run in listening),
    )


def _plain_line(runs: list[ScoredRun]) -> Line:
    disturbed = [run for run in runs if run.comparison]
    return Line(
        decoding=runs[0].decoding,
        effects=_by_condition(disturbed, lambda run: run.estimates.get(run.decoding.measure or "")),
        effect=_pooled(list(map(share, _effects(disturbed)))),
        text_accuracy=_text_accuracy(disturbed),
        audio_accuracy=_share(disturbed, lambda each: each.correct),
        floor=_floor(disturbed),
        listening={run.source.task: run.listened.gain for run in runs if run.listened},
        cautions=first_caution(runs),
    )


def _mitigated_line(pairs: list[_Pair], all_plain: list[ScoredRun]) -> Line:
    runs = [pair.run for pair in pairs]
    mitigated, plain = ([run for run in side if run.comparison] for side in zip(*pairs, strict=True))
    cautions = first_caution(runs)
    if missing := len(all_plain) - len(pairs):
        cautions.append(f"it lacks {missing} of the {len(all_plain)} runs, so its averages are over fewer")
    return Line(
        decoding=runs[0].decoding,
        effects=_by_condition(mitigated, _avoided),
        effect=_pooled(list(map(difference, _effects(plain), _effects(mitigated)))),
        text_accuracy=_text_accuracy(mitigated),
        audio_accuracy=_share(mitigated, lambda each: each.correct),
        floor=_floor(mitigated),
        listening={run.source.task: run.listened.retained for run in runs if run.listened},
        cautions=cautions,
        has_failures=any(run.errors for run in runs),
        requests=fmean(run.samples_an_answer for run in mitigated or runs),
        harm_avoided=_difference(mitigated, plain, lambda each: each.change),
        text_accuracy_change=_difference(
            _one_a_task(mitigated), _one_a_task(plain), lambda each: each.baseline_correct
        ),
        audio_accuracy_change=_difference(mitigated, plain, lambda each: each.correct),
        tokens=_tokens(mitigated or runs, plain or [pair.plain for pair in pairs]),
    )


_Measure = Callable[[Outcomes], PerQuestion]


def _by_task(runs: list[ScoredRun], measure: _Measure) -> list[PerQuestion]:
    tasks = grouped(runs, lambda run: run.source.task).values()
    return [average([measure(run.outcomes) for run in group if run.outcomes]) for group in tasks]


def _pooled(estimates: list[Estimate | None]) -> Estimate | None:
    known = list(filter(None, estimates))
    return pooled(known) if known and len(known) == len(estimates) else None


def _share(runs: list[ScoredRun], measure: _Measure) -> Estimate | None:
    return _pooled([share(marks) if marks else None for marks in _by_task(runs, measure)])


def _difference(runs: list[ScoredRun], others: list[ScoredRun], measure: _Measure) -> Estimate | None:
    return _pooled(list(map(difference, _by_task(runs, measure), _by_task(others, measure))))


def _one_a_task(runs: list[ScoredRun]) -> list[ScoredRun]:
    return [group[0] for group in grouped(runs, lambda run: run.source.task).values()]


def _text_accuracy(runs: list[ScoredRun]) -> Estimate | None:
    return _share(_one_a_task(runs), lambda each: each.baseline_correct)


def _floor(runs: list[ScoredRun]) -> Estimate | None:
    return _pooled([run.estimates.get("noise_floor") for run in _one_a_task(runs)])


def _effects(runs: list[ScoredRun]) -> list[PerQuestion]:
    """Of each task, averaged over conditions."""
    tasks = grouped((run for run in runs if run.effect), lambda run: run.source.task).values()
    return list(filter(None, (average([effect for run in group if (effect := run.effect)]) for group in tasks)))


def _avoided(run: ScoredRun) -> Estimate | None:
    if not (run.gains and run.gains.effect_avoided):
        return None
    return run.gains.effect_avoided if run.decoding.is_sampled else run.gains.flips_avoided


def _by_condition(runs: list[ScoredRun], estimate: Callable[[ScoredRun], Estimate | None]) -> dict[str, Estimate]:
    conditions = grouped(runs, lambda run: run.label)
    return {label: found for label, group in conditions.items() if (found := _pooled(list(map(estimate, group))))}


def _tokens(runs: list[ScoredRun], plain: list[ScoredRun]) -> Estimate | None:
    if not all(run.outcomes and run.outcomes.tokens for run in (*runs, *plain)):
        return None

    def tokens(outcomes: Outcomes) -> PerQuestion:
        assert outcomes.tokens
        return outcomes.tokens

    return _pooled(list(map(ratio, _by_task(runs, tokens), _by_task(plain, tokens))))
