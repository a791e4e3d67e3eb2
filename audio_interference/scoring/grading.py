"""A scored row, small enough to keep for every question: it holds no response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from audio_interference.answers.voting import fewest_more
from audio_interference.results.reading import ResultRow
from audio_interference.scoring import paper, robust
from audio_interference.scoring.probabilities import OptionProbabilities, read_probabilities
from audio_interference.scoring.verdict import Verdict
from audio_interference.terminal.errors import UserError, shorten

Judge = Callable[[ResultRow], Verdict]
SCORERS: dict[str, Judge] = {"robust": robust.judge, "paper": paper.judge}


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
    clip: str | None = None  # equal for equal clips
    is_unsettled: bool = False  # a vote that stopped early, though its missing samples could change the winner
    probabilities: OptionProbabilities | None = None  # of a direct run, whose samples all have the same
    alone: tuple["Grade", ...] = ()  # each sample's, where they do not vote. The other fields are then the first's

    @property
    def name(self) -> str:
        return f"line {self.line}" if self.id is None else str(self.id)

    @property
    def share_right(self) -> float:
        return sum(each.correct for each in self.alone) / len(self.alone) if self.alone else self.correct

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that `share_right` could be."""
        return (0, 1) if self.failed else (self.share_right, self.share_right)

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
        row.hint,
        clip if type(clip := row.fields.get("clip_fingerprint") or row.fields.get("clip")) is str else None,
        bool((planned := row.planned_samples) and not row.failed and fewest_more([a for a, _ in readings], planned)),
        probabilities=read_probabilities(row) if "option_probabilities" in row.fields else None,
    )


def grade_each_sample(position: int, row: ResultRow, judge: Judge) -> Grade:
    if row.planned_samples:
        raise UserError(
            "its votes were stopped early, and the samples that this leaves are no fair draw. "
            "Pass --scs, or make the run without --early_stop"
        )
    samples = zip(row.responses, row.truncated, strict=True)
    rows = [replace(row, responses=[response], truncated=[cut]) for response, cut in samples]
    grades = tuple(grade(position, each, judge(each)) for each in rows)
    return replace(grades[0], samples=0 if row.failed else len(grades), alone=grades)


def refuse_repeated_ids(path: Path, grades: Sequence[Grade]) -> None:
    """A question that counts twice shifts the accuracy and narrows its interval."""
    lines: dict[str | int, int] = {}
    for graded in grades:
        if graded.id is None:
            continue
        if graded.id in lines:
            raise UserError(
                f"{path}, line {graded.line}: the id {shorten(graded.id)} is also on line {lines[graded.id]}. "
                "Keep one row a question"
            )
        lines[graded.id] = graded.line


def unsettled_caution(grades: Sequence[Grade]) -> str | None:
    """An early stop is exact only for the rules that decided it, and a later release may read an answer anew."""
    if not (count := sum(graded.is_unsettled for graded in grades)):
        return None
    return f"{count:,} votes were stopped early, and by today's rules their missing samples could change the winner"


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
