"""`sweep.json`: the cells that sweeps have planned in a folder, so that a report can say which are missing."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from audio_interference.errors import UserError
from audio_interference.files import write_text
from audio_interference.locking import exclusive
from audio_interference.results.record import FORMAT_VERSION

TEXT_ONLY, CONTROL = "text_only", "control"
_NAME = "sweep.json"


@dataclass(frozen=True)
class CellName:
    model: str
    task: str
    condition: str


def read_manifest(folder: Path) -> dict[str, CellName]:
    """Each cell's names by its path within the folder, in the order of planning."""
    path = folder / _NAME
    if not path.is_file():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} has format version {content['format_version']}. Upgrade audio-interference")
        return {
            file: CellName(cell["model"], cell["task"], cell["condition"]) for file, cell in content["cells"].items()
        }
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UserError(f"{path} is not a sweep's list of cells. Move it away: the next sweep writes one") from None


def add_to_manifest(folder: Path, cells: dict[str, CellName]) -> None:
    with exclusive(folder / _NAME):
        merged = {file: asdict(cell) for file, cell in (read_manifest(folder) | cells).items()}
        write_text(folder / _NAME, json.dumps({"format_version": FORMAT_VERSION, "cells": merged}, indent=1) + "\n")
