"""Scoring one model on one task: each run against its baseline and control."""

import functools
import gc
import operator
from collections.abc import Sequence
from itertools import starmap

import numpy as np

from audio_interference.comparing.comparability import doubts
from audio_interference.comparing.comparison import ComparedRuns, compare_runs
from audio_interference.comparing.questions import Paired, Tally, disturbance
from audio_interference.conditions.condition import Role
from audio_interference.provenance.doubts import mixtures
from audio_interference.reporting.contrasts import add_contrasts
from audio_interference.reporting.examples import choose_examples, count_flips, flips_among
from audio_interference.reporting.listing import ListedRun
from audio_interference.reporting.loading import LoadedRun, load
from audio_interference.reporting.outcomes import Outcomes, PerQuestion, difference
from audio_interference.reporting.scored import Listened, ScoredRun, in_reading_order
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.grading import Grade, unsettled_caution, without_failures
from audio_interference.scoring.groups import CATEGORIES, group_by
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import explain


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
        cautions += filter(None, [unsettled_caution(answered)])
        scored = _scored(run, own, answered, accuracy, cautions)
        if run.description.text_only:
            scored.outcomes = _outcomes([Paired(graded, graded) for graded in answered], own, own)
        return scored

    def _score_against(self, run: ListedRun, own: LoadedRun, baseline: LoadedRun, compared: ComparedRuns) -> ScoredRun:
        control = run.control.description if run.control else None
        cautions = [*doubts(run.description, baseline.graded.description, control), *compared.cautions()]
        if own.decoding.mitigation.parts != baseline.decoding.mitigation.parts:
            cautions.append("it is compared with a baseline that lacks its mitigation")
        questions = compared.answered
        scored = _scored(run, own, [each.audio for each in questions], compared.comparison.accuracy, cautions)
        scored.outcomes, scored.is_void = _outcomes(questions, own, baseline), compared.is_void
        comparison = compared.comparison
        if scored.condition.role is Role.NEEDED:
            gain = difference(scored.outcomes.correct, scored.outcomes.baseline_correct)
            assert gain
            scored.listened = Listened(comparison.baseline, gain)
            return scored
        scored.comparison = comparison
        scored.paper_influence_rate = _share([_paper_flips(each, own, baseline) for each in questions])
        scored.categories = _by_category(questions)
        flips = flips_among(questions)
        scored.flip_counts = count_flips(flips)
        scored.examples = list(choose_examples(own, baseline, flips, self._example_bytes))
        return scored


def _scored(
    run: ListedRun, own: LoadedRun, answered: list[Grade], accuracy: Accuracy, cautions: list[str]
) -> ScoredRun:
    tokens = own.tokens
    return ScoredRun(
        source=run,
        decoding=own.decoding,
        stimuli=own.stimuli,
        tokens=tokens,
        tokens_an_answer=own.for_one_answer(tokens),
        samples_an_answer=sum(graded.samples for graded in answered) / accuracy.total,
        example_query=own.example_query(answered),
        accuracy=accuracy,
        errors=len(own.graded.grades) - len(answered),
        cautions=cautions,
        paper_accuracy=_share([own.paper_correct[graded.position] for graded in answered]),
    )


def _outcomes(questions: list[Paired], own: LoadedRun, baseline: LoadedRun) -> Outcomes:
    known = baseline.question_numbers
    numbers, order = np.unique(
        np.array([known[each.baseline.position] for each in questions], np.uint64), return_index=True
    )

    def column(values: Sequence[object], kind: type = bool) -> PerQuestion:
        return PerQuestion(numbers, np.array(values, kind)[order])

    def correct(grades: list[Grade]) -> PerQuestion:
        return column([[each.correct for each in graded.alone] or graded.correct for graded in grades])

    spent = [own.for_one_answer(own.spent[each.audio.position]) for each in questions]
    marks = [(own.marks[each.audio.position], baseline.marks[each.baseline.position]) for each in questions]
    by_paper = [own.paper_correct[each.audio.position] for each in questions]
    has_samples = all(map(all, marks))
    return Outcomes(
        correct=correct([each.audio for each in questions]),
        baseline_correct=correct([each.baseline for each in questions]),
        control_correct=correct([each.control or each.baseline for each in questions]),
        paper_correct=None if None in by_paper else column(by_paper),
        tokens=None if None in spent else column(spent, np.float32),
        disturbance=column(list(starmap(disturbance, marks)), float) if has_samples else None,
    )


def _paper_flips(question: Paired, own: LoadedRun, baseline: LoadedRun) -> tuple[bool, ...] | None:
    heard, read = own.paper_correct[question.audio.position], baseline.paper_correct[question.baseline.position]
    return tuple(map(operator.ne, heard, read)) if heard and read else None


def _share(marks: list[tuple[bool, ...] | None]) -> float | None:
    known = [mark for each in marks for mark in each or ()]
    return None if None in marks else sum(known) / len(known)


def _by_category(questions: list[Paired]) -> dict[str, Estimate]:
    if not {question.subject for question in questions} <= CATEGORIES.keys():
        return {}
    tallies = {name: Tally(group) for name, group in group_by(questions, "category").items()}
    return {name: tally.share([each.flipped for each in tally.samples]) for name, tally in tallies.items()}
