"""The figures. Shapes and line styles carry the meaning, so they read in print and without colour vision."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from audio_interference.reporting.scoreboard import Board
from audio_interference.reporting.scored import ScoredRun, by_model_and_task, main_runs
from audio_interference.scoring.estimates import Estimate

_STYLE = {
    "font.size": 8, "axes.titlesize": 8.5, "figure.labelsize": 9, "axes.spines.top": False, "axes.spines.right": False,
    "legend.frameon": False, "lines.markersize": 4.5, "lines.linewidth": 1.1, "pdf.fonttype": 42,
    "text.parse_math": False,
}  # fmt: skip
_COLOURS = ["#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00"]  # Okabe and Ito's
_SERIES = [
    {"color": colour, "marker": marker, "linestyle": line}
    for marker, colour, line in zip("os^DvPX<>ph*", cycle(_COLOURS), cycle(["-", "--", "-.", ":"]), strict=False)
]
_REFERENCE = {"color": "0.35", "linestyle": (0, (1, 1.5)), "linewidth": 1.1}
_MEASURES = {
    # The measure's axis, and the estimate and the name of what it is held against.
    "influence_rate": ("Influence rate (%)", "noise_floor", "the noise floor"),
    "accuracy": ("Accuracy (%)", "baseline_accuracy", "text only"),
    "excess": ("Excess over the noise floor (points)", "", "zero"),
}
_VARIABLES = {"duration": "Duration (s)", "level": "Level (dBFS)", "temperature": "Temperature"}
_AMOUNTS = {"duration": "duration", "level": "dbfs"}  # the names that conditions have for them
_GAINS = {"accuracy_gain": "Accuracy gained (points)", "flips_avoided": "Flips avoided (points)"}
_INTERVALS = "Bars and bands are 95% intervals."

Panels = dict[tuple[str, str], Any]  # what to draw for each model and task


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    draw: Callable[[], Any] | None  # None where the data does not support it


def charts(runs: list[ScoredRun], boards: list[Board]) -> Iterator[Chart]:
    groups = by_model_and_task(runs)
    main = {key: main_runs(group) for key, group in groups.items()}
    compared = {key: [run for run in group if run.comparison] for key, group in main.items()}

    def chart(name: str, caption: str, draw: Callable[[Panels], Any], panels: Panels) -> Chart:
        supported = {key: content for key, content in panels.items() if content}
        return Chart(name, caption, partial(draw, supported) if supported else None)

    caption = f"Each mitigation's robustness against its listening. The top right is best. {_INTERVALS}"
    traded = {
        (board.model, f"{', '.join(board.tasks)} ({board.plain.decoding})"): judged
        for board in boards
        if (judged := [line for line in board.lines if line.benefit and line.least_retained])
    }
    yield chart("robustness_listening", caption, _trade_off, traded)
    for measure, (axis, _, reference) in _MEASURES.items():
        caption = f"{axis} by condition, against {reference}. {_INTERVALS}"
        panels = {key: [run for run in group if _adds(measure, run)] for key, group in compared.items()}
        yield chart(measure, caption, partial(_dots, measure), panels)
    for variable in _VARIABLES:
        for measure, (axis, _, _) in _MEASURES.items():
            caption = f"{axis} over {variable}. {_INTERVALS}"
            if (variable, measure) == ("temperature", "influence_rate"):
                caption += (
                    " A run shares its seed with its baseline, so it can flip less than the floor: see the excess."
                )
            sources = groups if variable == "temperature" else main
            lines = {key: _lines(variable, measure, group) for key, group in sources.items()}
            yield chart(f"{variable}_{measure}", caption, partial(_curves, variable, measure), lines)
    mitigated = {key: [run for run in group if _cost(run)] for key, group in groups.items()}
    for gain in _GAINS:
        caption = f"What each mitigation gains over none, against the tokens it costs. {_INTERVALS}"
        yield chart(f"mitigation_{gain}", caption, partial(_mitigations, gain), mitigated)
    categorised = {key: [run for run in group if len(run.categories) > 1] for key, group in compared.items()}
    yield chart("mmlu_categories", f"Influence rate by MMLU category. {_INTERVALS}", _categories, categorised)
    crossed = {key: [run for run in group if run.flips_against] for key, group in main.items()}
    caption = "The percentage of questions that flip between each pair of conditions, with its 95% interval."
    yield chart("pairwise_flips", caption, _pairs, {key: group for key, group in crossed.items() if len(group) > 2})


def render(draw: Callable[[], Any]) -> dict[str, bytes]:
    """The figure's bytes by file suffix."""
    files = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of glyphs that names lack
        figure = draw()
        for suffix, metadata in ("png", {}), ("pdf", {"CreationDate": None}):
            figure.savefig(buffer := io.BytesIO(), format=suffix, dpi=150, metadata=metadata)
            figure.set_layout_engine(None)  # it is laid out once
            files[suffix] = buffer.getvalue()
    return files


