"""What is known of how a result file was made: from its record, or without one from its name."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from audio_interference.conditions.condition import CONTROL, TEXT_ONLY, Condition, OnlyNamed
from audio_interference.conditions.kinds import DatasetSplit, Filler, parse_condition
from audio_interference.requests.mitigations import SELF_CONSISTENCY, Mitigation, papers_mitigation
from audio_interference.results.record import RunRecord
from audio_interference.tasks.task import Listening
from audio_interference.terminal.errors import UserError

PAPERS_CONDITIONS = ("silence", "noise", "fsd")  # as its file names have them
_PROMPT_WORDS = {"prompt", "mitigate", "mitigated"}
_VOTE_WORD = "scs"


@dataclass(frozen=True)
class RunDescription:
    path: Path
    condition: Condition
    mitigation: Mitigation
    record: RunRecord | None = None
    direct: bool = False

    @classmethod
    def from_record(cls, path: Path, record: RunRecord) -> Self:
        condition = record.settings.condition
        if isinstance(condition, DatasetSplit) and record.generated_as:
            with suppress(UserError):  # shorter or fainter than a condition can be
                condition = replace(condition, like=parse_condition(str(record.generated_as)))
        return cls(path, condition, record.settings.mitigation, record, record.settings.direct)

    @classmethod
    def from_name(cls, path: Path, name: str) -> Self:
        """`name` is the part of a file's name that is not its task, such as `prompt_noise`."""
        words = set(name.removeprefix(str(TEXT_ONLY)).split("_")) - {""}
        votes = SELF_CONSISTENCY.votes if _VOTE_WORD in words else 1  # until its rows are read
        mitigation = papers_mitigation(bool(words & _PROMPT_WORDS), votes)
        audio_words = words - _PROMPT_WORDS - {_VOTE_WORD}
        if audio_words <= {CONTROL}:
            return cls(path, TEXT_ONLY, mitigation)
        if audio_words == {Filler.kind}:
            return cls(path, Filler(), mitigation)
        return cls(path, OnlyNamed("_".join(sorted(audio_words))), mitigation)

    @property
    def text_only(self) -> bool:
        return self.condition == TEXT_ONLY

    @property
    def listening(self) -> Listening | None:
        return self.record.settings.task.listening if self.record else None

    @property
    def temperature(self) -> float | None:
        return self.record.settings.sampling.temperature if self.record else None

    @property
    def repeats(self) -> int:
        return self.record.settings.repeats if self.record else 1

    @property
    def seed(self) -> int | None:
        return self.record.settings.seed if self.record else None

    def unlike_its_record(self, rows: int) -> str | None:
        """In words, where the file does not have the rows that its run wrote."""
        if not self.record or rows == self.record.question_count:
            return None
        return f"{self.path} has {rows} rows, and its run wrote {self.record.question_count}"

    @property
    def questions_digest(self) -> str | None:
        return self.record.questions_digest if self.record else None
