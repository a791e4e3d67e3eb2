"""Filling the page's template."""

import base64
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from audio_interference import __version__
from audio_interference.conditions.condition import Role
from audio_interference.reporting import tables
from audio_interference.reporting.contents import Contents
from audio_interference.reporting.figures.files import Picture, with_palette
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.overview import Overview
from audio_interference.reporting.published import PUBLISHED_LEGEND
from audio_interference.reporting.ranking_text import RANKING_LEGEND
from audio_interference.reporting.scoreboard_text import LEGEND, as_table
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.web.cells import TERMS, cell_data, place_of
from audio_interference.reporting.web.methods import methods
from audio_interference.reporting.web.playback import Playback
from audio_interference.reporting.wording import counted, in_sentence, listed, percent

EXAMPLE_BYTES = 7_000_000  # with the clips, the figures and the tables, a full study stays under 20 MB
_FULL_SHADE = 0.1  # at the least, so that small effects look small


def render_page(contents: Contents, pictures: list[Picture], playback: Playback, remarks: list[str]) -> str:
    from jinja2 import Environment

    def source(suffix: str) -> str:
        return Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")

    cells = [cell_data(run, contents.commands.get(run.source.file)) for run in contents.runs]
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"address": _address, "percent": percent, "listed": listed, "counted": counted}
    return environment.from_string(source(".html")).render(
        vars(contents),
        style=source(".css"),
        script=source(".js"),
        version=__version__,
        full_shade=_full_shade(contents.overview),
        overview_cautions=_cautions(contents.overview),
        placebos=list(dict.fromkeys(run.label for run in contents.runs if run.condition.role is Role.PLACEBO)),
        boards=list(map(as_table, contents.boards)),
        legends={"ranking": RANKING_LEGEND, "boards": LEGEND, "published": PUBLISHED_LEGEND, "table": tables.NOTE},
        header=tables.HEADER,
        terms=TERMS,
        pictures=[(each, _encoded(with_palette(each.png)), _encoded(each.pdf)) for each in pictures],
        methods=methods(contents.runs),
        remarks=remarks,
        data={"cells": cells, "terms": TERMS, "results": contents.results_name, **vars(playback)},
    )


def _address(run: ScoredRun, *left_open: str) -> str:
    """Of the run's details and flips."""
    place: dict[str, Any] = {name: value for name, value in place_of(run).items() if name not in left_open}
    return f"#flips?{urlencode(place, errors='replace')}"


def _full_shade(overview: Overview) -> float:
    entries = (entry for row in overview.rows if row.decoding.measure for entry in row.entries.values())
    return max([_FULL_SHADE, *(effect.value for entry in entries if (effect := entry.effect))])


def _cautions(overview: Overview) -> list[str]:
    found = [
        (row.model, caution, label)
        for row in overview.rows
        for label, entry in row.entries.items()
        for caution in entry.cautions
    ]
    return [
        f"{model}, with {listed([in_sentence(label) for _, _, label in group], 2)}: {caution}."
        for (model, caution), group in grouped(found, lambda each: each[:2]).items()
    ]


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
