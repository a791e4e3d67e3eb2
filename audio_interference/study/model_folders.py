"""Which folder is a model's, so that no model ever writes over another's results."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from audio_interference.inference.loading import ChosenModel
from audio_interference.results.code import SCRIPT
from audio_interference.results.differences import differences
from audio_interference.results.journal import read_journal_record
from audio_interference.results.manifest import Manifest
from audio_interference.results.record import RunRecord, read_record
from audio_interference.study.labels import Labels, folder_name
from audio_interference.terminal import path_flag, warn_once
from audio_interference.terminal.errors import ModelUnavailableError, UserError


class ModelName(NamedTuple):
    folder: str
    shown: str  # in the report


def files_of(label: str, manifest: Manifest) -> list[str]:
    return [file for file in manifest.cells if file.partition("/")[0] == label]


def records_of(label: str, manifest: Manifest, folder: Path) -> Iterator[tuple[Path, RunRecord]]:
    """Of the runs that earlier sweeps made in a model's folder, finished or not."""
    for path in (folder / file for file in files_of(label, manifest)):
        record = None
        with suppress(UserError, OSError):  # planning names a broken record, if it is one of this sweep's
            record = read_journal_record(path) or read_record(path)
        if record:
            yield path, record


def name_model(model: ChosenModel, chosen: str | None, labels: Labels, manifest: Manifest, folder: Path) -> ModelName:
    """`chosen` is its name in --labels."""
    path = path_flag(model.id)
    weights = f"{model.script.name}={path.resolve() if path.exists() else model.id}"
    identity = weights if model.script.ships_with_us else f"{weights} in {model.script.path}"

    def inherits(label: str, earlier: str) -> bool:
        """After a move or a pinning, only the records can say that it is the same model."""
        if earlier == weights:  # the first release did not name the script's file
            return True
        records = [record for _, record in records_of(label, manifest, folder)]
        return bool(records) and _made(model, records)

    if chosen:
        label = folder_name(chosen)
        holder = labels.holder("model", label) or identity
        if holder != identity and any(records_of(label, manifest, folder)) and not inherits(label, holder):
            raise UserError(
                f"{folder / label} holds the results of another model ({holder}). "
                "Give --labels another name, or move that folder away"
            )
        others = labels.insist("model", identity, label)
        if others and not files_of(label, manifest):
            warn_once(f"{model.id} is also in {folder / others[0]}. Under the name {chosen}, its cells start afresh")
        return ModelName(label, chosen)
    plain_id = model.id.partition("@")[0]
    is_default = plain_id == model.script.model.model_id
    wanted = model.script.name if is_default else f"{model.script.name}-{Path(plain_id).name}"
    label = labels.of("model", identity, wanted, reserved="figures", inherits=inherits)
    return ModelName(label, next((manifest.cells[file].model for file in files_of(label, manifest)), label))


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
