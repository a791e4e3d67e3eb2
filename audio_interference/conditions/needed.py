"""The audio of a listening task: what its questions cannot be answered without."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from audio_interference.conditions.condition import Clips, Condition, Role
from audio_interference.conditions.kinds import DatasetSplit, Spoken
from audio_interference.tasks.task import Listening

if TYPE_CHECKING:
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.tasks.question import Question
    from audio_interference.tasks.rows import QuestionSet

LISTENING = "listening"  # its name in a sweep


@dataclass(frozen=True)
class _Question(Spoken):
    def words(self, question: "Question", seed: int) -> str:
        return question.spoken


@dataclass(frozen=True)
class NeededAudio(Condition):
    source: Listening

    def __str__(self) -> str:
        return LISTENING

    @property
    def role(self) -> Role:
        return Role.NEEDED

    @property
    def label(self) -> str:
        return "with its clips"

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        maker = _Question() if self.source is Listening.SPOKEN else DatasetSplit(LISTENING)
        return maker.open_clips(asked, seed, checker)
