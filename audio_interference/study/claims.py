"""Sweeps side by side may share a model's folder only if they run the same model."""

import uuid
from contextlib import AbstractContextManager
from pathlib import Path

from audio_interference.provenance.differences import mark_of
from audio_interference.results.record import RecordedModel
from audio_interference.storage.locking import exclusive, locked_paths, remove_stale_lock
from audio_interference.terminal.errors import UserError


def claim(folder: Path, model: RecordedModel) -> AbstractContextManager[None]:
    """A lock beside the folder whose name tells the model. Until a first answer is saved, nothing else would."""
    mine, any_model = f"{folder.name}+{mark_of(model)}+", f"{folder.name}+*"
    for other in locked_paths(folder.parent, any_model):
        remove_stale_lock(other, patience=0 if other.name.startswith(mine) else 1)
    if not all(other.name.startswith(mine) for other in locked_paths(folder.parent, any_model)):
        raise UserError(
            f"another sweep is running another model in {folder}. Give --labels another name, or wait for that sweep"
        )
    return exclusive(folder.with_name(mine + uuid.uuid4().hex[:8]))
