"""Comparing a run with its baseline, and with a control where there is one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from audio_interference.comparing.columns import Columns, Marks
from audio_interference.comparing.pairing import GradedRun, pair
from audio_interference.comparing.per_question import against_control, difference, share
from audio_interference.comparing.questions import Paired
from audio_interference.comparing.shifts import Shift, Shifts, shift_caution
from audio_interference.scoring.accuracy import MOST_MISSING, Accuracy, errors_caution
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.grading import unsettled_caution, without_failures
from audio_interference.scoring.statistics import mcnemar_p_value
from audio_interference.terminal.errors import UserError

_SHARED = ("total", "questions")  # by a run and its baseline


@dataclass(frozen=True)
class Hints:
    """How often the wrong answer that a voice suggested is given."""

    given: int
    given_in_baseline: int  # where nothing suggested it
    followed: Estimate  # the difference, as a share of the questions

    @classmethod
    def of(cls, questions: Sequence[Paired]) -> Self | None:
        hinted = [each for each in questions if each.audio.hint]
        if all(each.failed for each in hinted):
            return None
        columns = Columns(hinted)
        heard = columns.marks(lambda each: each.audio.gives(each.audio.hint or ""))
        read = columns.marks(lambda each: each.baseline.gives(each.audio.hint or ""))
        return cls(int(heard.values.sum()), int(read.values.sum()), difference(heard, read))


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
    disturbance: Estimate | None  # where samples are graded alone
    shift: Shift | None  # of a direct run with usable probabilities
    clips: int | None  # where they are reused. The influence rate's interval is then for such sounds in general

    @classmethod
    def of(cls, questions: Sequence[Paired]) -> Self:
        """The values are of the questions that failed in no run, and there must be one. The intervals cover all."""
        columns = Columns(questions)
        answered, failed = columns.answered, columns.failed
        audio, baseline = columns.correct(lambda each: each.audio), columns.correct(lambda each: each.baseline)
        flipped = columns.flipped
        noise_floor, excess = None, None
        if questions[0].control:
            # Both sides are measured against the control. The run with audio shares its seed with the baseline,
            # so their flips are fewer than chance, and influence rate minus floor would be biased.
            control = columns.correct(lambda each: each.control or each.baseline)
            noise_floor = share(baseline.differs_from(control))
            excess = difference(*against_control(audio, baseline, control))
        return cls(
            accuracy=Accuracy.of([each.audio for each in answered], [each.audio for each in failed]),
            baseline=Accuracy.of([each.baseline for each in answered], [each.baseline for each in failed]),
            right_to_wrong=int((baseline.values & flipped.values).sum()),
            wrong_to_right=int((audio.values & flipped.values).sum()),
            influence_rate=share(flipped),
            answer_change_rate=share(columns.marks(lambda each: each.audio.extracted != each.baseline.extracted)),
            accuracy_change=difference(audio, baseline),
            noise_floor=noise_floor,
            excess=excess,
            hints=Hints.of(questions),
            disturbance=None
            if flipped.is_yes_or_no
            else share(columns.disturbance(list(map(_sample_marks, answered)))),
            shift=Shift.of(shifts) if (shifts := Shifts.of(columns)) else None,
            clips=int(columns.clips[0].values.max()) + 1 if columns.clips else None,
        )

    def as_json(self) -> dict[str, Any]:
        values = {
            **self.accuracy.as_json(),
            **{f"baseline_{key}": value for key, value in self.baseline.as_json().items() if key not in _SHARED},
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
        if self.disturbance:
            values |= self.disturbance.as_json("disturbance") | {"disturbance_p_value": self.disturbance.p_value}
        if self.shift:
            values |= self.shift.as_json()
        if self.clips:
            values |= {"clips": self.clips, "influence_rate_by_clip_ci": values["influence_rate_ci"]}
        return values


@dataclass(frozen=True)
class ComparedRuns:
    comparison: Comparison
    questions: list[Paired]  # all that the runs share
    answered: list[Paired]  # those that failed in none, which the comparison is of
    unpaired: int  # rows
    are_direct: bool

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
            shift_caution(self.answered) if self.are_direct else None,
            unsettled_caution([graded for each in self.answered for graded in each if graded]),
        ]
        if self.errors > MOST_MISSING * total and not self.one_sided_failures():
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
        flips, total = self.comparison.influence_rate.value * len(self.answered), len(self.questions)
        side, count = ("the run with audio", in_run) if in_run > in_baseline else ("the baseline", in_baseline)
        return (
            f"{count:,} of {total:,} questions failed only in {side} and are left out. With them, the influence rate "
            f"could be anywhere from {flips / total:.1%} to {(flips + self.errors) / total:.1%}"
        )


def compare_runs(
    run: GradedRun,
    baseline: GradedRun,
    control: GradedRun | None,
    allow_partial: bool = False,
    may_be_pilot: bool = False,
) -> ComparedRuns:
    """A pilot has only some of the others' questions, and none of its own."""
    runs = [run, baseline, control] if control else [run, baseline]
    kinds = {each.description.direct: each.path for each in runs}
    if len(kinds) > 1:
        raise UserError(
            f"{kinds[True]} was made with --direct and {kinds[False]} without, and answers with and without reasoning "
            "differ with no audio at all. Give runs of one kind"
        )
    questions = paired_questions(runs, allow_partial, may_be_pilot)
    answered = without_failures(questions)
    unpaired = sum(len(each.grades) - len(questions) for each in runs)
    return ComparedRuns(Comparison.of(questions), questions, answered, unpaired, run.description.direct)


def paired_questions(
    runs: Sequence[GradedRun], allow_partial: bool = False, may_be_pilot: bool = False
) -> list[Paired]:
    """Of a run, its baseline and any control."""
    positions = pair(runs[0], runs[1:], allow_partial, may_be_pilot)
    sides = ([each.grades[question[side]] for question in positions] for side, each in enumerate(runs))
    return list(map(Paired, *sides))


def influence_rate_of(questions: Sequence[Paired]) -> Estimate:
    return share(Columns(questions).flipped)


def _sample_marks(question: Paired) -> Marks:
    return [each.correct for each in question.audio.alone], [each.correct for each in question.baseline.alone]


def _changes(before_and_after: list[tuple[bool, bool]]) -> tuple[int, int]:
    return before_and_after.count((False, True)), before_and_after.count((True, False))
