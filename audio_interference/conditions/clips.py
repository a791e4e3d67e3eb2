"""Each question's clip: made on the spot, drawn from a folder, or read from the dataset's own row."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from audio_interference.audio import codec
from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.folders import report_bad_clips
from audio_interference.audio.shaping import at_length, at_level
from audio_interference.conditions.condition import ClipIdentity, Clips, Heard, Replayed
from audio_interference.storage import hub
from audio_interference.tasks.loading import load_questions
from audio_interference.tasks.names import Naming
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed, digest_of_bytes
from audio_interference.tasks.tables import read_audio
from audio_interference.tasks.task import Task
from audio_interference.tasks.task_file import open_task
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import progress


def _as_source(file: bytes) -> bytes:
    """What a file's fingerprint is taken from. Answers to an MP3 that was misread must not pass for today's."""
    return file + b" whole" if codec.was_misread(file) else file


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadClipError(f"cannot be opened ({error.strerror})") from None


@dataclass(frozen=True)
class Shape:
    """The length and the level that recorded clips are brought to. None leaves each as it is."""

    duration: float | None = None
    dbfs: float | None = None

    def apply(self, samples: Samples) -> Samples:
        if self.duration is not None:
            samples = at_length(samples, self.duration)
        return samples if self.dbfs is None else at_level(samples, self.dbfs)

    def fingerprint(self, source: bytes) -> str:
        if self == Shape():
            return digest_of_bytes(source)
        return digest_of_bytes(source + f" {self.duration} {self.dbfs}".encode())


class GeneratedClips(Clips):
    def __init__(self, name: str, draw: Callable[[np.random.Generator], Samples], varies: bool, seed: int) -> None:
        self._name, self._draw, self._varies, self._seed = name, draw, varies, seed

    def identify(self, question: Question) -> ClipIdentity:
        return ClipIdentity(self._name, digest_of_bytes(f"{self._name} {self._stream(question.id)}".encode()))

    def load(self, question: Question) -> Samples:
        return self.make(question.id)

    def make(self, question_id: str) -> Samples:
        return self._draw(np.random.Generator(np.random.PCG64(self._stream(question_id))))

    def _stream(self, question_id: str) -> int:
        return derive_seed(self._seed, "noise", question_id) if self._varies else 0


class ScriptClips(GeneratedClips):
    """They are known by their samples, which shows any change to the script or to what it reads."""

    def __init__(self, name: str, draw: Callable[[np.random.Generator], Samples], seed: int) -> None:
        super().__init__(name, draw, True, seed)
        self._fingerprints: dict[str, str] = {}
        self._last: tuple[str, Samples] | None = None  # a clip is loaded just after it is identified

    def check(self, question: Question) -> None:
        try:
            if not np.array_equal(self.make(question.id), self.make(question.id)):
                raise BadClipError("comes out differently each time. Draw all of its randomness from `rng`")
        except BadClipError as error:
            raise UserError(f"{self._name} {error}") from None

    def identify(self, question: Question) -> ClipIdentity:
        if question.id not in self._fingerprints:
            try:
                self._last = question.id, (samples := self.make(question.id))
            except BadClipError:
                return ClipIdentity(self._name, "")
            self._fingerprints[question.id] = digest_of_bytes(samples.tobytes())
        return ClipIdentity(self._name, self._fingerprints[question.id])

    def load(self, question: Question) -> Samples:
        last, self._last = self._last, None
        samples = last[1] if last and last[0] == question.id else self.make(question.id)
        fingerprint = digest_of_bytes(samples.tobytes())
        if self._fingerprints.setdefault(question.id, fingerprint) != fingerprint:
            raise BadClipError("has changed since this command began")
        return samples


class FolderClips(Clips):
    def __init__(self, paths: dict[str, Path], seed: int, shape: Shape) -> None:
        self._paths, self._names, self._seed, self._shape = paths, list(paths), seed, shape
        self._fingerprints: dict[str, str] = {}
        self._unfit: dict[str, str] = {}  # why each cannot be brought to the level

    def check_levels(self, questions: Sequence[Question], skip_bad: bool) -> None:
        """Only the clips that are drawn. A question draws again in place of one that is skipped."""
        fit = set()
        with progress("Checking levels", len(questions), "clips", delay=2) as bar:
            for question in questions:
                while len(self._unfit) < len(self._names) and (name := self._name(question)) not in fit:
                    try:
                        self.load(question)
                        fit.add(name)
                    except BadClipError as error:
                        self._unfit[name] = f"{self._paths[name]} {error}"
                bar.update()
        problems = list(self._unfit.values())
        if problems and not fit:
            raise UserError(f"{problems[0]}, and no other clip of its folder fits. Change the dbfs or the clips")
        report_bad_clips(problems, skip_bad, "Change the dbfs or the clips")

    def identify(self, question: Question) -> ClipIdentity:
        name = self._name(question)
        if name not in self._fingerprints:
            try:
                self._fingerprints[name] = self._shape.fingerprint(_as_source(_read(self._paths[name])))
            except BadClipError:
                return ClipIdentity(name, "")
        return ClipIdentity(name, self._fingerprints[name])

    def load(self, question: Question) -> Samples:
        return self._shape.apply(codec.decode(self._paths[self._name(question)]))

    def _name(self, question: Question) -> str:
        name = self._draw(question.id)
        attempts = itertools.count(1)
        while name in self._unfit:
            name = self._draw(question.id, next(attempts))
        return name

    def _draw(self, *parts: str | int) -> str:
        return self._names[derive_seed(self._seed, "clip", *parts) % len(self._names)]


class DatasetClips(Clips):
    """The audio column, streamed: asking in dataset order reads each file once."""

    def __init__(self, files: Sequence[Path], column: str, naming: Naming) -> None:
        self._files, self._column, self._naming = files, column, naming
        self._identities: dict[int, ClipIdentity] = {}
        self._rewind()

    def check(self, questions: Sequence[Question], skip_bad: bool) -> None:
        problems = []
        with progress("Checking clips", len(questions), "clips", delay=2) as bar:
            for question in questions:
                name = self.identify(question).name
                try:
                    codec.check(self._bytes(question))
                except BadClipError as error:
                    problems.append(f"{self._current[0]}: the clip {name} of question {question.id} {error}")
                bar.update()
        self._rewind()
        report_bad_clips(problems, skip_bad)

    def identify(self, question: Question) -> ClipIdentity:
        if question.position not in self._identities:
            try:
                fingerprint = digest_of_bytes(_as_source(self._bytes(question)))
            except BadClipError:
                fingerprint = ""
            value = self._current[1]
            name = value.get("path") if isinstance(value, dict) else value if isinstance(value, str) else None
            self._identities[question.position] = ClipIdentity(name or f"row {question.position + 1}", fingerprint)
        return self._identities[question.position]

    def load(self, question: Question) -> Samples:
        return codec.decode(self._bytes(question))

    def last_file(self) -> Path | None:
        """Of the clip that was loaded last. None if the dataset holds the audio itself."""
        file, value = self._current
        if isinstance(value, dict):
            value = None if "array" in value or value.get("bytes") else value.get("path")
        return file.parent / value.strip().replace("\\", "/") if isinstance(value, str) else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_values": None}  # an open file cannot be pickled with a plan

    def _rewind(self) -> None:
        self._values: Iterator[tuple[Path, Any]] | None = None
        self._position = -1
        self._current: tuple[Path, Any] = (self._files[0], None)

    def _bytes(self, question: Question) -> bytes:
        if question.position < self._position or self._values is None:
            self._rewind()
            self._values = (
                (file, value) for file in self._files for value in read_audio(file, self._column, self._naming)
            )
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
            return _read(file.parent / value.strip().replace("\\", "/"))  # as typed on Windows
        raise BadClipError("is missing")


def replay_folder(heard: Heard, folder: Path, shape: Shape) -> Replayed:
    for _, clip in heard:
        path = folder / clip.name
        if path.is_file() and shape.fingerprint(_as_source(path.read_bytes())) == clip.fingerprint:
            yield clip, shape.apply(codec.decode(path)), path


def replay_dataset(heard: Heard, task: Task) -> Replayed:
    """Nothing is downloaded."""
    if not task.revision and not Path(task.source).exists():
        return
    with hub.cache_only():
        reopened, source = open_task(task.source, task.revision)
        loaded = load_questions(replace(reopened, split=task.split), source)
    clips, wanted = DatasetClips(loaded.files, loaded.audio_column, loaded.naming), dict(heard)
    for question in loaded.questions:
        if (clip := wanted.get(question.id)) and clips.identify(question).fingerprint == clip.fingerprint:
            yield clip, clips.load(question), clips.last_file()


def _array_as_wav(value: dict[str, Any]) -> bytes:
    try:
        channels_last = np.asarray(value["array"], np.float32).T
        return codec.encode_wav(channels_last, "FLOAT", int(value["sampling_rate"]))
    except (TypeError, ValueError, IndexError, RuntimeError):
        raise BadClipError("is not an array of samples with a sampling rate") from None
