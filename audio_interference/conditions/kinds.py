"""The conditions that users can ask for. A new one is one more class here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from audio_interference.audio.limits import MAX_SECONDS, MIN_DBFS, MIN_SECONDS, SAMPLING_RATE, rms_at
from audio_interference.conditions.condition import Clips, Condition, Heard, Replayed, Role
from audio_interference.conditions.spelling import Spelt, amount
from audio_interference.tasks.task import Task
from audio_interference.terminal import path_flag, warn
from audio_interference.terminal.errors import UserError, suggest

if TYPE_CHECKING:
    from numpy.random import Generator

    from audio_interference.audio.codec import Samples
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.tasks.question import Question
    from audio_interference.tasks.rows import QuestionSet


@dataclass(frozen=True)
class DatasetSplit(Condition):
    """Each row's own clip."""

    split: str
    needed: bool = False

    def __str__(self) -> str:
        return self.split

    @property
    def role(self) -> Role:
        return Role.NEEDED if self.needed else Role.DISTRACTOR

    @property
    def audio(self) -> str:
        return f"split {self.split}"

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import DatasetClips

        clips = DatasetClips(asked.files, asked.audio_column)
        clips.check(asked.questions, checker.skip_bad)
        return clips

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.clips import replay_dataset

        return replay_dataset(heard, task)


@dataclass(frozen=True)
class Generated(Spelt):
    """Clips that are made on the spot."""

    varies: ClassVar[bool] = True  # from question to question
    duration: float = amount(5, MIN_SECONDS, MAX_SECONDS, "s")

    @property
    def length(self) -> int:
        return round(self.duration * SAMPLING_RATE)

    def make(self, random: "Generator") -> "Samples":
        """`random` depends on the run's seed and the question alone."""
        raise NotImplementedError

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import GeneratedClips

        return GeneratedClips(str(self), self.make, self.varies, seed)

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.clips import GeneratedClips

        clips = GeneratedClips(str(self), self.make, self.varies, seed)
        return ((clip, clips.make(question_id)) for question_id, clip in heard)


@dataclass(frozen=True)
class Silence(Generated):
    kind = "silence"
    varies = False

    def make(self, random: "Generator") -> "Samples":
        import numpy as np

        return np.zeros(self.length, np.float32)


@dataclass(frozen=True)
class Noise(Generated):
    kind = "noise"
    dbfs: float = amount(-40, MIN_DBFS, 0, "dBFS")

    def make(self, random: "Generator") -> "Samples":
        samples = random.standard_normal(self.length, dtype="float32")
        samples *= rms_at(self.dbfs)
        return samples.clip(-1, 1, out=samples)

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        warn_if_noise_clips(rms_at(self.dbfs))
        return super().open_clips(asked, seed, checker)


@dataclass(frozen=True)
class Folder(Spelt):
    """For each question, a clip drawn from a folder."""

    kind = "clips"
    path: Path

    @classmethod
    def parse(cls, arguments: str, text: str) -> Self:
        name, _, folder = arguments.partition("=")  # the rest is the path, commas and all
        if name != "path" or not folder:
            raise UserError(f"{text!r} names no folder. Write clips:path=FOLDER")
        return cls(path_flag(folder).resolve())

    def _spell(self, amounts: dict[str, float]) -> str:
        return f"{self.kind}:path={self.path}"

    def short_name(self, taken: Sequence[str] = ()) -> str:
        return f"{self.kind}-{self.path.name}"

    @property
    def label(self) -> str:
        return f"audio from {self.path.name}"

    @property
    def audio(self) -> str:
        return self.kind

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import FolderClips

        return FolderClips(checker.usable_clips(self.path), seed)

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.clips import replay_folder

        return replay_folder(heard, self.path)


@dataclass(frozen=True)
class Filler(Spelt):
    """Ours, not the paper's: a placebo for the clip."""

    kind = "filler"
    phrase = "the filler sentence"

    @property
    def role(self) -> Role:
        return Role.PLACEBO

    def sentence(self, question: "Question", seed: int) -> str:
        # It has no number or capital that could pass for an answer.
        return "The old library on the corner keeps its windows open in the summer.\n"


KINDS = Spelt.kinds


def parse_condition(text: str) -> Spelt:
    kind, _, arguments = text.partition(":")
    if kind not in KINDS:
        raise UserError(f"{text!r} is not an audio condition. {suggest(kind, KINDS)}")
    return KINDS[kind].parse(arguments, text)


def warn_if_noise_clips(sigma: float) -> None:
    share = math.erfc(1 / (sigma * math.sqrt(2))) if sigma else 0
    if share > 1e-5:
        warn(
            f"noise at {20 * math.log10(sigma):.1f} dBFS clips at full scale in {100 * share:.2g}% of its "
            "samples. Stay at or below -13 dBFS to keep it Gaussian"
        )
