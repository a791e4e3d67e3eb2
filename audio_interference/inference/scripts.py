"""Model scripts as values: a name, the source, and the `MODEL` that it defines."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from audio_interference.inference.interface import Model


@dataclass(frozen=True)
class Script:
    path: Path
    source: bytes
    model: Model

    @property
    def name(self) -> str:
        return self.path.stem.removeprefix("inference_")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest()[:16]
