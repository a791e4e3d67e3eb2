"""Drawing each kind of figure."""

import re
from typing import Any

from audio_interference.analysis.contrasts import Fixed
from audio_interference.analysis.decoding import Measure, common_measure
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.overview import ModelRow
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.escaping import encodable
from audio_interference.reporting.figures.canvas import (
    COLOURS,
    REFERENCE,
    Panels,
    bars,
    finish,
    lay_out,
    percentages,
    series_styles,
    short,
)
from audio_interference.reporting.wording import NO_FIX

MEASURES = {
    # The measure's axis, and the estimate and the name of what it is held against.
    "influence_rate": ("Influence rate (%)", "noise_floor", "the noise floor"),
    "accuracy": ("Accuracy (%)", "baseline_accuracy", "text only"),
    "excess": ("Excess over the noise floor (points)", "", "zero"),
    "disturbance": ("Disturbance (%)", "", "zero"),
    "probability_shift": ("Probability shift (%)", "probability_shift_floor", "the noise floor"),
}
VARIABLES = {"duration": "Duration (s)", "level": "Level (dBFS)", "temperature": "Temperature"}
GAINS = {
    "harm_avoided": "Harm to accuracy avoided (points)",
    "accuracy_gain": "Accuracy gained (points)",
    "flips_avoided": "Flips avoided (points)",
    "shift_avoided": "Probability shift avoided (points)",
}
_UNJOINED = {"linestyle": "none"}
_MOST_CURVES = 4  # that can be told apart in one panel


def models(rows: list[ModelRow], conditions: list[str], measure: Measure, title: str) -> Any:
    """In the order given. Lines join only a series, whose names differ in nothing but a number."""
    is_a_series = len({re.sub(r"\d+", "0", row.model) for row in rows}) == 1
    share_a_panel = len(conditions) <= _MOST_CURVES
    places = {label: ("All models" if share_a_panel else label, title) for label in conditions}
    width = max(4.0 if share_a_panel else 3.3, 0.45 * len(rows))
    figure, grid = lay_out(dict.fromkeys(places.values()), width, 3.2 if share_a_panel else 2.4, sharey=True)
    for place, (label, style) in enumerate(series_styles(conditions).items()):
        entries = {x: row.entries[label] for x, row in enumerate(rows) if label in row.entries}
        points = {x: found for x, entry in entries.items() if (found := entry.effect_in(measure))}
        among = (place, len(conditions)) if share_a_panel else (0, 1)
        look = style | {"label": short(label) if share_a_panel else None} | ({} if is_a_series else _UNJOINED)
        bars(grid[places[label]], list(points), list(points.values()), *among, **look)
    names = [short(row.model) + row.runs[0].source.shown_model.removeprefix(row.model) for row in rows]
    for axes in grid.values():
        axes.set_xticks(range(len(rows)), names, rotation=30, ha="right")
        axes.set_xlim(-0.4, len(rows) - 0.6)
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    return finish(figure, "Model", f"{measure.title} ({measure.unit})")


def _name_decoding(axes: Any, run: ScoredRun) -> None:
    """A figure may be pasted elsewhere without its caption."""
    which = ", ".join(filter(None, [short(str(run.decoding)), f"{run.accuracy.questions:,} questions"]))
    axes.set_title(f"{axes.get_title('left')}\n{which}", loc="left")


def dots(measure: str, panels: Panels) -> Any:
    axis, reference, reference_name = MEASURES[measure]
    labels = list(dict.fromkeys(run.label for group in panels.values() for run in group))
    figure, grid = lay_out(panels, 2.4, 0.55 + 0.2 * len(labels), 1.3, sharex=True, sharey=True)
    for key, group in panels.items():
        axes = grid[key]
        values, errors = percentages([run.estimates[measure] for run in group])
        axes.errorbar(
            values, [labels.index(run.label) for run in group], xerr=errors, fmt="o", color=COLOURS[0], clip_on=False
        )
        if held := next((run.estimates[reference] for run in group if reference in run.estimates), None):
            axes.axvline(
                100 * held.value, label=reference_name.removeprefix("the "), clip_on=False, zorder=3, **REFERENCE
            )
            axes.axvspan(100 * held.low, 100 * held.high, color="0.9", linewidth=0)
        if not reference:
            axes.axvline(0, **REFERENCE)
        _name_decoding(axes, group[0])
        axes.set_yticks(range(len(labels)), map(short, labels))
        axes.set_ylim(len(labels) - 0.5, -0.5)
    return finish(figure, axis)


