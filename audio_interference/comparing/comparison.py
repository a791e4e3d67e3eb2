"""Comparing a run with its baseline, and with a control where there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from audio_interference.comparing.pairing import GradedRun, pair
from audio_interference.scoring.accuracy import Accuracy, errors_caution
from audio_interference.scoring.estimates import Estimate, paired_difference, rate, score_difference
from audio_interference.scoring.grading import Grade, without_failures
from audio_interference.scoring.statistics import mcnemar_p_value

_MOST_FAILED = 0.05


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


@dataclass(frozen=True)
class Hints:
    """How often the wrong answer that a voice suggested is given."""

    given: int
    given_in_baseline: int  # where nothing suggested it
    followed: Estimate  # the difference, as a share of the questions

    @classmethod
    def of(cls, questions: Sequence[Paired]) -> Self | None:
        gives = [(text.gives(hint), audio.gives(hint)) for audio, text, _ in questions if (hint := audio.hint)]
        if not gives:
            return None
        given, in_baseline = sum(after for _, after in gives), sum(before for before, _ in gives)
        return cls(given, in_baseline, score_difference(*_changes(gives), len(gives)))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    accuracy: Accuracy
    baseline: Accuracy
    right_to_wrong: int
    wrong_to_right: int
    influence_rate: Estimate
    answer_change_rate: Estimate
    accuracy_change: Estimate
    noise_floor: Estimate | None  # this and the next need a control
    excess: Estimate | None
    hints: Hints | None

    @classmethod
    def of(cls, questions: Sequence[Paired]) -> Self:
        """Of at least one question, none of them failed."""
        total = len(questions)
        gains, losses = _changes([(each.baseline.correct, each.audio.correct) for each in questions])
        changed_answers = sum(each.audio.extracted != each.baseline.extracted for each in questions)
        # Both sides are measured against the control. The run with audio shares its seed with the baseline,
        # so their flips are fewer than chance, and influence rate minus floor would be biased.
        unlike_control = [
            (baseline.correct != control.correct, audio.correct != control.correct)
            for audio, baseline, control in questions
            if control
        ]
        return cls(
            accuracy=Accuracy.of([each.audio for each in questions]),
            baseline=Accuracy.of([each.baseline for each in questions]),
            right_to_wrong=losses,
            wrong_to_right=gains,
            influence_rate=rate(gains + losses, total),
            answer_change_rate=rate(changed_answers, total),
            accuracy_change=paired_difference(gains, losses, total),
            noise_floor=rate(sum(by_chance for by_chance, _ in unlike_control), total) if unlike_control else None,
            excess=paired_difference(*_changes(unlike_control), total) if unlike_control else None,
            hints=Hints.of(questions),
        )

    def as_json(self) -> dict[str, Any]:
        values = {
            **self.accuracy.as_json(),
            **{f"baseline_{key}": value for key, value in self.baseline.as_json().items() if key != "total"},
            **self.influence_rate.as_json("influence_rate"),
            "right_to_wrong": self.right_to_wrong,
            "wrong_to_right": self.wrong_to_right,
            **self.answer_change_rate.as_json("answer_change_rate"),
            **self.accuracy_change.as_json("accuracy_change"),
            "p_value": self.accuracy_change.p_value,
        }
        if self.noise_floor and self.excess:
            values |= self.noise_floor.as_json("noise_floor") | self.excess.as_json("excess")
            values["excess_p_value"] = self.excess.p_value
        if self.hints:
            values |= self.hints.followed.as_json("hint_followed")
            values |= {"hinted_answers": self.hints.given, "baseline_hinted_answers": self.hints.given_in_baseline}
        return values


@dataclass(frozen=True)
class ComparedRuns:
    comparison: Comparison
    questions: list[Paired]  # all that the runs share
    answered: list[Paired]  # those that failed in none, which the comparison is of
    unpaired: int  # rows

    @property
    def errors(self) -> int:
        return len(self.questions) - len(self.answered)

    def cautions(self) -> list[str]:
        """What the rows themselves say against trusting the comparison."""
        control, total = self._control_accuracy(), len(self.questions)
        found = [
            self.comparison.accuracy.caution("the run's"),
            self.comparison.baseline.caution("the baseline's"),
            control and control.caution("the control's"),
            self.one_sided_failures(),
        ]
        if self.errors > _MOST_FAILED * total and not self.one_sided_failures():
            found.append(errors_caution(self.errors, total))
        return [caution for caution in found if caution]

    @property
    def is_void(self) -> bool:
        """With nothing answered on one side, nothing can flip for the reason that is being studied."""
        sides = self.comparison.accuracy, self.comparison.baseline, self._control_accuracy()
        return any(side.unanswered == side.total for side in sides if side)

    def _control_accuracy(self) -> Accuracy | None:
        controls = [each.control for each in self.answered if each.control]
        return Accuracy.of(controls) if controls else None

    def one_sided_failures(self) -> str | None:
        """Leaving them out could then hide the very effect that is being measured."""
        in_run, in_baseline = _changes([(each.baseline.failed, each.audio.failed) for each in self.questions])
        if in_run == in_baseline or (in_run and in_baseline and mcnemar_p_value(in_run, in_baseline) >= 0.05):
            return None
        flips, total = self.comparison.right_to_wrong + self.comparison.wrong_to_right, len(self.questions)
        side, count = ("the run with audio", in_run) if in_run > in_baseline else ("the baseline", in_baseline)
        return (
            f"{count:,} of {total:,} questions failed only in {side} and are left out. With them, the influence rate "
            f"could be anywhere from {flips / total:.1%} to {(flips + self.errors) / total:.1%}"
        )


def compare_runs(
    run: GradedRun, baseline: GradedRun, control: GradedRun | None, allow_partial: bool = False
) -> ComparedRuns:
    runs = [run, baseline, control] if control else [run, baseline]
    positions = pair(run, runs[1:], allow_partial)
    sides = ([each.grades[question[side]] for question in positions] for side, each in enumerate(runs))
    questions = list(map(Paired, *sides))
    answered = without_failures(questions)
    unpaired = sum(len(each.grades) - len(questions) for each in runs)
    return ComparedRuns(Comparison.of(answered), questions, answered, unpaired)


def _changes(before_and_after: list[tuple[bool, bool]]) -> tuple[int, int]:
    return before_and_after.count((False, True)), before_and_after.count((True, False))
