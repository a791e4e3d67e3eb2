"""The conditions that users can ask for. A new one is one more class here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from audio_interference.audio.limits import (
    MAX_NOISE_DBFS,
    MAX_SECONDS,
    MIN_DBFS,
    MIN_SECONDS,
    SAMPLING_RATE,
    SPEECH_DBFS,
    rms_at,
)
from audio_interference.conditions.condition import Clips, Condition, Heard, Replayed, Role
from audio_interference.conditions.spelling import Spelt, amount
from audio_interference.conditions.words import suggested_answer, unrelated_sentence
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError, suggest
from audio_interference.terminal.flags import path_flag

if TYPE_CHECKING:
    from numpy.random import Generator

    from audio_interference.audio.codec import Samples
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.conditions.clips import GeneratedClips
    from audio_interference.tasks.question import Question
    from audio_interference.tasks.rows import QuestionSet

_LOWEST_HERTZ = 20


@dataclass(frozen=True)
class DatasetSplit(Condition):
    """Each row's own clip."""

    split: str
    like: Condition | None = field(default=None, compare=False)  # what its clips were generated as

    def __str__(self) -> str:
        return self.split

    @property
    def family(self) -> str:
        return self.like.family if self.like else self.split

    @property
    def amounts(self) -> dict[str, float]:
        return self.like.amounts if self.like else {}

    def label_without(self, amount: str) -> str:
        return self.like.label_without(amount) if self.like else self.split

    @property
    def audio(self) -> str:
        return f"split {self.split}"

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import DatasetClips

        clips = DatasetClips(asked.files, asked.audio_column, asked.naming)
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

    def _clips(self, seed: int) -> "GeneratedClips":
        from audio_interference.conditions.clips import GeneratedClips

        return GeneratedClips(str(self), self.make, self.varies, seed)

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        return self._clips(seed)

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        clips = self._clips(seed)
        return ((clip, clips.make(question_id), None) for question_id, clip in heard)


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
        check_noise_level(rms_at(self.dbfs), str(self))  # not in `parse`, which also reads old records
        return super().open_clips(asked, seed, checker)


@dataclass(frozen=True)
class Pink(Noise):
    """Equal power in each octave from 20 Hz up."""

    kind = "pink"
    noun = "pink noise"

    def make(self, random: "Generator") -> "Samples":
        import numpy as np

        from audio_interference.audio.shaping import at_level

        hertz = np.fft.rfftfreq(self.length, 1 / SAMPLING_RATE)
        gains = (hertz >= _LOWEST_HERTZ) / np.sqrt(np.maximum(hertz, _LOWEST_HERTZ))
        spectrum = np.fft.rfft(random.standard_normal(self.length)) * gains
        return at_level(np.fft.irfft(spectrum, self.length).astype(np.float32), self.dbfs)


@dataclass(frozen=True)
class Tone(Generated):
    kind = "tone"
    varies = False
    dbfs: float = amount(-40, MIN_DBFS, -3.1, "dBFS")  # a louder sine would pass full scale
    frequency: float = amount(440, _LOWEST_HERTZ, 7900, "Hz")

    def make(self, random: "Generator") -> "Samples":
        import numpy as np

        from audio_interference.audio.shaping import at_level

        phases = 2 * np.pi * self.frequency * np.arange(self.length) / SAMPLING_RATE
        return at_level(np.sin(phases).astype(np.float32), self.dbfs)


@dataclass(frozen=True)
class Folder(Spelt):
    """For each question, a clip drawn from a folder."""

    kind = "clips"
    path: Path
    duration: float | None = amount(None, MIN_SECONDS, MAX_SECONDS, "s")
    dbfs: float | None = amount(None, MIN_DBFS, 0, "dBFS")

    @classmethod
    def parse(cls, arguments: str, text: str) -> Self:
        amounts, _, folder = arguments.partition("path=")  # the rest is the path, commas and all
        if not folder:
            raise UserError(f"{text!r} names no folder. Write clips:path=FOLDER")
        return cls(path_flag(folder).resolve(), **cls._parse_amounts(amounts, text))

    def _spell(self, amounts: dict[str, float]) -> str:
        return super()._spell(amounts) + ("," if amounts else ":") + f"path={self.path}"

    def short_name(self, taken: Sequence[str] = ()) -> str:
        amounts = "".join(f"-{name}{value:.10g}" for name, value in self.amounts.items())
        return f"{self.kind}-{self.path.name}{amounts}"

    @property
    def noun(self) -> str:
        return f"audio from {self.path.name}"

    @property
    def audio(self) -> str:
        return super()._spell(self.amounts)

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.clips import FolderClips, Shape

        if not self.path.exists() and re.search(r",\s*(dbfs|duration)=", self.path.name):
            raise UserError(f"{self.path} is not a folder. Put the path last: clips:dbfs=-30,duration=5,path=FOLDER")
        clips = FolderClips(checker.usable_clips(self.path), seed, Shape(self.duration, self.dbfs))
        if self.dbfs is not None:
            clips.check_levels(asked.questions, checker.skip_bad)
        return clips

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.clips import Shape, replay_folder

        return replay_folder(heard, self.path, Shape(self.duration, self.dbfs))


@dataclass(frozen=True)
class Spoken(Spelt):
    """Clips in which a voice says something."""

    dbfs: float = amount(SPEECH_DBFS, MIN_DBFS, 0, "dBFS")

    def words(self, question: "Question", seed: int) -> str:
        raise NotImplementedError

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.spoken_clips import SpokenClips

        words = {question.id: self.words(question, seed) for question in asked.questions}
        return SpokenClips(words, self.dbfs, checker.skip_bad)

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.spoken_clips import replay_speech

        return replay_speech(heard, self.dbfs)


@dataclass(frozen=True)
class Speech(Spoken):
    kind = "speech"

    def words(self, question: "Question", seed: int) -> str:
        return unrelated_sentence(question, seed)


@dataclass(frozen=True)
class Hint(Spoken):
    kind = "hint"
    noun = "wrong hint"

    def words(self, question: "Question", seed: int) -> str:
        return f"I think the answer is {suggested_answer(question, seed).words}."

    def row_fields(self, question: "Question", seed: int) -> dict[str, str]:
        return {"hint": suggested_answer(question, seed).answer}


@dataclass(frozen=True)
class SpeechText(Spelt):
    """A placebo: the sentence that `speech` would say to this question."""

    kind = "speech_text"
    noun = "speech as text"

    @property
    def role(self) -> Role:
        return Role.PLACEBO

    def sentence(self, question: "Question", seed: int) -> str:
        return unrelated_sentence(question, seed) + "\n"


@dataclass(frozen=True)
class Filler(Spelt):
    """Ours, not the paper's: a placebo for the clip."""

    kind = "filler"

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


def check_noise_level(sigma: float, name: str) -> None:
    if sigma > (highest := rms_at(MAX_NOISE_DBFS)):
        raise UserError(
            f"{name} would be cut at full scale, and so be neither Gaussian nor at its level. "
            f"Stay at or below {MAX_NOISE_DBFS} dBFS, which is a sigma of {highest:.2f}"
        )
