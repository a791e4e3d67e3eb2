"""A scored row, small enough to keep for every question: it holds no response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from audio_interference.results.reading import ResultRow
from audio_interference.scoring import paper, robust
from audio_interference.scoring.verdict import Verdict
from audio_interference.terminal.errors import UserError

SCORERS: dict[str, Callable[[ResultRow], Verdict]] = {"robust": robust.judge, "paper": paper.judge}


@dataclass(slots=True)
class Grade:
    position: int  # among the file's rows, from 0
    line: int
    id: str | int | None
    subject: str
    gold: str
    extracted: str | None
    rule: str | None
    correct: bool
    samples: int
    truncated: bool | None  # None where the file does not say
    failed: bool
    hint: str | None = None  # the wrong answer that a voice suggested

    def gives(self, answer: str) -> bool:
        """The paper's rules leave 18.0 as it was written."""
        if self.extracted is None or self.extracted == answer:
            return self.extracted == answer
        try:
            return float(self.extracted) == float(answer)
        except ValueError:
            return False


def grade(position: int, row: ResultRow, verdict: Verdict) -> Grade:
    extracted, correct, readings = verdict
    rule = readings[0][1] if len(readings) == 1 else None
    if len(readings) > 1:
        rule = f"vote: {sum(answer == extracted for answer, _ in readings)} of {len(readings)}"
    truncated = None if None in row.truncated else any(row.truncated)
    subject = str(row.fields.get("subject") or "")
    return Grade(
        position,
        row.line,
        row.id,
        subject,
        row.gold,
        extracted,
        rule,
        correct,
        0 if row.failed else len(readings),
        truncated,
        row.failed,
        hint if type(hint := row.fields.get("hint")) is str and row.question is not None else None,
    )


class _MayFail(Protocol):
    @property
    def failed(self) -> bool: ...


Question = TypeVar("Question", bound=_MayFail)


def without_failures(questions: Sequence[Question]) -> list[Question]:
    """Of grades or of paired grades. A failed request is neither a wrong answer nor a flip."""
    answered = [question for question in questions if not question.failed]
    if not answered:
        raise UserError("every question has an `error`, so none can be scored. Repeat the inference command")
    return answered
