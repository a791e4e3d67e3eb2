"""What one run's grades add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from audio_interference.scoring.estimates import Estimate, covering, mean_share, rate
from audio_interference.scoring.grading import Grade, without_failures

MOST_MISSING = 0.05  # of a run's answers, before they may decide its figures


@dataclass(frozen=True)
class Accuracy:
    total: int  # of what was graded: questions, or samples where each is graded alone
    correct: int
    unanswered: int
    truncated: int | None  # None where the file does not say
    rate: Estimate
    samples: int = 1  # of each question, graded alone

    @classmethod
    def of(cls, grades: Sequence[Grade], left_out: Sequence[Grade] = ()) -> Self:
        """Of at least one grade, none of them failed. The interval also covers the questions that were left out."""
        each = [sample for graded in grades for sample in graded.alone] or grades
        known = [graded.truncated for graded in each if graded.truncated is not None]
        correct, samples = sum(graded.correct for graded in each), len(each) // len(grades)

        def of_shares(shares: list[float]) -> Estimate:
            # A question's samples are alike, so they are worth less than as many questions.
            return mean_share(shares) if samples > 1 else rate(int(sum(shares)), len(shares))

        estimate = of_shares(shares := [graded.share_right for graded in grades])
        if left_out:
            extremes = zip(*(graded.bounds for graded in left_out), strict=True)
            estimate = covering(estimate, [of_shares([*shares, *extreme]) for extreme in extremes])
        return cls(
            total=len(each),
            correct=correct,
            unanswered=sum(graded.extracted is None for graded in each),
            truncated=sum(known) if known else None,
            rate=estimate,
            samples=samples,
        )

    @classmethod
    def of_all(cls, grades: Sequence[Grade]) -> Self:
        """Failed or not."""
        return cls.of(without_failures(grades), [graded for graded in grades if graded.failed])

    @property
    def questions(self) -> int:
        return self.total // self.samples

    def caution(self, whose: str = "the") -> str | None:
        """Missing answers count as wrong, so many of them measure the format rather than the model."""
        if self.unanswered <= MOST_MISSING * self.total:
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
            **({"questions": self.questions, "samples": self.samples} if self.samples > 1 else {}),
        }


def errors_caution(errors: int, asked: int) -> str:
    return f"{errors} of {asked} questions have an `error` and are left out. Repeating the run retries them"
