"""Each question's clip: made on the spot, drawn from a folder, or read from the dataset's own row."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from audio_interference.audio import decoding
from audio_interference.audio.conditions import Condition, rms_at
from audio_interference.audio.decoding import SAMPLING_RATE, BadClipError, Samples
from audio_interference.audio.folders import report_bad_clips, usable_clips
from audio_interference.questions.loading import Question
from audio_interference.questions.tables import read_audio
from audio_interference.seeds import derive_seed
from audio_interference.terminal import progress, warn


@dataclass(frozen=True, slots=True)
class ClipIdentity:
    name: str
    fingerprint: str  # equal for equal audio


class Clips(Protocol):
    def identify(self, question: Question) -> ClipIdentity: ...

    def load(self, question: Question) -> Samples: ...


def open_condition(condition: Condition, seed: int, skip_bad: bool) -> Clips | None:
    if condition.path:
        return FolderClips(usable_clips(condition.path, skip_bad), seed)
    if condition.dbfs is not None:
        warn_if_noise_clips(rms_at(condition.dbfs))
    return GeneratedClips(condition, seed) if condition.duration else None


def warn_if_noise_clips(sigma: float) -> None:
    share = math.erfc(1 / (sigma * math.sqrt(2))) if sigma else 0
    if share > 1e-5:
        warn(
            f"noise at {20 * math.log10(sigma):.1f} dBFS clips at full scale in {100 * share:.2g}% of its "
            "samples. Stay at or below -13 dBFS to keep it Gaussian"
        )


def fingerprint_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadClipError(f"cannot be opened ({error.strerror})") from None


class GeneratedClips:
    def __init__(self, condition: Condition, seed: int) -> None:
        self._name, self._seed = str(condition), seed
        self._length = round((condition.duration or 0) * SAMPLING_RATE)
        self._sigma = 0 if condition.dbfs is None else rms_at(condition.dbfs)

    def identify(self, question: Question) -> ClipIdentity:
        stream = derive_seed(self._seed, "noise", question.id) if self._sigma else 0
        return ClipIdentity(self._name, fingerprint_of(f"{self._name} {stream}".encode()))

    def load(self, question: Question) -> Samples:
        return self.make(question.id)

    def make(self, question_id: str) -> Samples:
        if not self._sigma:
            return np.zeros(self._length, np.float32)
        generator = np.random.Generator(np.random.PCG64(derive_seed(self._seed, "noise", question_id)))
        samples = generator.standard_normal(self._length, dtype=np.float32)
        samples *= self._sigma
        return np.clip(samples, -1, 1, out=samples)


class FolderClips:
    def __init__(self, paths: dict[str, Path], seed: int) -> None:
        self._paths, self._names, self._seed = paths, list(paths), seed
        self._fingerprints: dict[str, str] = {}

    def identify(self, question: Question) -> ClipIdentity:
        name = self._name(question)
        if name not in self._fingerprints:
            try:
                self._fingerprints[name] = fingerprint_of(_read(self._paths[name]))
            except BadClipError:
                return ClipIdentity(name, "")
        return ClipIdentity(name, self._fingerprints[name])

    def load(self, question: Question) -> Samples:
        return decoding.decode(self._paths[self._name(question)])

    def _name(self, question: Question) -> str:
        return self._names[derive_seed(self._seed, "clip", question.id) % len(self._names)]


class DatasetClips:
    """The `audio` column, streamed: asking in dataset order reads each file once."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files
        self._identities: dict[int, ClipIdentity] = {}
        self._rewind()

    def check(self, questions: Sequence[Question], skip_bad: bool) -> None:
        problems = []
        with progress("Checking clips", len(questions), "clips", delay=2) as bar:
            for question in questions:
                name = self.identify(question).name
                try:
                    decoding.check(self._bytes(question))
                except BadClipError as error:
                    problems.append(f"{self._current[0]}: the clip {name} of question {question.id} {error}")
                bar.update()
        self._rewind()
        report_bad_clips(problems, skip_bad)

    def identify(self, question: Question) -> ClipIdentity:
        if question.position not in self._identities:
            try:
                fingerprint = fingerprint_of(self._bytes(question))
            except BadClipError:
                fingerprint = ""
            value = self._current[1]
            name = value.get("path") if isinstance(value, dict) else value if isinstance(value, str) else None
            self._identities[question.position] = ClipIdentity(name or f"row {question.position + 1}", fingerprint)
        return self._identities[question.position]

    def load(self, question: Question) -> Samples:
        return decoding.decode(self._bytes(question))

    def _rewind(self) -> None:
        self._values: Iterator[tuple[Path, Any]] | None = None  # opened on demand, so that a plan can be pickled
        self._position = -1
        self._current: tuple[Path, Any] = (self._files[0], None)

    def _bytes(self, question: Question) -> bytes:
        if question.position < self._position or self._values is None:
            self._rewind()
            self._values = ((file, value) for file in self._files for value in read_audio(file))
        while self._position < question.position:
            self._current, self._position = next(self._values), self._position + 1
        file, value = self._current
        if isinstance(value, dict):
            if "array" in value and "sampling_rate" in value:
                return _array_as_wav(value)
            value = value.get("bytes") or value.get("path")
        if isinstance(value, bytes):
            return value
        if isinstance(value, str) and value:
            return _read(file.parent / value)
        raise BadClipError("is missing")


def _array_as_wav(value: dict[str, Any]) -> bytes:
    try:
        channels_last = np.asarray(value["array"], np.float32).T
        return decoding.encode_wav(channels_last, "FLOAT", int(value["sampling_rate"]))
    except (TypeError, ValueError, IndexError, RuntimeError):
        raise BadClipError("is not an array of samples with a sampling rate") from None
