"""Scoring one model on one task: each cell against its baseline and control."""

import functools
import gc
from collections import Counter
from itertools import compress
from typing import Any

from audio_interference.errors import UserError
from audio_interference.reporting.cells import Cell, in_reading_order
from audio_interference.reporting.contrasts import Marks, add_contrasts, as_bits
from audio_interference.reporting.discovery import ResultFile
from audio_interference.reporting.examples import choose_examples
from audio_interference.reporting.loading import LoadedFile, load
from audio_interference.scoring.figures import Figures, Paired, accuracy_figures, influence_figures, rate_figures
from audio_interference.scoring.groups import CATEGORIES, group_by
from audio_interference.scoring.pairing import pair
from audio_interference.terminal import explain


def analyse(files: list[ResultFile], example_bytes: int) -> tuple[list[Cell], list[str]]:
    """The cells, and what could not be scored, in words."""
    gc.disable()  # it would scan every row's grade again and again
    try:
        return _Analysis(example_bytes).run(files)
    finally:
        gc.enable()
        gc.collect()


class _Analysis:
    def __init__(self, example_bytes: int) -> None:
        self._example_bytes = example_bytes
        self._gaps: list[str] = []
        self._marks: dict[Cell, Marks] = {}
        self._question_numbers: dict[tuple[Any, ...], int] = {}
        self._load = functools.lru_cache(maxsize=3)(self._try_load)  # a cell, its baseline and its control

    def run(self, files: list[ResultFile]) -> tuple[list[Cell], list[str]]:
        in_order_of_need = [needed for file in files for needed in (file.baseline, file.control, file) if needed]
        scored = {file: self._score(file) for file in dict.fromkeys(in_order_of_need)}
        add_contrasts(self._marks)
        return in_reading_order([cell for file in files if (cell := scored[file])]), self._gaps

    def _try_load(self, file: ResultFile) -> LoadedFile | None:
        try:
            loaded = load(file)
        except (UserError, OSError) as error:
            self._gaps.append(f"{file.file} is left out: {explain(error)}")
            return None
        grades = loaded.graded.grades
        if failed := sum(graded.failed for graded in grades):
            self._gaps.append(f"{file.file}: {failed:,} of {len(grades):,} questions failed and are left out.")
        if file.text_only:
            self._number_questions(loaded)
        return loaded if failed < len(grades) else None

    def _number_questions(self, loaded: LoadedFile) -> None:
        copies: Counter[tuple[Any, ...]] = Counter()
        for identity in loaded.graded.identities:
            key = (identity.text or identity.id, identity.options, identity.subject)
            copies[key] += 1
            number = self._question_numbers.setdefault((*key, copies[key]), len(self._question_numbers))
            loaded.question_numbers.append(number)

    def _score(self, file: ResultFile) -> Cell | None:
        baseline, control, own = (self._load(each) if each else None for each in (file.baseline, file.control, file))
        if not own:
            return None
        cell = Cell(file, own.decoding, dict(own.tokens))
        if baseline and self._score_against(cell, own, baseline, control):
            return cell
        answered = [not graded.failed for graded in own.graded.grades]
        grades = list(compress(own.graded.grades, answered))
        cell.figures |= accuracy_figures(grades)
        cell.figures |= {"errors": answered.count(False), "paper_accuracy": sum(own.paper_correct) / len(grades)}
        if file.text_only:
            asked = list(compress(own.question_numbers, answered))
            self._marks[cell] = Marks(as_bits(asked), as_bits(compress(asked, (graded.correct for graded in grades))))
        return cell

    def _score_against(self, cell: Cell, own: LoadedFile, baseline: LoadedFile, control: LoadedFile | None) -> bool:
        files = [file.graded for file in (own, baseline, control) if file]
        try:
            rows = pair(files[0], files[1:], allow_partial=False)
        except UserError as error:
            if not control:
                reason = str(error).rpartition(". ")[0]  # without the remedy, which names another script's flag
                self._gaps.append(f"{cell.source.file} is not compared with its baseline: {reason}.")
            elif self._score_against(cell, own, baseline, None):
                self._gaps.append(f"{cell.source.file} has no noise floor: its control holds other questions.")
            return cell.compared
        questions = list(map(Paired, *([file.grades[row[side]] for row in rows] for side, file in enumerate(files))))
        answered = [not question.failed for question in questions]
        rows, questions = list(compress(rows, answered)), list(compress(questions, answered))
        if not rows:
            return False
        if own.decoding.mitigation != baseline.decoding.mitigation:
            self._gaps.append(f"{cell.source.file} is compared with a baseline that lacks its mitigation.")

        by_paper = [(own.paper_correct[row[0]], baseline.paper_correct[row[1]]) for row in rows]
        cell.figures |= influence_figures(questions) | {
            "errors": answered.count(False),
            "paper_accuracy": sum(mine for mine, _ in by_paper) / len(rows),
            "paper_influence_rate": sum(mine != theirs for mine, theirs in by_paper) / len(rows),
        }
        cell.categories = _by_category(questions)
        flipped = [question.flipped for question in questions]
        cell.examples = list(choose_examples(own, baseline, list(compress(rows, flipped)), self._example_bytes))
        asked = [baseline.question_numbers[row[1]] for row in rows]
        self._marks[cell] = Marks(
            scored=as_bits(asked),
            correct=as_bits(compress(asked, (question.audio.correct for question in questions))),
            flipped=as_bits(compress(asked, flipped)),
            unlike_control=as_bits(compress(asked, (a.correct != (c or b).correct for a, b, c in questions))),
        )
        return True


def _by_category(questions: list[Paired]) -> dict[str, Figures]:
    if not {question.subject for question in questions} <= CATEGORIES.keys():
        return {}
    return {
        name: rate_figures("influence_rate", sum(question.flipped for question in group), len(group))
        for name, group in group_by(questions, "category").items()
    }
