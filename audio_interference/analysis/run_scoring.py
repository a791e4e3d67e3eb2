"""Scoring one model on one task: each run against its baseline and control."""

import functools
import gc
from dataclasses import replace
from statistics import fmean

import numpy as np

from audio_interference.analysis.clues import clues_of
from audio_interference.analysis.contrasts import unmitigated
from audio_interference.analysis.flips import describe_flips
from audio_interference.analysis.graded_file import GradedFile, load
from audio_interference.analysis.grouping import in_reading_order
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.scored_run import Clues, Flips, Listened, Outcomes, ScoredRun
from audio_interference.comparing.columns import Columns
from audio_interference.comparing.comparability import doubts
from audio_interference.comparing.comparison import ComparedRuns, compare_runs
from audio_interference.comparing.questions import Paired
from audio_interference.comparing.shifts import Shifts
from audio_interference.conditions.condition import Role
from audio_interference.provenance.doubts import mixtures
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.grading import Grade, unsettled_caution, without_failures
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import explain


def score_runs(runs: list[ListedRun], example_bytes: int) -> tuple[list[ScoredRun], list[str]]:
    """The scored runs, and what could not be scored, in words."""
    gc.disable()  # it would scan every row's grade again and again
    try:
        return _Scorer(example_bytes).score_all(runs)
    finally:
        gc.enable()
        gc.collect(0)  # all that was made meanwhile is in the youngest generation


class _Scorer:
    def __init__(self, example_bytes: int) -> None:
        self._example_bytes = example_bytes
        self._gaps: list[str] = []
        self._load_text_only = functools.lru_cache(maxsize=2)(self._try_load)  # a baseline and its control

    def score_all(self, runs: list[ListedRun]) -> tuple[list[ScoredRun], list[str]]:
        scored: dict[ListedRun, ScoredRun | None] = {}
        for run in runs:
            for needed in run.baseline, run.control, run:  # in this order, each file is read about once
                if needed and needed not in scored:
                    scored[needed] = self._score(needed)
        usable = in_reading_order([result for run in runs if (result := scored[run])])
        return [_with_cautions_of_its_fix(run, usable) for run in usable], self._gaps

    def _load(self, run: ListedRun | None) -> GradedFile | None:
        if not run:
            return None
        return self._load_text_only(run) if run.description.text_only else self._try_load(run)

    def _try_load(self, run: ListedRun) -> GradedFile | None:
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
        baseline, control = self._load(run.baseline), self._load(run.control)
        if control and run.control and run.control.is_control:
            control.shown.clear()  # most of its memory. It has been scored, and only its grades count from here on
        if not (own := self._load(run)):
            return None
        compared = self._compare(run, own, baseline, control) if baseline else None
        outcomes, comparison, listened, flips, clues = None, None, None, Flips(), Clues()
        if baseline and compared:
            answered, accuracy = [each.audio for each in compared.answered], compared.comparison.accuracy
            cautions = _cautions_against(run, own, baseline, compared)
            outcomes = _outcomes(compared.questions, own, baseline)
            if run.description.condition.role is Role.NEEDED:
                listened = Listened(compared.comparison.baseline, compared.comparison.accuracy_change)
            else:
                comparison = compared.comparison
                flips = describe_flips(compared.questions, own, baseline, self._example_bytes)
                if run.description.condition.role is Role.DISTRACTOR and not own.decoding.mitigated:
                    clues = clues_of(compared.answered, own, baseline)
        else:
            answered = without_failures(own.graded.grades)
            accuracy = Accuracy.of_all(own.graded.grades)
            cautions = _cautions_alone(run, answered, accuracy)
            if run.description.text_only:
                outcomes = _outcomes([Paired(graded, graded) for graded in own.graded.grades], own, own)
        if cut_by_server := own.cut_by_server + (baseline.cut_by_server if baseline else 0):
            cautions.append("some responses were cut at the server's own limit, and need a larger context there")
        return ScoredRun(
            source=run,
            decoding=own.decoding,
            stimuli=own.stimuli,
            tokens=own.tokens,
            tokens_an_answer=own.for_one_answer(own.tokens),
            samples_an_answer=sum(graded.samples for graded in answered) / accuracy.total,
            example_query=own.example_query(answered),
            accuracy=accuracy,
            paper_accuracy=_paper_accuracy(answered, own),
            errors=len(own.graded.grades) - len(answered),
            cautions=cautions,
            outcomes=outcomes,
            comparison=comparison,
            listened=listened,
            flips=flips,
            clues=clues,
            is_void=bool(compared and compared.is_void),
            cut_by_server=cut_by_server,
        )

    def _compare(
        self, run: ListedRun, own: GradedFile, baseline: GradedFile, control: GradedFile | None
    ) -> ComparedRuns | None:
        # Only a record shows that a shorter file was meant to be so.
        is_recorded = run.description.record is not None
        try:
            return compare_runs(
                own.graded, baseline.graded, control.graded if control else None, may_be_pilot=is_recorded
            )
        except UserError as error:
            if not control:
                reason = str(error).rpartition(". ")[0]  # without the remedy, which names another script's flag
                self._gaps.append(f"{run.file} is not compared with its baseline: {reason}.")
                return None
        if compared := self._compare(run, own, baseline, None):
            self._gaps.append(f"{run.file} has no noise floor: its control answers other questions.")
        return compared


