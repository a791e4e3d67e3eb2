"""Which folder is a model's, so that no model ever writes over another's results."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from audio_interference.inference.loading import ChosenModel
from audio_interference.provenance.differences import what_makes_another_model
from audio_interference.results.code import SCRIPT
from audio_interference.results.folder_names import folder_name
from audio_interference.results.manifest import Manifest
from audio_interference.results.record import RunRecord
from audio_interference.results.saved import record_of_answers
from audio_interference.study.labels import Labels
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.installation import script_folder
from audio_interference.terminal.messages import warn_once


class ModelName(NamedTuple):
    folder: str
    shown: str  # in the report


def files_of(label: str, manifest: Manifest) -> list[str]:
    return [file for file in manifest.cells if file.partition("/")[0] == label]


def records_of(label: str, manifest: Manifest, folder: Path) -> Iterator[tuple[Path, RunRecord]]:
    """Of the answers that earlier sweeps saved in a model's folder."""
    for path in (folder / file for file in files_of(label, manifest)):
        if record := record_of_answers(path):
            yield path, record


def folders_of(model: str, manifest: Manifest) -> Iterator[str]:
    """Those that SCRIPT[=MODEL_ID] may stand for, told without running the script."""
    script, _, model_id = model.partition("=")
    name = Path(script).stem.removeprefix("inference_")
    for label, identity in manifest.labels.items():
        scope, _, folder = label.rpartition("/")
        if scope == "model" and f"{identity} in ".startswith(
            f"{_weights(name, model_id)} in " if model_id else f"{name}="
        ):
            yield folder


def _weights(script: str, model_id: str) -> str:
    path = path_flag(model_id)
    return f"{script}={path.resolve() if path.exists() else model_id}"


def name_model(model: ChosenModel, chosen: str | None, labels: Labels, manifest: Manifest, folder: Path) -> ModelName:
    """`chosen` is its name in --labels."""
    weights = _weights(model.script.name, model.id)
    with_script = f"{weights} in {model.script.path}"
    identity = weights if model.script.path.parent == script_folder() else with_script

    def inherits(label: str, earlier: str) -> bool:
        """After a move, a copy or a pinning, only the records can say that it is the same model."""
        if earlier in (weights, with_script):  # older sweeps named the script's file in other cases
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
        if what_makes_another_model(replace(record.model, deployment=now.deployment), now):
            return False
        script = record.model.code.get(SCRIPT)
        has_namesake = script and script.path not in ("", now.code[SCRIPT].path) and Path(script.path).exists()
        if model.guard.edits(record.model.code) and (has_namesake or not model.ignore_edits):
            return False
    return True