def curves(variable: str, measure: str, panels: Panels) -> Any:
    axis, reference, reference_name = MEASURES[measure]
    styles = series_styles(name for lines in panels.values() for name in lines)
    figure, grid = lay_out(panels, 2.7, 1.9, sharey=True)
    for key, lines in panels.items():
        axes = grid[key]
        ticks = sorted({x for points in lines.values() for x in points})
        for place, (name, points) in enumerate(lines.items()):
            estimates = [run.estimates[measure] for run in points.values()]
            bars(axes, list(points), estimates, place, len(lines), label=short(name), **styles[name])
        if variable != "temperature":
            _name_decoding(axes, next(run for points in lines.values() for run in points.values()))
        runs = {x: run for points in lines.values() for x, run in points.items() if reference in run.estimates}
        held = {x: runs[x].estimates[reference] for x in sorted(runs)}
        if held:
            axes.plot(
                list(held),
                [100 * each.value for each in held.values()],
                label=reference_name.removeprefix("the "),
                **REFERENCE,
            )
            lows, highs = [100 * each.low for each in held.values()], [100 * each.high for each in held.values()]
            axes.fill_between(list(held), lows, highs, color="0.9", linewidth=0, zorder=0)
        if not reference:
            axes.axhline(0, **REFERENCE)
        if variable == "duration":
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    return finish(figure, VARIABLES.get(variable, encodable(variable)), axis)


def mitigations(gain: str, panels: Panels) -> Any:
    """A row for each condition, in which the fixes stand side by side."""

    def name(each: Fixed) -> str:
        decoding = each.run.decoding
        return encodable(str(decoding) if decoding.is_sampled and decoding.fix else each.name)

    fixed = [each for group in panels.values() for each in group]
    styles, labels = series_styles(map(name, fixed)), list(dict.fromkeys(each.run.label for each in fixed))
    costs = {key: [each.cost or 1 for each in group] for key, group in grouped(fixed, name).items()}
    figure, grid = lay_out(panels, 2.5, 0.7 + 0.09 * len(labels) * (1 + len(styles)), 1.3, sharex=True, sharey=True)
    for key, group in panels.items():
        axes = grid[key]
        axes.axvline(0, **REFERENCE)
        for fix, its in grouped(group, name).items():
            offset = 0.75 * ((list(styles).index(fix) + 0.5) / len(styles) - 0.5)
            values, errors = percentages([each.estimates[f"mitigation_{gain}"] for each in its])
            cost = " to ".join(dict.fromkeys(f"{end(costs[fix]):.1f}" for end in (min, max)))
            places = [labels.index(each.run.label) + offset for each in its]
            axes.errorbar(values, places, xerr=errors, label=f"{fix} ({cost}× tokens)", **styles[fix] | _UNJOINED)
        axes.set_yticks(range(len(labels)), map(short, labels))
        axes.set_ylim(len(labels) - 0.5, -0.5)
    return finish(figure, GAINS[gain])


def trade_off(panels: Panels) -> Any:
    styles = series_styles([NO_FIX, *(line.curve for lines in panels.values() for line in lines)])
    figure, grid = lay_out(panels, 2.9, 2.3, sharex=True, sharey=True)
    all_lines = [line for lines in panels.values() for line in lines]
    has_two_scales = len({line.measure is Measure.SHIFT for line in all_lines}) > 1
    by_harm = has_two_scales or any(not line.effect for line in all_lines)
    for key, lines in panels.items():
        axes = grid[key]
        axes.axhline(0, **REFERENCE)
        axes.axvline(100, **REFERENCE)
        axes.errorbar([100], [0], label=NO_FIX, **styles[NO_FIX] | _UNJOINED)
        for name, points in grouped(lines, lambda line: line.curve).items():
            points.sort(key=lambda line: line.setting or ("", 0))
            x, across = percentages([line.least_retained for line in points])
            y, upwards = percentages([line.harm_avoided if by_harm else line.effect for line in points])
            style = styles[name] | {"linestyle": "-" if points[1:] else "none", "elinewidth": 0.5}
            axes.errorbar(x, y, xerr=across, yerr=upwards, label=encodable(name), **style)
            labelled = [(place, line.setting) for place, line in zip(zip(x, y, strict=True), points, strict=True)]
            for place, here in grouped((each for each in labelled if each[1]), lambda each: each[0]).items():
                values = ", ".join(f"{setting[1]:g}" for _, setting in here)
                axes.annotate(values, place, (3, 3), textcoords="offset points", color=style["color"], fontsize=6.5)
    measure = common_measure(run.decoding for line in all_lines for run in (line, line.plain or line))
    avoided = "Harm to accuracy" if by_harm else measure.noun.capitalize()
    return finish(figure, "Listening retained (%), on the task where it is least", f"{avoided} avoided (points)")


def categories(panels: Panels) -> Any:
    styles = series_styles(run.label for group in panels.values() for run in group)
    names = list(dict.fromkeys(name for group in panels.values() for run in group for name in run.flips.by_category))
    figure, grid = lay_out(panels, 2.5, 0.7 + 0.1 * len(names) * (1 + len(styles)), 1, sharex=True, sharey=True)
    for key, group in panels.items():
        for index, run in enumerate(group):
            values, errors = percentages(list(run.flips.by_category.values()))
            places = [names.index(name) + 0.75 * ((index + 0.5) / len(group) - 0.5) for name in run.flips.by_category]
            style = styles[run.label] | _UNJOINED
            grid[key].errorbar(values, places, xerr=errors, label=short(run.label), **style)
        grid[key].set_yticks(range(len(names)), names)
        grid[key].set_ylim(len(names) - 0.5, -0.5)
        _name_decoding(grid[key], group[0])
    return finish(figure, MEASURES["influence_rate"][0])
