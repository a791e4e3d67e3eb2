"""Filling the page's template."""

import base64
from pathlib import Path
from typing import Any

from audio_interference import __version__
from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.overview import Overview
from audio_interference.reporting.contents import Contents
from audio_interference.reporting.figures.files import Picture, with_palette
from audio_interference.reporting.numbers import percent
from audio_interference.reporting.published_table import PUBLISHED_LEGEND
from audio_interference.reporting.ranking_table import RANKING_LEGEND
from audio_interference.reporting.scoreboard_table import SCOREBOARD_LEGEND
from audio_interference.reporting.task_tables import cautions_of, marks_of
from audio_interference.reporting.web.cells import TERMS, address_of, address_of_entry
from audio_interference.reporting.web.glossary import glossaries
from audio_interference.reporting.web.methods import methods
from audio_interference.reporting.why import WHY_LEGEND
from audio_interference.reporting.wording import SHIFT_MEANING, counted, in_sentence, listed

EXAMPLE_BYTES = 7_000_000  # with the clips, the figures and the tables, a full study stays under 20 MB
_FULL_SHADE = 0.1  # at the least, so that small effects look small


def render_page(
    analysis: Analysis, contents: Contents, pictures: list[Picture], data: dict[str, Any], remarks: list[str]
) -> str:
    """`data` is for the page's script."""
    from jinja2 import Environment

    def source(suffix: str) -> str:
        return Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "address": address_of,
        "entry_address": address_of_entry,
        "marks": marks_of,
        "percent": percent,
        "listed": listed,
        "counted": counted,
    }
    return environment.from_string(source(".html")).render(
        vars(contents),
        style=source(".css"),
        script=source(".js"),
        version=__version__,
        full_shade=_full_shade(analysis.overview),
        overview_cautions=_cautions(analysis.overview),
        plot_end=_plot_end(analysis.overview),
        glossary=glossaries(analysis.runs),
        overview=analysis.overview,
        gaps=analysis.gaps,
        Measure=Measure,
        legends={
            "ranking": RANKING_LEGEND,
            "boards": SCOREBOARD_LEGEND,
            "published": PUBLISHED_LEGEND,
            "why": WHY_LEGEND,
        },
        terms=TERMS,
        shift_meaning=SHIFT_MEANING,
        pictures=[(each, _encoded(with_palette(each.png)), _encoded(each.pdf)) for each in pictures],
        methods=methods(analysis.runs),
        remarks=remarks,
        data=data | {"terms": TERMS},
    )


def _full_shade(overview: Overview) -> float:
    entries = (entry for row in overview.rows if row.decoding.measure.isolates_audio for entry in row.entries.values())
    return max([_FULL_SHADE, *(effect.value for entry in entries if (effect := entry.effect))])


def _plot_end(overview: Overview) -> float:
    """Of the axis that all of the first view's plots share: a whole number of tens of points."""
    shown = [
        each for row in overview.rows for each in (row.noise_floor, *(entry.effect for entry in row.entries.values()))
    ]
    return next(
        tens / 10 for tens in range(1, 11) if tens == 10 or all(each.high <= tens / 10 for each in shown if each)
    )


def _cautions(overview: Overview) -> list[str]:
    found = [
        (row.model, caution, label)
        for row in overview.rows
        for label, entry in row.entries.items()
        for caution in cautions_of(entry)
    ]
    return [
        f"{model}, with {listed([in_sentence(label) for _, _, label in group], 2)}: {caution}."
        for (model, caution), group in grouped(found, lambda each: each[:2]).items()
    ]


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
