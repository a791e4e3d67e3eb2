"""Pinning a model id to exact weights without loading them."""

import functools
from dataclasses import dataclass
from pathlib import Path

from audio_interference.provenance.weights import fingerprint
from audio_interference.storage import hub
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.flags import path_flag


@dataclass(frozen=True)
class Checkpoint:
    name: str  # a Hub id or a local path
    commit: str | None  # None for a local path

    @functools.cached_property
    def revision(self) -> str:
        return self.commit or fingerprint(Path(self.name))

    def folder(self, *patterns: str) -> Path:
        """The checkpoint on disk, with at least the files that match."""
        if self.commit is None:
            return Path(self.name)
        try:
            return hub.download_model(self.name, self.commit, patterns)
        except UserError as error:
            raise ModelUnavailableError(str(error)) from error

    def remedy(self, otherwise: str) -> str:
        """What to do when a library cannot load it. Offline, the likely cause is a file that was never fetched."""
        if self.commit is None or not hub.is_offline():
            return otherwise
        advice = hub.prefetch_advice(self.name, self.commit, "model")
        return f"{otherwise}. HF_HUB_OFFLINE is set, so the cache may lack a file. {advice}"


@functools.cache
def find_checkpoint(model_id: str) -> Checkpoint:
    """A local path, a Hub id, or `ID@REVISION`."""
    if (path := path_flag(model_id)).exists():
        return Checkpoint(str(path.resolve()), None)
    name, _, revision = model_id.partition("@")
    try:
        return Checkpoint(name, hub.resolve_commit(name, revision or None, "model"))
    except UserError as error:
        raise ModelUnavailableError(str(error)) from error
