"""Which figures a study's runs support, and what each says of itself."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from audio_interference.analysis.contrasts import Fixed
from audio_interference.analysis.curves import Curves, curves, variables_of
from audio_interference.analysis.decoding import common_measure
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.grouping import grouped, main_runs
from audio_interference.analysis.overview import Overview
from audio_interference.analysis.scoreboard import Board
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.figures import plots
from audio_interference.reporting.figures.canvas import Panels
from audio_interference.reporting.figures.plots import GAINS, MEASURES
from audio_interference.reporting.task_tables import file_stem
from audio_interference.reporting.wording import SHIFT_MEANING, counted, listed

_INTERVALS = "Bars and bands are 95% intervals."
_MEANINGS = {
    "influence_rate": "The influence rate is the share of answers that flip between right and wrong, and the noise "
    "floor is that share between two text-only runs.",
    "excess": "The excess is how many more answers differ from a second text-only run with the audio than without.",
    "disturbance": "The disturbance is the audio's effect on a model that samples, without what sampling changes.",
    "probability_shift": SHIFT_MEANING,
    "shift_avoided": SHIFT_MEANING,
    "harm_avoided": "Harm is the accuracy that audio costs.",
    "accuracy_gain": "A vote gains accuracy even without audio, so this alone does not show robustness.",
    "flips_avoided": "Sampled runs are left out, since many of their flips are chance.",
}


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    draw: Callable[[], Any] | None  # None where the data does not support it


def charts(analysis: Analysis) -> Iterator[Chart]:
    groups = _panels(analysis.runs)
    main = {key: main_runs(group) for key, group in groups.items()}
    compared = {key: [run for run in group if run.comparison and not run.is_void] for key, group in main.items()}
    yield _models("models", analysis.overview, direct=False)
    yield _models("models_direct", analysis.overview, direct=True)
    yield _trade_off(analysis.boards)
    for measure, (axis, _, reference) in MEASURES.items():
        panels = {key: [run for run in group if _adds(measure, run)] for key, group in compared.items()}
        caption = f"{axis} by condition. It is held against {reference}. {_MEANINGS.get(measure, '')}"
        yield _chart(measure, caption, partial(plots.dots, measure), panels)
    for variable in variables_of(analysis.runs):
        for measure, (axis, _, _) in MEASURES.items():
            caption = f"{axis} over {variable}. {_MEANINGS.get(measure, '')}"
            if (variable, measure) == ("temperature", "influence_rate"):
                caption += " A run shares its seed with its baseline, so it can flip less than the floor."
            sources = groups if variable == "temperature" else main
            lines = {key: _curves(variable, measure, group) for key, group in sources.items()}
            shown = [run for each in lines.values() for points in each.values() for run in points.values()]
            name = f"{file_stem(variable.replace(' ', '_').replace('.py', ''))}_{measure}"
            yield _chart(name, caption, partial(plots.curves, variable, measure), lines, shown)
    for gain, axis in GAINS.items():
        shown = [run for run, fixed in analysis.fixed.items() if _has_gain(gain, fixed)]
        mitigated = {key: [analysis.fixed[run] for run in group] for key, group in _panels(shown).items()}
        caption = f"{axis} by each fix. The legend gives what it costs. {_MEANINGS[gain]}"
        yield _chart(f"mitigation_{gain}", caption, partial(plots.mitigations, gain), mitigated, shown)
    categorised = {key: [run for run in group if len(run.flips.by_category) > 1] for key, group in compared.items()}
    yield _chart("mmlu_categories", "Influence rate by MMLU category.", plots.categories, categorised)


def _panels(runs: list[ScoredRun]) -> dict[tuple[str, str], list[ScoredRun]]:
    return grouped(runs, lambda run: (run.source.shown_model, run.source.task))


def _chart(
    name: str, caption: str, draw: Callable[[Panels], Any], panels: Panels, shown: list[ScoredRun] | None = None
) -> Chart:
    """`shown` is needed where a panel's content is not a list of runs."""
    if not (supported := {key: content for key, content in panels.items() if content}):
        return Chart(name, "", None)
    runs = shown or [run for group in supported.values() for run in group]
    return Chart(name, f"{caption.strip()} {_INTERVALS} {_which(runs)}", partial(draw, supported))


def _which(runs: list[ScoredRun]) -> str:
    def names(values: Iterable[object]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str, values))))

    models, tasks = names(run.source.shown_model for run in runs), names(run.source.task for run in runs)
    decodings = "; ".join(names(run.decoding for run in runs)) or "not recorded"
    plain = "" if any(run.decoding.mitigated for run in runs) else ", with no fix"
    return f"It shows {counted(len(runs), 'run')} of {listed(models, 6)} on {listed(tasks, 6)}{plain} ({decodings})."


def _models(name: str, overview: Overview, direct: bool) -> Chart:
    """A model that samples without repeats has no figure on this scale."""
    rows = [row for row in overview.rows if row.decoding.direct == direct and not row.decoding.mitigated]
    measure = common_measure(row.decoding for row in rows if row.decoding.measure.isolates_audio)
    rows = [
        row for row in rows if row.runs[0].measure_within(measure).isolates_audio and row.runs[0].measure.isolates_audio
    ]
    if len(rows) < 2:
        return Chart(name, "", None)
    conditions = [label for label in overview.conditions if any(label in row.entries for row in rows)]
    caption = "The audio's effect on each model. They are in the order given, and tasks count equally."
    which = _which([run for row in rows for run in row.runs])
    return Chart(
        name,
        f"{caption} {_INTERVALS} {which}",
        partial(plots.models, rows, conditions, measure, listed(overview.tasks)),
    )


def _trade_off(boards: list[Board]) -> Chart:
    panels = {
        (board.model, f"{', '.join(board.tasks)} ({board.plain.decoding})"): judged
        for board in boards
        if (judged := [line for line in board.lines if line.benefit and line.least_retained])
    }
    caption = "What each fix avoids, against the share of listening that it retains. The top right is best."
    which = f"It shows the scoreboard of {listed([f'{model} on {tasks}' for model, tasks in panels], 6)}."
    draw = partial(plots.trade_off, panels) if panels else None
    return Chart("robustness_listening", f"{caption} {_INTERVALS} {which}", draw)


def _adds(measure: str, run: ScoredRun) -> bool:
    """Where the floor is zero, the excess only repeats the influence rate."""
    if measure == "excess":
        return bool(run.comparison and run.comparison.noise_floor and run.comparison.noise_floor.value)
    return run.comparison is not None and measure in run.estimates


def _curves(variable: str, measure: str, runs: list[ScoredRun]) -> Curves:
    if not any(_adds(measure, run) for run in runs):
        return {}
    return curves(variable, [run for run in runs if measure in run.estimates and not run.is_void])


def _has_gain(gain: str, fixed: Fixed) -> bool:
    is_sampled = fixed.run.decoding.is_sampled
    has_it = bool(fixed.cost) and f"mitigation_{gain}" in fixed.estimates
    return has_it and {"harm_avoided": is_sampled, "flips_avoided": not is_sampled}.get(gain, True)
