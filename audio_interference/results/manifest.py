"""`sweep.json`: what sweeps have planned in a folder. Later sweeps keep its names, and a report finds its gaps."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from audio_interference.results.record import FORMAT_VERSION
from audio_interference.storage.files import write_text
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError

_NAME = "sweep.json"


@dataclass(frozen=True)
class CellName:
    model: str
    task: str
    condition: str


@dataclass(frozen=True)
class Manifest:
    cells: dict[str, CellName] = field(default_factory=dict)  # by path within the folder, in the order of planning
    labels: dict[str, str] = field(default_factory=dict)  # what each name in those paths stands for


def read_manifest(folder: Path) -> Manifest:
    path = folder / _NAME
    if not path.is_file():
        return Manifest()
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} has format version {content['format_version']}. Upgrade audio-interference")
        return Manifest({file: CellName(**cell) for file, cell in content["cells"].items()}, dict(content["labels"]))
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UserError(f"{path} is not a sweep's list of cells. Move it away: the next sweep writes one") from None


def add_to_manifest(folder: Path, added: Manifest, still_fits: Callable[[Manifest], bool]) -> bool:
    """Unless another sweep has changed the list in a way that `still_fits` rejects."""
    with exclusive(folder / _NAME, wait=True):
        if not still_fits(old := read_manifest(folder)):
            return False
        merged = Manifest(old.cells | added.cells, old.labels | added.labels)
        write_text(folder / _NAME, json.dumps({"format_version": FORMAT_VERSION, **asdict(merged)}, indent=1) + "\n")
        return True
