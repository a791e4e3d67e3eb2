"""A scored row, small enough to keep for every question: it holds no response."""

from collections.abc import Callable
from dataclasses import dataclass

from audio_interference.results.reading import ResultRow
from audio_interference.scoring import paper, robust
from audio_interference.scoring.verdict import Verdict

Scorer = Callable[[ResultRow], Verdict]
SCORERS: dict[str, Scorer] = {"robust": robust.judge, "paper": paper.judge}


@dataclass(slots=True)
class Grade:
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


def grade(row: ResultRow, scorer: Scorer) -> Grade:
    extracted, correct, readings = Verdict(None, False, []) if row.failed else scorer(row)
    rule = readings[0][1] if len(readings) == 1 else None
    if len(readings) > 1:
        rule = f"vote: {sum(answer == extracted for answer, _ in readings)} of {len(readings)}"
    truncated = None if None in row.truncated else any(row.truncated)
    subject = str(row.fields.get("subject") or "")
    return Grade(row.line, row.id, subject, row.gold, extracted, rule, correct, len(readings), truncated, row.failed)
