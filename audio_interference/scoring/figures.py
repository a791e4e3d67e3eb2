"""The figures that grades add up to, under their `--json` keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from audio_interference.scoring.grading import Grade
from audio_interference.scoring.statistics import mcnemar_p_value, paired_difference_interval, wilson_interval

Figures = dict[str, Any]


class Paired(NamedTuple):
    """One question in each run."""

    audio: Grade
    baseline: Grade
    control: Grade | None = None  # text-only again, with another seed

    @property
    def failed(self) -> bool:
        return self.audio.failed or self.baseline.failed or bool(self.control and self.control.failed)

    @property
    def flipped(self) -> bool:
        return self.audio.correct != self.baseline.correct

    @property
    def subject(self) -> str:
        return self.audio.subject or self.baseline.subject


def accuracy_figures(grades: Sequence[Grade]) -> Figures:
    """Of at least one grade, none of them failed."""
    total, correct = len(grades), sum(graded.correct for graded in grades)
    known = [graded.truncated for graded in grades if graded.truncated is not None]
    return {
        "total": total,
        "correct": correct,
        **rate_figures("accuracy", correct, total),
        "unanswered": sum(graded.extracted is None for graded in grades),
        "truncated": sum(known) if known else None,
    }


def influence_figures(questions: Sequence[Paired]) -> Figures:
    total = len(questions)
    baseline = accuracy_figures([question.baseline for question in questions])
    gains, losses = _changes([(question.baseline.correct, question.audio.correct) for question in questions])
    figures = {
        **accuracy_figures([question.audio for question in questions]),
        **{f"baseline_{key}": value for key, value in baseline.items() if key != "total"},
        **rate_figures("influence_rate", gains + losses, total),
        "right_to_wrong": losses,
        "wrong_to_right": gains,
        **rate_figures("answer_change_rate", sum(q.audio.extracted != q.baseline.extracted for q in questions), total),
        "accuracy_change": (gains - losses) / total,
        "accuracy_change_ci": paired_difference_interval(gains, losses, total),
        "p_value": mcnemar_p_value(gains, losses),
    }
    # Both sides are measured against the control. The run with audio shares its seed with the baseline,
    # so their flips are fewer than chance, and influence rate minus floor would be biased.
    flips = [(b.correct != c.correct, a.correct != c.correct) for a, b, c in questions if c]
    if flips:
        figures |= rate_figures("noise_floor", sum(by_chance for by_chance, _ in flips), total)
        figures |= difference_figures("excess", *_changes(flips), total)
    return figures


def difference_figures(key: str, gains: int, losses: int, total: int) -> Figures:
    return {
        key: (gains - losses) / total,
        f"{key}_ci": paired_difference_interval(gains, losses, total),
        f"{key}_p_value": mcnemar_p_value(gains, losses),
    }


def rate_figures(key: str, count: int, total: int) -> Figures:
    return {key: count / total, f"{key}_ci": wilson_interval(count, total)}


def _changes(before_and_after: list[tuple[bool, bool]]) -> tuple[int, int]:
    return before_and_after.count((False, True)), before_and_after.count((True, False))
