"""Scoring one model on one task: each run against its baseline and control."""

import functools
import gc
from collections.abc import Sequence

import numpy as np

from audio_interference.comparing.comparability import doubts, mixtures
from audio_interference.comparing.comparison import ComparedRuns, Paired, compare_runs
from audio_interference.conditions.condition import Role
from audio_interference.reporting.contrasts import add_contrasts
from audio_interference.reporting.examples import choose_examples
from audio_interference.reporting.listing import ListedRun
from audio_interference.reporting.loading import LoadedRun, load
from audio_interference.reporting.outcomes import Outcomes, PerQuestion
from audio_interference.reporting.scored import Listened, ScoredRun, in_reading_order
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate, rate, score_difference
from audio_interference.scoring.grading import without_failures
from audio_interference.scoring.groups import CATEGORIES, group_by
from audio_interference.terminal import explain
from audio_interference.terminal.errors import UserError


def analyse(runs: list[ListedRun], example_bytes: int) -> tuple[list[ScoredRun], list[str]]:
    """The scored runs, and what could not be scored, in words."""
    gc.disable()  # it would scan every row's grade again and again
    try:
        return _Analysis(example_bytes).score_all(runs)
    finally:
        gc.enable()
        gc.collect()


class _Analysis:
    def __init__(self, example_bytes: int) -> None:
        self._example_bytes = example_bytes
        self._gaps: list[str] = []
        self._load = functools.lru_cache(maxsize=3)(self._try_load)  # a run, its baseline and its control

    def score_all(self, runs: list[ListedRun]) -> tuple[list[ScoredRun], list[str]]:
        in_order_of_need = [needed for run in runs for needed in (run.baseline, run.control, run) if needed]
        scored = {run: self._score(run) for run in dict.fromkeys(in_order_of_need)}
        add_contrasts([run for run in scored.values() if run])
        return in_reading_order([result for run in runs if (result := scored[run])]), self._gaps

    def _try_load(self, run: ListedRun) -> LoadedRun | None:
        try:
            loaded = load(run.description)
        except (UserError, OSError) as error:
            self._gaps.append(f"{run.file} is left out: {explain(error)}")
            return None
        grades = loaded.graded.grades
        if failed := sum(graded.failed for graded in grades):
            self._gaps.append(f"{run.file}: {failed:,} of {len(grades):,} questions failed and are left out.")
        return loaded if failed < len(grades) else None

    def _score(self, run: ListedRun) -> ScoredRun | None:
        baseline, control, own = (self._load(each) if each else None for each in (run.baseline, run.control, run))
        if not own:
            return None
        if baseline and (compared := self._compare(run, own, baseline, control)):
            return self._score_against(run, own, baseline, compared)
        return self._score_alone(run, own)

    def _compare(
        self, run: ListedRun, own: LoadedRun, baseline: LoadedRun, control: LoadedRun | None
    ) -> ComparedRuns | None:
        try:
            return compare_runs(own.graded, baseline.graded, control.graded if control else None)
        except UserError as error:
            if not control:
                reason = str(error).rpartition(". ")[0]  # without the remedy, which names another script's flag
                self._gaps.append(f"{run.file} is not compared with its baseline: {reason}.")
                return None
        if compared := self._compare(run, own, baseline, None):
            self._gaps.append(f"{run.file} has no noise floor: its control answers other questions.")
        return compared

    def _score_alone(self, run: ListedRun, own: LoadedRun) -> ScoredRun:
        answered = without_failures(own.graded.grades)
        accuracy = Accuracy.of(answered)
        cautions = list(mixtures([run.description]))
        if unanswered := accuracy.caution(
            "the baseline's" if run.description.text_only and not run.is_control else "the run's"
        ):
            cautions.append(unanswered)
        scored = ScoredRun(
            source=run,
            decoding=own.decoding,
            tokens=own.tokens,
            cautions=cautions,
            accuracy=accuracy,
            errors=len(own.graded.grades) - len(answered),
            paper_accuracy=_share([own.paper_correct[graded.position] for graded in answered]),
        )
        if run.description.text_only:
            scored.outcomes = _outcomes([Paired(graded, graded) for graded in answered], own, own)
        return scored

    def _score_against(self, run: ListedRun, own: LoadedRun, baseline: LoadedRun, compared: ComparedRuns) -> ScoredRun:
        control = run.control.description if run.control else None
        cautions = [*doubts(run.description, baseline.graded.description, control), *compared.cautions()]
        if own.decoding.mitigation.parts != baseline.decoding.mitigation.parts:
            cautions.append("it is compared with a baseline that lacks its mitigation")
        questions = compared.answered
        by_paper = [
            (own.paper_correct[each.audio.position], baseline.paper_correct[each.baseline.position])
            for each in questions
        ]
        scored = ScoredRun(
            source=run,
            decoding=own.decoding,
            tokens=own.tokens,
            accuracy=compared.comparison.accuracy,
            errors=compared.errors,
            cautions=cautions,
            paper_accuracy=_share([mine for mine, _ in by_paper]),
            outcomes=_outcomes(questions, own, baseline),
            is_void=compared.is_void,
        )
        comparison = compared.comparison
        if scored.condition.role is Role.NEEDED:
            gain = score_difference(comparison.wrong_to_right, comparison.right_to_wrong, len(questions))
            scored.listened = Listened(comparison.baseline, gain)
            return scored
        flips = [each for each in questions if each.flipped]
        scored.comparison = comparison
        scored.paper_influence_rate = _share([None if mine is None else mine != theirs for mine, theirs in by_paper])
        scored.categories = _by_category(questions)
        scored.examples = list(choose_examples(own, baseline, flips, self._example_bytes))
        return scored


def _outcomes(questions: list[Paired], own: LoadedRun, baseline: LoadedRun) -> Outcomes:
    known = baseline.question_numbers
    numbers, order = np.unique(
        np.array([known[each.baseline.position] for each in questions], np.uint64), return_index=True
    )

    def column(values: Sequence[object], kind: type = bool) -> PerQuestion:
        return PerQuestion(numbers, np.array(values, kind)[order])

    spent = [own.spent[each.audio.position].total for each in questions]
    return Outcomes(
        correct=column([each.audio.correct for each in questions]),
        baseline_correct=column([each.baseline.correct for each in questions]),
        control_correct=column([(each.control or each.baseline).correct for each in questions]),
        tokens=None if None in spent else column(spent, np.float32),
    )


def _share(marks: list[bool | None]) -> float | None:
    return None if None in marks else marks.count(True) / len(marks)


def _by_category(questions: list[Paired]) -> dict[str, Estimate]:
    if not {question.subject for question in questions} <= CATEGORIES.keys():
        return {}
    return {
        name: rate(sum(question.flipped for question in group), len(group))
        for name, group in group_by(questions, "category").items()
    }