def _cautions_alone(run: ListedRun, answered: list[Grade], accuracy: Accuracy) -> list[str]:
    whose = "the baseline's" if run.description.text_only and not run.is_control else "the run's"
    return [*mixtures([run.description]), *filter(None, [accuracy.caution(whose), unsettled_caution(answered)])]


def _cautions_against(run: ListedRun, own: GradedFile, baseline: GradedFile, compared: ComparedRuns) -> list[str]:
    control = run.control.description if run.control else None
    cautions = [*doubts(run.description, baseline.graded.description, control), *compared.cautions()]
    if (shared := len(compared.questions)) < (whole := len(baseline.graded.grades)):
        cautions.append(
            f"it has only {shared:,} of its baseline's {whole:,} questions, so it is compared on those {shared:,}, "
            "and so is any mean over conditions that includes it"
        )
    if own.decoding.mitigation.parts != baseline.decoding.mitigation.parts:
        cautions.append("it is compared with a baseline that lacks its fix")
    return cautions


def _with_cautions_of_its_fix(run: ScoredRun, others: list[ScoredRun]) -> ScoredRun:
    if not (plain := unmitigated(run, others)):
        return run
    found = mixtures([run.source.description, plain.source.description])
    added = [f"against {plain.source.file}, {mixture}" for mixture in found if mixture not in run.cautions]
    return replace(run, cautions=run.cautions + added)


def _outcomes(questions: list[Paired], own: GradedFile, baseline: GradedFile) -> Outcomes:
    columns = Columns(questions, [baseline.question_numbers[each.baseline.position] for each in questions])
    answered = columns.answered

    spent = [own.for_one_answer(own.spent[each.audio.position]) for each in answered]
    marks = [(own.marks[each.audio.position], baseline.marks[each.baseline.position]) for each in answered]
    by_paper = [own.paper_correct[each.audio.position] for each in answered]
    return Outcomes(
        correct=columns.correct(lambda each: each.audio),
        baseline_correct=columns.correct(lambda each: each.baseline),
        control_correct=columns.correct(lambda each: each.control or each.baseline),
        paper_correct=None if None in by_paper else columns.of(by_paper),
        tokens=None if None in spent else columns.of(spent, np.float32),
        disturbance=columns.disturbance(marks) if all(map(all, marks)) else None,
        shifts=Shifts.of(columns),
        clips=columns.clips,
        share_cut=fmean(own.cut[each.audio.position] for each in answered),
        baseline_share_cut=fmean(baseline.cut[each.baseline.position] for each in answered),
    )


def _paper_accuracy(answered: list[Grade], own: GradedFile) -> float | None:
    marks = [own.paper_correct[graded.position] for graded in answered]
    return None if None in marks else fmean([mark for each in marks for mark in each or ()])
