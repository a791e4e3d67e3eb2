"""report.html: one file that works offline."""

import base64
import io
import json
from pathlib import Path
from typing import Any

from audio_interference import __version__
from audio_interference.reporting import findings, tables
from audio_interference.reporting.cells import Cell, by_model_and_task, by_setting, main_cells
from audio_interference.reporting.discovery import DECODING
from audio_interference.reporting.playback import playable_clips
from audio_interference.results.record import PER_CELL

EXAMPLE_BYTES = 8_000_000  # with the clips, the figures and the tables, a full study stays under 20 MB
_CLIP_BYTES = 4_000_000
_PER_RUN = {*PER_CELL, *DECODING}


def render_page(cells: list[Cell], gaps: list[str], pictures: list[tuple[str, bytes]]) -> str:
    from jinja2 import Environment

    compared = [cell for cell in cells if cell.compared]
    main = [cell for group in by_model_and_task(compared).values() for cell in main_cells(group)]
    browsed = [
        {
            "model": cell.source.model,
            "task": cell.source.task,
            "condition": cell.label,
            "decoding": str(cell.decoding) or "not recorded",
            "flips": cell.figures["right_to_wrong"] + cell.figures["wrong_to_right"],
            "examples": cell.examples,
        }
        for cell in compared
    ]
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    )
    return template.render(
        version=__version__,
        overview=list(findings.overview(cells)),
        main_findings=_findings(main),
        other_findings=_findings([cell for cell in compared if cell not in main]),
        gaps=gaps,
        header=tables.HEADER,
        note=tables.NOTE,
        sections=tables.main_table(cells),
        pictures=[(caption, _embedded(png)) for caption, png in pictures],
        methods=_methods(cells),
        data={"cells": browsed, "clips": playable_clips(compared, _CLIP_BYTES)},
    )


def _embedded(png: bytes) -> str:
    """With a palette, which makes it a third of the size."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(buffer := io.BytesIO(), "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


def _findings(cells: list[Cell]) -> dict[str, list[str]]:
    return {heading: list(map(findings.finding, group)) for heading, group in by_setting(cells).items()}


def _methods(cells: list[Cell]) -> list[dict[str, Any]]:
    """Runs grouped by what they share, so that each model's settings are told once."""
    groups: dict[str, dict[str, Any]] = {}
    for cell in cells:
        source, record = cell.source, cell.source.record
        shared = {
            name: _text(value) for name, value in source.settings.items() if name not in _PER_RUN and value is not None
        }
        if record and record.devices:
            shared["device"] = ", ".join(record.devices)
        if record:
            for versions in (record.libraries, *record.earlier_libraries):
                name = "libraries" if versions is record.libraries else "libraries of earlier attempts"
                shared[name] = ", ".join(f"{library} {version}" for library, version in versions.items())
        group = groups.setdefault(repr((source.model, shared)), {"model": source.model, "shared": shared, "runs": []})
        dataset = source.settings.get("task_id", "")
        if record and record.dataset_revision:
            dataset += f"@{record.dataset_revision[:8]}"
        audio, tokens = source.settings.get("task_split") or "", cell.figures["tokens"]
        seed = source.settings.get("seed", "")
        group["runs"].append(
            [source.file, dataset, audio, cell.decoding, seed, "" if tokens is None else f"{tokens:,}"]
        )
    return list(groups.values())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
