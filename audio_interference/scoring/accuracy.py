"""What one run's grades add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from audio_interference.scoring.estimates import Estimate, rate
from audio_interference.scoring.grading import Grade

_MOST_UNANSWERED = 0.05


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

    def caution(self, whose: str = "the") -> str | None:
        """Missing answers count as wrong, so many of them measure the format rather than the model."""
        if self.unanswered <= _MOST_UNANSWERED * self.total:
            return None
        if self.unanswered == self.total:
            return f"none of {whose} {self.total:,} responses has an answer, so its results mean nothing"
        share = f"{self.unanswered:,} of {whose} {self.total:,} responses ({self.unanswered / self.total:.1%})"
        return f"{share} have no answer, and count as wrong"

    def as_json(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "correct": self.correct,
            **self.rate.as_json("accuracy"),
            "unanswered": self.unanswered,
            "truncated": self.truncated,
        }


def errors_caution(errors: int, asked: int) -> str:
    return f"{errors} of {asked} questions have an `error` and are left out. Repeating the run retries them"