def _grid(panels: Panels, width: float, height: float, margin: float = 0.6, **sharing: Any) -> tuple[Any, Panels]:
    """Models down and tasks across; with one task, the models go across."""
    models, tasks = (list(dict.fromkeys(names)) for names in zip(*panels, strict=True))
    columns = len(tasks) if len(tasks) > 1 else min(3, len(models))
    places = {key: models.index(key[0]) * len(tasks) + tasks.index(key[1]) for key in panels}
    rows = max(places.values()) // columns + 1
    figure = Figure(figsize=(max(4.5, margin + width * columns), 0.8 + height * rows), layout="constrained")
    spaces = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for index, axes in enumerate(spaces):
        axes.set_visible(index in places.values())
        axes.tick_params(labelbottom=True)
    for key, place in places.items():
        spaces[place].set_title(
            textwrap.fill(_drawable(f"{key[0]} on {key[1]}"), 40, max_lines=2, placeholder="…"), loc="left"
        )
    return figure, {key: spaces[place] for key, place in places.items()}


def _finish(figure: Any, x_label: str, y_label: str = "") -> Any:
    figure.supxlabel(x_label)
    if y_label:
        figure.supylabel(y_label)
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = max(1, int(figure.get_figwidth() / (0.55 + 0.062 * max(map(len, entries)))))
        figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.18 * ((len(entries) - 1) // columns))
    return figure


def _percentages(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    """The values, and the lengths of their bars below and above."""
    below = [abs(100 * (each.low - each.value)) for each in estimates]
    above = [abs(100 * (each.high - each.value)) for each in estimates]
    return [100 * each.value for each in estimates], [below, above]


def _styles(names: Iterator[str]) -> dict[str, Any]:
    return dict(zip(dict.fromkeys(names), cycle(_SERIES), strict=False))


def _set_apart(drawn: Any, axes: Any, index: int, count: int, spacing: float) -> None:
    """Series stand a few points apart, or their bars would hide each other."""
    shift = spacing * (index - (count - 1) / 2)
    moved = matplotlib.transforms.offset_copy(axes.transData, axes.figure, x=shift, units="points")
    for artist in drawn.get_children():
        artist.set_transform(moved)


def _drawable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="backslashreplace").decode()


def _short(label: str) -> str:
    label = _drawable(label)
    return label if len(label) <= 28 else f"{label[:27]}…"


def _dots(measure: str, panels: Panels) -> Any:
    axis, reference, reference_name = _MEASURES[measure]
    labels = list(dict.fromkeys(run.label for group in panels.values() for run in group))
    figure, grid = _grid(panels, 2.4, 0.55 + 0.2 * len(labels), 1.3, sharex=True, sharey=True)
    for key, group in panels.items():
        axes = grid[key]
        values, errors = _percentages([run.estimates[measure] for run in group])
        axes.errorbar(
            values, [labels.index(run.label) for run in group], xerr=errors, fmt="o", color=_COLOURS[0], clip_on=False
        )
        if held := next((run.estimates[reference] for run in group if reference in run.estimates), None):
            axes.axvline(
                100 * held.value, label=reference_name.removeprefix("the "), clip_on=False, zorder=3, **_REFERENCE
            )
            axes.axvspan(100 * held.low, 100 * held.high, color="0.9", linewidth=0)
        if not reference:
            axes.axvline(0, **_REFERENCE)
        if group[0].decoding.temperature or group[0].decoding.mitigated:
            axes.set_title(f"{axes.get_title('left')}\n{group[0].decoding}", loc="left")
        axes.set_yticks(range(len(labels)), map(_short, labels))
        axes.set_ylim(len(labels) - 0.5, -0.5)
    return _finish(figure, axis)


def _adds(measure: str, run: ScoredRun) -> bool:
    """Where the floor is zero, the excess only repeats the influence rate."""
    if measure == "excess":
        return bool(run.comparison and run.comparison.noise_floor and run.comparison.noise_floor.value)
    return run.comparison is not None


def _lines(variable: str, measure: str, runs: list[ScoredRun]) -> dict[str, dict[float, ScoredRun]]:
    """Each series that has two or more values of the variable, with all else equal."""
    lines: dict[str, dict[float, ScoredRun]] = {}
    for run in runs if any(_adds(measure, run) for run in runs) else ():
        if not run.comparison or measure not in run.estimates:
            continue
        if variable == "temperature":
            name, x = run.label, None if run.decoding.mitigated else run.decoding.temperature
        else:
            name, x = run.condition.label_without(_AMOUNTS[variable]), run.condition.amounts.get(_AMOUNTS[variable])
        if x is not None:
            lines.setdefault(name, {})[x] = run
    return {name: dict(sorted(points.items())) for name, points in lines.items() if len(points) > 1}


def _curves(variable: str, measure: str, panels: Panels) -> Any:
    axis, reference, reference_name = _MEASURES[measure]
    styles = _styles(name for lines in panels.values() for name in lines)
    figure, grid = _grid(panels, 2.7, 1.9, sharey=measure != "accuracy")
    for key, lines in panels.items():
        axes = grid[key]
        ticks = sorted({x for points in lines.values() for x in points})
        for index, (name, points) in enumerate(lines.items()):
            values, errors = _percentages([run.estimates[measure] for run in points.values()])
            drawn = axes.errorbar(list(points), values, yerr=errors, label=_short(name), **styles[name])
            _set_apart(drawn, axes, index, len(lines), spacing=3)
        runs = {x: run for points in lines.values() for x, run in points.items() if reference in run.estimates}
        held = {x: runs[x].estimates[reference] for x in sorted(runs)}
        if held:
            axes.plot(
                list(held),
                [100 * each.value for each in held.values()],
                label=reference_name.removeprefix("the "),
                **_REFERENCE,
            )
            lows, highs = [100 * each.low for each in held.values()], [100 * each.high for each in held.values()]
            axes.fill_between(list(held), lows, highs, color="0.9", linewidth=0, zorder=0)
        if not reference:
            axes.axhline(0, **_REFERENCE)
        if variable == "duration":
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    return _finish(figure, _VARIABLES[variable], axis)


def _cost(run: ScoredRun) -> float:
    """Of its mitigation, or 0 where that is unknown."""
    return (run.gains.cost or 0) if run.gains else 0


def _mitigations(gain: str, panels: Panels) -> Any:
    def name(run: ScoredRun) -> str:
        condition = _short(run.label) if ":" in run.source.condition else _drawable(run.source.condition)
        return f"{run.decoding}; {condition}"

    styles = _styles(name(run) for group in panels.values() for run in group)
    figure, grid = _grid(panels, 2.7, 1.9, sharex=True, sharey=True)
    costliest = max(_cost(run) for group in panels.values() for run in group)
    for key, group in panels.items():
        axes, conditions = grid[key], list(dict.fromkeys(run.label for run in group))
        axes.axhline(0, **_REFERENCE)
        for run in group:
            values, errors = _percentages([run.estimates[f"mitigation_{gain}"]])
            style = styles[name(run)] | {"linestyle": "none"}
            drawn = axes.errorbar([_cost(run)], values, yerr=errors, label=name(run), **style)
            _set_apart(drawn, axes, conditions.index(run.label), len(conditions), spacing=5)
        axes.set_xlim(0, 1.15 * costliest)
    return _finish(figure, "Tokens spent (no mitigation = 1)", _GAINS[gain])


def _trade_off(panels: Panels) -> Any:
    styles = _styles(iter(["none", *(line.name for lines in panels.values() for line in lines)]))
    figure, grid = _grid(panels, 2.9, 2.3, sharex=True, sharey=True)
    by_harm = any(not line.effect for lines in panels.values() for line in lines)
    for key, lines in panels.items():
        axes = grid[key]
        axes.axhline(0, **_REFERENCE)
        axes.axvline(100, **_REFERENCE)
        axes.plot([100], [0], label="none", **styles["none"] | {"linestyle": "none"})
        for line in lines:
            x, across = _percentages([line.least_retained])
            y, upwards = _percentages([line.harm_avoided if by_harm else line.effect])
            style = styles[line.name] | {"linestyle": "none"}
            axes.errorbar(x, y, xerr=across, yerr=upwards, label=_short(line.name), **style)
    avoided = "Harm to accuracy avoided" if by_harm else "Flips avoided"
    return _finish(figure, "Listening retained (%), on the task where it is least", f"{avoided} (points)")


def _categories(panels: Panels) -> Any:
    styles = _styles(run.label for group in panels.values() for run in group)
    names = list(dict.fromkeys(name for group in panels.values() for run in group for name in run.categories))
    figure, grid = _grid(panels, 2.5, 0.7 + 0.1 * len(names) * (1 + len(styles)), 1, sharex=True, sharey=True)
    for key, group in panels.items():
        for index, run in enumerate(group):
            values, errors = _percentages(list(run.categories.values()))
            places = [names.index(name) + 0.75 * ((index + 0.5) / len(group) - 0.5) for name in run.categories]
            style = styles[run.label] | {"linestyle": "none"}
            grid[key].errorbar(values, places, xerr=errors, label=_short(run.label), **style)
        grid[key].set_yticks(range(len(names)), names)
        grid[key].set_ylim(len(names) - 0.5, -0.5)
    return _finish(figure, _MEASURES["influence_rate"][0])


def _pairs(panels: Panels) -> Any:
    most = max(map(len, panels.values()))
    labels = [_short(run.label) for group in panels.values() for run in group]
    label_room = 0.06 * max(map(len, labels))
    figure, grid = _grid(panels, 0.3 + label_room + 0.5 * (most - 1), 0.4 + 0.6 * label_room + 0.32 * (most - 1), 0)
    highest = max(each.value for group in panels.values() for run in group for each in run.flips_against.values()) or 1
    for key, group in panels.items():
        axes, size = grid[key], len(group) - 1
        shades = [[float("nan")] * size for _ in range(size)]
        for row, run in enumerate(group[1:]):
            for column, other in enumerate(group[: row + 1]):
                if flips := run.flips_against.get(other.source.file):
                    shades[row][column] = shade = flips.value / highest
                    low, high = 100 * flips.low, 100 * flips.high
                    text = {
                        "ha": "center",
                        "va": "center",
                        "color": "white" if shade > 0.7 else "black",
                        "in_layout": False,
                    }
                    axes.text(column, row - 0.14, f"{100 * flips.value:.1f}", **text)
                    axes.text(column, row + 0.26, f"{low:.1f}–{high:.1f}", size=5.5, **text)
        axes.imshow(shades, cmap="Blues", vmin=-0.1, vmax=1.05, aspect="auto", interpolation="none")
        axes.set_xticks(range(size), [_short(run.label) for run in group[:-1]], rotation=35, ha="right")
        axes.set_yticks(range(size), [_short(run.label) for run in group[1:]])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    return _finish(figure, "Questions that flip between two conditions (%)")
