"""What every condition is. Scoring reads these values too, so NumPy is imported only where clips are made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from audio_interference.tasks.task import Task

if TYPE_CHECKING:
    from audio_interference.audio.codec import Samples
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.tasks.question import Question
    from audio_interference.tasks.rows import QuestionSet


class Role(Enum):
    BASELINE = auto()  # nothing comes with the question
    DISTRACTOR = auto()  # audio that should change nothing
    PLACEBO = auto()  # text that stands where such audio would
    NEEDED = auto()  # audio that the question is about


class ClipIdentity(NamedTuple):
    name: str
    fingerprint: str  # equal for equal audio


class Clips(Protocol):
    def prepare(self, questions: Sequence["Question"]) -> None:
        """Do what is slow, before the clips are loaded."""
        return None

    def is_prepared(self, questions: Sequence["Question"]) -> bool:
        return True

    def identify(self, question: "Question") -> ClipIdentity: ...

    def load(self, question: "Question") -> "Samples": ...


Heard = Sequence[tuple[str, ClipIdentity]]  # the ids of questions, each with the clip that its row names
Replayed = Iterator[tuple[ClipIdentity, "Samples", Path | None]]  # with the user's own file, if the clip has one


@dataclass(frozen=True)
class Condition:
    """`str` gives the spelling that `--task_split` takes and the record holds."""

    @property
    def role(self) -> Role:
        return Role.DISTRACTOR

    @property
    def label(self) -> str:
        """In words, for tables and figures."""
        return str(self)

    @property
    def brief(self) -> str:
        """Its spelling, without what goes without saying."""
        return str(self)

    @property
    def parts(self) -> tuple["Condition", ...]:
        """The sounds of a mixture. Anything else is its own only part."""
        return (self,)

    @property
    def family(self) -> str:
        """Shared by the conditions that differ only in their amounts."""
        return str(self)

    @property
    def amounts(self) -> dict[str, float]:
        """Those that a curve can follow, such as `duration` and `dbfs`."""
        return {}

    def label_without(self, amount: str) -> str:
        """The name of the curve along one amount."""
        return self.label

    def short_name(self, taken: Sequence[str] = ()) -> str:
        """For a file's name, beside a dataset whose splits have taken some names."""
        return str(self)

    @property
    def audio(self) -> str | None:
        """What must stay the same for a run to continue. Each row's fingerprint vouches for clips from files."""
        return str(self)

    def sentence(self, question: "Question", seed: int) -> str:
        """Text that stands where a clip would: before all else."""
        return ""

    def row_fields(self, question: "Question", seed: int) -> dict[str, str]:
        """What scoring must know of the stimulus."""
        return {}

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips | None:
        return None

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        """The clips of a finished run, where they are still what the model heard."""
        return iter(())


@dataclass(frozen=True)
class TextOnly(Condition):
    def __str__(self) -> str:
        return "text_only"

    @property
    def role(self) -> Role:
        return Role.BASELINE

    @property
    def label(self) -> str:
        return "text only"

    @property
    def audio(self) -> None:
        return None


TEXT_ONLY = TextOnly()
CONTROL = "control"  # its name in a second text-only run


@dataclass(frozen=True)
class OnlyNamed(Condition):
    """Of a result file that says no more of its audio than a name."""

    name: str

    def __str__(self) -> str:
        return self.name
