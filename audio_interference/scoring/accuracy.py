"""What one run's grades add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from audio_interference.scoring.estimates import Estimate, rate
from audio_interference.scoring.grading import Grade


@dataclass(frozen=True)
class Accuracy:
    total: int
    correct: int
    unanswered: int
    truncated: int | None  # None where the file does not say

    @classmethod
    def of(cls, grades: Sequence[Grade]) -> Self:
        """Of at least one grade, none of them failed."""
        known = [graded.truncated for graded in grades if graded.truncated is not None]
        return cls(
            total=len(grades),
            correct=sum(graded.correct for graded in grades),
            unanswered=sum(graded.extracted is None for graded in grades),
            truncated=sum(known) if known else None,
        )

    @property
    def rate(self) -> Estimate:
        return rate(self.correct, self.total)

    def as_json(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "correct": self.correct,
            **self.rate.as_json("accuracy"),
            "unanswered": self.unanswered,
            "truncated": self.truncated,
        }
