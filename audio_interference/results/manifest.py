"""`sweep.json`: what sweeps have planned in a folder. Later sweeps keep its names, and a report finds its gaps."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from audio_interference.results.record import FORMAT_VERSION, record_path
from audio_interference.storage.files import is_read_only, write_text
from audio_interference.storage.locking import exclusive
from audio_interference.tasks.seeds import digest_of_bytes
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.secrets import hide

_NAME = "sweep.json"
_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class CellName:
    model: str
    task: str
    condition: str


@dataclass(frozen=True)
class Manifest:
    cells: dict[str, CellName] = field(default_factory=dict)  # by path within the folder, in the order of planning
    labels: dict[str, str] = field(default_factory=dict)  # what each name in those paths stands for
    to_replace: dict[str, str] = field(default_factory=dict)  # the `version_of` each file that a sweep meant to replace
    refused: dict[str, str] = field(default_factory=dict)  # by a model's folder: why its last sweep failed

    def within(self, subfolder: str) -> "Manifest":
        def inner(entries: dict[str, _Entry]) -> dict[str, _Entry]:
            prefix = f"{subfolder}/"
            return {file.removeprefix(prefix): entry for file, entry in entries.items() if file.startswith(prefix)}

        return Manifest(inner(self.cells), to_replace=inner(self.to_replace))


def version_of(result: Path) -> str:
    """Every run writes its record anew."""
    record = record_path(result)
    return digest_of_bytes(record.read_bytes() if record.is_file() else b"")


def read_manifest(folder: Path) -> Manifest:
    path = folder / _NAME
    if not path.is_file():
        return Manifest()
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} has format version {content['format_version']}. Upgrade audio-interference")
        cells = {file: CellName(**cell) for file, cell in content["cells"].items()}
        return Manifest(
            cells, dict(content["labels"]), dict(content.get("to_replace", {})), dict(content.get("refused", {}))
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UserError(f"{path} is not a sweep's list of cells. Move it away: the next sweep writes one") from None


def add_to_manifest(folder: Path, added: Manifest, still_fits: Callable[[Manifest], bool]) -> bool:
    """Unless another sweep has changed the list in a way that `still_fits` rejects."""
    with exclusive(folder / _NAME, wait=True):
        if not still_fits(old := read_manifest(folder)):
            return False
        of_other_cells = {file: version for file, version in old.to_replace.items() if file not in added.cells}
        to_replace = of_other_cells | added.to_replace
        _write(folder, Manifest(old.cells | added.cells, old.labels | added.labels, to_replace, old.refused))
        return True


def note_refusals(folder: Path, reasons: dict[str, str | None]) -> None:
    """By a model's folder. None is for a sweep that succeeded."""
    if not reasons:
        return
    with exclusive(folder / _NAME, wait=True):
        old = read_manifest(folder)
        refused = {name: hide(reason) for name, reason in (old.refused | reasons).items() if reason}
        if refused != old.refused:
            _write(folder, replace(old, refused=refused))


def _write(folder: Path, manifest: Manifest) -> None:
    if is_read_only(folder):  # a finished sweep can still say that it is done
        return
    write_text(folder / _NAME, json.dumps({"format_version": FORMAT_VERSION, **asdict(manifest)}, indent=1) + "\n")
