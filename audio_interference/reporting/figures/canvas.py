"""What all figures share: their style, their panels and their series."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, ScaledTranslation

from audio_interference.reporting.escaping import encodable
from audio_interference.scoring.estimates import Estimate

_STYLE = {
    "font.size": 8, "axes.titlesize": 8.5, "figure.labelsize": 9, "axes.spines.top": False, "axes.spines.right": False,
    "legend.frameon": False, "lines.markersize": 4.5, "lines.linewidth": 1.1, "pdf.fonttype": 42,
    "text.parse_math": False,
}  # fmt: skip
COLOURS = ["#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00"]  # Okabe and Ito's
REFERENCE = {"color": "0.35", "linestyle": (0, (1, 1.5)), "linewidth": 1.1}

Panels = dict[tuple[str, str], Any]  # what to draw for each model and task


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


def lay_out(panels: Panels, width: float, height: float, margin: float = 0.6, **sharing: Any) -> tuple[Any, Panels]:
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
            textwrap.fill(encodable(f"{key[0]} on {key[1]}"), 40, max_lines=3, placeholder="…"), loc="left"
        )
    return figure, {key: spaces[place] for key, place in places.items()}


def finish(figure: Any, x_label: str, y_label: str = "") -> Any:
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


def _beside_others(axes: Any, place: int, total: int) -> Any:
    """The transform that moves one of several series a little sideways, so that no bar hides another."""
    points = (place - (total - 1) / 2) * min(4, 20 / total)
    return axes.transData + ScaledTranslation(points / 72, 0, axes.figure.dpi_scale_trans)


def bars(axes: Any, xs: Sequence[float], estimates: Sequence[Estimate], place: int, total: int, **style: Any) -> None:
    values, errors = percentages(estimates)
    axes.errorbar(xs, values, yerr=errors, transform=_beside_others(axes, place, total), **style)
    # What is drawn with another transform does not set the limits.
    axes.update_datalim(
        [(x, 100 * end) for x, each in zip(xs, estimates, strict=True) for end in (each.low, each.high)]
    )
    axes.autoscale_view()


def percentages(estimates: Sequence[Estimate]) -> tuple[list[float], list[list[float]]]:
    """The values, and the lengths of their bars below and above."""
    below = [abs(100 * (each.low - each.value)) for each in estimates]
    above = [abs(100 * (each.high - each.value)) for each in estimates]
    return [100 * each.value for each in estimates], [below, above]


def short(label: str) -> str:
    label = encodable(label)
    return label if len(label) <= 36 else f"{label[:17]}…{label[-18:]}"  # names tend to differ at their ends


def series_styles(names: Iterable[str]) -> dict[str, Any]:
    """No two share a marker. They are hollow, so that points at one place stay visible."""
    looks = zip(_markers(), cycle(COLOURS), cycle(["-", "--", "-.", ":"]), strict=False)
    return {
        name: {"marker": marker, "color": colour, "linestyle": line, "fillstyle": "none", "capsize": 1.5}
        for name, (marker, colour, line) in zip(dict.fromkeys(names), looks, strict=False)
    }


def _markers() -> Iterator[Any]:
    yield from (shapes := "os^DvPX<>p*d")
    for number in count(len(shapes) + 1):
        digits = TextPath((0, 0), str(number))
        yield digits.transformed(Affine2D().translate(*-digits.get_extents().get_points().mean(axis=0)))
