"""Which folder is a model's, so that no model ever writes over another's results."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from audio_interference.inference.loading import ChosenModel
from audio_interference.results.code import SCRIPT
from audio_interference.results.differences import differences
from audio_interference.results.journal import read_journal_record
from audio_interference.results.manifest import Manifest
from audio_interference.results.record import RunRecord, read_record
from audio_interference.study.labels import Labels
from audio_interference.terminal import path_flag
from audio_interference.terminal.errors import ModelUnavailableError, UserError


def records_of(label: str, manifest: Manifest, folder: Path) -> Iterator[tuple[Path, RunRecord]]:
    """Of the runs that earlier sweeps made for a model, finished or not."""
    for path in (folder / file for file, cell in manifest.cells.items() if cell.model == label):
        record = None
        with suppress(UserError, OSError):  # planning names a broken record, if it is one of this sweep's
            record = read_journal_record(path) or read_record(path)
        if record:
            yield path, record


def label_model(model: ChosenModel, labels: Labels, manifest: Manifest, folder: Path) -> str:
    path = path_flag(model.id)
    weights = f"{model.script.name}={path.resolve() if path.exists() else model.id}"
    identity = weights if model.script.ships_with_us else f"{weights} in {model.script.path}"

    def inherits(label: str, earlier: str) -> bool:
        """After a move or a pinning, only the records can say that it is the same model."""
        if earlier == weights:  # the first release did not name the script's file
            return True
        records = [record for _, record in records_of(label, manifest, folder)]
        return bool(records) and _made(model, records)

    plain_id = model.id.partition("@")[0]
    is_default = plain_id == model.script.model.model_id
    wanted = model.script.name if is_default else f"{model.script.name}-{Path(plain_id).name}"
    return labels.of("model", identity, wanted, reserved="figures", inherits=inherits)


def _made(model: ChosenModel, records: list[RunRecord]) -> bool:
    try:
        now = model.describe()
    except ModelUnavailableError:  # planning sets it aside, and says why
        return False
    for record in records:
        changed = differences(record.model.by_name, now.by_name)
        if changed.keys() & {"script", "model_id", "model_revision"}:
            return False
        script = record.model.code.get(SCRIPT)
        has_namesake = script and script.path not in ("", now.code[SCRIPT].path) and Path(script.path).exists()
        edited = model.guard.edits(record.model.code)
        if (edited and model.guard.refuses_edits) or ((edited or changed.keys() & now.by_name.keys()) and has_namesake):
            return False
    return True
