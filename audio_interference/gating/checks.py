"""The checks that a candidate must pass: each shows it to be no worse than the reference by more than a margin."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean
from typing import Any

from audio_interference.analysis.aggregates import Aggregate, mean_of_all, pooled
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import LEVEL, adjusted_p_values
from audio_interference.analysis.trials import trial_of
from audio_interference.comparing.per_question import PerQuestion, difference, estimated
from audio_interference.gating.power import Hurdle, questions_to_clear
from audio_interference.gating.sides import Pair
from audio_interference.scoring.estimates import Estimate, guarded_mean, variance

SIDES = ("candidate", "reference")
_BESIDE = ("accuracy", "baseline_accuracy", "influence_rate", "noise_floor", "listening_gain")
_BESIDE_DIRECT = ("probability_shift", "probability_shift_floor", "right_probability_change")  # they decide nothing


class Verdict(StrEnum):
    PASS = "pass"
    WORSE = "worse"
    UNDECIDED = "undecided"


class Checked(StrEnum):
    FLIPS = "flips"
    DISTURBANCE = "disturbance"  # in place of flips, for a model that samples
    TEXT_ACCURACY = "text_only_accuracy"
    AUDIO_ACCURACY = "accuracy_with_audio"  # equal flips may go in unlike directions
    LISTENING_ACCURACY = "listening_accuracy"

    @property
    def is_accuracy(self) -> bool:
        return self not in (Checked.FLIPS, Checked.DISTURBANCE)


@dataclass(frozen=True)
class OnTask:
    pair: Pair
    questions: int
    candidate: float | None = None  # this and the rest are None where the runs cannot give the measure
    reference: float | None = None
    difference: Estimate | None = None  # the candidate less the reference
    variance: float = 0  # of one question's difference
    share_cut: float = 0  # the most that the cut answers of one of its runs could hide


@dataclass(frozen=True, eq=False)
class Check:
    measure: Checked
    tasks: list[OnTask]
    margin: float
    flaw: str | None  # of its runs, which no figure makes up for
    adjusted_p_value: float | None = None

    @property
    def run(self) -> ScoredRun:
        """Any of them tells the condition and the decoding."""
        return self.tasks[0].pair.candidate

    @property
    def difference(self) -> Estimate | None:
        return pooled([task.difference for task in self.tasks])

    @property
    def harm(self) -> Estimate | None:
        found = self.difference
        return -found if found and self.measure.is_accuracy else found

    @property
    def obstacle(self) -> str | None:
        """Why it cannot pass, however many questions it has."""
        if self.flaw or not (harm := self.harm):
            return self.flaw
        # Of the harm, only what the interval establishes counts here. Its chance part is held to the margin already.
        established = min(max(0.0, harm.low), harm.high)
        hidden = fmean(task.share_cut for task in self.tasks)
        if established + hidden > self.margin and (established <= self.margin or hidden >= harm.value):
            return (
                f"{hidden:.1%} of the answers were cut at the token limit, or may have been, "
                "which could hide a loss of more than the margin. Sweep both models with a higher --max_tokens"
            )
        return None

    @property
    def candidate_share_cut(self) -> float:
        return fmean(_share_cut(task.pair.candidate, self.measure) for task in self.tasks)

    @property
    def verdict(self) -> Verdict:
        if not (harm := self.harm):
            return Verdict.UNDECIDED
        if harm.high <= self.margin:
            return Verdict.UNDECIDED if self.obstacle else Verdict.PASS
        is_detectable = self.adjusted_p_value is not None and self.adjusted_p_value < LEVEL
        # A reference whose answers are cut with and without audio flips less than it would.
        flattery = (
            0
            if self.measure.is_accuracy
            else fmean(_share_cut(task.pair.reference, self.measure) for task in self.tasks)
        )
        return Verdict.WORSE if harm.value > flattery and is_detectable else Verdict.UNDECIDED

    @property
    def hurdle(self) -> Hurdle | None:
        """What more questions would have to show. None where they would not help."""
        if self.obstacle or not (harm := self.harm):
            return None
        spread = sum(max(task.variance, self.margin) for task in self.tasks) / len(self.tasks) ** 2
        if self.verdict is Verdict.PASS:
            return Hurdle(spread, self.margin - min(0.0, harm.value))
        if questions_to_clear([if_alike := Hurdle(spread, self.margin)]) > self._fewest_questions:
            return if_alike
        # Equal models would have passed by now. The estimate must be told from zero or from the margin.
        return Hurdle(spread, max(harm.value, self.margin - harm.value))

    @property
    def questions_needed(self) -> int | None:
        """For each task, to settle it four times in five."""
        if self.verdict is not Verdict.UNDECIDED or not (hurdle := self.hurdle):
            return None
        return max(questions_to_clear([hurdle]), self._fewest_questions * 3 // 2)

    @property
    def _fewest_questions(self) -> int:
        return min(task.questions for task in self.tasks)


def figures_of(tasks: list[OnTask]) -> dict[str, Any]:
    """Of one task, or of a check's tasks together, by their keys in the output of --json."""
    change = pooled([task.difference for task in tasks])
    figures = {
        "questions": sum(task.questions for task in tasks),
        "candidate": mean_of_all([task.candidate for task in tasks]),
        "reference": mean_of_all([task.reference for task in tasks]),
        **(change.as_json("difference") if change else {"difference": None, "difference_ci": None}),
        "p_value": change.p_value if change else None,
    }
    for name in _BESIDE + (_BESIDE_DIRECT if tasks[0].pair.candidate.decoding.direct else ()):
        for place, side in enumerate(SIDES):
            figures[f"{side}_{name}"] = Aggregate([[task.pair[place]] for task in tasks]).mean(name)
    return figures


