"""report.html: one file that works offline."""

import base64
import io
import json
from pathlib import Path
from typing import Any

from audio_interference import __version__
from audio_interference.reporting import findings, tables
from audio_interference.reporting.playback import playable_clips
from audio_interference.reporting.scoreboard import Board
from audio_interference.reporting.scoreboard_text import LEGEND, as_table
from audio_interference.reporting.scored import ScoredRun, by_model_and_task, by_setting, main_runs
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import DECODING, PER_CELL

EXAMPLE_BYTES = 8_000_000  # with the clips, the figures and the tables, a full study stays under 20 MB
_CLIP_BYTES = 4_000_000
_PER_RUN = {*PER_CELL, *DECODING}


def render_page(runs: list[ScoredRun], boards: list[Board], gaps: list[str], pictures: list[tuple[str, bytes]]) -> str:
    from jinja2 import Environment

    compared = [run for run in runs if run.comparison]
    main = [run for group in by_model_and_task(compared).values() for run in main_runs(group)]
    browsed = [
        {
            "model": run.source.model,
            "task": run.source.task,
            "condition": run.label,
            "decoding": str(run.decoding) or "not recorded",
            "flips": run.comparison.right_to_wrong + run.comparison.wrong_to_right,
            "examples": run.examples,
        }
        for run in runs
        if run.comparison
    ]
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    )
    return template.render(
        version=__version__,
        overview=list(findings.overview(runs)),
        main_findings=_findings(main),
        other_findings=_findings([run for run in compared if run not in main]),
        gaps=gaps,
        boards=list(map(as_table, boards)),
        legend=LEGEND,
        header=tables.HEADER,
        note=tables.NOTE,
        sections=tables.main_table(runs),
        pictures=[(caption, _embedded(png)) for caption, png in pictures],
        methods=_methods(runs),
        data={"cells": browsed, "clips": playable_clips(compared, _CLIP_BYTES)},
    )


def _embedded(png: bytes) -> str:
    """With a palette, which makes it a third of the size."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(buffer := io.BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


def _findings(runs: list[ScoredRun]) -> dict[str, list[str]]:
    return {heading: list(map(findings.finding, group)) for heading, group in by_setting(runs).items()}


def _methods(runs: list[ScoredRun]) -> list[dict[str, Any]]:
    """Runs grouped by what they share, so that each model's settings are told once."""
    groups: dict[str, dict[str, Any]] = {}
    for run in runs:
        source, record = run.source, run.source.description.record
        shared = _shared_settings(record) if record else {}
        group = groups.setdefault(repr((source.model, shared)), {"model": source.model, "shared": shared, "runs": []})
        dataset = audio = seed = ""
        if record:
            task, seed = record.settings.task, str(record.settings.seed)
            dataset = f"{task.source}@{task.revision[:8]}" if task.revision else task.source
            audio = "" if source.description.text_only else str(run.condition)
        tokens = "" if run.tokens.total is None else f"{run.tokens.total:,}"
        group["runs"].append([source.file, dataset, audio, run.decoding, seed, tokens])
    return list(groups.values())


def _shared_settings(record: RunRecord) -> dict[str, str]:
    shared = {
        name: _text(value) for name, value in record.by_name.items() if name not in _PER_RUN and value is not None
    }
    if record.devices:
        shared["device"] = ", ".join(record.devices)
    for versions in (record.libraries, *record.earlier_libraries):
        name = "libraries" if versions is record.libraries else "libraries of earlier attempts"
        shared[name] = ", ".join(f"{library} {version}" for library, version in versions.items())
    return shared


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