def run_checks(pairs: list[Pair], margin: float) -> list[Check]:
    seen: Counter[object] = Counter()

    def kind(pair: Pair) -> object:
        """Shared by the pairs that are pooled. A task counts once, so its second folder of clips is another check."""
        trial = trial_of(pair.candidate)
        shared = trial._replace(questions="", clips=None, condition="" if pair.candidate.listened else trial.condition)
        seen[shared, pair.candidate.label, trial.questions] += 1
        return shared, pair.candidate.label, seen[shared, pair.candidate.label, trial.questions]

    checked = [pair for pair in pairs if pair.candidate.listened or not pair.candidate.is_of_listening_task]
    groups = grouped(checked, kind).values()
    checks = [_check(group, measure, margin) for group in groups for measure in _measures(group[0].candidate)]
    # All must pass, so passing needs no correction. Calling a model worse does.
    adjusted = adjusted_p_values({check: check.difference for check in checks if check.difference})
    return [replace(check, adjusted_p_value=adjusted.get(check)) for check in checks]


def _measures(run: ScoredRun) -> list[Checked]:
    if run.comparison:
        return [Checked.DISTURBANCE if run.decoding.is_sampled else Checked.FLIPS, Checked.AUDIO_ACCURACY]
    return [Checked.LISTENING_ACCURACY if run.listened else Checked.TEXT_ACCURACY]


def _check(pairs: list[Pair], measure: Checked, margin: float) -> Check:
    runs = [run for pair in pairs for run in pair]
    flaw = None
    if not all(_values(run, measure) for run in runs):
        flaw = "the models sample, so chance flips their answers too. Add --repeats 4 to both sweeps"
    elif any(run.errors for run in runs):
        flaw = "some of its questions failed. Repeat the sweep, which retries them"
    elif any(_shows_nothing(run) for run in runs):
        flaw = "one of its runs has no answers at all"
        if any(_share_cut(run, measure) for run in runs):
            flaw += ". If they ran out of tokens, sweep both models with a higher --max_tokens"
    return Check(measure, [_on_task(pair, measure, margin) for pair in pairs], margin, flaw)


def _share_cut(run: ScoredRun, measure: Checked) -> float:
    """Flips depend on the baseline's answers too."""
    assert run.outcomes
    return max(run.outcomes.share_cut, 0 if measure.is_accuracy else run.outcomes.baseline_share_cut)


def _shows_nothing(run: ScoredRun) -> bool:
    if run.comparison:
        return run.is_void
    return run.accuracy.unanswered == run.accuracy.total


def _values(run: ScoredRun, measure: Checked) -> PerQuestion | None:
    assert run.outcomes
    if measure.is_accuracy:
        return run.outcomes.correct
    return run.outcomes.disturbance if measure is Checked.DISTURBANCE else run.outcomes.flipped


def _on_task(pair: Pair, measure: Checked, margin: float) -> OnTask:
    mine, theirs = (_values(run, measure) for run in pair)
    # A reference that answers nothing flips nothing, and is no standard to fall short of.
    if not (mine and theirs and mine.overlaps(theirs)) or (_shows_nothing(pair.reference) and not measure.is_accuracy):
        return OnTask(pair, pair.candidate.accuracy.questions)
    _, candidate, reference = mine.beside(theirs)
    changes = (candidate - reference).tolist()
    if mine.is_yes_or_no and theirs.is_yes_or_no:
        estimate = difference(mine, theirs)
    else:
        # A model may be worse by the margin on just a few questions, which a small sample can miss altogether.
        estimate = estimated(mine - theirs, lambda each: guarded_mean(each.values.tolist(), margin * (1 - margin)))
    # The candidate's cut answers already count against its accuracy.
    cut = max(_share_cut(run, measure) for run in ([pair.reference] if measure.is_accuracy else pair))
    means = float(candidate.mean()), float(reference.mean())
    return OnTask(pair, len(changes), *means, estimate, variance(changes), cut)
